"""What a person should look at, and their verdicts."""

from itertools import islice
from typing import Annotated, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from memwell.errors import InvalidInput, NotFound, NotPermitted, VersionConflict
from memwell.operations.archive.proposals import ProposedCorrection
from memwell.operations.core.context import Context
from memwell.operations.core.finding import wait_for_links
from memwell.operations.core.parameters import ExpectedVersion, FilledName, MemoryId, Name, Offset, between, top_level
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import (
    FieldChange,
    MemoryRecord,
    Page,
    Reply,
    field_changes,
    memory_record,
    page_record,
)
from memwell.operations.tools.forget import warn_of_own_note
from memwell.operations.tools.revalidate import Revalidation, revalidate
from memwell.operations.upkeep import open_cases
from memwell.operations.upkeep.open_cases import VERDICTS, Case, Kind
from memwell.operations.views.dashboard import Card, card
from memwell.operations.writing import changing
from memwell.records import EVERYTHING, Memory
from memwell.storage import cases, conflicts, memories, search_log
from memwell.storage.engine import Transaction

_SHOWN = 20
_COMPARED_CHARACTERS = 2_000
_PLACEMENT = {"scope", "namespace", "access_level"}


class CardPair(TypedDict):
    earlier: Card
    later: Card
    description: str


class CaseSummary(TypedDict):
    id: str
    kind: Kind
    description: str
    # The version of each memory, which a verdict sends back.
    seen: list[int]
    # In a clash, the fields other than the text in which the two sides differ.
    fields: NotRequired[dict[str, FieldChange]]


class CaseWithCards(CaseSummary):
    sides: list[Card]


class KnowledgeGap(TypedDict):
    query: str
    count: int


class ReviewQueue(Reply):
    conflicts: list[CardPair]
    conflict_count: int
    cases: list[CaseWithCards]
    case_count: int
    stale: list[Card]
    stale_count: int
    duplicates: list[CardPair]
    gaps: list[KnowledgeGap]


@operation("dashboard_review", Effect.READ, dashboard="GET /review")
def review(context: Context, *, namespace: Name | None = None) -> ReviewQueue:
    """The first cases of each kind and the knowledge gaps, for the dashboard."""
    wanted = top_level(None, namespace)
    with context.read() as tx:
        recorded = list(open_cases.recorded(tx, wanted))
        alike = open_cases.near_duplicates(tx, wanted, context.settings.similarity_threshold)
        stale = wanted._replace(is_stale=True)
        return {
            "conflicts": list(map(_pair, islice(open_cases.in_conflict(tx, wanted), _SHOWN))),
            "conflict_count": len(conflicts.unresolved(tx, wanted)),
            "cases": list(map(_with_cards, recorded[:_SHOWN])),
            "case_count": len(recorded),
            "stale": list(map(card, memories.page(tx, stale, _SHOWN))),
            "stale_count": memories.count(tx, stale),
            "duplicates": list(map(_pair, islice(alike, _SHOWN))),
            "gaps": [{"query": query, "count": count} for query, count in search_log.gaps(tx, wanted, _SHOWN)],
        }


def _pair(case: Case) -> CardPair:
    earlier, later = (card(memory, _COMPARED_CHARACTERS) for memory in case.memories)
    return {"earlier": earlier, "later": later, "description": case.description}


def _with_cards(case: Case) -> CaseWithCards:
    sides = [card(side, _COMPARED_CHARACTERS) for side in case.sides]
    return {**_summary(case), "sides": sides}


def _summary(case: Case) -> CaseSummary:
    seen = [memory.version for memory in case.memories]
    summary: CaseSummary = {"id": case.id, "kind": case.kind, "description": case.description, "seen": seen}
    if case.alternative:
        live = case.memories[0]
        summary["fields"] = field_changes(live, case.alternative._replace(content=live.content))
    return summary


class CaseMemory(MemoryRecord):
    role: str


class Verdict(TypedDict):
    keep: str
    # A few words for a button, and a sentence on what it does to these memories.
    label: str
    effect: str
    command: str


class CodeChange(TypedDict):
    path: str
    status: Literal["changed", "gone"]
    # A unified diff from the note's commit to the file as it is now, cut if it is long. None if git cannot tell.
    diff: str | None


class FullCase(CaseSummary):
    memories: list[CaseMemory]
    verdicts: list[Verdict]
    # What to know before choosing, such as that a verdict would retire a global note for one project's sake.
    caution: NotRequired[str]
    code: NotRequired[list[CodeChange]]
    # A proposed correction is no memory yet, so `memories` is empty.
    proposal: NotRequired[ProposedCorrection]


class CasePage(Page[FullCase]):
    counts: dict[Kind, int]


@operation("list_cases", Effect.READ, dashboard="GET /cases", command="review")
def list_cases(
    context: Context,
    *,
    kind: Kind | None = None,
    namespace: Name | None = None,
    limit: Annotated[int, between(1, 100, 20)] = 20,
    offset: Offset = 0,
) -> CasePage:
    """One page of the open cases, with their memories in full."""
    wait_for_links(context)
    items, counts = [], dict.fromkeys(VERDICTS, 0)
    with context.read() as tx:
        found = open_cases.of_every_kind(tx, top_level(None, namespace), context.settings.similarity_threshold, kind)
        for place, case in enumerate(found):
            counts[case.kind] += 1
            if offset <= place < offset + limit:
                items.append(_in_full(case))
    return {**page_record(items, sum(counts.values()), limit, offset), "counts": counts}


