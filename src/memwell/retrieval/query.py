"""A query, read once into all that ranking needs."""

from typing import TYPE_CHECKING, NamedTuple

from memwell.retrieval.vectors import Floats
from memwell.text.periods import Period, period_in
from memwell.text.terms import ends_of, identifiers_in, query_terms

if TYPE_CHECKING:
    from memwell.inference.embedder import Embedder


class Query(NamedTuple):
    text: str
    terms: list[str]
    # The terms that name one exact thing, such as a ticket or a path.
    identifiers: list[str]
    period: Period | None = None
    vector: Floats | None = None
    # How well the embedder knows the query's language, from 0 to 1, and its cosine for unrelated texts.
    readability: float = 0.0
    floor: float = 0.0
    model: str = ""

    def embedded(self, embedder: "Embedder", vector: Floats | None = None) -> "Query":
        return self._replace(
            vector=embedder.embed_query(self.text) if vector is None else vector,
            readability=embedder.readability(self.text),
            floor=embedder.floor,
            model=embedder.name,
        )


def read_query(text: str, *, now: int | None = None, shorten: bool = True) -> Query:
    """With `now`, a period such as "last week" is looked for, and counted from then."""
    text = text.strip()
    ends = ends_of(text)
    period = None if now is None else period_in(ends, now)
    return Query(ends, query_terms(ends if shorten else text), identifiers_in(ends), period)
