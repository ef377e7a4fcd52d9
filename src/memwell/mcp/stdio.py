"""The server on standard input and output."""

import gc
import io
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NoReturn, TextIO

import anyio
from pydantic import BaseModel

from memwell.errors import MemwellError, StorageError
from memwell.hook_listener import HookListener
from memwell.log import log
from memwell.operations.core import takeover
from memwell.operations.runtime import Runtime
from memwell.settings import SettingsSource
from memwell.text.unicode import replace_lone_surrogates_in_json

# Closing saves only access counts, which are not worth outliving the client for.
_CLOSING_SECONDS = 5


def serve(settings: SettingsSource, remote: str | None = None) -> NoReturn:
    """Answer until standard input closes or a signal arrives, and then end the process."""
    gc.disable()
    requests, wire = _take_stdin(), _take_stdout()
    if settings.named_folder:
        _enter(settings.named_folder)
    with closing(Runtime(settings, wait_for_downloads=False, remote=remote)) as runtime:
        hooks = HookListener(runtime)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: threading.Thread(target=_exit, args=(runtime, hooks)).start())
        _warm_up(runtime)
        hooks.start()
        try:
            anyio.run(_run, runtime, hooks, requests, wire)
        except* BrokenPipeError:
            log("info", "client_gone")
        _exit(runtime, hooks)


async def _run(runtime: Runtime, hooks: HookListener, requests: TextIO, wire: TextIO) -> None:
    # The SDK defines hundreds of models, of which a session uses a dozen. This saves a third of the start.
    BaseModel.model_config["defer_build"] = True
    # Imported only now, so that the embedder loads at the same time.
    from mcp.server.stdio import stdio_server

    from memwell.mcp.roots import Roots
    from memwell.mcp.server import create_server

    def moved() -> None:
        _enter(runtime.settings.start)
        hooks.follow_store()
        threading.Thread(target=_logged(MemwellError)(runtime.warm_up), daemon=True).start()

    roots = None if runtime.settings.workspace().project else Roots(runtime.settings, moved)
    server = create_server(runtime, roots=roots)
    # What start-up made is there to stay, so the collector need never walk it.
    gc.freeze()
    gc.enable()
    async with stdio_server(stdin=anyio.wrap_file(requests), stdout=anyio.wrap_file(wire)) as (read, write):
        await server.run(read, write, server.create_initialization_options())


def _enter(folder: Path) -> None:
    """A relative path in a tool's arguments starts at the working directory."""
    with suppress(OSError):
        os.chdir(folder)


class _Requests(io.TextIOWrapper):
    """The SDK would answer "Parse error" to a whole request for one character that was cut in half."""

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        line = super().readline(size).encode(errors="surrogateescape")
        return replace_lone_surrogates_in_json(line).decode(errors="replace")


def _take_stdin() -> TextIO:
    """From here on, a child process that reads standard input finds it empty, and cannot swallow a request."""
    wire = os.dup(0)
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return _Requests(os.fdopen(wire, "rb"), encoding="utf-8", errors="surrogateescape")


def _take_stdout() -> TextIO:
    """The protocol's own stream. From here on, whatever Python or native code prints goes to stderr.

    The SDK can do this too, but it gives the descriptor back while a model may still be loading.
    """
    stray = os.dup(2) if sys.stderr else os.open(os.devnull, os.O_WRONLY)
    wire = os.dup(1)
    os.dup2(stray, 1)
    return os.fdopen(wire, "w", encoding="utf-8", newline="\n")


def _warm_up(runtime: Runtime) -> None:
    # The server starts without its database: an agent passes on a tool's error, while a failed start goes unseen.
    with _logged(StorageError):
        if runtime.has_store and takeover.is_due(runtime.settings.current().database):
            # A large one takes longer than a client waits for the handshake. Calls wait for it instead.
            threading.Thread(target=_logged(MemwellError)(runtime.warm_up), daemon=True).start()
        else:
            runtime.warm_up()


@contextmanager
def _logged(kind: type[MemwellError]) -> Iterator[None]:
    try:
        yield
    except kind as error:
        log("error", "database_unavailable", reason=str(error))


def _exit(runtime: Runtime, hooks: HookListener) -> NoReturn:
    hooks.close()
    closer = threading.Thread(target=runtime.close)
    closer.start()
    closer.join(_CLOSING_SECONDS)
    # An ordinary exit would wait for threads that cannot be interrupted: the reader of stdin, and a model's loader.
    os._exit(0)
