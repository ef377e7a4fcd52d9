"""What a project's owner would want to act on: repeated incidents, unanswered questions and undescribed parts."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple

from memwell.records import Filter, Memory
from memwell.storage import links, memories, search_log
from memwell.storage.engine import Transaction

if TYPE_CHECKING:
    from memwell.graph.entity_graph import EntityGraph

# Of each kind, only the weightiest are worth a person's time.
FEW = 3

_FAILURES = ("incident", "error_fix", "bug-fix", "bug-solution")
_FAILURE = r"(?i)\b(?:incident|outage|went down|crashed|post-?mortem)\b"
_FAILURES_READ = 200
# Two incidents this close are about the same thing.
_SAME_INCIDENT = 0.68
_OFTEN = 3
_NAMES_READ = 50


class Lead(NamedTuple):
    type: Literal["repeated_incident", "unanswered", "gap"]
    finding: str
    question: str
    evidence: str
    notes: list[Memory]
    weight: float


def leads(graph: "EntityGraph", wanted: Filter) -> list[Lead]:
    """The weightiest first."""
    kinds = _repeated_incidents(graph.tx, wanted), _unanswered(graph.tx, wanted), _undescribed(graph, wanted)
    found = (lead for kind in kinds for lead in sorted(kind, key=lambda lead: -lead.weight)[:FEW])
    return sorted(found, key=lambda lead: -lead.weight)


def _ids(notes: list[Memory]) -> str:
    return "memory_ids=" + ",".join(note.id for note in notes[:5])


def _repeated_incidents(tx: Transaction, wanted: Filter) -> Iterator[Lead]:
    typed = (memories.page(tx, wanted._replace(document_type=type), _FAILURES_READ) for type in _FAILURES)
    notes = {note.id: note for some in typed for note in some}
    latest = memories.page(tx, wanted, _FAILURES_READ)
    notes |= {note.id: note for note in latest if not note.document_type and re.search(_FAILURE, note.content[:200])}
    groups = {id: [id] for id in notes}
    for link in links.among(tx, [note.key for note in notes.values()]):
        one, other = groups[link.source_id], groups[link.target_id]
        if link.relation == "similar_to" and link.confidence_score >= _SAME_INCIDENT and one is not other:
            one += other
            groups |= dict.fromkeys(other, one)
    for group in (group for id, group in groups.items() if len(group) > 1 and group[0] == id):
        same = sorted((notes[id] for id in group), key=lambda note: -note.key)
        finding = f'{len(same)} incidents are alike, the latest being "{same[0].line}".'
        yield Lead("repeated_incident", finding, f"{finding} What would end them?", _ids(same), same, 3 * len(same))


def _unanswered(tx: Transaction, wanted: Filter) -> Iterator[Lead]:
    for query, count in search_log.gaps(tx, wanted, FEW):
        finding = f'"{query}" was searched for {count} times, and nothing answered it.'
        yield Lead("unanswered", finding, f"{finding} What is the answer?", f"searches={count}", [], 2 * count)


def _undescribed(graph: "EntityGraph", wanted: Filter) -> Iterator[Lead]:
    """A well-known tool, a file or a person needs no description."""
    vocabulary = graph.vocabulary
    stated = (relation for some in vocabulary.stated.values() for relation in some)
    described = vocabulary.subjects | {relation.target for relation in stated if relation.type == "owns"}
    counts = Counter({entity: len(keys) for entity, keys in vocabulary.notes.items() if entity not in described})
    often = [entity for entity, count in counts.most_common(_NAMES_READ) if count >= _OFTEN]
    for part in graph.describe(often).values():
        keys = graph.mentioning(part.entity, 100, wanted) if part.type in ("concept", "pattern", "project") else []
        if len(keys) >= _OFTEN:
            notes = list(memories.by_key(graph.tx, keys[:5]).values())
            finding = f'{len(keys)} memories name "{part.name}", but none is about it.'
            question = f"{finding} What is it, and who looks after it?"
            yield Lead("gap", finding, question, f"mention_count={len(keys)}, {_ids(notes)}", notes, len(keys) ** 0.8)
