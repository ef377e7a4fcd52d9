"""Giving a personal note to the team."""

from collections.abc import Mapping
from typing import Any, NotRequired

from memwell.errors import InvalidInput, NotFound
from memwell.operations.core.context import Context
from memwell.operations.core.registry import Effect, local_operation
from memwell.operations.core.results import MemoryRecord, Reply
from memwell.operations.team.personal import find_personal
from memwell.operations.team.sides import Sides
from memwell.operations.tools.get import get_note
from memwell.operations.tools.ingest import ingest as memory_ingest
from memwell.operations.tools.store import store as memory_store
from memwell.operations.writing import changing
from memwell.storage import memories, writes

# In the metadata of the retired personal note: the id of the team's.
_SHARED_AS = "shared_as"
_FIELDS = ("content", "title", "recall_when", "tags", "document_type", "department", "metadata", "access_level")
_FIELDS_OF_NOTES = (
    *("files", "trigger", "hold", "source", "language", "expires_at"),
    *("volatility", "verification_tier", "verification_detail"),
)


class Shared(Reply):
    # False if the team had it already.
    shared: bool
    memory: MemoryRecord
    # The personal note, which is retired so that it is not recalled beside the team's.
    retired: NotRequired[str]


def share(sides: Sides, id: str, namespace: str | None = None) -> Shared:
    """The personal note is retired last, so a run that is cut short loses nothing and can be repeated."""
    if not (sides.has_personal and sides.personal(find_personal, {"ids": [id]})["ids"]):
        return {"shared": False, "memory": sides.team(get_note, {"id": id})["memory"]}
    found = sides.personal(get_note, {"id": id, "include_chunks": True})
    note = found["memory"]
    if note["parent_id"]:
        raise InvalidInput(f"This is a part of a document. `memwell share {note['parent_id']}` shares all of it.")
    if note["valid_to"]:
        return {"shared": False, "memory": _shared_before(sides, note)}
    metadata = {key: value for key, value in (note["metadata"] or {}).items() if key != _SHARED_AS}
    fields = {name: note.get(name) for name in _FIELDS} | {"metadata": metadata or None}
    fields |= {"scope": "project", "namespace": namespace}
    if found["chunks"]:
        stored = sides.team(memory_ingest, fields | {"source": f"shared-{note['id']}"})
        theirs, is_new = sides.team(get_note, {"id": stored["parent_id"]})["memory"], stored["status"] != "unchanged"
    else:
        stored = sides.team(memory_store, fields | {name: note.get(name) for name in _FIELDS_OF_NOTES})
        theirs, is_new = stored["memory"], stored["stored"]
    sides.personal(_retire_shared, {"id": note["id"], "version": note["version"], "shared_as": theirs["id"]})
    result: Shared = {"shared": is_new, "memory": theirs, "retired": note["id"]}
    if "warnings" in stored:
        result["warnings"] = stored["warnings"]
    return result


def _shared_before(sides: Sides, note: Mapping[str, Any]) -> MemoryRecord:
    advice = f"`memwell forget --undo {note['id']}` brings it back, and then it can be shared."
    if not (id := (note["metadata"] or {}).get(_SHARED_AS)):
        raise InvalidInput(f"This note is retired. {advice}")
    try:
        theirs: MemoryRecord = sides.team(get_note, {"id": id})["memory"]
    except NotFound:
        raise InvalidInput(f"This note was shared, but the team no longer has it. {advice}") from None
    if theirs["valid_to"]:
        raise InvalidInput(f"This note was shared as {id}, which the team has retired since. {advice}")
    return theirs


@local_operation("retire_shared", Effect.WRITE)
def _retire_shared(context: Context, id: str, version: int, shared_as: str) -> Reply:
    with context.write() as tx:
        note = memories.require(tx, id)
        note = writes.amend(tx, note, note._replace(metadata=(note.metadata or {}) | {_SHARED_AS: shared_as}))
        if note.is_live:
            changing.retire(context, tx, note, seen=version)
    return {}
