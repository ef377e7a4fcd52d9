"""Listening on a port until a signal arrives."""

import logging
import signal
import socket
import sys
import threading
import traceback
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, closing, contextmanager
from pathlib import Path

import anyio.to_thread
import uvicorn
from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from starlette.routing import Route, Router
from starlette.types import ASGIApp

from memwell import __version__
from memwell.errors import InvalidInput, MemwellError
from memwell.hook_listener import HookListener
from memwell.http import (
    connections,
    dashboard,
    endpoints,
    openapi,
    probes,
    rate_limits,
    rest,
    scheduling,
    team,
    team_identity,
    team_recall,
    tuning,
    wiki,
)
from memwell.http.auth import NOT_CONFIGURED, Auth
from memwell.http.gateway import Gateway
from memwell.http.probes import Metrics
from memwell.http.replies import reply
from memwell.log import log
from memwell.mcp.server import create_server
from memwell.operations.admin.watching import Watcher, summary
from memwell.operations.core.results import Result
from memwell.operations.runtime import Runtime
from memwell.records import EVERYTHING
from memwell.settings import HttpSettings, SettingsSource
from memwell.webhooks.dispatch import BATCH, Dispatcher

# `docker stop` waits ten.
GRACE_SECONDS = 8
# A call asks for the settings several times, and each look at their files is some twenty system calls.
_RECHECK_SECONDS = 0.2


class _IntoOurLog(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        log("error" if record.levelno >= logging.ERROR else "warn", record.name, message=self.format(record))


def serve(
    source: SettingsSource,
    *,
    watch: bool = False,
    own_token: str | None = None,
    on_listening: Callable[[str], None] | None = None,
) -> None:
    """`own_token` is for `memwell ui`. Whoever has it is this machine's user, and may see the archive."""
    settings = source.http()
    with opened(source, forwards=own_token is not None) as (runtime, facts):
        runtime.warm_up()
        app = create_app(runtime, settings, Watcher(runtime, log_pass) if watch else None, own_token=own_token)
        server = uvicorn.Server(configure(app, settings))
        stop_on_signals(server)
        with listen(settings) as listener, closing(HookListener(runtime)) as hooks:
            hooks.start()
            log("info", "listening", url=url_of(listener), **facts)
            if on_listening:
                on_listening(url_of(listener))
            server.run([listener])
    log("info", "stopped")


@contextmanager
def opened(source: SettingsSource, *, forwards: bool = False) -> Iterator[tuple[Runtime, dict[str, str]]]:
    """A runtime whose store is safe to serve, and what the log is to say of it."""
    tuning.share_one_heap()
    source.recheck_seconds = _RECHECK_SECONDS
    logging.basicConfig(level=logging.WARNING, handlers=[_IntoOurLog()], format="%(message)s", force=True)
    with closing(Runtime(source, wait_for_downloads=False, forwards=forwards)) as runtime:
        auth = Auth(runtime, source.http())
        mode = auth.mode()
        if mode == "none" and not auth.may_be_open:
            raise InvalidInput(NOT_CONFIGURED)
        auth.check_provider()
        yield runtime, {"auth_mode": mode, "database": runtime.store().database.name, "version": __version__}


def configure(app: ASGIApp, settings: HttpSettings) -> uvicorn.Config:
    tuning.spare_the_collector()
    sys.setswitchinterval(scheduling.SWITCH_SECONDS)
    return uvicorn.Config(
        app,
        lifespan="on",
        http=connections.protocol(settings),
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        # X-Forwarded-For is believed only where MCP_TRUSTED_IP_HEADER names it.
        proxy_headers=False,
        timeout_graceful_shutdown=GRACE_SECONDS,
    )


def stop_on_signals(server: uvicorn.Server) -> None:
    """Uvicorn passes a signal on once it has stopped, and a stop that was asked for is no failure."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def log_pass(where: str, outcome: Result | MemwellError) -> None:
    log("warn" if isinstance(outcome, MemwellError) else "info", "watched", path=where, outcome=summary(outcome))


def listen(settings: HttpSettings) -> socket.socket:
    host = settings.bind.strip("[]")
    try:
        listener = socket.create_server(
            (host, settings.port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        cause = str(error.strerror).partition(" (while attempting")[0]
        raise InvalidInput(
            f"Cannot listen on {settings.bind}:{settings.port} ({cause}). Choose another --host or --port."
        ) from error
    # Connections inherit it. Without it, the second packet of each answer waits for the first to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def create_app(
    runtime: Runtime,
    settings: HttpSettings,
    watcher: Watcher | None = None,
    *,
    own_token: str | None = None,
    shared: Path | None = None,
    does_chores: bool = True,
) -> ASGIApp:
    """`shared` is the folder in which the workers of one server keep their counts."""
    auth, metrics = Auth(runtime, settings, own_token=own_token), Metrics(shared)
    limits = rate_limits.by_area(settings, shared)
    # Stateless, so that any replica can answer. The gateway checks Host and Origin for every route.
    manager = StreamableHTTPSessionManager(
        create_server(runtime, metrics.tool_called),
        stateless=True,
        json_response=True,
        max_request_body_size=settings.body_limit,
    )

    @asynccontextmanager
    async def lifespan(_: object) -> AsyncIterator[None]:
        anyio.to_thread.current_default_thread_limiter().total_tokens = scheduling.THREADS
        stopping = threading.Event()
        chores = threading.Thread(target=_do_chores, args=(runtime, settings, stopping), name="memwell-chores")
        threads = [chores] if does_chores else []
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
        *rest.routes(runtime, [*endpoints.REST, *endpoints.DASHBOARD]),
        *team.routes(runtime),
        *team_recall.routes(runtime),
        team_identity.route(runtime),
        *auth.routes(),
        *dashboard.routes(),
        *wiki.routes(runtime, settings),
        *probes.routes(runtime, settings, auth, metrics),
        Route("/openapi.json", lambda _: reply(openapi.document())),
    ]
    return Gateway(Router(routes, redirect_slashes=False, lifespan=lifespan), settings, auth, metrics, limits)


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
