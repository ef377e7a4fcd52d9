"""One process of `serve --workers`. Its stdin is a socket, on which the supervisor sends orders, then connections."""

import asyncio
import itertools
import json
import os
import shutil
import signal
import socket
import sys
from contextlib import closing, suppress
from pathlib import Path

import uvicorn
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memwell.errors import MemwellError
from memwell.hook_listener import HookListener
from memwell.http import server
from memwell.log import log
from memwell.operations.admin.watching import Watcher
from memwell.settings import SettingsSource

# Anything else that a worker says is the reason why it could not start.
READY = b"\n"
# A worker that was told to stop is ended after this long.
LAST_SECONDS = server.GRACE_SECONDS + 12
# Every so many answers, one ends its connection, and the client's next is dealt afresh. So a worker that has
# too much sheds connections fastest, and one that has just started gets its share.
_ANSWERS_PER_CLOSE = 50


def main() -> None:
    parent, channel = os.getppid(), socket.socket(fileno=os.dup(0))
    # The programs that we start must not inherit the channel.
    with Path(os.devnull).open() as nothing:
        os.dup2(nothing.fileno(), 0)
    with channel.makefile("rb") as stream:
        orders = json.loads(stream.readline())
    shared = Path(orders["shared"])
    try:
        _serve(SettingsSource(db_path=orders["db"]), channel, shared, orders["number"], watch=orders["watch"])
    except MemwellError as error:
        with suppress(OSError):
            channel.sendall(str(error).encode(errors="replace"))
        sys.exit(1)
    finally:
        if os.getppid() != parent:
            shutil.rmtree(shared, ignore_errors=True)


def _serve(source: SettingsSource, channel: socket.socket, shared: Path, number: int, *, watch: bool) -> None:
    # The first worker also does what must be done only once.
    is_first = number == 0
    with server.opened(source) as (runtime, _), closing(HookListener(runtime)) as hooks:
        runtime.warm_up()
        watcher = Watcher(runtime, server.log_pass) if watch and is_first else None
        app = server.create_app(runtime, source.http(), watcher, shared=shared, does_chores=is_first)
        receiver = _Receiver(server.configure(_shedding(app), source.http()), channel)
        server.stop_on_signals(receiver)
        if is_first:
            hooks.start()
        log("info", "worker_started", worker=number, pid=os.getpid())
        receiver.run([])


def _shedding(app: ASGIApp) -> ASGIApp:
    answers = itertools.count(1)

    async def shedding_app(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_last(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), (b"connection", b"close")]
            await send(message)

        await app(scope, receive, send if next(answers) % _ANSWERS_PER_CLOSE else send_last)

    return shedding_app


class _Receiver(uvicorn.Server):
    """A server that is handed its connections."""

    def __init__(self, config: uvicorn.Config, channel: socket.socket) -> None:
        super().__init__(config)
        self._channel = channel
        self._connecting: set[asyncio.Task[None]] = set()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        asyncio.get_running_loop().add_reader(self._channel, self._receive)
        with suppress(ConnectionError):
            self._channel.sendall(READY)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        signal.alarm(LAST_SECONDS)
        # From now on the supervisor cannot send, and turns to another worker.
        with suppress(OSError):
            self._channel.shutdown(socket.SHUT_RD)
        await super().shutdown(sockets)

    def _receive(self) -> None:
        said, descriptors = b"", list[int]()
        with suppress(ConnectionError):
            said, descriptors, _, _ = socket.recv_fds(self._channel, 1, 1)
        if not said:
            asyncio.get_running_loop().remove_reader(self._channel)
            self.should_exit = True
        for descriptor in descriptors:
            task = asyncio.create_task(self._connect(socket.socket(fileno=descriptor)))
            self._connecting.add(task)
            task.add_done_callback(self._connecting.discard)

    async def _connect(self, connection: socket.socket) -> None:
        try:
            await asyncio.get_running_loop().connect_accepted_socket(self._protocol, connection)
        except OSError:
            connection.close()

    def _protocol(self) -> asyncio.Protocol:
        return self.config.http_protocol_class(  # type: ignore[call-arg]
            config=self.config, server_state=self.server_state, app_state=self.lifespan.state
        )


if __name__ == "__main__":
    main()
