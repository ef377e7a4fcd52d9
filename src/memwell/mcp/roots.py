"""Finding the project of a server that was started outside any, by asking the client which folders it has open."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import anyio
import anyio.to_thread
from mcp import MCPError, types
from mcp.server import Server
from mcp.server.context import ServerRequestContext
from pydantic import BaseModel

from memwell.log import log
from memwell.settings import SettingsSource

Request = ServerRequestContext[Any, Any]

# Calls wait this long for the client. An answer that comes later still counts for later calls.
_PATIENCE_SECONDS = 3
_KEY = "roots"


class _Root(BaseModel):
    # The SDK's own model would refuse the whole list for one root that is not a file URL.
    uri: str


class _Listing(BaseModel):
    roots: list[_Root]


class _Question:
    def __init__(self) -> None:
        self.answered = anyio.Event()
        self.deadline = anyio.current_time() + _PATIENCE_SECONDS


class Roots:
    """Only for a client on standard input and output. A remote client's roots are no paths on this machine."""

    def __init__(self, settings: SettingsSource, on_move: Callable[[], None]) -> None:
        self._settings, self._on_move = settings, on_move
        self._first_start = settings.start
        self._question: _Question | None = None
        self._moving = anyio.Lock()

    def listen(self, server: Server[Any]) -> None:
        for method in ("notifications/initialized", "notifications/roots/list_changed"):
            server.add_notification_handler(method, types.NotificationParams, self._ask)

    async def settle(self, context: Request, params: object) -> types.InputRequiredResult | None:
        """Wait until the project is known. If this gives a result, the request is to be answered with it.

        Since protocol version 2026-07-28, a server asks by such a result, and the client repeats its request with the
        answer. Nothing tells of a change there, so each request asks again, unless the last question is still open.
        """
        question = self._question
        if _has_roots(context) and isinstance(params, types.InputResponseRequestParams) and _is_stateless(context):
            if params.input_responses or params.request_state:
                answer = (params.input_responses or {}).get(_KEY)
                if isinstance(answer, types.ListRootsResult):
                    await self._follow([str(root.uri) for root in answer.roots])
                if question:
                    question.answered.set()
                return None
            if question is None or question.answered.is_set():
                self._question = _Question()
                return types.InputRequiredResult(input_requests={_KEY: types.ListRootsRequest()}, request_state=_KEY)
        if question is None:
            with anyio.move_on_after(_PATIENCE_SECONDS):
                await self._ask(context, None)
        if question := self._question:
            with anyio.CancelScope(deadline=question.deadline):
                await question.answered.wait()
        return None

    async def _ask(self, context: Request, _: object) -> None:
        if not _has_roots(context) or _is_stateless(context):
            return
        earlier, question = self._question, _Question()
        self._question = question
        try:
            listing = await context.session.send_request(types.ListRootsRequest(), _Listing)
            if question is self._question:
                await self._follow([root.uri for root in listing.roots])
        except (MCPError, ValueError) as error:
            log("warn", "roots_unknown", reason=str(error))
        finally:
            # Calls that wait for a question which a newer one has replaced go on when that is answered.
            if question is self._question:
                question.answered.set()
                if earlier:
                    earlier.answered.set()

    async def _follow(self, uris: list[str]) -> None:
        async with self._moving:
            await anyio.to_thread.run_sync(self._move, uris)

    def _move(self, uris: list[str]) -> None:
        settings = self._settings
        paths = filter(None, (local_path(uri, is_windows=os.name == "nt") for uri in uris))
        folders = [Path(path).resolve() for path in paths if os.path.isdir(path)]  # noqa: PTH112 - it takes any text
        # Opening one more folder must not take the session away from the project that it is in.
        if settings.start != self._first_start and settings.start in folders:
            return
        folder = next(filter(settings.is_project, folders), self._first_start)
        if folder != settings.start:
            settings.move_to(folder)
            log("info", "project_from_roots", folder=str(folder))
            self._on_move()


def local_path(uri: str, *, is_windows: bool) -> str | None:
    """None for anything but a file URL that this machine can open."""
    with suppress(ValueError):
        parts = urlsplit(uri)
        path = unquote(parts.path, errors="surrogateescape")
        if parts.scheme != "file" or not path.startswith("/"):
            return None
        if parts.netloc.lower() not in ("", "localhost"):
            host = unquote(parts.netloc)
            return (host + path if host.endswith(":") else f"//{host}{path}") if is_windows else None
        return path[1:] if is_windows and re.match("/[A-Za-z]:", path) else path
    return None


def _has_roots(context: Request) -> bool:
    capabilities = context.session.client_capabilities
    return capabilities is not None and capabilities.roots is not None


def _is_stateless(context: Request) -> bool:
    return context.protocol_version >= "2026-07-28"
