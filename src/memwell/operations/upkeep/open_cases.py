"""The open cases of every kind. Each is checked as it is read, so one that no longer applies is not listed."""

import hashlib
from collections.abc import Iterator
from itertools import chain
from typing import Any, Literal, NamedTuple, get_args

from memwell.operations.upkeep.merging import clashing_fields, close_pairs
from memwell.records import Filter, Memory, changed_fields
from memwell.storage import cases, conflicts, memories, versions
from memwell.storage.engine import Transaction
from memwell.storage.filters import TOP_LEVEL
from memwell.text.sameness import is_same_text

Kind = Literal[
    "conflict",
    "earlier_merge",
    "vault_clash",
    "forgotten_and_edited",
    "stale",
    "near_duplicate",
    "code_changed",
    "proposed",
    "learned",
]
RECORDED_KINDS: tuple[cases.Kind, ...] = get_args(cases.Kind)

_PAIR_VERDICTS = {"new": "Retire the old one", "old": "Retire the new one", "both": "Both are true"}
# What can be kept in each kind of case, and what that does.
VERDICTS: dict[Kind, dict[str, str]] = {
    "conflict": _PAIR_VERDICTS,
    "earlier_merge": {
        "both": "Bring the merged one back",
        "merged": "Bring it back and retire the kept one",
        "kept": "Leave the merge as it is",
    },
    "vault_clash": {"live": "Leave the memory as it is", "other": "Take the other side"},
    "forgotten_and_edited": {"live": "Keep the correction", "none": "Forget it"},
    "stale": {"live": "It is still true", "none": "Forget it"},
    "near_duplicate": _PAIR_VERDICTS,
}
# The names of a case's sides.
ROLES: dict[Kind, tuple[str, ...]] = {
    "conflict": ("old", "new"),
    "earlier_merge": ("kept", "merged"),
    "vault_clash": ("live", "other"),
    "forgotten_and_edited": ("live",),
    "stale": ("live",),
    "near_duplicate": ("old", "new"),
}

_ID_LENGTH = 12


class Case(NamedTuple):
    id: str
    kind: Kind
    description: str
    memories: tuple[Memory, ...]
    # Its id in the table `cases`, if it is recorded there.
    record_id: str | None = None
    # In a clash, the memory as it would be with the side that is not live.
    alternative: Memory | None = None

    @property
    def sides(self) -> tuple[Memory, ...]:
        return (*self.memories, self.alternative) if self.alternative else self.memories

    @property
    def changes(self) -> dict[str, Any]:
        """The edit that takes the other side of a clash."""
        other = self.alternative or self.memories[0]
        return {name: getattr(other, name) for name in changed_fields(self.memories[0], other)}


def of_every_kind(tx: Transaction, wanted: Filter, threshold: float, kind: Kind | None = None) -> Iterator[Case]:
    found = chain(
        in_conflict(tx, wanted), recorded(tx, wanted), _stale(tx, wanted), near_duplicates(tx, wanted, threshold)
    )
    return (case for case in found if kind in (None, case.kind))


def find(tx: Transaction, id: str, threshold: float) -> Case | None:
    """An edit can change which memory of a pair is newer, so a pair is returned in the order that its id names."""
    for case in of_every_kind(tx, TOP_LEVEL, threshold):
        if case.id == id:
            return case
        if VERDICTS[case.kind] is _PAIR_VERDICTS and _id_for(case.memories[1].id, case.memories[0].id) == id:
            return case._replace(id=id, memories=case.memories[::-1])
    return None


def in_conflict(tx: Transaction, wanted: Filter) -> Iterator[Case]:
    for conflict in conflicts.unresolved(tx, wanted):
        earlier, later = memories.by_key(tx, [conflict.earlier, conflict.later]).values()
        yield Case(_id_for(earlier.id, later.id), "conflict", conflict.description, (earlier, later))


def near_duplicates(tx: Transaction, wanted: Filter, threshold: float) -> Iterator[Case]:
    flagged = {frozenset((one.earlier, one.later)) for one in conflicts.unresolved(tx, wanted)}
    for pair in close_pairs(tx, wanted, threshold):
        earlier, later = sorted(pair, key=lambda memory: (memory.asserted_at, memory.key))
        if frozenset((earlier.key, later.key)) in flagged:
            continue
        description = (
            "The texts are the same." if is_same_text(earlier.content, later.content) else "The texts are close."
        )
        if clashing := clashing_fields(earlier, later):
            description += f" These fields differ: {', '.join(clashing)}."
        yield Case(_id_for(earlier.id, later.id), "near_duplicate", description, (earlier, later))


def _stale(tx: Transaction, wanted: Filter) -> Iterator[Case]:
    keys = sorted(memories.keys(tx, wanted._replace(is_stale=True)), reverse=True)
    for memory in memories.by_key(tx, keys).values():
        yield Case(_id_for(memory.id), "stale", "A memory that this one rests on has changed.", (memory,))


def recorded(tx: Transaction, wanted: Filter) -> Iterator[Case]:
    records = cases.unresolved(tx, wanted)
    keys = {key for record in records for key in (record.memory, record.other) if key is not None}
    visible = memories.by_key(tx, list(keys)) if keys else {}
    for record in records:
        memory = visible[record.memory]
        case = Case(_id_for(record.kind, record.id), record.kind, record.description, (memory,), record.id)
        if record.kind == "earlier_merge":
            absorbed = visible.get(record.other or 0)
            if absorbed and _is_still_merged(absorbed, memory, record.created_at):
                yield case._replace(memories=(memory, absorbed))
        elif record.kind == "vault_clash":
            alternative = _with_other_side(tx, memory, record.other_version or memory.version)
            if memory.is_live and changed_fields(memory, alternative):
                yield case._replace(alternative=alternative)
        elif memory.is_live:
            yield case


def _is_still_merged(absorbed: Memory, keeper: Memory, merged_at: int) -> bool:
    was_restored = absorbed.is_live or absorbed.live_since > merged_at
    return not was_restored and not is_same_text(absorbed.content, keeper.content)


def _with_other_side(tx: Transaction, memory: Memory, number: int) -> Memory:
    """The clash is about the fields that the next version changed. Later edits to the others stay."""
    other, winner = versions.numbered(tx, memory, number), versions.numbered(tx, memory, number + 1)
    if other is None or winner is None:
        return memory
    values = {name: getattr(other, name) for name in changed_fields(other, winner)}
    if "metadata" in values:
        # What was read from the file is bookkeeping, and belongs to neither side.
        own = {key: value for key, value in (other.metadata or {}).items() if key != "_vault"}
        from_file = {key: value for key, value in (memory.metadata or {}).items() if key == "_vault"}
        values["metadata"] = own | from_file or None
    return memory._replace(**values)


def _id_for(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:_ID_LENGTH]
