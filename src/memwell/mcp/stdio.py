"""The server on standard input and output."""

import os
import signal
import threading
from contextlib import closing

import anyio
from mcp.server.stdio import stdio_server

from memwell.errors import StorageError
from memwell.log import log
from memwell.mcp.server import create_server
from memwell.operations.runtime import Runtime
from memwell.settings import SettingsSource


def serve(settings: SettingsSource) -> None:
    """Answer until standard input closes."""
    with closing(Runtime(settings, wait_for_downloads=False)) as runtime:
        _exit_on_signals(runtime)
        anyio.run(_run, runtime)


async def _run(runtime: Runtime) -> None:
    server = create_server(runtime)
    is_open = _open(runtime)
    async with stdio_server() as (read, write):
        # From here on, whatever a library prints goes to stderr.
        if is_open:
            runtime.warm_up()
        await server.run(read, write, server.create_initialization_options())


def _open(runtime: Runtime) -> bool:
    try:
        runtime.open()
    except StorageError as error:
        # The server still starts: an agent passes on a tool's error, while a failed start goes unseen.
        log("error", "database_unavailable", reason=str(error))
        return False
    return True


def _exit_on_signals(runtime: Runtime) -> None:
    def stop() -> None:
        runtime.close()
        # The thread that reads standard input cannot be interrupted, so an ordinary exit would hang.
        os._exit(0)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: threading.Thread(target=stop).start())
