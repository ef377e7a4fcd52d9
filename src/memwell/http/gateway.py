"""What every request passes through, in order: its id, host and origin, rate, credential, body, and its turn."""

import re
import time
import traceback
import uuid
from collections.abc import Hashable
from contextlib import AsyncExitStack

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Match, Route, Router
from starlette.types import Message, Receive, Scope, Send

from memwell.errors import MemwellError
from memwell.http.auth import Auth
from memwell.http.buffers import SMALL, Buffers, Held
from memwell.http.pages import error_page, is_from_browser
from memwell.http.policy import Policy
from memwell.http.probes import Metrics
from memwell.http.rate_limits import RateLimit
from memwell.http.replies import STATUSES, Refusal, refusal_for
from memwell.http.scheduling import Scheduler
from memwell.http.weights import weigh
from memwell.log import REQUEST_ID, log
from memwell.settings import HttpSettings
from memwell.text.unicode import replace_lone_surrogates_in_json

_GUARDED = ("api", "mcp")
_PROBES = ("live", "health", "ready", "metrics")


class Gateway:
    def __init__(
        self, router: Router, settings: HttpSettings, auth: Auth, metrics: Metrics, limits: dict[str, RateLimit]
    ) -> None:
        self._router = router
        self._settings = settings
        self._auth = auth
        self._metrics = metrics
        self._policy = Policy(settings)
        self._limits = limits
        self._buffers = Buffers(settings)
        self._scheduler = Scheduler()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._router(scope, receive, send)
            return
        started, status, headers = time.perf_counter(), 0, Headers(scope=scope)
        given = headers.get("x-request-id", "")
        request_id = given if re.fullmatch(r"[A-Za-z0-9_-]{1,64}", given) else uuid.uuid4().hex
        REQUEST_ID.set(request_id)
        added = self._policy.headers(scope["method"], headers) | {"X-Request-Id": request_id}
        # Routes are matched before decoding, so that an id or a namespace may hold an escaped slash.
        scope = {**scope, "path": scope["raw_path"].decode("latin-1"), "state": {}}
        area = scope["path"].lstrip("/").partition("/")[0]

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, own = message["status"], MutableHeaders(scope=message)
                for name, value in added.items():
                    own.setdefault(name, value)
            await send(message)

        try:
            await self._serve(scope, receive, send_with_headers, area, added)
        except ClientDisconnect:
            status = 499
        except Exception as error:  # noqa: BLE001 - every failure leaves in the one documented shape
            refusal = _refusal(error)
            if not status:
                is_page = area not in (*_GUARDED, *_PROBES) and is_from_browser(headers)
                await (_page(refusal, scope["path"]) if is_page else refusal.reply())(scope, receive, send_with_headers)
        seconds, route = time.perf_counter() - started, self._route_of(scope)
        self._metrics.answered(route, scope["method"], status, seconds)
        # The route's pattern stands for the path, and the query is left out: either may hold what a user wrote.
        caller = scope["state"].get("caller")
        fields = {"method": scope["method"], "route": route, "status": status, "ms": round(1000 * seconds, 1)}
        log("debug" if area in _PROBES else "info", "request", **fields, principal=caller and caller.principal)

    async def _serve(self, scope: Scope, receive: Receive, send: Send, area: str, added: dict[str, str]) -> None:
        request = Request(scope, receive)
        self._policy.check(request.headers)
        if request.method == "OPTIONS":
            await Response(status_code=204)(scope, receive, send)
            return
        if limit := self._limits.get(area):
            added["X-RateLimit-Remaining"] = str(limit.take(self._client_of(request)))
        if area in _GUARDED:
            caller = scope["state"]["caller"] = await self._auth.caller(request.headers)
            await self._serve_in_turn(request, send, area, (caller.principal, caller.view.namespaces))
        elif area == "publish":
            await self._serve_in_turn(request, send, area, "the public")
        else:
            await self._route(scope, receive, send)

    async def _serve_in_turn(self, request: Request, send: Send, area: str, caller: Hashable) -> None:
        turn = AsyncExitStack()

        async def send_after_turn(message: Message) -> None:
            # A client that reads slowly holds up no call.
            await turn.aclose()
            held.add_answer(len(message.get("body", b"")))
            await _send_in_pieces(message, send)

        async def replay() -> Message:
            return unread.pop() if unread else await request.receive()

        with self._buffers.request(caller) as held:
            body = await self._whole_body(request, area, held) if area in _GUARDED else b""
            unread: list[Message] = [{"type": "http.request", "body": body, "more_body": False}]
            weight = weigh(request.method, self._route_of(request.scope), body)
            async with turn:
                await turn.enter_async_context(self._scheduler.turn(caller, weight))
                held.require_room_to_answer()
                await self._route(request.scope, replay, send_after_turn)

    async def _route(self, scope: Scope, receive: Receive, send: Send) -> None:
        # With an app in the scope, the router raises for an unknown path instead of answering in plain text.
        await self._router({**scope, "app": self}, receive, send)

    def _client_of(self, request: Request) -> str:
        header = self._settings.address_header
        # The last entry is the one that the operator's proxy added; the client may have written the others.
        told = ",".join(request.headers.getlist(header)).rpartition(",")[2].strip() if header else ""
        return told[:100] or (request.client.host if request.client else "")

    async def _whole_body(self, request: Request, area: str, held: Held) -> bytes:
        limit, declared = self._settings.body_limit, request.headers.get("content-length", "")
        too_large = Refusal("PAYLOAD_TOO_LARGE", f"The body is larger than {limit} bytes (MCP_BODY_LIMIT).")
        if declared.isdecimal() and int(declared) > limit:
            raise too_large
        held.reserve_body(int(declared) if declared.isdecimal() else 0)
        body = bytearray()
        async for piece in request.stream():
            body += piece
            if len(body) > limit:
                raise too_large
            held.reserve_body(len(body))
        # The MCP SDK would answer "Parse error" to a whole request for one character that was cut in half.
        return replace_lone_surrogates_in_json(bytes(body)) if area == "mcp" else bytes(body)

    def _route_of(self, scope: Scope) -> str:
        routes = (route for route in self._router.routes if isinstance(route, Route))
        return next((route.path for route in routes if route.matches(scope)[0] != Match.NONE), "other")


async def _send_in_pieces(message: Message, send: Send) -> None:
    """Uvicorn takes a body of any size at once, but waits for the client before it takes a further piece."""
    body = message.get("body", b"")
    if len(body) > SMALL:
        for start in range(0, len(body), SMALL):
            await send({**message, "body": body[start : start + SMALL], "more_body": True})
        message = {**message, "body": b""}
    await send(message)


def _page(refusal: Refusal, path: str) -> Response:
    """A visitor of the wiki is led back to the wiki."""
    wiki = re.match("/publish/[^/]+", path)
    message = "Nothing is at this address." if refusal.code == "NOT_FOUND" else str(refusal)
    page = error_page(STATUSES[refusal.code], message, wiki[0] if wiki else "/")
    page.headers.update(refusal.headers or {})
    return page


def _refusal(error: Exception) -> Refusal:
    match error:
        case Refusal():
            return error
        case MemwellError():
            return refusal_for(error)
        case HTTPException(status_code=405):
            return Refusal("METHOD_NOT_ALLOWED", "This path does not take that method.", error.headers)
        case HTTPException():
            return Refusal("NOT_FOUND", "There is no such path. /openapi.json lists them.")
    log("error", "request_crashed", traceback="".join(traceback.format_exception(error)))
    return Refusal("INTERNAL", "This is a fault in Memwell. The server's log has the details, under the request's id.")
