"""The stored memories that lie closest to another."""

from typing import TYPE_CHECKING, NamedTuple

from memwell.records import Filter, Memory
from memwell.retrieval import vectors
from memwell.retrieval.query import read_query
from memwell.retrieval.ranking import Depth, rank
from memwell.retrieval.snippets import snippet
from memwell.storage import candidates, index, memories
from memwell.storage.engine import Transaction
from memwell.storage.writes import Prepared

if TYPE_CHECKING:
    from memwell.inference.embedder import Embedder

_DEPTH = Depth(nearest=12, matching=8, postings=600)
# Below this, two notes are seldom about the same thing.
_PLAUSIBLE = 0.28
_MOST = 6


class Neighbour(NamedTuple):
    memory: Memory
    snippet: str
    relevance: float
    cosine: float | None


def neighbours(tx: Transaction, new: Prepared, embedder: "Embedder | None") -> list[Neighbour]:
    """Live memories that may be about the same thing as `new`, in its namespace or in none. Best first."""
    memory = new.memory
    query = read_query(f"{memory.title or ''}\n{memory.content}")
    if embedder and new.vectors and index.space(tx).admits(embedder.name, embedder.dimensions):
        query = query.embedded(embedder, vectors.direction(new.vectors.data, new.vectors.dimensions))
    wanted = Filter(namespaces=tuple({memory.namespace, ""}), top_level=True, unexpired_at=tx.now)
    best = [result for result in rank(tx, query, wanted, _DEPTH).results[:_MOST] if result.relevance >= _PLAUSIBLE]
    found = memories.by_key(tx, [result.key for result in best])
    return [
        Neighbour(
            found[result.key],
            snippet(found[result.key].content, result.candidate.entry.span(result.best_passage())),
            result.relevance,
            result.closeness and result.closeness.cosine,
        )
        for result in best
    ]


def related(tx: Transaction, memory: Memory, limit: int) -> list[tuple[Memory, float]] | None:
    """The nearest memories of the same partition and their cosines, or None while `memory` has no vector."""
    family = [memory, *memories.chunks(tx, memory)]
    own = [held for member in family if (held := index.vectors_of(tx, member))]
    if not own:
        return None
    centre = vectors.direction(b"".join(held.data for held in own), own[0].dimensions)
    wanted = Filter(scope=memory.scope, namespaces=(memory.namespace,), unexpired_at=tx.now)
    near = candidates.nearest(tx, centre.tobytes(), candidates.corpus(tx, wanted), wanted, len(family) + limit + 50)
    excluded = {member.key for member in family}
    stored = {other.key: other.vectors for other in near if other.vectors and other.key not in excluded}
    cosines = [min(1.0, max(0.0, cosine)) for cosine in vectors.cosines(centre, list(stored.values()))]
    best = sorted(zip(cosines, stored, strict=True), reverse=True)[:limit]
    found = memories.by_key(tx, [key for _, key in best])
    return [(found[key], cosine) for cosine, key in best]
