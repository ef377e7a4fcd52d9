"""Moving memories in and out as JSON."""

from typing import Annotated, Any, NotRequired

from pydantic import Field, SkipValidation
from typing_extensions import TypedDict

from memwell.errors import InvalidInput
from memwell.importers.rows import why_not_live
from memwell.operations.core.context import Context
from memwell.operations.core.parameters import Name, Offset, between, doc, only
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import Reply
from memwell.operations.transfer import import_item
from memwell.operations.transfer.item_details import items_of
from memwell.operations.writing.secrets import report_secrets
from memwell.records import Filter, Scope
from memwell.storage import core_memory as stored_blocks
from memwell.storage import memories
from memwell.text.times import to_iso

EXPORT_VERSION = "1.0.0"
MAX_PAGE = 10_000
# So many are written in one transaction.
MAX_IMPORT_ITEMS = 500
MAX_BLOCKS = 1_000

HOLDS_LEFT_OUT = (
    "Holds that were not set, because an import may come from anyone: {count}. "
    "If the export is your own, import it again with {option}."
)


class Export(Reply):
    version: str
    exported_at: str
    count: int
    total: int
    has_more: bool
    memories: list[dict[str, Any]]
    core_memory: NotRequired[list[dict[str, Any]]]


@operation("memory_export", Effect.READ, tool_set="full", command="export")
def export(
    context: Context,
    *,
    scope: Scope | None = None,
    namespace: Name | None = None,
    department: Name | None = None,
    limit: Annotated[int, between(1, MAX_PAGE, 1000)] = 1000,
    offset: Offset = 0,
) -> Export:
    """Export all that is live as JSON, newest first, for memory_import. History is left out."""
    wanted = Filter(scope, only(namespace), department or None, top_level=True)
    with context.read() as tx:
        page, total = items_of(tx, memories.page(tx, wanted, limit, offset)), memories.count(tx, wanted)
        # Core memory belongs to no department, and comes with the first page.
        found = [] if offset or department else stored_blocks.blocks(tx, namespace or None)
    blocks = [block._asdict() for block in found if block.content and scope in (None, block.scope)]
    if len(blocks) > MAX_BLOCKS:
        context.warn(f"Only {MAX_BLOCKS:,} blocks of core memory fit. For the rest, export one namespace at a time.")
    result: Export = {
        "version": EXPORT_VERSION,
        "exported_at": to_iso(tx.now),
        "count": len(page),
        "total": total,
        "has_more": offset + len(page) < total,
        "memories": page,
    }
    if blocks:
        result["core_memory"] = blocks[:MAX_BLOCKS]
    return result


class ImportProblem(TypedDict):
    index: int
    outcome: str
    reason: str


class ImportReport(Reply):
    imported: int
    skipped: int
    errors: int
    remapped: int
    core_memory_imported: NotRequired[int]
    problems: NotRequired[list[ImportProblem]]
    secrets_seen: NotRequired[int]


@operation("memory_import", Effect.DESTRUCTIVE, tool_set="full")
def load(
    context: Context,
    data: Annotated[
        list[SkipValidation[dict[str, Any]]],
        Field(max_length=MAX_PAGE),
        doc(f"At most {MAX_PAGE} records as memory_export gives them; only content is required"),
    ],
    *,
    overwrite: Annotated[bool, doc("Edit memories whose id exists, instead of skipping them")] = False,
    core_memory: Annotated[
        list[SkipValidation[dict[str, Any]]], Field(max_length=MAX_BLOCKS), doc("As memory_export gives it")
    ]
    | None = None,
    keep_holds: Annotated[bool, doc("Only for the user's own export")] = False,
) -> ImportReport:
    """Load exported memories, keeping their ids, times and scores. `problems` says what was left out and why."""
    problems: list[ImportProblem] = []

    def note(index: int, outcome: str, reason: str) -> None:
        problems.append({"index": index, "outcome": outcome, "reason": reason})

    readable = []
    for index, item in enumerate(data):
        try:
            if not isinstance(item, dict):
                raise InvalidInput("It is not a JSON object")
            if why := why_not_live(item):
                note(index, "skipped", f"It is {why} in its source.")
            else:
                readable.append((index, import_item.read(item)))
        except InvalidInput as error:
            note(index, "error", f"{error}.")

    imported, remapped, lost_holds, blocks = [], 0, 0, 0
    for start in range(0, len(readable), MAX_IMPORT_ITEMS):
        with context.write() as tx:
            for index, arrival in readable[start : start + MAX_IMPORT_ITEMS]:
                memory = import_item.within_tenant(tx, arrival.memory)
                old = memories.with_id(tx, memory.id)
                if old and not overwrite:
                    note(index, "skipped", f"The id {old.id} is in the store already.")
                    lost_holds += import_item.settle_holds(context, tx, old, arrival, keep_holds=keep_holds)
                    continue
                if not old and memory.access_level not in tx.view.levels:
                    note(index, "error", f"The access level {memory.access_level} is above this key's.")
                    continue
                stored = import_item.put(context, tx, old, memory, arrival, keep_holds=keep_holds)
                lost_holds += import_item.settle_holds(context, tx, stored, arrival, keep_holds=keep_holds)
                imported.append(memory.content)
                if memory.id != arrival.memory.id:
                    remapped += 1
                if unreadable := ", ".join(arrival.unreadable):
                    note(index, "imported", f"{unreadable}: not a time, so it was moved to the metadata.")
    for index, block in enumerate(core_memory or ()):
        try:
            with context.write() as tx:
                blocks += import_item.put_core_memory(tx, block)
        except InvalidInput as error:
            note(index, "error", f"In `core_memory`: {error}.")
    if lost_holds:
        context.warn(HOLDS_LEFT_OUT.format(count=lost_holds, option="`keep_holds`"))

    outcomes = [problem["outcome"] for problem in problems]
    result: ImportReport = {
        "imported": len(imported),
        "skipped": outcomes.count("skipped"),
        "errors": outcomes.count("error"),
        "remapped": remapped,
    }
    if blocks:
        result["core_memory_imported"] = blocks
    if problems:
        result["problems"] = sorted(problems, key=lambda problem: problem["index"])
    if secrets := report_secrets(context, imported):
        result["secrets_seen"] = secrets
    return result
