"""The names that a caller's notes have, and the relations that they state.

None of this is stored. It is worked out from the notes that the caller may see, so it holds up no write, shows nothing
of a hidden note, and ends when a note is retired.
"""

import threading
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from memwell.records import Filter, View
from memwell.storage import changes, entities
from memwell.storage.engine import Transaction
from memwell.storage.entities import Edit
from memwell.text import names as naming
from memwell.text.entities import GENERIC_TYPES
from memwell.text.known_tools import ordinary_words
from memwell.text.names import Name
from memwell.text.relations import stated_in
from memwell.text.words import Sentence, forget_texts, key_of, sentences_of

MOST_NOTES = 5_000
CHARACTERS_OF_A_NOTE = 4_000
_MOST_CHARACTERS = 1_500_000
_VIEWS_KEPT = 8


class Relation(NamedTuple):
    source: str
    target: str
    type: str


@dataclass
class Vocabulary:
    edits: dict[str, Edit]
    # By each key that finds them, and by entity.
    by_key: dict[str, Name] = field(default_factory=dict)
    by_entity: dict[str, Name] = field(default_factory=dict)
    # The keys of the notes that name each entity, the newest first.
    notes: dict[str, list[int]] = field(default_factory=dict)
    # How many of those have no stored mention of it.
    unstored: Counter[str] = field(default_factory=Counter)
    of_note: dict[int, list[str]] = field(default_factory=dict)
    stated: dict[int, list[Relation]] = field(default_factory=dict)
    # The entities with which a sentence or a title begins.
    subjects: set[str] = field(default_factory=set)

    def standing_for(self, entity: str) -> str:
        """The entity that this one was merged into, or else itself. Empty if it was dismissed."""
        seen = set()
        while entity in self.edits and entity not in seen:
            seen.add(entity)
            target = self.edits[entity].target
            entity = target if not target or target in self.by_entity else entity
        return entity

    def named_in(self, text: str) -> list[str]:
        spans = (naming.spans_in(one, self.by_key, is_query=True) for one in sentences_of(text[:CHARACTERS_OF_A_NOTE]))
        found = (self.standing_for(span.name.entity) for some in spans for span in some)
        return list(dict.fromkeys(filter(None, found)))


class Vocabularies:
    """Keeps each caller's vocabulary until the store changes."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: dict[tuple[View, str | None], tuple[changes.Position, Vocabulary]] = {}

    def of(self, tx: Transaction, namespace: str | None) -> Vocabulary:
        """In a large store, the notes of `namespace` are read first."""
        position, key = changes.position(tx), (tx.view, namespace)
        kept = self._kept.get(key)
        if kept is None or kept[0] != position:
            kept = position, _learn(tx, namespace)
            with self._lock:
                self._kept[key] = kept
                if len(self._kept) > _VIEWS_KEPT:
                    del self._kept[next(iter(self._kept))]
        return kept[1]

    def clear(self) -> None:
        with self._lock:
            self._kept.clear()
        forget_texts()


def _learn(tx: Transaction, namespace: str | None) -> Vocabulary:
    projects = _read(tx, namespace)
    keys = [key for notes in projects.values() for key in notes]
    vocabulary = Vocabulary(entities.edits(tx))
    stored = _stored_names(tx, keys, vocabulary)
    own = {project: _joined(naming.learn(list(notes.values())), stored) for project, notes in projects.items()}
    for names in (stored, *own.values()):
        for spelling, name in names.items():
            vocabulary.by_key.setdefault(spelling, name)
            vocabulary.by_entity.setdefault(name.entity, name)
    mentions: defaultdict[int, set[str]] = defaultdict(set)
    for key, entity, _ in entities.of_memories(tx, keys):
        mentions[key].add(vocabulary.standing_for(entity))
    for project, notes in projects.items():
        names = stored | own[project]
        for key, sentences in notes.items():
            _link(vocabulary, key, sentences, names, mentions[key])
    return vocabulary


def _read(tx: Transaction, namespace: str | None) -> dict[str, dict[int, Sequence[Sentence]]]:
    """The notes by their keys, for each namespace."""
    wanted = Filter(top_level=True, unexpired_at=tx.now)
    rows = entities.openings(tx, wanted, MOST_NOTES, CHARACTERS_OF_A_NOTE)
    if namespace:
        own = entities.openings(tx, wanted._replace(namespaces=(namespace,)), MOST_NOTES, CHARACTERS_OF_A_NOTE)
        rows = [*own, *(row for row in rows if row[1] != namespace)][:MOST_NOTES]
    projects: defaultdict[str, dict[int, Sequence[Sentence]]] = defaultdict(dict)
    room = _MOST_CHARACTERS
    for key, project, text in rows:
        if (room := room - len(text)) >= 0:
            projects[project][key] = sentences_of(text)
    return projects


def _stored_names(tx: Transaction, keys: list[int], vocabulary: Vocabulary) -> dict[str, Name]:
    """What was found by rule or declared when a note was written, and what people have merged or renamed."""
    aliases = entities.aliases(tx)
    wanted = {*aliases.values(), *vocabulary.edits, *(edit.target for edit in vocabulary.edits.values())}
    found = {one.entity: one for one in (*entities.mentioned_by(tx, keys), *entities.describe(tx, sorted(wanted)))}
    by_entity = {
        entity: Name(entity, one.name, one.type, "capital" if one.name.lower() in ordinary_words() else "any")
        for entity, one in found.items()
    }
    names = {key_of(alias): by_entity[entity] for alias, entity in aliases.items() if entity in by_entity}
    for entity, edit in vocabulary.edits.items():
        if edit.target:
            name = by_entity.get(entity) or Name(entity, edit.name, "concept")
            names |= dict.fromkeys((key_of(entity), key_of(edit.name)), name)
    return names | {key_of(entity): name for entity, name in by_entity.items()}


def _joined(learned: dict[str, Name], stored: dict[str, Name]) -> dict[str, Name]:
    """A name that is stored keeps its entity, and so do its short forms."""

    def joined(key: str, name: Name) -> Name:
        if not (known := stored.get(key) or stored.get(key_of(name.entity))):
            return name
        type = name.type if known.type in GENERIC_TYPES and name.type not in GENERIC_TYPES else known.type
        return known._replace(type=type, spelling=known.spelling if key in stored else name.spelling)

    return {key: joined(key, name) for key, name in learned.items()}


def _link(
    vocabulary: Vocabulary, key: int, sentences: Sequence[Sentence], names: dict[str, Name], stored: set[str]
) -> None:
    named: dict[str, None] = {}
    for sentence in sentences:
        spans = [span for span in naming.spans_in(sentence, names) if vocabulary.standing_for(span.name.entity)]
        found = [vocabulary.standing_for(span.name.entity) for span in spans]
        named |= dict.fromkeys(found)
        opening = [word for word in sentence[: spans[0].start] if word.key or word.text == ":"] if spans else []
        if spans and (not opening or opening[-1].text == ":"):
            vocabulary.subjects.add(found[0])
        for source, target, type in stated_in(sentence, [span[:2] for span in spans]):
            is_group = spans[target].name.type == "team"
            if found[source] != found[target] and (type != "member_of" or is_group):
                vocabulary.stated.setdefault(key, []).append(Relation(found[source], found[target], type))
    vocabulary.of_note[key] = list(named)
    vocabulary.unstored.update(entity for entity in named if entity not in stored)
    for entity in dict.fromkeys([*named, *sorted(filter(None, stored))]):
        vocabulary.notes.setdefault(entity, []).append(key)
