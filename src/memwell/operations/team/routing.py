"""Where a call of a team's member goes: to this machine's archive, or to the notes, which are on two sides."""

from collections.abc import Mapping
from typing import Any

from memwell.errors import NotFound
from memwell.operations.archive_search.opening import is_archive_id
from memwell.operations.core.registry import AnyOperation
from memwell.operations.team import personal
from memwell.operations.team.sides import Sides
from memwell.operations.team.together import with_origin
from memwell.storage.archive import archive_path

# The config file's default scope applies to these.
_STORING = ("memory_store", "memory_lesson", "memory_ingest", "memory_extract_learnings", "store_reviewed_learning")


def run(sides: Sides, operation: AnyOperation, arguments: Mapping[str, object]) -> Any:
    """Invalid arguments are refused here, so that they cost no request."""
    keywords, _ = operation.validate(arguments)
    settings, name = sides.settings, (operation.wraps or operation).name
    if name in _STORING:
        settings.check_default_location(keywords.get("scope"), keywords.get("namespace"))
        keywords["scope"] = keywords.get("scope") or settings.default_scope
    # Clients spell these in several ways, and what follows reads them.
    arguments = {**arguments, **{key: keywords[key] for key in ("scope", "files") if keywords.get(key)}}
    if keywords.get("within") in ("sessions", "commits"):
        return with_origin(sides.personal(operation, arguments), "results", "personal")
    if name == "memory_get" and is_archive_id(keywords["id"]):
        return sides.personal(operation, arguments) | {"from": "personal"}
    try:
        return personal.run(sides, operation, arguments)
    except NotFound:
        # It may be a commit's hash or a session's id.
        if name == "memory_get" and archive_path(settings.home).is_file():
            return sides.personal(operation, arguments) | {"from": "personal"}
        raise
