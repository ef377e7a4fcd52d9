"""A query, read once into all that ranking needs."""

from typing import TYPE_CHECKING, NamedTuple

from memwell.retrieval.vectors import Floats
from memwell.text.terms import identifiers_in, query_terms

if TYPE_CHECKING:
    from memwell.inference.embedder import Embedder

# A long query is usually a pasted log or prompt, with the question at one end.
_ENDS_KEPT = 500


class Query(NamedTuple):
    text: str
    terms: list[str]
    # The terms that name one exact thing, such as a ticket or a path.
    identifiers: list[str]
    vector: Floats | None = None
    # How much of the text the embedder can read, from 0 to 1.
    readability: float = 1.0


def read_query(text: str, embedder: "Embedder | None" = None, *, shorten: bool = True) -> Query:
    text = text.strip()
    if shorten and len(text) > 2 * _ENDS_KEPT:
        text = f"{text[:_ENDS_KEPT]}\n{text[-_ENDS_KEPT:]}"
    query = Query(text, query_terms(text), identifiers_in(text[: 2 * _ENDS_KEPT + 1]))
    if embedder is None:
        return query
    return query._replace(vector=embedder.embed_query(text), readability=embedder.readability(text))
