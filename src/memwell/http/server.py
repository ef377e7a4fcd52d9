"""Listening on a port until a signal arrives."""

import logging
import signal
import socket
from collections.abc import Callable
from contextlib import closing

import uvicorn

from memwell import __version__
from memwell.errors import InvalidInput, MemwellError
from memwell.http.app import create_app
from memwell.http.auth import NOT_CONFIGURED, Auth
from memwell.log import log
from memwell.operations.results import Result
from memwell.operations.runtime import Runtime
from memwell.operations.watching import Watcher, summary
from memwell.settings import HttpSettings, SettingsSource

# `docker stop` waits ten.
_GRACE_SECONDS = 8


class _IntoOurLog(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        log("error" if record.levelno >= logging.ERROR else "warn", record.name, message=self.format(record))


def serve(source: SettingsSource, *, watch: bool = False, on_listening: Callable[[str], None] | None = None) -> None:
    settings = source.http()
    logging.basicConfig(level=logging.WARNING, handlers=[_IntoOurLog()], format="%(message)s", force=True)
    with closing(Runtime(source, wait_for_downloads=False)) as runtime:
        auth = Auth(runtime, settings)
        mode = auth.mode()
        if mode == "none" and not auth.may_be_open:
            raise InvalidInput(NOT_CONFIGURED)
        runtime.warm_up()
        config = uvicorn.Config(
            create_app(runtime, settings, Watcher(runtime, _log_pass) if watch else None),
            lifespan="on",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            # X-Forwarded-For is believed only where MCP_TRUSTED_IP_HEADER names it.
            proxy_headers=False,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        server = uvicorn.Server(config)
        # Uvicorn passes a signal on once it has stopped, and a stop that was asked for is no failure.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, server.handle_exit)
        with _listen(settings) as listener:
            host, port = listener.getsockname()[:2]
            url = f"http://{f'[{host}]' if ':' in host else host}:{port}"
            log(
                "info",
                "listening",
                url=url,
                auth_mode=mode,
                database=runtime.store().database.name,
                version=__version__,
            )
            if on_listening:
                on_listening(url)
            server.run([listener])
    log("info", "stopped")


def _log_pass(where: str, outcome: Result | MemwellError) -> None:
    log("warn" if isinstance(outcome, MemwellError) else "info", "watched", path=where, outcome=summary(outcome))


def _listen(settings: HttpSettings) -> socket.socket:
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
