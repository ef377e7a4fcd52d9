"""What a server costs in each open window: its start, and the memory of several on one store."""

import argparse
import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from statistics import median
from time import perf_counter

import psutil

from benchmarks import command
from benchmarks.servers import MemwellServer
from benchmarks.workload import Workload
from benchmarks.workspace import isolated

_SERVERS = 5
# It leaves without tearing the interpreter down, which a server's start does not include either.
_IMPORT = [sys.executable, "-c", "import os, mcp.server.stdio; os._exit(0)"]


def start_times(server: MemwellServer, turns: int) -> tuple[float, float]:
    """Milliseconds to the tool list, and to import the SDK's stdio server."""
    ours, imports = [], []
    for _ in range(turns):
        start = perf_counter()
        with server.running():
            server.client.request("tools/list", {})
            ours.append(1000 * (perf_counter() - start))
        start = perf_counter()
        subprocess.run(_IMPORT, check=True)
        imports.append(1000 * (perf_counter() - start))
    return median(ours), median(imports)


def total_memory(servers: Sequence[MemwellServer], queries: Sequence[str]) -> float:
    """In MB, with each shared page counted once (PSS). Only Linux tells that."""
    with ExitStack() as stack:
        for server in servers:
            stack.enter_context(server.running())
            for query in queries:
                server.search(query)
        return sum(psutil.Process(server.client.pid).memory_full_info().pss for server in servers) / 1e6


def main(argv: Sequence[str] | None = None) -> None:
    parser: argparse.ArgumentParser = command.base_parser("windows", __doc__)
    parser.add_argument("--size", type=command.positive, default=50_000, help="notes in the store (default: 50000)")
    parser.add_argument("--starts", type=command.positive, default=9, help="timed starts (default: 9)")
    options = parser.parse_args(argv)
    workload = Workload(0)
    notes = workload.notes(options.size)
    queries = workload.queries(50, notes)
    with isolated(options.stores) as workspace, workspace.filled_folder("memwell", notes) as folder:
        servers = [MemwellServer(folder, {}) for _ in range(_SERVERS)]
        ours, theirs = start_times(servers[0], options.starts)
        one, all = total_memory(servers[:1], queries), total_memory(servers, queries)
    rows = [
        ["", "measured", "against", "ratio"],
        [
            "Start to the tool list, against the SDK's import, ms",
            f"{ours:.0f}",
            f"{theirs:.0f}",
            f"{ours / theirs:.2f}",
        ],
        [f"PSS of {_SERVERS} servers, against one, MB", f"{all:.0f}", f"{one:.0f}", f"{all / one:.2f}"],
    ]
    print(command.table(rows))


if __name__ == "__main__":
    command.run(main)
