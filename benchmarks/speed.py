"""Time search and store in Memwell at several sizes, and in the reference design at the largest."""

import argparse
import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from math import ceil
from random import Random
from statistics import median
from time import perf_counter
from typing import Any, Self, TypeVar

from benchmarks import command, hardware
from benchmarks.systems import System
from benchmarks.workload import Workload
from benchmarks.workspace import Workspace, chosen_models, isolated

T = TypeVar("T")


@dataclass(frozen=True)
class Contender:
    system: str
    size: int

    def __str__(self) -> str:
        return f"{self.system} at {self.size:,}"


@dataclass(frozen=True)
class Timing:
    """Milliseconds on the wall clock, or a ratio of two such timings."""

    median: float
    p95: float

    @classmethod
    def of(cls, samples: Sequence[float]) -> Self:
        return cls(median(samples), sorted(samples)[ceil(0.95 * len(samples)) - 1])

    def __truediv__(self, other: Self) -> "Timing":
        return Timing(self.median / other.median, self.p95 / other.p95)


Timings = Mapping[str, Timing]
"""By operation."""


@dataclass(frozen=True)
class Plan:
    sizes: Sequence[int]
    turns: int
    warm_up: int
    seed: int
    search_arguments: Mapping[str, Any]

    @property
    def contenders(self) -> list[Contender]:
        ours = [Contender("memwell", size) for size in sorted(set(self.sizes))]
        return [*ours, Contender("reference", max(self.sizes))]


def measure(workspace: Workspace, plan: Plan) -> dict[Contender, Timings]:
    workload = Workload(plan.seed)
    notes = workload.notes(max(plan.sizes))
    # No input repeats, so no cache can flatter a system; every store holds the notes asked about.
    queries = workload.queries(plan.warm_up + plan.turns, notes[: min(plan.sizes)])
    new_notes = workload.notes(plan.warm_up + plan.turns, stream="store")
    with ExitStack() as stack:
        systems = {}
        for contender in plan.contenders:
            command.progress(f"Preparing {contender}")
            arguments = plan.search_arguments if contender.system == "memwell" else {}
            store = workspace.filled(contender.system, notes[: contender.size], arguments)
            systems[contender] = stack.enter_context(store)
        command.progress("Timing")
        searches = _take_turns(systems, queries, lambda system, query: system.search(query), plan)
        stores = _take_turns(systems, new_notes, lambda system, note: system.store(note), plan)
    return {contender: {"search": searches[contender], "store": stores[contender]} for contender in systems}


def _take_turns(
    systems: Mapping[Contender, System],
    inputs: Sequence[T],
    operation: Callable[[System, T], object],
    plan: Plan,
) -> dict[Contender, Timing]:
    """Give each input to every system in turn, so that a noisy moment hits them all alike."""
    random = Random(plan.seed)
    samples: dict[Contender, list[float]] = {contender: [] for contender in systems}
    for item in inputs:
        # In a fixed order, one system would always inherit the caches that another had just emptied.
        for contender in random.sample(list(systems), len(systems)):
            start = perf_counter()
            operation(systems[contender], item)
            samples[contender].append(1000 * (perf_counter() - start))
    return {contender: Timing.of(times[plan.warm_up :]) for contender, times in samples.items()}


def ratios(results: Mapping[Contender, Timings], plan: Plan) -> dict[str, Timings]:
    """The reference's time over Memwell's, and Memwell's at each size over that at the smallest."""
    *ours, reference = plan.contenders
    pairs = [(reference, ours[-1]), *((larger, ours[0]) for larger in ours[1:])]
    return {
        f"{above} / {below}": {name: timing / results[below][name] for name, timing in results[above].items()}
        for above, below in pairs
    }


def _table(heading: str, rows: Mapping[str, Timings]) -> str:
    operations = next(iter(rows.values()))
    lines = [[heading, *(f"{name} {figure}" for name in operations for figure in ("median", "p95"))]]
    for label, timings in rows.items():
        figures = (figure for timing in timings.values() for figure in (timing.median, timing.p95))
        lines.append([label, *(f"{figure:.2f}" for figure in figures)])
    return command.table(lines)


def _parser() -> argparse.ArgumentParser:
    parser = command.base_parser("speed", __doc__)
    parser.add_argument(
        "sizes",
        metavar="SIZE",
        nargs="*",
        type=command.positive,
        default=[5_000, 50_000],
        help="numbers of memories (default: 5000 50000)",
    )
    parser.add_argument("--turns", type=command.positive, default=300, help="timed calls (default: 300)")
    parser.add_argument("--warm-up", type=command.positive, default=20, help="untimed calls (default: 20)")
    parser.add_argument("--seed", type=int, default=0, help="picks the notes and queries (default: 0)")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(argv)
    plan = Plan(options.sizes, options.turns, options.warm_up, options.seed, dict(options.search_arguments))
    with isolated(options.stores) as workspace:
        results = measure(workspace, plan)
    times = {str(contender): timings for contender, timings in results.items()}
    compared, machine, models = ratios(results, plan), hardware.describe(), chosen_models()
    if options.json:
        report = {"plan": plan, "models": models, "hardware": machine}
        print(json.dumps(report | {"milliseconds": times, "ratios": compared}, default=asdict, indent=2))
        return
    print(_table("Milliseconds", times), _table("Ratio", compared), sep="\n\n", end="\n\n")
    settings = command.describe_settings({**models, **plan.search_arguments})
    print(f"{plan.turns} turns after {plan.warm_up} to warm up, seed {plan.seed}, {settings}")
    print(", ".join(f"{name} {value}" for name, value in machine.items()))


if __name__ == "__main__":
    command.run(main)
