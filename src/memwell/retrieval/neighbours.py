"""The stored memories that lie closest to another."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from memwell.records import Filter, Memory, View
from memwell.retrieval import vectors
from memwell.retrieval.query import read_query
from memwell.retrieval.ranking import Depth, by_keywords, rank
from memwell.storage import candidates, index, memories
from memwell.storage.candidates import Candidate
from memwell.storage.derived_links import Similar
from memwell.storage.engine import Transaction
from memwell.storage.filters import no_higher_than
from memwell.storage.writes import Prepared
from memwell.text.passages import snippet

if TYPE_CHECKING:
    from memwell.inference.embedder import Embedder

_DEPTH = Depth(nearest=12, matching=8, postings=600)
# Below this, two notes are seldom about the same thing. An update in all new words may still lie a little lower.
PLAUSIBLE = 0.28
_POSSIBLE = 0.2
_MOST = 6
_LEAST_LINKED_COSINE = 0.5
_MOST_LINKED = 6


class Neighbour(NamedTuple):
    memory: Memory
    snippet: str
    relevance: float
    # Of the two memories as wholes; None if either has no vector.
    cosine: float | None


class Surroundings(NamedTuple):
    neighbours: list[Neighbour]
    # What to link to; None if that cannot be told yet.
    similar: Similar | None


def surroundings(
    tx: Transaction, memory: Memory, prepared: Callable[[], Prepared], embedder: "Embedder | None"
) -> Surroundings:
    """Live memories that may be about the same thing as a new one, in its namespace or in none. Best first.

    `prepared` waits for its vectors, and is called as late as can be.
    """
    query = read_query(f"{memory.title or ''}\n{memory.content}")
    wanted = Filter(namespaces=tuple({memory.namespace, ""}), top_level=True, unexpired_at=tx.now, without_cues=True)
    begun = by_keywords(tx, query, wanted, _DEPTH)
    if embedder and index.space(tx).admits(embedder.name, embedder.dimensions) and (own := prepared().vectors):
        query = query.embedded(embedder, vectors.direction(own.without_cues().data, own.dimensions))
    results = rank(tx, query, begun).results
    cosines = {} if query.vector is None else _cosines(query.vector, [result.candidate for result in results])
    best = [result for result in results[:_MOST] if result.relevance >= _POSSIBLE]
    close = [key for key, cosine in cosines.items() if cosine >= _LEAST_LINKED_COSINE]
    found = memories.by_key(tx, list({*close, *(result.key for result in best)}))
    neighbours = [
        Neighbour(
            found[result.key],
            snippet(found[result.key].content, result.candidate.entry.span(result.best_passage())),
            result.relevance,
            cosines.get(result.key),
        )
        for result in best
    ]
    # Where others have crowded the list, the background searches the partition alone.
    is_telling = query.vector is not None and all(_may_link(memory, found[key]) for key in close)
    return Surroundings(neighbours, [(key, cosines[key]) for key in close[:_MOST_LINKED]] if is_telling else None)


def _may_link(memory: Memory, other: Memory) -> bool:
    return other.partition == memory.partition and other.access_level in View(ceiling=memory.access_level).levels


def similar_to(tx: Transaction, memory: Memory) -> Similar:
    """What a stored memory should be linked to."""
    with no_higher_than(tx, memory.access_level):
        near = _nearest(tx, memory, _DEPTH.nearest, top_level=True) or {}
    return [(key, cosine) for key, cosine in near.items() if cosine >= _LEAST_LINKED_COSINE][:_MOST_LINKED]


def related(
    tx: Transaction, memory: Memory, limit: int, *, top_level: bool = False, also: Sequence[int] = ()
) -> list[tuple[Memory, float]] | None:
    """The nearest memories of the same partition and their cosines, or None while `memory` has no vector.

    The memories with the keys `also` follow, however far they are.
    """
    near = _nearest(tx, memory, limit + 50, top_level=top_level, also=also)
    if near is None:
        return None
    keys = [key for place, key in enumerate(near) if place < limit or key in also]
    found = memories.by_key(tx, keys)
    return [(found[key], near[key]) for key in keys]


def _nearest(
    tx: Transaction, memory: Memory, count: int, *, top_level: bool, also: Sequence[int] = ()
) -> dict[int, float] | None:
    family = [memory, *memories.chunks(tx, memory)]
    own = [held.without_cues() for member in family if (held := index.vectors_of(tx, member))]
    if not own:
        return None
    centre = vectors.direction(b"".join(held.data for held in own), own[0].dimensions)
    wanted = Filter(
        scope=memory.scope, namespaces=(memory.namespace,), unexpired_at=tx.now, top_level=top_level, without_cues=True
    )
    count += 1 if top_level else len(family)
    near = candidates.nearest(tx, centre.tobytes(), candidates.corpus(tx, wanted), wanted, count)
    near += candidates.load(tx, also, wanted, len(also))
    excluded = {member.key for member in family}
    return _cosines(centre, [other for other in near if other.key not in excluded])


def _cosines(vector: vectors.Floats, others: Sequence[Candidate]) -> dict[int, float]:
    """By key, the closest first."""
    stored = {other.key: other.vectors for other in others if other.vectors}
    cosines = [min(1.0, max(0.0, cosine)) for cosine in vectors.cosines(vector, list(stored.values()))]
    return {key: cosine for cosine, key in sorted(zip(cosines, stored, strict=True), reverse=True)}
