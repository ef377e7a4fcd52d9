"""Many clients on one `memwell serve` over loopback, one write in ten. It fails on any error or lost write."""

import http.client
import json
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from itertools import count, cycle
from os import environ
from pathlib import Path
from typing import Any, NamedTuple

import memwell
from benchmarks import command, comparison, hardware, postgres
from benchmarks.comparison import Figures
from benchmarks.errors import BenchmarkError
from benchmarks.systems import MEMWELL_FILE, require_stored, sound
from benchmarks.timing import Timing
from benchmarks.workload import Workload
from benchmarks.workspace import isolated

HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}


class Call(NamedTuple):
    milliseconds: float
    stored: str | None


@contextmanager
def serving(address: str, log: Path) -> Iterator[tuple[int, int]]:
    """The server's process id and port."""
    arguments = [sys.executable, "-m", "memwell", "serve", "--port", "0", "--db", address]
    # All the clients have one address.
    variables = {**environ, "MCP_RATELIMIT_DISABLED": "1"}
    with log.open("wb") as stderr, subprocess.Popen(arguments, env=variables, stderr=stderr) as process:
        try:
            while not (lines := [line for line in log.read_text().splitlines() if '"listening"' in line]):
                if process.poll() is not None:
                    raise BenchmarkError(f"The server did not start: {log.read_text()}")
                time.sleep(0.1)
            yield process.pid, int(json.loads(lines[0])["url"].rpartition(":")[2])
        finally:
            process.terminate()


def call(connection: http.client.HTTPConnection, tool: str, **arguments: object) -> dict[str, Any]:
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
    connection.request("POST", "/mcp", json.dumps(request).encode(), HEADERS)
    reply = connection.getresponse()
    body = json.loads(reply.read())
    if reply.status != 200 or "error" in body or body["result"].get("isError"):
        raise BenchmarkError(f"{tool} failed with {reply.status}: {body}")
    result: dict[str, Any] = json.loads(body["result"]["content"][0]["text"])
    return result


def client(port: int, number: int, workload: Workload, queries: Sequence[str], until: float) -> list[Call]:
    calls = []
    notes, asked = workload.stream(f"client {number}"), cycle(queries)
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        for turn in count(number):
            if (start := time.perf_counter()) > until:
                break
            if turn % 10:
                result = dict(sound(call(connection, "memory_search", query=next(asked))))
            else:
                require_stored(result := call(connection, "memory_store", content=next(notes)[1].text))
            calls.append(Call(1000 * (time.perf_counter() - start), result.get("memory", {}).get("id")))
    return calls


def measure(address: str, log: Path, workload: Workload, queries: Sequence[str], clients: int, seconds: int) -> Figures:
    with serving(address, log) as (pid, port), ThreadPoolExecutor(clients) as pool:
        client(port, 0, Workload(-1), queries, time.perf_counter() + seconds / 20)
        start, resident = time.perf_counter(), []
        running = [pool.submit(client, port, n, workload, queries[n::clients], start + seconds) for n in range(clients)]
        for _ in range(3):
            time.sleep(seconds / 3)
            resident.append(hardware.resident_megabytes(pid))
        calls = [one for future in running for one in future.result()]
        elapsed = time.perf_counter() - start
    stored = [one.stored for one in calls if one.stored]
    with memwell.Memwell(address) as memory:
        if lost := [id for id in stored if not memory.versions(id)["current_version"]]:
            raise BenchmarkError(f"{len(lost)} of {len(stored)} writes were lost.")
    return {
        "calls a second": len(calls) / elapsed,
        **Timing.of([one.milliseconds for one in calls]).figures("call"),
        "writes, all found again": len(stored),
        **{f"resident after {part}/3, MB": megabytes for part, megabytes in enumerate(resident, 1)},
    }


def main(argv: Sequence[str] | None = None) -> None:
    parser = command.base_parser("load", __doc__, searches=False)
    parser.add_argument("--size", type=command.positive, default=5_000, help="memories at the start (default: 5000)")
    parser.add_argument("--clients", type=command.positive, default=32, help="default: 32")
    parser.add_argument("--seconds", type=command.positive, default=60, help="on each engine (default: 60)")
    postgres.add_option(parser)
    options = parser.parse_args(argv)
    workload = Workload(0)
    notes = workload.notes(options.size)
    queries = workload.queries(200 * options.clients, notes)
    with isolated(options.stores) as workspace, ExitStack() as stack:
        file = stack.enter_context(workspace.filled_folder("memwell", notes)) / MEMWELL_FILE
        addresses = {"SQLite": str(file)}
        if options.postgres:
            addresses["PostgreSQL"] = stack.enter_context(postgres.copied(file, options.postgres))
        log = workspace.scratch / "server.log"
        figures = {
            name: measure(address, log, workload, queries, options.clients, options.seconds)
            for name, address in addresses.items()
        }
    comparison.report(figures, command.plan(options, "size", "clients", "seconds"), as_json=options.json)


if __name__ == "__main__":
    command.run(main)
