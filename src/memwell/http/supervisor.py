"""The parent of `serve --workers`: it keeps the workers running, and deals the connections out to them in turn.

Left to the system, most connections to a shared port would go to whichever worker happened to be awake.
"""

import json
import os
import selectors
import signal
import socket
import subprocess
import sys
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from memwell.errors import InvalidInput, MemwellError
from memwell.http import server
from memwell.http.worker import LAST_SECONDS, READY
from memwell.log import log
from memwell.operations.admin.watching import Watcher
from memwell.settings import SettingsSource

_LONGEST_PAUSE_SECONDS = 30


def serve(source: SettingsSource, db: str | None, count: int, *, watch: bool) -> None:
    if os.name != "posix":
        raise InvalidInput("--workers needs Linux or macOS. Leave it out, or run the server in a container.")
    import fcntl

    # Any upgrade happens here, once, and so do the refusals that every worker would repeat.
    with server.opened(source) as (runtime, facts):
        runtime.open()
        if watch:
            Watcher(runtime, server.log_pass)
    with server.listen(source.http()) as listener, TemporaryDirectory(prefix="memwell-serve-") as shared:
        # The system's cleaner of old temporary files leaves a locked folder alone.
        fcntl.flock(os.open(shared, os.O_RDONLY), fcntl.LOCK_SH)
        variables = source.environ | {"PROMETHEUS_MULTIPROC_DIR": shared}
        orders: dict[str, object] = {"db": db, "watch": watch, "shared": shared}
        workers = [_Worker(number, orders, variables, Path(shared)) for number in range(count)]
        supervisor = _Supervisor(listener, workers)
        try:
            if supervisor.start():
                log("info", "listening", url=server.url_of(listener), **facts, workers=count)
                supervisor.run()
        finally:
            supervisor.stop()
    log("info", "stopped")


class _Worker:
    """One place among the workers, and the process that fills it now."""

    def __init__(self, number: int, orders: dict[str, object], variables: dict[str, str], shared: Path) -> None:
        self.number = number
        self._orders, self._variables = orders | {"number": number}, variables
        self._pid_file = shared / f"{number}.pid"
        self.is_ready = False
        self.failures = 0
        # When to start it, if it is not running.
        self.due: float | None = 0.0

    def start(self) -> None:
        self.channel, theirs = socket.socketpair()
        with theirs:
            # In a session of its own, it hears of Ctrl+C only from us.
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "memwell.http.worker"],
                stdin=theirs.fileno(),
                env=self._variables,
                start_new_session=True,
            )
        self.due = None
        # Not on the command line, where every user could read a database's password.
        with suppress(ConnectionError):
            self.channel.sendall(json.dumps(self._orders).encode() + b"\n")
        self.channel.setblocking(False)

    def hear(self) -> str | None:
        """Take in what it has said. If it has ended, return why."""
        said = b""
        with suppress(ConnectionError):
            said = self.channel.recv(65_536)
        if said == READY:
            self.is_ready, self.failures = True, 0
            self._pid_file.write_text(str(self.process.pid))
            return None
        self.is_ready = False
        self._pid_file.unlink(missing_ok=True)
        code = self.wait(2)
        return said.decode(errors="replace") or f"It ended with {'signal' if code < 0 else 'status'} {abs(code)}."

    def take(self, connection: socket.socket) -> bool:
        try:
            return self.is_ready and socket.send_fds(self.channel, [b"c"], [connection.fileno()]) > 0
        except OSError:
            # It has just died, or is too far behind.
            return False

    def wait(self, seconds: float) -> int:
        try:
            return self.process.wait(seconds)
        except subprocess.TimeoutExpired:
            self.process.kill()
            return self.process.wait()


class _Supervisor:
    def __init__(self, listener: socket.socket, workers: list[_Worker]) -> None:
        self._listener = listener
        self._workers = deque(workers)
        self._selector = selectors.DefaultSelector()
        self._is_stopping = False
        listener.setblocking(False)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._ask_to_stop)

    def _ask_to_stop(self, *_: object) -> None:
        self._is_stopping = True

    def start(self) -> bool:
        """Wait until all are ready, or return False if a signal comes first."""
        self._start_due()
        while not self._is_stopping and not all(worker.is_ready for worker in self._workers):
            for key, _ in self._selector.select(0.2):
                if reason := key.data.hear():
                    raise MemwellError(f"A worker could not start. {reason}")
        return not self._is_stopping

    def run(self) -> None:
        while not self._is_stopping:
            self._start_due()
            # While no worker is ready, connections wait in the port's queue.
            is_open = any(worker.is_ready for worker in self._workers)
            if is_open and self._listener not in self._selector.get_map():
                self._selector.register(self._listener, selectors.EVENT_READ)
            elif not is_open and self._listener in self._selector.get_map():
                self._selector.unregister(self._listener)
            for key, _ in self._selector.select(0.2):
                if key.data is None:
                    self._deal()
                elif reason := key.data.hear():
                    self._replace(key.data, reason)

    def stop(self) -> None:
        self._listener.close()
        running = [worker for worker in self._workers if worker.due is None]
        # A worker stops when its channel ends, which it also does if we are killed.
        for worker in running:
            with suppress(OSError):
                worker.channel.shutdown(socket.SHUT_WR)
            if not worker.is_ready:
                worker.process.terminate()
        deadline = time.monotonic() + LAST_SECONDS
        for worker in running:
            worker.wait(max(0, deadline - time.monotonic()))
            worker.channel.close()
        self._selector.close()

    def _start_due(self) -> None:
        for worker in self._workers:
            if worker.due is not None and worker.due <= time.monotonic():
                try:
                    worker.start()
                except OSError as error:
                    if not any(other.is_ready for other in self._workers):
                        raise MemwellError(f"A worker could not start ({error}).") from error
                    self._postpone(worker, str(error))
                else:
                    self._selector.register(worker.channel, selectors.EVENT_READ, worker)

    def _replace(self, worker: _Worker, reason: str) -> None:
        self._selector.unregister(worker.channel)
        worker.channel.close()
        self._postpone(worker, reason)

    def _postpone(self, worker: _Worker, reason: str) -> None:
        log("error", "worker_ended", worker=worker.number, reason=reason)
        # One that cannot start, perhaps because the database is away, is tried less and less often.
        worker.due = time.monotonic() + min(_LONGEST_PAUSE_SECONDS, 2**worker.failures - 1)
        worker.failures += 1

    def _deal(self) -> None:
        try:
            connection, _ = self._listener.accept()
        except (BlockingIOError, ConnectionError):
            return
        except OSError as error:
            log("warn", "accept_failed", reason=str(error))
            time.sleep(0.5)
            return
        with connection:
            for _ in range(len(self._workers)):
                self._workers.rotate()
                if self._workers[0].take(connection):
                    return
