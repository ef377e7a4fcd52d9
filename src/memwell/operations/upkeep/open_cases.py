"""The open cases of every kind. Each is checked as it is read, so one that no longer applies is not listed."""

import hashlib
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, Literal, NamedTuple, get_args

from memwell.errors import MemwellError
from memwell.operations.archive.proposals import ProposedCorrection, open_proposals
from memwell.operations.core.context import Context
from memwell.operations.upkeep.changed_code import with_changed_code
from memwell.operations.upkeep.merging import MOST_LINKS, clashing_fields, close_pairs
from memwell.records import Filter, Memory, changed_fields
from memwell.storage import cases, conflicts, memories, vault_files, versions
from memwell.storage.engine import Transaction
from memwell.storage.filters import TOP_LEVEL
from memwell.text.sameness import is_same_text
from memwell.text.times import DAY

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
    "unused",
]
RECORDED_KINDS: tuple[cases.Kind, ...] = get_args(cases.Kind)

_PAIRS = ("conflict", "near_duplicate")
# A note that was taken from a session is offered for a look for this long.
_LEARNED_DAYS = 14
_MOST_LEARNED = 200
# The closest pairs are listed. Settling them brings up the next.
_MOST_NEAR_DUPLICATES = 200

# The names of a case's sides.
ROLES: dict[Kind, tuple[str, ...]] = {
    "conflict": ("old", "new"),
    "earlier_merge": ("kept", "merged"),
    "vault_clash": ("live", "other"),
    "forgotten_and_edited": ("live",),
    "stale": ("live",),
    "near_duplicate": ("old", "new"),
    "code_changed": ("live",),
    "proposed": (),
    "learned": ("live",),
    "unused": ("live",),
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
    changed_files: tuple[str, ...] = ()
    proposal: ProposedCorrection | None = None

    @property
    def sides(self) -> tuple[Memory, ...]:
        return (*self.memories, self.alternative) if self.alternative else self.memories

    @property
    def changes(self) -> dict[str, Any]:
        """The edit that takes the other side of a clash."""
        other = self.alternative or self.memories[0]
        return {name: getattr(other, name) for name in changed_fields(self.memories[0], other)}


def of_every_kind(context: Context, tx: Transaction, wanted: Filter) -> Iterator[Case]:
    return chain(
        in_conflict(tx, wanted),
        recorded(tx, wanted),
        _with_changed_code(context, tx, wanted),
        _stale(tx, wanted),
        _proposed(context, wanted),
        _learned(tx, wanted),
        islice(near_duplicates(tx, wanted, context.settings.similarity_threshold), _MOST_NEAR_DUPLICATES),
    )


def find(context: Context, tx: Transaction, id: str) -> Case | None:
    """An edit can change which memory of a pair is newer, so a pair is returned in the order that its id names."""
    # A list of one namespace may show pairs that are beyond the list of all.
    further = near_duplicates(tx, TOP_LEVEL, context.settings.similarity_threshold, MOST_LINKS)
    for case in chain(of_every_kind(context, tx, TOP_LEVEL), further):
        if case.id == id:
            return case
        if case.kind in _PAIRS and _id_for(case.memories[1].id, case.memories[0].id) == id:
            return case._replace(id=id, memories=case.memories[::-1])
    return None


def _with_changed_code(context: Context, tx: Transaction, wanted: Filter) -> Iterator[Case]:
    """The id follows the files, so that no verdict confirms a change that nobody was shown."""
    for memory, files in with_changed_code(context, tx, wanted):
        names = ", ".join(list(files)[:3]) + (f" and {len(files) - 3} more" if len(files) > 3 else "")
        description = f"Changed since this was written: {names}."
        yield Case(_id_for(memory.id, *files.values()), "code_changed", description, (memory,), changed_files=(*files,))


def _proposed(context: Context, wanted: Filter) -> Iterator[Case]:
    if not context.caller.is_local_user:
        return
    try:
        proposals = open_proposals(context, wanted.namespaces[0] if wanted.namespaces else None)
    except MemwellError as error:
        context.warn(f"Proposed notes are missing from this list. {error}")
        return
    for proposal in proposals:
        description = f"You have typed this in {proposal['sessions']:,} sessions."
        yield Case(
            _id_for("proposed", proposal["id"], proposal["text"]), "proposed", description, (), proposal=proposal
        )


def _learned(tx: Transaction, wanted: Filter) -> Iterator[Case]:
    recent = wanted._replace(created_from=tx.now - _LEARNED_DAYS * DAY)
    for memory in cases.unseen_learnings(tx, recent, _MOST_LEARNED):
        yield Case(_id_for("learned", memory.id), "learned", "It was taken from a session automatically.", (memory,))


def in_conflict(tx: Transaction, wanted: Filter) -> Iterator[Case]:
    for conflict in conflicts.unresolved(tx, wanted):
        earlier, later = memories.by_key(tx, [conflict.earlier, conflict.later]).values()
        yield Case(_id_for(earlier.id, later.id), "conflict", conflict.description, (earlier, later))


def near_duplicates(tx: Transaction, wanted: Filter, threshold: float, links_read: int = 2_000) -> Iterator[Case]:
    flagged = {frozenset((one.earlier, one.later)) for one in conflicts.unresolved(tx, wanted)}
    for pair in close_pairs(tx, wanted, threshold, links_read):
        earlier, later = sorted(pair, key=lambda memory: (memory.asserted_at, memory.key))
        if frozenset((earlier.key, later.key)) in flagged:
            continue
        # Two files that the user keeps apart, such as daily notes from one template, are no duplicates.
        if all(vault_files.own_note(tx, memory) for memory in pair):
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
        elif memory.is_live and not (record.kind == "unused" and memory.access_count):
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
