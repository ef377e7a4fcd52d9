"""Where a call of a team's member goes: to this machine's archive, or to the notes, which are on two sides."""

from collections.abc import Mapping
from typing import Any

from memwell.errors import InvalidInput, NotFound
from memwell.operations.archive_search.opening import is_archive_id
from memwell.operations.core.registry import AnyOperation
from memwell.operations.team import personal
from memwell.operations.team.sides import Sides
from memwell.operations.tools.search import within_budget
from memwell.storage.archive import archive_path

# The config file's default scope applies to these.
_STORING = ("memory_store", "memory_lesson", "memory_ingest", "memory_extract_learnings")
_DEEPEST = 100


def run(sides: Sides, operation: AnyOperation, arguments: Mapping[str, object]) -> Any:
    """Invalid arguments are refused here, so that they cost no request."""
    keywords, _ = operation.validate(arguments)
    settings, name = sides.settings, (operation.wraps or operation).name
    if name in _STORING:
        settings.check_default_location(keywords.get("scope"), keywords.get("namespace"))
        keywords["scope"] = keywords.get("scope") or settings.default_scope
    # Clients spell these in several ways, and what follows reads them.
    arguments = {**arguments, **{key: keywords[key] for key in ("scope", "files") if keywords.get(key)}}
    within = keywords.get("within", "notes")
    if within == "all":
        return _search_everything(sides, operation, arguments, keywords.get("offset", 0), keywords.get("limit", 10))
    if within != "notes" or (name == "memory_get" and is_archive_id(keywords["id"])):
        return sides.personal(operation, arguments)
    try:
        return personal.run(sides, operation, arguments)
    except NotFound:
        # It may be a commit's hash or a session's id.
        if name == "memory_get" and archive_path(settings.home).is_file():
            return sides.personal(operation, arguments)
        raise


def _search_everything(
    sides: Sides, operation: AnyOperation, arguments: Mapping[str, object], offset: int, limit: int
) -> dict[str, Any]:
    """As without a team, the good notes lead. The archive follows, and then the notes that are unlikely to help."""
    if offset + limit > _DEEPEST:
        raise InvalidInput(f"With a team, `within` all gives the first {_DEEPEST} results. Narrow the query.")
    from_the_top = {**arguments, "offset": 0, "limit": offset + limit}
    local = sides.personal(operation, from_the_top)
    archived = [hit for hit in local["results"] if is_archive_id(hit["id"])]
    notes = personal.run(sides, operation, from_the_top | {"within": "notes"})
    is_good = not notes.get("no_good_match")
    good = [hit for hit in notes["results"] if is_good and hit.get("confidence_level") != "low"]
    hits = [*good, *archived, *(hit for hit in notes["results"] if hit not in good)]
    page = hits[offset : offset + limit]
    result: dict[str, Any] = {key: value for key, value in notes.items() if key not in ("in_archive", "no_good_match")}
    if "token_budget" in result:
        page, used = within_budget(page, result["token_budget"]["limit"])
        result["token_budget"]["estimated_used"] = used
    total = notes["total"] + max(len(archived), local["total"] - (len(local["results"]) - len(archived)))
    result |= {"results": page, "total": total, "truncated": offset + len(page) < total}
    if not is_good and local.get("no_good_match"):
        result["no_good_match"] = True
    if "notice" in local:
        result["notice"] = local["notice"]
    if warnings := [*notes.get("warnings", ()), *local.get("warnings", ())]:
        result["warnings"] = list(dict.fromkeys(warnings))
    return result
