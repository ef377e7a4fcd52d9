"""What stalled clients cost a `memwell serve` on loopback, and how one key's ingests slow another's searches."""

import http.client
import json
import select
import socket
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from itertools import cycle
from pathlib import Path

from benchmarks import command, comparison, hardware
from benchmarks.comparison import Figures
from benchmarks.errors import BenchmarkError
from benchmarks.load import HEADERS, Contender, serving
from benchmarks.timing import Timing
from benchmarks.workload import Workload
from benchmarks.workspace import isolated
from memwell.operations.admin import api_keys
from memwell.operations.runtime import Runtime
from memwell.settings import SettingsSource

_STALLED, _UNFINISHED, _BODY_BYTES = 260, 60, 8_000_000
_INGESTS, _DOCUMENT_CHARACTERS = 12, 20_000
_GIVE_UP_SECONDS = 30


def ask(port: int, token: str, path: str, message: object = None) -> float:
    """How many milliseconds it took."""
    start = time.perf_counter()
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        body = None if message is None else json.dumps(message).encode()
        connection.request("POST" if body else "GET", path, body, HEADERS | {"Authorization": f"Bearer {token}"})
        reply = connection.getresponse()
        answer = json.loads(reply.read())
    if reply.status != 200 or "error" in answer or answer.get("result", {}).get("isError"):
        raise BenchmarkError(f"{path} failed with {reply.status}: {answer}")
    return 1000 * (time.perf_counter() - start)


def call(port: int, token: str, tool: str, **arguments: object) -> float:
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
    return ask(port, token, "/mcp", message)


def stall(pid: int, port: int, token: str) -> Figures:
    before = peak = hardware.resident_megabytes(pid)
    head = f"POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
    upload = f"{head}Content-Length: {_BODY_BYTES}\r\n\r\n".encode() + bytes(_BODY_BYTES - 1)
    opened: dict[socket.socket, float] = {}
    seconds, statuses = [], []
    with ExitStack() as stack:
        for data in [b"", head.encode()] * (_STALLED // 2) + [upload] * _UNFINISHED:
            connection = stack.enter_context(socket.create_connection(("127.0.0.1", port), _GIVE_UP_SECONDS))
            opened[connection] = time.monotonic()
            with suppress(ConnectionError):
                connection.sendall(data)
        health, until = ask(port, token, "/health"), time.monotonic() + _GIVE_UP_SECONDS
        while opened and time.monotonic() < until:
            peak = max(peak, hardware.resident_megabytes(pid))
            for connection in select.select(list(opened), [], [], 0.2)[0]:
                data = b""
                with suppress(ConnectionError):
                    data = connection.recv(65536)
                if data.startswith(b"HTTP/1.1 "):
                    statuses.append(int(data[9:12]))
                elif not data:
                    seconds.append(time.monotonic() - opened.pop(connection))
    return {
        "stalled connections left open": len(opened),
        **{f"answered with {status}": statuses.count(status) for status in sorted(set(statuses))},
        "the longest stayed open, s": max(seconds, default=_GIVE_UP_SECONDS),
        "/health meanwhile, ms": health,
        "resident before, MB": before,
        "resident at most, MB": peak,
    }


def search(port: int, token: str, queries: Iterator[str], goes_on: Callable[[int], bool]) -> tuple[Timing, Timing, int]:
    searches: list[float] = []
    probes = []
    while goes_on(len(searches)):
        searches.append(call(port, token, "memory_search", query=next(queries)))
        probes.append(ask(port, token, "/health"))
        time.sleep(0.02)
    return Timing.of(searches), Timing.of(probes), len(searches)


def ingest(port: int, searcher: str, ingester: str, size: int) -> Figures:
    workload = Workload(0)
    notes = workload.stream("fairness")

    def document() -> str:
        return "\n\n".join(next(notes)[1].text for _ in range(500))[:_DOCUMENT_CHARACTERS]

    for _ in range(size):
        call(port, searcher, "memory_ingest", content=document())
    queries = cycle(workload.queries(1000, workload.notes(200)))
    search(port, searcher, queries, lambda done: done < 10)
    quiet, quiet_probe, _ = search(port, searcher, queries, lambda done: done < 60)
    documents, start = [document() for _ in range(_INGESTS)], time.perf_counter()
    with ThreadPoolExecutor(_INGESTS) as pool:
        running = [pool.submit(call, port, ingester, "memory_ingest", content=text) for text in documents]
        busy, busy_probe, count = search(port, searcher, queries, lambda _: not all(one.done() for one in running))
        for one in running:
            one.result()
    return {
        **quiet.figures("quiet search"),
        **busy.figures("search during ingests"),
        "search p95, times its quiet value": busy.p95 / quiet.p95,
        "searches during ingests": count,
        **quiet_probe.figures("quiet /health"),
        **busy_probe.figures("/health during ingests"),
        "all ingests, s": time.perf_counter() - start,
    }


def tokens(file: Path, namespaces: Sequence[str]) -> list[str]:
    with closing(Runtime(SettingsSource(db_path=str(file)))) as runtime:
        database = runtime.store().database
        return [
            api_keys.create_key(database, f"key-{number}", (namespace,), "internal", None)[1]
            for number, namespace in enumerate(namespaces)
        ]


def main(argv: Sequence[str] | None = None) -> None:
    parser = command.base_parser("fairness", __doc__, searches=False)
    parser.add_argument("--size", type=command.positive, default=3, help="documents to search in (default: 3)")
    parser.add_argument("--only", choices=("ingests", "stalls"), help="default: both")
    options = parser.parse_args(argv)
    figures: Figures = {}
    with isolated(options.stores) as workspace:
        file = workspace.scratch / "fairness.db"
        searcher, ingester = tokens(file, ["shop", "shop"])
        with serving(Contender(sys.executable, str(file)), workspace.scratch / "server.log") as (pid, port):
            ask(port, searcher, "/ready")
            if options.only != "stalls":
                figures |= ingest(port, searcher, ingester, options.size)
            if options.only != "ingests":
                figures |= stall(pid, port, ingester)
    comparison.report({"Memwell": figures}, command.plan(options, "size"), as_json=options.json)


if __name__ == "__main__":
    command.run(main)
