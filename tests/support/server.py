"""A Memwell server in a process of its own, spoken to line by line, so that tests see exactly what is on the wire."""

import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
import time

import pytest

# Only there to turn a hang into a failure.
PATIENCE = 90

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals, limits or permissions")


def eventually(condition):
    """The first true value that `condition` gives."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return value


class Server:
    """`python -m memwell` on a database. `prelude` is Python that runs in the process first."""

    def __init__(self, db_path, *, prelude=None, **variables):
        run = f"{prelude}\nimport runpy\nrunpy.run_module('memwell', run_name='__main__')"
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115 - closed with the server
        self.process = subprocess.Popen(
            [sys.executable, *(("-c", run) if prelude else ("-m", "memwell"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | {"MCP_MEMORY_DB_PATH": str(db_path)} | {k: str(v) for k, v in variables.items()},
        )
        self.lines = []
        self._unread = queue.Queue()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        self._last_id = 0
        self._is_greeted = False

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.wait()
        for stream in (self.process.stdin, self.process.stdout, self._log):
            stream.close()

    def _read(self):
        for line in self.process.stdout:
            self.lines.append(line)
            self._unread.put(line)
        self._unread.put(None)

    def log(self):
        self._log.seek(0)
        return self._log.read().decode(errors="replace")

    def send(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def receive(self):
        line = self._unread.get(timeout=PATIENCE)
        assert line, f"the server ended: {self.log()}"
        return json.loads(line.decode())

    def ask(self, method, **params):
        """Send a request without waiting for its reply."""
        self._last_id += 1
        message = {"jsonrpc": "2.0", "id": self._last_id, "method": method, "params": params}
        self.send(json.dumps(message, ensure_ascii=False).encode())

    def greet(self):
        if not self._is_greeted:
            self._is_greeted = True
            client = {"name": "tests", "version": "1"}
            self.ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
            assert "result" in self.receive()
            self.send(b'{"jsonrpc":"2.0","method":"notifications/initialized"}')

    def request(self, method, **params):
        self.greet()
        self.ask(method, **params)
        return self.receive()

    def call(self, tool, **arguments):
        return json.loads(self._text_of(tool, arguments, is_error=False))

    def refusal(self, tool, **arguments):
        """The message of a call that must fail."""
        return self._text_of(tool, arguments, is_error=True)

    def _text_of(self, tool, arguments, is_error):
        result = self.request("tools/call", name=tool, arguments=arguments)["result"]
        (block,) = result["content"]
        assert result.get("isError", False) == is_error, (block["text"], self.log())
        return block["text"]

    def store(self, content, **fields):
        return self.call("memory_store", content=content, **fields)["memory"]["id"]

    def find(self, query, **options):
        return ids(self.call("memory_search", query=query, **options))

    def hang_up(self):
        """Close its stdin, and return its exit code."""
        self.process.stdin.close()
        return self.wait()

    def wait(self):
        code = self.process.wait(PATIENCE)
        self._reader.join(PATIENCE)
        return code


def ids(found):
    return [result["id"] for result in found["results"]]


def run_python(code, *arguments, **variables):
    """Run a script to its end."""
    return subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)],
        env=os.environ | {name: str(value) for name, value in variables.items()},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=PATIENCE,
        check=False,
    )
