"""Time Memwell at a million memories against 50,000, and see what a fresh process needs at each size.

The vectors of these stores are synthetic. What the vector index loses, benchmarks.shortlist measures on real ones.
"""

import argparse
from collections.abc import Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks import command, comparison, synthetic
from benchmarks.comparison import Figures
from benchmarks.servers import MemwellServer
from benchmarks.systems import MEMWELL_FILE, MemwellSystem
from benchmarks.timing import add_turn_options, take_turns
from benchmarks.workload import Workload
from benchmarks.workspace import Workspace, isolated

NOTE = (
    "The stores' vectors are synthetic: mixtures of real vectors on the same subject, with noise. "
    "Text, postings and query vectors are real."
)
# Queries are about the first notes, which every store holds.
ASKED_ABOUT = 5_000


def measure(workspace: Workspace, options: argparse.Namespace) -> dict[str, Figures]:
    sizes, arguments = sorted(set(options.sizes)), dict(options.search_arguments)
    workload = Workload(options.seed)
    notes = workload.notes(min(ASKED_ABOUT, *sizes))
    queries = workload.queries(options.warm_up + options.turns, notes)
    with ExitStack() as stack:
        folders: dict[str, Path] = {}
        for size in sizes:
            command.progress(f"Preparing memwell at {size:,}")
            fill = partial(synthetic.fill, size=size, seed=options.seed)
            folders[f"at {size:,}"] = stack.enter_context(workspace.copy(f"synthetic-{size}", notes[:10], fill))
        command.progress("Timing")
        with ExitStack() as opened:
            systems = {
                name: opened.enter_context(closing(MemwellSystem(at, arguments))) for name, at in folders.items()
            }
            searches = take_turns(systems, queries, lambda system, query: system.search(query), options.warm_up)
        servers = {name: MemwellServer(folder, arguments) for name, folder in folders.items()}
        first_queries = workload.queries(options.starts, notes)
        starts = [{name: server.first_answer(query) for name, server in servers.items()} for query in first_queries]
        return {
            name: {
                **searches[name].figures("search"),
                "start to first answer, ms": median(start[name] for start in starts),
                "peak resident memory, MB": _peak_memory(server, queries),
                "file, MB": (folders[name] / MEMWELL_FILE).stat().st_size / 1e6,
            }
            for name, server in servers.items()
        }


def _peak_memory(server: MemwellServer, queries: Sequence[str]) -> float:
    with server.running():
        for query in queries:
            server.search(query)
        return server.client.resident_megabytes(peak=True)


def _parser() -> argparse.ArgumentParser:
    parser = command.base_parser("scale", __doc__)
    parser.add_argument(
        "sizes",
        metavar="SIZE",
        nargs="*",
        type=command.positive,
        default=[50_000, 1_000_000],
        help="numbers of memories (default: 50000 1000000)",
    )
    parser.add_argument("--starts", type=command.positive, default=3, help="timed starts (default: 3)")
    add_turn_options(parser)
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(argv)
    with isolated(options.stores) as workspace:
        figures = measure(workspace, options)
    plan = command.plan(options, "turns", "warm_up", "starts", "seed")
    comparison.report(figures, plan, as_json=options.json, note=NOTE)


if __name__ == "__main__":
    command.run(main)
