"""The application: every route behind the gateway, and the work that runs beside them."""

import threading
import traceback
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio.to_thread
from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from starlette.routing import Route, Router
from starlette.types import ASGIApp

from memwell.errors import MemwellError
from memwell.http import dashboard, endpoints, openapi, probes, rest, wiki
from memwell.http.auth import Auth
from memwell.http.gateway import Gateway
from memwell.http.metrics import Metrics
from memwell.http.replies import reply
from memwell.log import log
from memwell.mcp.server import create_server
from memwell.operations.runtime import Runtime
from memwell.operations.watching import Watcher
from memwell.records import EVERYTHING
from memwell.settings import HttpSettings
from memwell.webhooks.dispatch import BATCH, Dispatcher

# Calls that run at once. More would only take turns at the interpreter, each with a connection's cache.
_THREADS = 8


def create_app(runtime: Runtime, settings: HttpSettings, watcher: Watcher | None = None) -> ASGIApp:
    auth, metrics = Auth(runtime, settings), Metrics()
    # Stateless, so that any replica can answer. The gateway checks Host and Origin for every route.
    manager = StreamableHTTPSessionManager(
        create_server(runtime, metrics.tool_called),
        stateless=True,
        json_response=True,
        max_request_body_size=settings.body_limit,
    )

    @asynccontextmanager
    async def lifespan(_: object) -> AsyncIterator[None]:
        anyio.to_thread.current_default_thread_limiter().total_tokens = _THREADS
        stopping = threading.Event()
        threads = [threading.Thread(target=_do_chores, args=(runtime, settings, stopping), name="memwell-chores")]
        if watcher:
            threads.append(threading.Thread(target=watcher.run, args=(stopping,), name="memwell-watch"))
        for thread in threads:
            thread.start()
        try:
            async with manager.run():
                yield
        finally:
            stopping.set()
            for thread in threads:
                await anyio.to_thread.run_sync(thread.join)

    routes = [
        Route("/mcp", StreamableHTTPASGIApp(manager)),
        *rest.routes(runtime, [*endpoints.ENDPOINTS, *dashboard.ENDPOINTS]),
        *dashboard.routes(),
        *wiki.routes(runtime, settings),
        *probes.routes(runtime, settings, auth, metrics),
        Route("/openapi.json", lambda _: reply(openapi.document())),
    ]
    return Gateway(Router(routes, redirect_slashes=False, lifespan=lifespan), settings, auth, metrics)


def _do_chores(runtime: Runtime, settings: HttpSettings, stopping: threading.Event) -> None:
    """Send what is due to webhooks, and take up any indexing that another replica left undone."""
    while not stopping.wait(settings.dispatch_milliseconds / 1000):
        try:
            runtime.index_in_background()
            if runtime.settings.current().sends_webhooks:
                dispatcher = Dispatcher(runtime.store().database, EVERYTHING, runtime.courier, runtime.now, stopping)
                while dispatcher.run()["attempted"] == BATCH:
                    pass
        except MemwellError as error:
            log("warn", "chores_paused", reason=str(error))
        except Exception:  # noqa: BLE001 - if this thread ended, the server would go on without ever sending again
            log("error", "chores_crashed", traceback=traceback.format_exc())
