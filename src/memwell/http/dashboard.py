"""The dashboard's files, and its own routes. Unlike the REST API, those may change with it."""

import gzip
from collections.abc import Callable
from functools import cache
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from memwell.http.endpoints import Endpoint, Handler, endpoint_for
from memwell.operations.core.context import Context
from memwell.operations.core.parameters import ExpectedVersion, MemoryId
from memwell.operations.core.results import Result
from memwell.operations.recall import receipts
from memwell.operations.tools import forget, history, reflect
from memwell.operations.views import dashboard, review

PAGES = ("/", "/search", "/browse", "/memory/{id}", "/graph", "/tools", "/review", "/recalls")

_FOLDER = Path(__file__).with_name("static")
# Not from `mimetypes`, which on Windows takes whatever the registry says.
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def _confirm(context: Context, *, id: MemoryId, expected_version: ExpectedVersion | None = None) -> Result:
    """Say that a stale memory still holds."""
    return reflect.revalidate.function(context, "confirm", id=id, expected_version=expected_version)


def _revert(
    context: Context, *, id: MemoryId, version: history.VersionNumber, expected_version: ExpectedVersion | None = None
) -> Result:
    """Bring back an earlier version."""
    editor = context.caller.principal or "web-dashboard"
    return history.version_restore.function(
        context, id, version=version, changed_by=editor, expected_version=expected_version
    )


_HANDLERS: dict[str, Handler] = {
    "GET /choices": dashboard.choices,
    "GET /overview": dashboard.overview,
    "GET /search": dashboard.search,
    "GET /memories": dashboard.browse,
    "GET /memories/{id}": dashboard.detail,
    "GET /memories/{id}/diff": history.version_diff.function,
    "GET /graph": dashboard.graph,
    "GET /review": review.review,
    "GET /recalls": receipts.list_recalls.function,
    "POST /cases/{id}/settle": review.settle_case,
    "POST /memories/{id}/revert": _revert,
    "POST /memories/{id}/settle": review.settle,
    "POST /memories/{id}/confirm": _confirm,
    "POST /memories/{id}/mute": receipts.mute.function,
    "POST /memories/{id}/forget": forget.forget.function,
    "POST /memories/{id}/restore": history.restore.function,
}
ENDPOINTS: list[Endpoint] = [
    endpoint_for(route.replace(" ", " /api/dashboard"), handler) for route, handler in _HANDLERS.items()
]


def routes() -> list[Route]:
    # A changed asset gets a new name.
    asset = _file(lambda request: f"assets/{request.path_params['name']}", "public, max-age=31536000, immutable")
    return [*(Route(page, _file(lambda _: "index.html", "no-cache")) for page in PAGES), Route("/assets/{name}", asset)]


def _file(name_for: Callable[[Request], str], caching: str) -> Callable[[Request], Response]:
    def answer(request: Request) -> Response:
        name = name_for(request)
        if name not in _packed():
            raise HTTPException(404)
        body, headers = _packed()[name], {"Cache-Control": caching, "Vary": "Accept-Encoding, Origin"}
        if "gzip" in request.headers.get("accept-encoding", ""):
            return Response(body, headers=headers | {"Content-Encoding": "gzip"}, media_type=_TYPES[Path(name).suffix])
        return Response(gzip.decompress(body), headers=headers, media_type=_TYPES[Path(name).suffix])

    return answer


@cache
def _packed() -> dict[str, bytes]:
    files = (file for file in _FOLDER.rglob("*") if file.suffix in _TYPES)
    return {file.relative_to(_FOLDER).as_posix(): gzip.compress(file.read_bytes()) for file in files}
