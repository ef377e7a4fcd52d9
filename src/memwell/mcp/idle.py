"""A server that offers nothing, for when the client has another Memwell. Exiting would be shown as a failure."""

import signal

import anyio
from mcp.server import Server
from mcp.server.stdio import stdio_server

from memwell import __version__


def serve() -> None:
    # There is nothing to close, and unwinding would wait for the thread that reads stdin.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    anyio.run(_run)


async def _run() -> None:
    server: Server[object] = Server("memwell", version=__version__, title="Memwell (idle)")
    async with stdio_server() as (read, write):
        await server.run(read, write, server.create_initialization_options())
