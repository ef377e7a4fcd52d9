"""A bare MCP client over stdio. An SDK's own work would be a large part of a search that takes milliseconds."""

import json
import os
import select
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from benchmarks import hardware
from benchmarks.errors import BenchmarkError

PATIENCE_SECONDS = 120
_EXIT_SECONDS = 10
_LOG_CHARACTERS = 1_000
_HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}


class Client:
    def __init__(self, name: str, process: "subprocess.Popen[bytes]", log: IO[bytes]) -> None:
        assert process.stdin
        assert process.stdout
        self._name, self.pid, self._log = name, process.pid, log
        self._input, self._output = process.stdin, process.stdout.fileno()
        self._unread = b""
        self._numbers = count(1)
        self.request("initialize", _HELLO)
        self._send({"method": "notifications/initialized"})

    def call(self, tool: str, arguments: Mapping[str, Any]) -> str:
        """The text of the tool's result."""
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        text = "".join(part.get("text", "") for part in result["content"])
        if result.get("isError"):
            raise self._failure(f"failed in {tool}: {text}")
        return text

    def resident_megabytes(self, *, peak: bool = False) -> float:
        return hardware.resident_megabytes(self.pid, peak=peak)

    def request(self, method: str, params: Mapping[str, Any]) -> Any:
        number = next(self._numbers)
        self._send({"id": number, "method": method, "params": params})
        while True:
            message = self._receive()
            if message.get("id") == number and "method" not in message:
                if "error" in message:
                    raise self._failure(f"refused {method}: {message['error']}")
                return message["result"]

    def _send(self, message: Mapping[str, Any]) -> None:
        try:
            self._input.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            self._input.flush()
        except BrokenPipeError:
            raise self._failure("exited") from None

    def _receive(self) -> Mapping[str, Any]:
        while b"\n" not in self._unread:
            if not select.select([self._output], [], [], PATIENCE_SECONDS)[0]:
                raise self._failure(f"gave no answer in {PATIENCE_SECONDS} seconds")
            if not (data := os.read(self._output, 1 << 16)):
                raise self._failure("exited")
            self._unread += data
        line, _, self._unread = self._unread.partition(b"\n")
        # Some servers print a banner among their messages.
        return json.loads(line) if line.startswith(b"{") else {}

    def _failure(self, what: str) -> BenchmarkError:
        self._log.seek(0)
        log = self._log.read().decode(errors="replace")[-_LOG_CHARACTERS:].strip()
        return BenchmarkError(f"{self._name} {what}" + (f"\nThe end of its log:\n{log}" if log else ""))


@contextmanager
def connected(name: str, command: Sequence[str], environment: Mapping[str, str], folder: Path) -> Iterator[Client]:
    """Start a server in `folder` and shake hands. It has exited when the block ends."""
    with TemporaryFile() as log:
        try:
            process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, env=environment, cwd=folder
            )
        except OSError as error:
            raise BenchmarkError(f"Cannot start {name} as {command[0]}: {error.strerror}.") from error
        try:
            yield Client(name, process, log)
        finally:
            # This closes its input, which tells a server to exit.
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=_EXIT_SECONDS)
            process.kill()
            process.wait()
