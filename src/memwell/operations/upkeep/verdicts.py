"""What a person can decide in each kind of case, and carrying it out."""

from typing import NamedTuple

from memwell.errors import NotPermitted, VersionConflict
from memwell.operations.archive.proposals import accept_correction, dismiss_correction
from memwell.operations.core.context import Context
from memwell.operations.recall.tuning import leave_out
from memwell.operations.upkeep.open_cases import Case, Kind
from memwell.operations.writing import changing
from memwell.operations.writing.code_ties import confirmed_code
from memwell.records import ACCESS_LEVELS, EVERYTHING, Memory
from memwell.storage import cases, conflicts, memories
from memwell.storage.engine import Transaction
from memwell.storage.unhelpful import ANY_EVENT, Occasion


class Choice(NamedTuple):
    # A few words for a button, and what it does.
    label: str
    effect: str


_PLACEMENT = {"scope", "namespace", "access_level"}
_FORGET = Choice("Forget it", "Retire it")
_FOR_PAIRS = {
    "new": Choice("Keep the new", "Retire the old one"),
    "old": Choice("Keep the old", "Retire the new one"),
    "both": Choice("Both are true", "Keep both, and do not ask again"),
}
# By what is kept.
_CHOICES: dict[Kind, dict[str, Choice]] = {
    "conflict": _FOR_PAIRS,
    "near_duplicate": _FOR_PAIRS,
    "earlier_merge": {
        "both": Choice("Bring it back", "Bring the merged one back"),
        "merged": Choice("Keep only the merged", "Bring it back and retire the kept one"),
        "kept": Choice("Leave it", "Leave the merge as it is"),
    },
    "vault_clash": {
        "live": Choice("Leave it", "Leave the memory as it is"),
        "other": Choice("Take the other", "Take the other side"),
    },
    "forgotten_and_edited": {"live": Choice("Keep it", "Keep the correction"), "none": _FORGET},
    "stale": {"live": Choice("Still true", "Clear the mark"), "none": _FORGET},
    "code_changed": {"live": Choice("Still true", "Record the code as it is now"), "none": _FORGET},
    "proposed": {"live": Choice("Accept", "Store it as a note"), "none": Choice("Dismiss", "Never propose it again")},
    "unused": {"live": Choice("Keep it", "Do not ask again"), "none": _FORGET},
    "learned": {"live": Choice("Keep it", "Leave it as it is"), "none": _FORGET},
}


def choices(case: Case) -> dict[str, Choice]:
    if not (sides := _general_and_local(case)):
        return _CHOICES[case.kind]
    project = sides[1].namespace
    effect = f"Keep both, and let hooks show only the project's own in {project}"
    return {"exception": Choice(f"Make an exception for {project}", effect)} | _CHOICES[case.kind]


def _general_and_local(case: Case) -> tuple[Memory, Memory] | None:
    """Of a conflict between a note for every project and one project's own."""
    if case.kind != "conflict":
        return None
    general, local = sorted(case.memories, key=lambda memory: not _holds_everywhere(memory))
    return (general, local) if _holds_everywhere(general) and not _holds_everywhere(local) else None


def _holds_everywhere(memory: Memory) -> bool:
    return not memory.namespace or memory.scope == "user"


def caution(case: Case) -> str | None:
    """What a verdict would take away from people who do not see the other memory."""
    if _CHOICES[case.kind] is not _FOR_PAIRS:
        return None
    said = []
    old, new = case.memories
    for role, memory, other in (("old", old, new), ("new", new, old)):
        if _holds_everywhere(memory) and not _holds_everywhere(other):
            said.append(f"The {role} one holds in every project. Retiring it ends it everywhere, not only here.")
        if memory.access_level == "public" != other.access_level:
            said.append(f"The {role} one is public and the other is not. Retiring it takes its page off the wiki.")
        elif ACCESS_LEVELS.index(memory.access_level) < ACCESS_LEVELS.index(other.access_level):
            said.append(f"The other is {other.access_level}, so some who can read the {role} one would have neither.")
    return " ".join(said) or None


def carry_out(context: Context, case: Case, keep: str, seen: list[int] | None) -> str | None:
    """Returns the id of the memory that this retired, if any."""
    if case.proposal:
        (accept_correction if keep == "live" else dismiss_correction)(context, id=case.proposal["id"])
        return None
    changes = case.changes if keep == "other" else {}
    if changes.keys() & _PLACEMENT and context.caller.view != EVERYTHING:
        raise NotPermitted("The other side changes who sees the memory, so only the store's owner can take it.")
    if keep == "live" and case.kind == "stale":
        changes = {"is_stale": False}
    elif keep == "live" and case.kind == "code_changed":
        changes = {"code": confirmed_code(context, case.memories[0])}
    prepared = changing.prepare(context, case.memories[0], changes)
    with context.write() as tx:
        present, retired = _unchanged(tx, case, seen), None
        if keep == "exception" and (sides := _general_and_local(case)):
            conflicts.settle_as_both_true(tx, *present)
            leave_out(tx, sides[0], Occasion(sides[1].namespace, ANY_EVENT, sides[0].key))
        elif _CHOICES[case.kind] is _FOR_PAIRS:
            retired = settle_pair(context, tx, present[0], present[1], keep)
        elif case.kind == "earlier_merge":
            retired = _settle_merge(context, tx, present[0], present[1], keep)
        elif keep == "none":
            changing.retire(context, tx, present[0], seen=None)
            changing.warn_of_own_note(context, tx, present[0])
            retired = present[0].id
        elif case.kind == "learned":
            cases.approve_learning(tx, present[0])
        elif changes:
            editor = context.caller.principal or "review"
            changing.edit(context, tx, present[0], changes, seen=None, editor=editor, prepared=prepared)
        if case.record_id:
            cases.resolve(tx, case.record_id, keep)
    return retired


def _unchanged(tx: Transaction, case: Case, seen: list[int] | None) -> list[Memory]:
    """The case's memories, unless another verdict or an edit has come between."""
    present = [memories.require(tx, memory.id) for memory in case.memories]
    for now, then, version in zip(present, case.memories, seen or [one.version for one in case.memories], strict=True):
        changing.check_version(tx, now, version)
        if now.is_live != then.is_live:
            raise VersionConflict(f"{now.id} was retired or restored in the meantime. Nothing was changed.")
    is_open = not case.record_id or cases.is_open(tx, case.record_id)
    if not is_open or (_CHOICES[case.kind] is _FOR_PAIRS and conflicts.are_both_true(tx, *present)):
        raise VersionConflict("This case was settled in the meantime. Nothing was changed.")
    return present


def settle_pair(context: Context, tx: Transaction, earlier: Memory, later: Memory, keep: str) -> str | None:
    if keep == "both":
        conflicts.settle_as_both_true(tx, later, earlier)
        return None
    kept, outdated = (later, earlier) if keep == "new" else (earlier, later)
    _, retired = changing.supersede(context, tx, kept, [outdated])
    return retired[0] if retired else None


def _settle_merge(context: Context, tx: Transaction, keeper: Memory, absorbed: Memory, keep: str) -> str | None:
    if keep == "kept":
        return None
    # Otherwise, restoring would open a conflict between the two.
    conflicts.settle_as_both_true(tx, keeper, absorbed)
    absorbed = changing.reinstate(context, tx, absorbed)
    if keep == "both":
        return None
    _, retired = changing.supersede(context, tx, absorbed, [keeper])
    return retired[0] if retired else None
