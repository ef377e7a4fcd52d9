"""The server on standard input and output."""

import gc
import os
import signal
import sys
import threading
from contextlib import closing
from typing import NoReturn, TextIO

import anyio
from pydantic import BaseModel

from memwell.errors import StorageError
from memwell.log import log
from memwell.operations.runtime import Runtime
from memwell.settings import SettingsSource

# Closing saves only access counts, which are not worth outliving the client for.
_CLOSING_SECONDS = 5
# Taking over a large database takes longer than a client waits for the handshake. Calls wait for it instead.
_OPENING_SECONDS = 2


def serve(settings: SettingsSource) -> NoReturn:
    """Answer until standard input closes or a signal arrives, and then end the process."""
    gc.disable()
    wire = _take_stdout()
    with closing(Runtime(settings, wait_for_downloads=False)) as runtime:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: threading.Thread(target=_exit, args=(runtime,)).start())
        opening = threading.Thread(target=_warm_up, args=(runtime,), daemon=True)
        opening.start()
        opening.join(_OPENING_SECONDS)
        try:
            anyio.run(_run, runtime, wire)
        except* BrokenPipeError:
            log("info", "client_gone")
        _exit(runtime)


async def _run(runtime: Runtime, wire: TextIO) -> None:
    # The SDK defines hundreds of models, of which a session uses a dozen. This saves a third of the start.
    BaseModel.model_config["defer_build"] = True
    # Imported only now, so that the embedder loads at the same time.
    from mcp.server.stdio import stdio_server

    from memwell.mcp.server import create_server

    server = create_server(runtime)
    # What start-up made is there to stay, so the collector need never walk it.
    gc.freeze()
    gc.enable()
    async with stdio_server(stdout=anyio.wrap_file(wire)) as (read, write):
        await server.run(read, write, server.create_initialization_options())


def _take_stdout() -> TextIO:
    """The protocol's own stream. From here on, whatever Python or native code prints goes to stderr.

    The SDK can do this too, but it gives the descriptor back while a model may still be loading.
    """
    stray = os.dup(2) if sys.stderr else os.open(os.devnull, os.O_WRONLY)
    wire = os.dup(1)
    os.dup2(stray, 1)
    return os.fdopen(wire, "w", encoding="utf-8", newline="\n")


def _warm_up(runtime: Runtime) -> None:
    try:
        runtime.warm_up()
    except StorageError as error:
        # The server still starts: an agent passes on a tool's error, while a failed start goes unseen.
        log("error", "database_unavailable", reason=str(error))


def _exit(runtime: Runtime) -> NoReturn:
    closer = threading.Thread(target=runtime.close)
    closer.start()
    closer.join(_CLOSING_SECONDS)
    # An ordinary exit would wait for threads that cannot be interrupted: the reader of stdin, and a model's loader.
    os._exit(0)