def _in_full(case: Case) -> FullCase:
    summary = _summary(case)
    roles = open_cases.ROLES[case.kind]
    seen = ",".join(map(str, summary["seen"]))
    return {
        **summary,
        "memories": [{"role": role, **memory_record(side)} for role, side in zip(roles, case.sides, strict=True)],
        "verdicts": [
            {
                "keep": keep,
                "label": effect,
                "effect": effect,
                "command": f"memwell review {case.id} --keep {keep} --seen {seen}",
            }
            for keep, effect in VERDICTS[case.kind].items()
        ],
    }


class SettledCase(Reply):
    id: str
    kind: Kind
    effect: str
    retired: str | None
    # Give this to `undo_action` to open the case again.
    action: str


@operation("settle_case", Effect.WRITE, dashboard="POST /cases/{id}/settle", command="review")
def settle_case(
    context: Context,
    *,
    id: FilledName,
    keep: FilledName,
    seen: Annotated[list[ExpectedVersion], Field(max_length=2)] | None = None,
) -> SettledCase:
    """Give a verdict on a case of any kind. `seen` has the version of each of its memories, as they were shown."""
    with context.snapshot() as tx:
        case = open_cases.find(tx, id, context.settings.similarity_threshold)
    if case is None:
        raise NotFound(f"No open case has the id {id}. It may be settled already; `memwell review` lists the others.")
    if keep not in VERDICTS[case.kind]:
        raise InvalidInput(f"In a case of the kind {case.kind}, keep one of: {', '.join(VERDICTS[case.kind])}.")
    if seen is not None and len(seen) != len(case.memories):
        raise InvalidInput(f"`seen` takes a version for each memory of the case, which has {len(case.memories)}.")
    if keep == "other" and case.changes.keys() & _PLACEMENT and context.caller.view != EVERYTHING:
        raise NotPermitted("The other side changes who sees the memory, so only the store's owner can take it.")
    prepared = changing.prepare(context, case.memories[0], case.changes) if keep == "other" else None
    with context.write() as tx:
        present = [memories.require(tx, memory.id) for memory in case.memories]
        shown = seen or [memory.version for memory in case.memories]
        for now, then, version in zip(present, case.memories, shown, strict=True):
            changing.check_version(tx, now, version)
            if now.is_live != then.is_live:
                raise VersionConflict(f"{now.id} was retired or restored in the meantime. Nothing was changed.")
        retired = None
        if case.kind in ("conflict", "near_duplicate"):
            retired = _settle_pair(context, tx, present[0], present[1], keep)
        elif case.kind == "earlier_merge":
            retired = _settle_merge(context, tx, present[0], present[1], keep)
        elif keep == "none":
            changing.retire(context, tx, present[0], seen=None)
            warn_of_own_note(context, tx, present[0])
            retired = present[0].id
        elif case.kind == "stale":
            changing.edit(context, tx, present[0], {"is_stale": False}, seen=None)
        elif keep == "other":
            editor = context.caller.principal or "review"
            changing.edit(context, tx, present[0], case.changes, seen=None, editor=editor, prepared=prepared)
        if case.record_id:
            cases.resolve(tx, case.record_id, keep)
    return {"id": case.id, "kind": case.kind, "effect": VERDICTS[case.kind][keep], "retired": retired, "action": ""}


class SettledPair(Reply):
    retired: str | None


@operation("settle_pair", Effect.WRITE, dashboard="POST /memories/{id}/settle")
def settle(
    context: Context,
    *,
    id: MemoryId,
    earlier_id: MemoryId,
    keep: Literal["new", "old", "both"],
    expected_version: ExpectedVersion | None = None,
    earlier_version: ExpectedVersion | None = None,
) -> SettledPair:
    """Settle the pair of a memory and an earlier one. `retired` names the one that restoring would bring back."""
    with context.write() as tx:
        later, earlier = memories.require(tx, id), memories.require(tx, earlier_id)
        if later.key == earlier.key:
            raise InvalidInput("Give two different memories.")
        changing.check_version(tx, later, expected_version)
        changing.check_version(tx, earlier, earlier_version)
        if not (later.is_live and earlier.is_live):
            raise VersionConflict("One of the two has been retired in the meantime. Nothing was changed.")
        return {"retired": _settle_pair(context, tx, earlier, later, keep)}


def _settle_pair(context: Context, tx: Transaction, earlier: Memory, later: Memory, keep: str) -> str | None:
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


@operation("confirm_stale", Effect.WRITE, dashboard="POST /memories/{id}/confirm")
def confirm(context: Context, *, id: MemoryId, expected_version: ExpectedVersion | None = None) -> Revalidation:
    """Say that a stale memory still holds."""
    return revalidate(context, "confirm", id=id, expected_version=expected_version)
