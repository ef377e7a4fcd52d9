"""Questions of two and three steps: following names from the best hits to the notes that complete the answer."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from memwell.graph.entity_graph import EntityGraph
from memwell.records import Filter
from memwell.retrieval.query import Query
from memwell.retrieval.ranking import Ranked
from memwell.storage import index, memories
from memwell.text.entities import normalized
from memwell.text.entries import needle

_STARTS = 3
_STEPS = 3
# After each step, only so many chains are followed further.
_BEAM = 6
# A name that more notes than this have leads nowhere in particular.
_MOST_NOTES = 40
_CHUNKS = 3
# A start counts by its share of the best hit's relevance, raised to this power.
_START_POWER = 2.0
# If the query has a name, a start with it counts at least so much, and one without it at most so much.
_WITH_NAME, _WITHOUT_NAME = 0.3, 0.2
_RARITY_POWER = 0.25
# How well a note fits as the next step: anyway, for the words that the chain still lacks, and for its meaning.
_ANYWAY, _FOR_WORDS, _FOR_MEANING = 0.5, 0.6, 0.9
_BEST_FIT, _FOR_COSINE = 0.85, 0.15


class Chain(NamedTuple):
    strength: float
    # The keys of its notes, and the entity that leads to each one after the first.
    notes: tuple[int, ...]
    through: tuple[str, ...] = ()


def chains(
    graph: EntityGraph, query: Query, wanted: Filter, hits: Sequence[Ranked], rank: Callable[[list[int]], list[Ranked]]
) -> tuple[dict[int, Chain], list[Ranked]]:
    """The strongest chain that ends in each note, and the hits again. `rank` gives them with some more notes."""
    asked = graph.named_in(query.text)
    finder = _Finder(graph, wanted)
    named = {key for entity in asked for key in finder.notes_naming(entity)}
    drawn = set(named)
    if not drawn <= {hit.key for hit in hits}:
        hits = rank(sorted(drawn))

    def start(hit: Ranked) -> Chain:
        share = (hit.relevance / (hits[0].relevance or 1)) ** _START_POWER
        if named:
            share = _WITH_NAME + (1 - _WITH_NAME) * share if hit.key in named else _WITHOUT_NAME * share
        return Chain(share, (hit.key,))

    beam = sorted(map(start, hits), reverse=True)[:_STARTS]
    best = {chain.notes[-1]: chain for chain in beam}
    for _ in range(_STEPS - 1):
        steps = [(chain, *step) for chain in beam for step in finder.steps(chain, asked)]
        drawn.update(key for _, _, key, _ in steps)
        if not drawn <= {hit.key for hit in hits}:
            hits = rank(sorted(drawn))
        fit = _Fit(query, hits)
        longer = [
            Chain(chain.strength * rarity * fit.of(chain, key), (*chain.notes, key), (*chain.through, entity))
            for chain, entity, key, rarity in steps
            if key in fit.hits
        ]
        beam = []
        for chain in sorted(longer, reverse=True):
            if chain.strength > best.get(chain.notes[-1], Chain(0, ())).strength:
                best[chain.notes[-1]] = chain
                beam.append(chain)
        beam = beam[:_BEAM]
    return best, list(hits)


class _Finder:
    def __init__(self, graph: EntityGraph, wanted: Filter) -> None:
        self._graph, self._wanted = graph, wanted
        self._naming: dict[str, list[int]] = {}

    def notes_naming(self, entity: str) -> list[int]:
        """A document is searched by its chunks, so those that have the name stand for it."""
        if entity not in self._naming:
            tx, found = self._graph.tx, []
            for memory in memories.by_key(tx, self._graph.mentioning(entity, _MOST_NOTES + 1, self._wanted)).values():
                if index.is_searchable(tx, memory):
                    found.append(memory.key)
                else:
                    chunks = memories.chunks(tx, memory)[:200]
                    found += [chunk.key for chunk in chunks if entity in normalized(chunk.content)][:_CHUNKS]
            self._naming[entity] = found
        return self._naming[entity]

    def steps(self, chain: Chain, asked: Sequence[str]) -> list[tuple[str, int, float]]:
        """The entity, the next note and the entity's rarity, for each way on from the chain's end."""
        graph, last = self._graph, chain.notes[-1]
        named = graph.of_notes([last])[last]
        if not named and (note := memories.by_key(graph.tx, [last]).get(last)) and note.parent_id:
            named = graph.named_in(note.content)
        earlier = {entity for some in graph.of_notes(chain.notes[:-1]).values() for entity in some}
        found = []
        for entity in (one for one in named if one not in asked and one not in earlier):
            others = [key for key in self.notes_naming(entity) if key not in chain.notes]
            if len(others) < _MOST_NOTES:
                found += [(entity, key, len(others) ** -_RARITY_POWER) for key in others]
        return found


class _Fit:
    def __init__(self, query: Query, hits: Sequence[Ranked]) -> None:
        self.hits = {hit.key: hit for hit in hits}
        self._terms = {hit.key: {term for term in query.terms if needle(term) in hit.candidate.terms} for hit in hits}
        counts = Counter(term for terms in self._terms.values() for term in terms)
        self._weights = {term: math.log(1 + len(hits) / counts[term]) for term in query.terms if counts[term]}
        self._best_meaning = max(map(_meaning, hits), default=0.0)

    def of(self, chain: Chain, key: int) -> float:
        had = {term for note in chain.notes for term in self._terms.get(note, ())}
        lacking = {term: weight for term, weight in self._weights.items() if term not in had}
        words = sum(weight for term, weight in lacking.items() if term in self._terms[key]) / (
            sum(lacking.values()) or 1
        )
        meaning = _meaning(self.hits[key]) / (self._best_meaning or 1)
        # In a small store `meaning` is often zero for all, and then the plain cosine tells them apart.
        cosine = closeness.cosine if (closeness := self.hits[key].closeness) else 0.0
        return min(_BEST_FIT, _ANYWAY + _FOR_WORDS * words + _FOR_MEANING * meaning) + _FOR_COSINE * cosine


def _meaning(hit: Ranked) -> float:
    return max(0.0, hit.closeness.meaning) if hit.closeness else 0.0
