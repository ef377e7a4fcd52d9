"""The one list of what a person should look at, and their verdicts."""

from collections import Counter
from typing import Annotated, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from memwell.errors import InvalidInput, NotFound
from memwell.operations.archive.proposals import ProposedCorrection
from memwell.operations.core.context import Context
from memwell.operations.core.finding import wait_for_links
from memwell.operations.core.parameters import ExpectedVersion, FilledName, Name, Offset, between, top_level
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import (
    FieldChange,
    MemoryRecord,
    Reply,
    field_changes,
    memory_record,
    page_record,
)
from memwell.operations.upkeep import open_cases, verdicts
from memwell.operations.upkeep.changed_code import CodeChange, changes_of
from memwell.operations.upkeep.open_cases import Case, Kind
from memwell.operations.writing import undo


class CaseSummary(TypedDict):
    id: str
    kind: Kind
    description: str
    # The version of each memory, which a verdict sends back.
    seen: list[int]
    # In a clash, the fields other than the text in which the two sides differ.
    fields: NotRequired[dict[str, FieldChange]]


def summary(case: Case) -> CaseSummary:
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


class FullCase(CaseSummary):
    memories: list[CaseMemory]
    verdicts: list[Verdict]
    # What to know before choosing, such as that a verdict would retire a global note for one project's sake.
    caution: NotRequired[str]
    code: NotRequired[list[CodeChange]]
    # A proposed correction is no memory yet, so `memories` is empty.
    proposal: NotRequired[ProposedCorrection]


class CasePage(Reply):
    items: list[FullCase]
    total: int
    limit: int
    offset: int
    has_more: bool
    # Of every kind, whichever was asked for.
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
    with context.read() as tx:
        found = list(open_cases.of_every_kind(context, tx, top_level(None, namespace)))
    counts = dict.fromkeys(open_cases.ROLES, 0) | Counter(case.kind for case in found)
    chosen = [case for case in found if kind in (None, case.kind)]
    items = [_in_full(context, case) for case in chosen[offset : offset + limit]]
    return {**page_record(items, len(chosen), limit, offset), "counts": counts}


def _in_full(context: Context, case: Case) -> FullCase:
    seen = ",".join(str(memory.version) for memory in case.memories)
    sides = zip(open_cases.ROLES[case.kind], case.sides, strict=True)
    full: FullCase = {
        "id": case.id,
        "kind": case.kind,
        "description": case.description,
        "seen": [memory.version for memory in case.memories],
        "memories": [{"role": role, **memory_record(side)} for role, side in sides],
        "verdicts": [
            {
                "keep": keep,
                "label": choice.label,
                "effect": choice.effect,
                "command": f"memwell review {case.id} --keep {keep}" + (f" --seen {seen}" if seen else ""),
            }
            for keep, choice in verdicts.choices(case).items()
        ],
    }
    if case.alternative:
        full["fields"] = summary(case)["fields"]
    if caution := verdicts.caution(case):
        full["caution"] = caution
    if case.changed_files:
        full["code"] = changes_of(context, case.memories[0], list(case.changed_files))
    if case.proposal:
        full["proposal"] = case.proposal
    return full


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
        case = open_cases.find(context, tx, id)
    if case is None:
        raise NotFound(f"No open case has the id {id}. It may be settled already; `memwell review` lists the others.")
    if keep not in (choices := verdicts.choices(case)):
        raise InvalidInput(f"In a case of the kind {case.kind}, keep one of: {', '.join(choices)}.")
    if seen is not None and len(seen) != len(case.memories):
        raise InvalidInput(f"`seen` takes a version for each memory of the case, which has {len(case.memories)}.")
    with undo.recording(context, f"Chose “{choices[keep].label}” in the case {case.id}") as action:
        retired = verdicts.carry_out(context, case, keep, seen)
    return {"id": case.id, "kind": case.kind, "effect": choices[keep].effect, "retired": retired, "action": action}
