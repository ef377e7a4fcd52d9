"""Whether a call is about the user's own notes or the team's.

It is decided without asking the server, since the call may hold a personal note's text.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from memwell.errors import InvalidInput, NotFound
from memwell.operations.core.context import Context
from memwell.operations.core.registry import AnyOperation, Effect, local_operation
from memwell.operations.core.results import Reply, Result
from memwell.operations.team import from_archive, importing, together
from memwell.operations.team.sides import Sides
from memwell.storage import memories
from memwell.storage.archive import archive_path

KEPT_HERE = "This is personal: it stays on this machine, and the team does not see it."

_ID_PARAMETERS = ("id", "ids", "memory_id", "supersedes", "coexists_with", "memories", "earlier_id", "source_ids")


def run(sides: Sides, operation: AnyOperation, arguments: Mapping[str, object]) -> Any:
    """Every call of a team's member comes here, with valid arguments, unless it is about the archive."""
    valid = {**arguments, **operation.validate(arguments)[0]}
    name = (operation.wraps or operation).name
    has_archive = archive_path(sides.settings.home).is_file()
    if name in from_archive.OPERATIONS:
        sent = from_archive.make_note(sides, name, {key: valid[key] for key in operation.parameters if key in valid})
        return sent or together.warned(_labelled(sides.personal(operation, arguments), "personal"), KEPT_HERE)
    if name == "memory_search" and not operation.wraps:
        return together.search(sides, valid, has_archive=has_archive)
    if name == "memory_list" and not operation.wraps:
        return together.browse(sides, valid)
    if _is_personal(sides, operation, valid):
        result = _labelled(sides.personal(operation, arguments), "personal")
        return together.warned(result, KEPT_HERE) if _stores(operation) else result
    if name == "memory_import":
        return importing.load(sides, valid)
    if name == "undo_action" and sides.has_personal and valid.get("id"):
        with suppress(NotFound):
            return _labelled(sides.personal(operation, arguments), "personal")
    answer = sides.team(operation, arguments)
    if name == "dashboard_choices" and sides.settings.team:
        return answer | {"server": sides.settings.team.url, "has_archive": has_archive}
    return _labelled(answer, "team") if "memory" in answer else answer


class Held(Reply):
    ids: list[str]


@local_operation("find_personal", Effect.READ)
def find_personal(context: Context, ids: list[str]) -> Held:
    """Those of the ids that name a note here, live or retired. Asking does not count as reading them."""
    with context.snapshot() as tx:
        return {"ids": [id for id in ids if memories.find(tx, id)]}


def _stores(operation: AnyOperation) -> bool:
    return operation.effect is Effect.WRITE and "scope" in operation.parameters


def _is_personal(sides: Sides, operation: AnyOperation, arguments: Mapping[str, Any]) -> bool:
    if importing.has_user_scope(arguments) or importing.has_user_scope(arguments.get("filter")):
        return True
    ids = _ids(arguments)
    own = sides.personal(find_personal, {"ids": ids})["ids"] if ids and sides.has_personal else []
    if own and _stores(operation):
        raise InvalidInput(
            f"{own[0]} is a personal note, and this text would go to the team. Nothing was stored. "
            f"Give the scope user to keep it personal, or run `memwell share {own[0]}` first."
        )
    if own and len(own) < len(ids):
        raise InvalidInput(f"{own[0]} is a personal note and another id is not. One call cannot take both kinds.")
    return bool(own)


def _ids(arguments: Mapping[str, Any]) -> list[str]:
    given = (arguments.get(name) or [] for name in _ID_PARAMETERS)
    items = (item for value in given for item in (value if isinstance(value, list) else [value]))
    ids = (item["id"] if isinstance(item, Mapping) else item for item in items)
    # The numbers that vector-memory's tools use are each store's own, so they always mean the team's.
    return [id for id in ids if isinstance(id, str)]


def _labelled(result: Result, origin: str) -> Result:
    return result | {"from": origin}
