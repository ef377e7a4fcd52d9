"""Drive Memwell and mcp-memory-service over stdio in one run: search, store, start-up and memory.

Install `mcp-memory-service[sqlite]` and `tokenizers<1` in an environment of their own, on a Python whose
sqlite3 module can load extensions. Each server gets a temporary home folder.
"""

import argparse
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from statistics import median

from benchmarks import command, comparison
from benchmarks.comparison import Figures
from benchmarks.errors import BenchmarkError
from benchmarks.servers import MemwellServer, PeerServer, Server
from benchmarks.timing import add_turn_options, take_turns
from benchmarks.workload import Workload
from benchmarks.workspace import isolated

# They share no word. A server that has quietly fallen back from its model would be fast, and miss it.
CANARY = "The greyhound sleeps on the sofa all afternoon."
CANARY_QUERY = "lazy dog napping"


def measure(servers: Mapping[str, Server], options: argparse.Namespace) -> dict[str, Figures]:
    workload, calls = Workload(options.seed), options.warm_up + options.turns
    notes = workload.notes(options.size)
    queries = workload.queries(calls + options.starts, notes)
    new_notes = [note.text for note in workload.notes(calls, stream="store")]
    for name, server in servers.items():
        command.progress(f"Filling {name}")
        fill(server, [note.text for note in notes])
    command.progress("Timing")
    starts = [{name: server.first_answer(query) for name, server in servers.items()} for query in queries[calls:]]
    with ExitStack() as stack:
        for server in servers.values():
            stack.enter_context(server.running())
        searches = take_turns(servers, queries[:calls], lambda server, query: server.search(query), options.warm_up)
        stores = take_turns(servers, new_notes, lambda server, text: server.store(text), options.warm_up)
        return {
            name: {
                **searches[name].figures("search"),
                **stores[name].figures("store"),
                "start to first answer, ms": median(start[name] for start in starts),
                "resident memory, MB": server.client.resident_megabytes(),
            }
            for name, server in servers.items()
        }


def fill(server: Server, texts: Sequence[str]) -> None:
    with server.running():
        for text in (CANARY, *texts[1:]):
            server.store(text)
        if CANARY not in server.search(CANARY_QUERY):
            raise BenchmarkError(f"{server.name} did not find a note by its meaning. Is its embedding model loaded?")


def add_measure_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--size", type=command.positive, default=1_000, help="notes to begin with (default: 1000)")
    parser.add_argument("--starts", type=command.positive, default=5, help="timed starts (default: 5)")
    add_turn_options(parser)


def _parser() -> argparse.ArgumentParser:
    parser = command.base_parser("peer", __doc__, keeps_stores=False)
    parser.add_argument(
        "--peer", metavar="PATH", type=command.executable, required=True, help="its `memory` executable"
    )
    add_measure_options(parser)
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(argv)
    with isolated() as workspace:
        ours = MemwellServer(workspace.scratch / "ours", dict(options.search_arguments))
        theirs = PeerServer(workspace.scratch / "theirs", options.peer)
        figures = measure({ours.name: ours, theirs.name: theirs}, options)
    plan = command.plan(options, "size", "turns", "warm_up", "starts", "seed")
    comparison.report(figures, plan, as_json=options.json)


if __name__ == "__main__":
    command.run(main)
