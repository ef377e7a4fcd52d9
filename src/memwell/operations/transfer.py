"""Moving memories in and out as JSON."""

import uuid
from typing import Annotated, Any

from pydantic import Field, SkipValidation

from memwell.errors import InvalidInput
from memwell.operations import changing
from memwell.operations.context import Context
from memwell.operations.export_items import new_memory, read_item
from memwell.operations.parameters import Name, Offset, between, doc, only
from memwell.operations.registry import Effect, operation
from memwell.operations.results import Result, compact_json, memory_record
from memwell.operations.secrets import report_secrets
from memwell.records import Filter, Memory, Scope
from memwell.storage import memories, writes
from memwell.storage.engine import Transaction
from memwell.storage.writes import Prepared
from memwell.text.entries import Entry
from memwell.text.times import to_iso

EXPORT_VERSION = "1.0.0"
MAX_IMPORT_ITEMS = 500

_TENANT_IDS = uuid.UUID("d3a1f7c4-90e2-4b68-a5d1-7c2e8f6b3a09")
_OVERWRITTEN = (
    "content",
    "title",
    "tags",
    "metadata",
    "expires_at",
    "importance_score",
    "confidence_score",
    "files",
    "trigger",
)


@operation("memory_export", Effect.READ)
def export(
    context: Context,
    *,
    scope: Scope | None = None,
    namespace: Name | None = None,
    department: Name | None = None,
    limit: Annotated[int, between(1, 10_000, 1000)] = 1000,
    offset: Offset = 0,
) -> Result:
    """Export live memories as JSON, newest first, for memory_import. History and links are left out."""
    wanted = Filter(scope, only(namespace), department or None, top_level=True)
    with context.read() as tx:
        page, total = memories.page(tx, wanted, limit, offset), memories.count(tx, wanted)
    return {
        "version": EXPORT_VERSION,
        "exported_at": to_iso(tx.now),
        "count": len(page),
        "total": total,
        "has_more": offset + len(page) < total,
        "memories": [memory_record(memory._replace(hold=False)) for memory in page],
    }


@operation("memory_import", Effect.DESTRUCTIVE)
def load(
    context: Context,
    data: Annotated[
        list[SkipValidation[dict[str, Any]]],
        Field(max_length=MAX_IMPORT_ITEMS),
        doc(f"At most {MAX_IMPORT_ITEMS} records as memory_export gives them; only content is required"),
    ],
    *,
    overwrite: Annotated[bool, doc("Edit memories whose id exists, instead of skipping them")] = False,
) -> Result:
    """Load exported memories, keeping their ids, times and scores. `problems` says what was left out and why."""
    problems: list[Result] = []

    def note(index: int, outcome: str, reason: str) -> None:
        problems.append({"index": index, "outcome": outcome, "reason": reason})

    readable = []
    for index, item in enumerate(data):
        try:
            if not isinstance(item, dict):
                raise InvalidInput("It is not a JSON object")
            fields, unreadable = read_item(item)
        except InvalidInput as error:
            note(index, "error", f"{error}.")
            continue
        memory = new_memory(fields)
        readable.append((index, fields, unreadable, Prepared(memory, Entry.of(memory))))

    imported, remapped = [], 0
    with context.write() as tx:
        for index, fields, unreadable, prepared in readable:
            memory = within_tenant(tx, prepared.memory)
            old = memories.with_id(tx, memory.id)
            if old and not overwrite:
                note(index, "skipped", f"The id {old.id} is in the store already.")
                continue
            if not old and memory.access_level not in tx.view.levels:
                note(index, "error", f"The access level {memory.access_level} is above this key's.")
                continue
            put(context, tx, old, memory, fields, prepared)
            imported.append(memory.content)
            remapped += memory.id != prepared.memory.id
            if unreadable:
                note(index, "imported", f"{', '.join(unreadable)}: not a time, so it was moved to the metadata.")

    outcomes = [problem["outcome"] for problem in problems]
    counts = {
        "imported": len(imported),
        "skipped": outcomes.count("skipped"),
        "errors": outcomes.count("error"),
    }
    optional = {
        "problems": sorted(problems, key=lambda problem: problem["index"]),
        "secrets_seen": report_secrets(context, imported),
    }
    return counts | {"remapped": remapped} | {key: value for key, value in optional.items() if value}


def put(
    context: Context, tx: Transaction, old: Memory | None, new: Memory, fields: dict[str, Any], prepared: Prepared
) -> Memory:
    """Add `new`, or edit `old` by the `fields` that its item gave."""
    if old is None:
        return writes.insert(tx, new, prepared._replace(memory=new))
    changes = {name: fields[name] for name in _OVERWRITTEN if name in fields}
    return changing.edit(context, tx, old, changes, seen=None, editor="import", prepared=prepared, is_from_outside=True)


def within_tenant(tx: Transaction, memory: Memory) -> Memory:
    """A tenant's import goes to its namespace. An id that it cannot see is replaced, whether it is taken or not."""
    if tx.view.namespaces is None:
        return memory
    namespace, id = tx.view.namespaces[0], memory.id
    while not memories.with_id(tx, id):
        id = str(uuid.uuid5(_TENANT_IDS, compact_json([namespace, id])))
        if not memories.is_taken(tx, id):
            break
    return memory._replace(id=id, namespace=namespace)
