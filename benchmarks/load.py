"""Many clients on `memwell serve` over loopback, one write in ten. It fails on any error or lost write."""

import argparse
import asyncio
import json
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import count, cycle
from os import environ
from pathlib import Path
from typing import Any, NamedTuple

import psutil

import memwell
from benchmarks import command, comparison, postgres
from benchmarks.comparison import Figures
from benchmarks.datasets import Document
from benchmarks.errors import BenchmarkError
from benchmarks.systems import MEMWELL_FILE, require_stored, sound
from benchmarks.timing import Timing
from benchmarks.workload import Workload
from benchmarks.workspace import Workspace, isolated

HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
# Enough for every worker to load its models.
WARM_UP_CALLS = 3
# Run by the other installation, which may not read our format.
FILL = """
import json, sys, memwell
items = json.load(sys.stdin)
with memwell.Memwell(sys.argv[1]) as memory:
    for start in range(0, len(items), 500):
        memory.call("memory_import", data=items[start : start + 500])
    memory.embed_waiting()
    assert memory.call("memory_stats")["total_memories"] == len(items)
"""


class Contender(NamedTuple):
    python: str
    address: str
    workers: int = 1
    replicas: int = 1


@contextmanager
def serving(contender: Contender, log: Path) -> Iterator[tuple[int, int]]:
    """The server's process id and port."""
    arguments = [contender.python, "-m", "memwell", "serve", "--port", "0", "--db", contender.address]
    arguments += ["--workers", str(contender.workers)] if contender.workers > 1 else []
    # All the clients have one address.
    variables = {**environ, "MCP_RATELIMIT_DISABLED": "1"}
    with log.open("ab") as stderr, subprocess.Popen(arguments, env=variables, stderr=stderr) as process:
        try:
            while not (lines := [line for line in log.read_text().splitlines() if '"listening"' in line]):
                if process.poll() is not None:
                    raise BenchmarkError(f"The server did not start: {log.read_text()}")
                time.sleep(0.1)
            yield process.pid, int(json.loads(lines[0])["url"].rpartition(":")[2])
        finally:
            process.terminate()


class Connection:
    """Just enough HTTP for the server's answers, because the clients share its cores."""

    def __init__(self, port: int) -> None:
        self._port = port
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def call(self, tool: str, **arguments: object) -> dict[str, Any]:
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        body = json.dumps(request)
        # The server closes a connection that has been idle.
        if not self._streams or self._streams[0].at_eof():
            self.close()
            self._streams = await asyncio.open_connection("127.0.0.1", self._port)
        reader, writer = self._streams
        fields = HEADERS | {"Host": f"127.0.0.1:{self._port}", "Content-Length": len(body)}
        head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
        writer.write(f"POST /mcp HTTP/1.1\r\n{head}\r\n{body}".encode())
        status, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().lower().strip().split("\r\n")
        headers = dict(line.split(": ", 1) for line in lines)
        reply = json.loads(await reader.readexactly(int(headers["content-length"])))
        if headers.get("connection") == "close":
            self.close()
        if status.split()[1] != "200" or "error" in reply or reply["result"].get("isError"):
            raise BenchmarkError(f"{tool} failed with {status}: {reply}")
        result: dict[str, Any] = json.loads(reply["result"]["content"][0]["text"])
        return result

    def close(self) -> None:
        if self._streams:
            self._streams[1].close()
        self._streams = None


class Client:
    """It keeps its place among its notes and queries from one turn to the next."""

    def __init__(self, port: int, number: int, workload: Workload, queries: Sequence[str]) -> None:
        self._connection = Connection(port)
        self._notes, self._queries, self._steps = workload.stream(f"client {number}"), cycle(queries), count(number)
        self.stored: list[str] = []

    async def run(self, *, until: float = float("inf"), calls: int = sys.maxsize, pace: float = 0) -> list[float]:
        """The milliseconds of each call. With a `pace`, calls start at least that many seconds apart."""
        taken: list[float] = []
        try:
            while len(taken) < calls and (start := time.perf_counter()) < until:
                if next(self._steps) % 10:
                    sound(await self._connection.call("memory_search", query=next(self._queries)))
                else:
                    result = await self._connection.call("memory_store", content=next(self._notes)[1].text)
                    require_stored(result)
                    self.stored.append(result["memory"]["id"])
                taken.append(1000 * (time.perf_counter() - start))
                await asyncio.sleep(min(start + pace, until) - time.perf_counter())
        finally:
            self._connection.close()
        return taken


