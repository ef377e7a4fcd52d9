"""One search or list from two stores: the team's and the personal one."""

import heapq
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import islice
from typing import Any

from memwell.errors import InvalidInput, NotPermitted
from memwell.operations.core.results import Result
from memwell.operations.team.sides import Sides
from memwell.operations.tools.listing import browse as memory_list
from memwell.operations.tools.search import search as memory_search
from memwell.operations.tools.search import within_budget
from memwell.team.transport import Unreachable

Arguments = Mapping[str, Any]
_Ask = Callable[[Arguments], Result]

_PAGE = 100
_DEEPEST = 1_000
_LEVELS = {"high": 0, "medium": 1, "low": 2}


def warned(result: Result, *warnings: str) -> Result:
    every = list(dict.fromkeys([*result.get("warnings", ()), *warnings]))
    return result | {"warnings": every} if every else result


def search(sides: Sides, arguments: Arguments, *, has_archive: bool) -> Result:
    team, personal = partial(sides.team, memory_search), partial(sides.personal, memory_search)
    within, detail = arguments.get("within", "notes"), arguments.get("detail_level", "summary")
    if not (sides.has_personal or has_archive or within == "all"):
        return with_origin(team(arguments), "results", "team")
    offset, limit = arguments.get("offset", 0), arguments.get("limit", 10)
    # The order needs each hit's confidence, which a bare id lacks. The budget is spent after merging.
    asked = {name: value for name, value in arguments.items() if name != "max_tokens"}
    asked["detail_level"] = "full" if detail == "full" else "summary"
    own = [_leading(personal, asked, "results", offset + limit, "personal")]
    if sides.has_personal and not arguments.get("scope"):
        preferences = asked | {"scope": "user", "within": "notes"}
        own.append(_leading(personal, preferences, "results", offset + limit, "personal"))
    parts = _with_teams(own, team, asked | {"within": "notes"}, "results", offset + limit)

    merged = heapq.merge(*(part["results"] for part in parts), key=_rank)
    hits = list(islice(merged, offset, offset + limit))
    if detail == "ids_only":
        kept = ("id", "kind", "title", "score", "namespace", "explanation", "from")
        hits = [{name: hit[name] for name in kept if name in hit} for hit in hits]
    extras: Result = {}
    if budget := arguments.get("max_tokens"):
        hits, used = within_budget(hits, budget)
        extras["token_budget"] = {"limit": budget, "estimated_used": used}
    if all(part.get("no_good_match") for part in parts):
        extras["no_good_match"] = True
        if "in_archive" in own[0]:
            extras["in_archive"] = own[0]["in_archive"]
    if any("kind" in hit for hit in hits):
        extras["notice"] = own[0]["notice"]
    total = sum(part["total"] for part in parts)
    result = {"results": hits, "total": total, "truncated": offset + len(hits) < total, "detail_level": detail}
    return warned(result | extras, *_warnings(parts))


def _rank(hit: Result) -> tuple[int, float]:
    """Scores depend on the rest of their store, so the confidence counts first. Good notes lead the archive."""
    level = _LEVELS[hit["confidence_level"]]
    return (max(level, _LEVELS["medium"]), 0.0) if "kind" in hit else (level, -hit["score"])


def browse(sides: Sides, arguments: Arguments) -> Result:
    team, personal = partial(sides.team, memory_list), partial(sides.personal, memory_list)
    if not sides.has_personal:
        return with_origin(team(arguments), "items", "team")
    offset, limit = arguments.get("offset", 0), arguments.get("limit", 20)
    own = _leading(personal, arguments, "items", offset + limit, "personal")
    parts = _with_teams([own], team, arguments, "items", offset + limit)
    field = arguments.get("sort_by", "created_at")
    merged = heapq.merge(
        *(part["items"] for part in parts),
        key=lambda item: (item[field] is not None, item[field]),
        reverse=arguments.get("sort_order", "desc") == "desc",
    )
    items, total = list(islice(merged, offset, offset + limit)), sum(part["total"] for part in parts)
    page = {"items": items, "total": total, "limit": limit, "offset": offset, "has_more": offset + len(items) < total}
    return warned(page, *_warnings(parts))


def _with_teams(own: list[Result], team: _Ask, arguments: Arguments, field: str, count: int) -> list[Result]:
    """The team's answer and the personal ones. If the server fails and nothing personal was found, so does the call."""
    try:
        return [_leading(team, arguments, field, count, "team"), *own]
    except (Unreachable, NotPermitted) as error:
        if not any(part[field] for part in own):
            raise
        return [warned(own[0], f"Only personal notes are shown, and the team's are missing. {error}"), *own[1:]]


def _leading(run: _Ask, arguments: Arguments, field: str, count: int, origin: str) -> Result:
    """The first `count` entries of one store, which may take several pages."""
    if count > _DEEPEST:
        raise InvalidInput(f"Personal and team notes together reach {_DEEPEST:,} results. Narrow them with a filter.")
    first = run({**arguments, "offset": 0, "limit": min(count, _PAGE)})
    entries = list(first[field])
    for offset in range(_PAGE, min(count, first["total"]), _PAGE):
        entries += run({**arguments, "offset": offset, "limit": _PAGE})[field]
    return with_origin(first | {field: entries}, field, origin)


def with_origin(result: Result, field: str, origin: str) -> Result:
    return result | {field: [entry | {"from": origin} for entry in result[field]]}


def _warnings(parts: Iterable[Result]) -> list[str]:
    return [warning for part in parts for warning in part.get("warnings", ())]
