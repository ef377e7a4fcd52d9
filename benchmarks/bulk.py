"""Time a bulk import of short notes until all are embedded, in Memwell and in the reference design."""

import argparse
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

from benchmarks import command, comparison
from benchmarks.comparison import Figures
from benchmarks.datasets import Document
from benchmarks.systems import SYSTEMS
from benchmarks.workload import Workload
from benchmarks.workspace import Workspace, isolated

WARM_UP_NOTES = 20


def measure(workspace: Workspace, size: int, rounds: int, seed: int) -> dict[str, Figures]:
    workload = Workload(seed)
    runs: dict[str, list[Figures]] = {name: [] for name in SYSTEMS}
    for name in SYSTEMS:
        # Loading a model, or downloading it, is no part of an import.
        _timed_import(workspace, name, workload.notes(WARM_UP_NOTES, stream="warm up"))
    for number in range(rounds):
        notes = workload.notes(size, stream=f"bulk {number}")
        for name in sorted(SYSTEMS, reverse=number % 2 == 1):
            command.progress(f"Round {number + 1} of {rounds}: {name}")
            runs[name].append(_timed_import(workspace, name, notes))
    return {name: {key: median(run[key] for run in own) for key in own[0]} for name, own in runs.items()}


def _timed_import(workspace: Workspace, name: str, notes: Sequence[Document]) -> Figures:
    with TemporaryDirectory(dir=workspace.scratch) as folder, closing(SYSTEMS[name](Path(folder), {})) as system:
        wall, processor = perf_counter(), process_time()
        system.fill(notes)
        return {"until all are embedded, s": perf_counter() - wall, "processor time, s": process_time() - processor}


def _parser() -> argparse.ArgumentParser:
    parser = command.base_parser("bulk", __doc__, searches=False, keeps_stores=False)
    parser.add_argument("--size", type=command.positive, default=5_000, help="notes to import (default: 5000)")
    parser.add_argument("--rounds", type=command.positive, default=3, help="imports to take the median of (default: 3)")
    parser.add_argument("--seed", type=int, default=0, help="picks the notes (default: 0)")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(argv)
    with isolated() as workspace:
        figures = measure(workspace, options.size, options.rounds, options.seed)
    comparison.report(figures, command.plan(options, "size", "rounds", "seed"), as_json=options.json)


if __name__ == "__main__":
    command.run(main)
