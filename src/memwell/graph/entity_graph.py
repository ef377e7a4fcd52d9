"""The entities that a caller can see: those that are stored with the notes, and those that are learned from them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from memwell.graph.vocabulary import Relation, Vocabulary
from memwell.records import EntityType, Filter
from memwell.storage import entities, memories
from memwell.storage.engine import Transaction
from memwell.storage.entities import LEADING, Entity
from memwell.storage.filters import LIVE
from memwell.text.entities import GENERIC_TYPES, normalized
from memwell.text.words import key_of

TOGETHER = "co_occurs"


class Tie(NamedTuple):
    source: str
    target: str
    type: str
    # The keys of the memories that say so, the newest first.
    notes: list[int]
    evidence: int


class EntityGraph:
    def __init__(self, tx: Transaction, vocabulary: Vocabulary) -> None:
        self.tx, self.vocabulary = tx, vocabulary

    def find(self, name: str) -> str | None:
        """The entity that a name, an alias or a short form stands for, before any merge."""
        if stored := entities.resolve(self.tx, [normalized(name)]):
            return next(iter(stored.values())).entity
        spellings = (name, name.lower().removeprefix("the "))
        learned = (self.vocabulary.by_key.get(key_of(spelling)) for spelling in spellings)
        return next((one.entity for one in learned if one), None)

    def named_in(self, text: str) -> list[str]:
        stored = (self.vocabulary.standing_for(one.entity) for one in entities.named_in(self.tx, text))
        return list(dict.fromkeys([*self.vocabulary.named_in(text), *filter(None, stored)]))

    def _merged_into(self, entity: str) -> list[str]:
        edited = (one for one in self.vocabulary.edits if self.vocabulary.standing_for(one) == entity)
        return list(dict.fromkeys([entity, *edited]))

    def mentioning(self, entity: str, limit: int, wanted: Filter = LIVE) -> list[int]:
        """The keys of the newest memories that name it."""
        rows = (row for one in self._merged_into(entity) for row in entities.mentioning(self.tx, one, limit, wanted))
        keys = {key for key, _ in rows}
        if learned := tuple(key for key in self.vocabulary.notes.get(entity, ()) if key not in keys):
            keys.update(memories.keys(self.tx, wanted._replace(among=learned)))
        return sorted(keys, reverse=True)[:limit]

    def of_notes(self, keys: Sequence[int]) -> dict[int, list[str]]:
        """The leading entities of each."""
        found: defaultdict[int, list[str]] = defaultdict(list)
        for key, entity in entities.leading(self.tx, keys):
            found[key].append(self.vocabulary.standing_for(entity))
        both = {key: filter(None, [*found[key], *self.vocabulary.of_note.get(key, ())]) for key in keys}
        return {key: list(dict.fromkeys(named))[:LEADING] for key, named in both.items()}

    def describe(self, wanted: Sequence[str]) -> dict[str, Entity]:
        """The most mentioned first."""
        vocabulary = self.vocabulary
        stored = entities.describe(self.tx, [one for entity in wanted for one in self._merged_into(entity)])
        counts, by_entity = Counter[str](), {one.entity: one for one in stored}
        for one in stored:
            counts[vocabulary.standing_for(one.entity)] += one.mentions
        found = []
        for entity in wanted:
            learned = vocabulary.by_entity.get(entity)
            if (known := by_entity.get(entity) or learned) and (count := counts[entity] + vocabulary.unstored[entity]):
                name = vocabulary.edits[entity].name if entity in vocabulary.edits else known.name
                type = learned.type if learned and known.type in GENERIC_TYPES else known.type
                found.append(Entity(entity, name, type, count))
        return {one.entity: one for one in sorted(found, key=lambda one: (-one.mentions, one.entity))}

    def most_mentioned(self, limit: int, type: EntityType | None = None) -> list[str]:
        vocabulary = self.vocabulary
        stored = entities.most_mentioned(self.tx, limit + len(vocabulary.edits))
        if type:
            stored = [one.entity for one in entities.describe(self.tx, type=type)[: limit + len(vocabulary.edits)]]
        learned = [entity for entity, name in vocabulary.by_entity.items() if type in (None, name.type)]
        learned.sort(key=lambda entity: (-len(vocabulary.notes.get(entity, ())), entity))
        wanted = dict.fromkeys(filter(None, map(vocabulary.standing_for, [*stored, *learned[:limit]])))
        return [one.entity for one in self.describe(list(wanted)).values() if type in (None, one.type)][:limit]

    def ties(self, entity: str, sample: int) -> list[Tie]:
        """By the evidence of at most `sample` of the live memories that name the entity."""
        keys, standing_for = self.mentioning(entity, sample), self.vocabulary.standing_for
        said: defaultdict[Relation, dict[int, int]] = defaultdict(dict)
        for key, named in self.of_notes(keys).items():
            for other in named if entity in named else ():
                said[Relation(min(entity, other), max(entity, other), TOGETHER)][key] = 1
            for relation in self.vocabulary.stated.get(key, ()):
                said[relation][key] = 1
        for key, source, target, type, times in entities.declared_relationships(self.tx, keys):
            said[Relation(standing_for(source), standing_for(target), type)][key] = times
        return [
            Tie(*relation, sorted(times, reverse=True), sum(times.values()))
            for relation, times in sorted(said.items())
            if entity in relation[:2] and all(relation) and relation.source != relation.target
        ]

    def around(self, start: Sequence[str], *, depth: int, most: int, sample: int) -> tuple[dict[str, int], list[Tie]]:
        """At most `most` entities within `depth` hops, with the hops to each, and the ties among them."""
        depths = dict.fromkeys(start[:most], 0)
        best: dict[tuple[str, str, str], Tie] = {}
        frontier = list(depths)
        for hop in range(1, depth + 2):
            found = [tie for entity in frontier for tie in self.ties(entity, sample)]
            frontier = []
            for tie in sorted(found, key=lambda tie: (tie.type == TOGETHER, -tie.evidence)):
                # Each end has sampled its own memories, and the rarer end has seen more of the shared ones.
                best[tie[:3]] = max(best.get(tie[:3], tie), tie, key=lambda one: one.evidence)
                for end in tie[:2]:
                    if end not in depths and hop <= depth and len(depths) < most:
                        depths[end] = hop
                        frontier.append(end)
        return depths, [tie for tie in best.values() if tie.source in depths and tie.target in depths]


def strength(evidence: int) -> float:
    return 1 - 1 / (1 + evidence)


def idf_strength(evidence: int, mentions: int, other_mentions: int) -> float:
    """A tie between two things that are mentioned everywhere says less."""
    return strength(evidence) * (0.5 + 1 / (2 + mentions + other_mentions))