@dataclass
class Run:
    """One contender's servers and clients, and what its turns have shown."""

    pids: list[int]
    clients: list[Client]
    milliseconds: list[float] = field(default_factory=list)
    resident: list[float] = field(default_factory=list)
    seconds: float = 0
    server_seconds: float = 0
    client_seconds: float = 0

    async def warm_up(self) -> None:
        await asyncio.gather(*(client.run(calls=WARM_UP_CALLS) for client in self.clients))

    async def take_turn(self, seconds: float, pace: float) -> None:
        start, own, theirs = time.perf_counter(), time.process_time(), self._processor_seconds()
        for taken in await asyncio.gather(*(client.run(until=start + seconds, pace=pace) for client in self.clients)):
            self.milliseconds += taken
        self.seconds += time.perf_counter() - start
        self.client_seconds += time.process_time() - own
        self.server_seconds += self._processor_seconds() - theirs
        self.resident.append(sum(process.memory_info().rss for process in self._processes()) / 1e6)

    def _processes(self) -> list[psutil.Process]:
        servers = [psutil.Process(pid) for pid in self.pids]
        return [*servers, *(worker for server in servers for worker in server.children())]

    def _processor_seconds(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self._processes())

    def stored(self) -> list[str]:
        return [id for client in self.clients for id in client.stored]

    def figures(self) -> Figures:
        calls = len(self.milliseconds)
        return {
            "calls a second": calls / self.seconds,
            **Timing.of(self.milliseconds).figures("call"),
            "server's CPU for a call, ms": 1000 * self.server_seconds / calls,
            "clients' CPU for a call, ms": 1000 * self.client_seconds / calls,
            "writes, all found again": len(self.stored()),
            **{f"resident after turn {turn}, MB": megabytes for turn, megabytes in enumerate(self.resident, 1)},
        }


def measure(
    contenders: dict[str, Contender], scratch: Path, queries: Sequence[str], options: argparse.Namespace
) -> dict[str, Figures]:
    """The contenders take turns, so that a change in the machine's speed meets them all."""
    runs, workload = {}, Workload(0)
    with ExitStack() as stack:
        for name, contender in contenders.items():
            logs = [scratch / f"server-{len(runs)}-{replica}.log" for replica in range(contender.replicas)]
            pids, ports = zip(*(stack.enter_context(serving(contender, log)) for log in logs), strict=True)
            clients = [
                Client(ports[number % len(ports)], number, workload, queries[number :: options.clients])
                for number in range(options.clients)
            ]
            runs[name] = Run(list(pids), clients)
            asyncio.run(runs[name].warm_up())
        pace = options.clients / options.rate if options.rate else 0
        for _ in range(options.turns):
            for run in runs.values():
                asyncio.run(run.take_turn(options.seconds / options.turns, pace))
    for name, run in runs.items():
        with memwell.Memwell(contenders[name].address) as memory:
            if lost := [id for id in run.stored() if not memory.versions(id)["current_version"]]:
                raise BenchmarkError(f"{name} lost {len(lost)} of {len(run.stored())} writes.")
    return {name: run.figures() for name, run in runs.items()}


def fill_with(python: Path, notes: Sequence[Document], folder: Path) -> None:
    items = json.dumps([{"id": note.id, "content": note.text, "title": note.title} for note in notes])
    if subprocess.run([python, "-c", FILL, folder / MEMWELL_FILE], input=items, text=True, check=False).returncode:
        raise BenchmarkError(f"{python} could not fill a store.")


def gather(
    stack: ExitStack, workspace: Workspace, notes: Sequence[Document], options: argparse.Namespace
) -> dict[str, Contender]:
    """Each contender has a store of its own, with the same notes."""

    def ours() -> Path:
        return stack.enter_context(workspace.filled_folder("memwell", notes)) / MEMWELL_FILE

    contenders = {}
    if options.beside:
        filled = workspace.copy(f"beside-{len(notes)}", notes, partial(fill_with, options.beside, notes))
        contenders["Other"] = Contender(str(options.beside), str(stack.enter_context(filled) / MEMWELL_FILE))
    for workers in options.workers:
        suffix = f", {workers} workers" if workers > 1 else ""
        if not options.replicas:
            contenders[f"SQLite{suffix}"] = Contender(sys.executable, str(ours()), workers)
        for replicas in (options.replicas or [1]) if options.postgres else ():
            url = stack.enter_context(postgres.copied(ours(), options.postgres))
            name = f"PostgreSQL{suffix}" + (f", {replicas} replicas" if replicas > 1 else "")
            contenders[name] = Contender(sys.executable, url, workers, replicas)
    return contenders


def main(argv: Sequence[str] | None = None) -> None:
    parser = command.base_parser("load", __doc__, searches=False)
    add = partial(parser.add_argument, type=command.positive)
    add("--size", default=5_000, help="memories at the start (default: 5000)")
    add("--clients", default=32, help="default: 32")
    add("--seconds", default=60, help="for each contender (default: 60)")
    add("--turns", default=3, help="into which those seconds are cut (default: 3)")
    add("--rate", help="the most calls a second, from all clients together (default: as many as are answered)")
    add("--workers", nargs="+", default=[1], metavar="N", help="run with each of these numbers of workers")
    add("--replicas", nargs="+", metavar="N", help="run on PostgreSQL alone, with each of these numbers of servers")
    add("--beside", type=command.executable, metavar="PYTHON", help="also run this Python's Memwell, on SQLite")
    postgres.add_option(parser)
    options = parser.parse_args(argv)
    if options.replicas and not options.postgres:
        parser.error("--replicas needs --postgres")
    workload = Workload(0)
    notes = workload.notes(options.size)
    queries = workload.queries(200 * options.clients, notes)
    with isolated(options.stores) as workspace, ExitStack() as stack:
        figures = measure(gather(stack, workspace, notes, options), workspace.scratch, queries, options)
    plan = command.plan(options, "size", "clients", "seconds", "turns", "rate")
    comparison.report(figures, plan, as_json=options.json, note="CPU and memory leave out PostgreSQL's own.")


if __name__ == "__main__":
    command.run(main)
