"""The dashboard's pages and files."""

import gzip
from collections.abc import Callable
from functools import cache
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

PAGES = ("/", "/search", "/browse", "/memory/{id}", "/graph", "/tools", "/review", "/recalls", "/new", "/archive")

_FOLDER = Path(__file__).with_name("static")
# Not from `mimetypes`, which on Windows takes whatever the registry says.
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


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
