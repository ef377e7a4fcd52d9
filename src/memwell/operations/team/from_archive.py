"""Notes that a team's member makes from the archive. The archive stays here, and only the note is sent."""

from collections.abc import Mapping
from typing import Any

from memwell.errors import InvalidInput
from memwell.operations.archive import keeping, proposals
from memwell.operations.core.results import Result
from memwell.operations.team.sides import Sides
from memwell.operations.tools.store import store as memory_store

OPERATIONS = (keeping.keep.name, proposals.accept_correction.name)
_FIELDS = ("content", "title", "tags", "files", "source", "metadata", "document_type")


def make_note(sides: Sides, name: str, arguments: Mapping[str, Any]) -> Result | None:
    """None if the note is personal, as is one that belongs to no project."""
    is_correction = name == proposals.accept_correction.name
    drafted = sides.personal(proposals.draft_correction if is_correction else keeping.draft_to_keep, arguments)
    scope, folder = arguments.get("scope"), drafted["folder"]
    if scope == "user" or not (scope or folder):
        return None
    if folder and not drafted["is_here"]:
        # That project may be none of this team's business.
        raise InvalidInput(f"This is from the project in {folder}. Nothing was stored; run the command there.")
    note = {field: drafted["note"].get(field) for field in _FIELDS}
    result: Result = sides.team(memory_store, note | {"scope": scope})
    if is_correction:
        sides.personal(proposals.dismiss_correction, {"id": arguments["id"]})
    return result | {"from": "team"}
