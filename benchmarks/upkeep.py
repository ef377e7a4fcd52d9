"""Time consolidation at two sizes of store."""

from collections.abc import Sequence
from statistics import median
from time import perf_counter

from benchmarks import command, comparison
from benchmarks.comparison import Figures
from benchmarks.systems import MemwellSystem
from benchmarks.workload import Workload
from benchmarks.workspace import Workspace, isolated


def measure(workspace: Workspace, sizes: Sequence[int], rounds: int, seed: int) -> dict[str, Figures]:
    notes = Workload(seed).notes(max(sizes))
    figures = {}
    for size in sorted(sizes):
        with workspace.filled("memwell", notes[:size], {}) as system:
            assert isinstance(system, MemwellSystem)
            # An import leaves its similarity links to be made later, which is no part of a usual run.
            while system.consolidate()["errors"]:
                command.progress(f"Still linking {size:,} memories")
            times = []
            for _ in range(rounds):
                start = perf_counter()
                system.consolidate()
                times.append(1000 * (perf_counter() - start))
        figures[f"{size:,} memories"] = {"consolidation, ms": median(times)}
    return figures


def main(argv: Sequence[str] | None = None) -> None:
    parser = command.base_parser("upkeep", __doc__, searches=False)
    parser.add_argument("--sizes", nargs=2, type=command.positive, default=[5_000, 50_000], metavar="N")
    parser.add_argument("--rounds", type=command.positive, default=3, help="runs to take the median of (default: 3)")
    parser.add_argument("--seed", type=int, default=0, help="picks the notes (default: 0)")
    options = parser.parse_args(argv)
    with isolated(options.stores) as workspace:
        figures = measure(workspace, options.sizes, options.rounds, options.seed)
    comparison.report(figures, command.plan(options, "rounds", "seed"), as_json=options.json)


if __name__ == "__main__":
    command.run(main)
