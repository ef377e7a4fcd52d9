"""Time search and store in Memwell at several sizes, and in the reference design at the largest.

Search is timed twice: with reranking off in both, and in each one's default mode.
"""

import argparse
import json
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from typing import Any

from benchmarks import command, hardware
from benchmarks.timing import Timing, add_turn_options, take_turns
from benchmarks.workload import Workload
from benchmarks.workspace import Workspace, chosen_models, isolated

# The default mode follows the other search, so only the reranker is left to warm up.
DEFAULT_MODE_WARM_UP = 2


@dataclass(frozen=True)
class Contender:
    system: str
    size: int

    def __str__(self) -> str:
        return f"{self.system} at {self.size:,}"


Timings = Mapping[str, Timing]
"""By operation."""


@dataclass(frozen=True)
class Plan:
    sizes: Sequence[int]
    turns: int
    default_mode_turns: int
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
    calls = plan.warm_up + plan.turns
    queries = workload.queries(calls + DEFAULT_MODE_WARM_UP + plan.default_mode_turns, notes[: min(plan.sizes)])
    new_notes = workload.notes(calls, stream="store")
    with ExitStack() as stack:
        systems = {}
        for contender in plan.contenders:
            command.progress(f"Preparing {contender}")
            arguments = plan.search_arguments if contender.system == "memwell" else {}
            store = workspace.filled(contender.system, notes[: contender.size], arguments)
            systems[contender] = stack.enter_context(store)
        command.progress("Timing")
        timed = {
            "search without reranking": take_turns(
                systems, queries[:calls], lambda system, query: system.search(query, rerank=False), plan.warm_up
            ),
            "search in default mode": take_turns(
                systems, queries[calls:], lambda system, query: system.search(query), DEFAULT_MODE_WARM_UP
            ),
            "store": take_turns(systems, new_notes, lambda system, note: system.store(note), plan.warm_up),
        }
    return {contender: {name: timings[contender] for name, timings in timed.items()} for contender in systems}


def ratios(results: Mapping[Contender, Timings], plan: Plan) -> dict[str, Timings]:
    """The reference's time over Memwell's, and Memwell's at each size over that at the smallest."""
    *ours, reference = plan.contenders
    pairs = [(reference, ours[-1]), *((larger, ours[0]) for larger in ours[1:])]
    return {
        f"{above} / {below}": {name: timing / results[below][name] for name, timing in results[above].items()}
        for above, below in pairs
    }


def _table(heading: str, rows: Mapping[str, Timings]) -> str:
    lines = [[heading, "median", "p95"]]
    for operation in next(iter(rows.values())):
        for label, timings in rows.items():
            timing = timings[operation]
            lines.append([f"{operation}: {label}", f"{timing.median:.2f}", f"{timing.p95:.2f}"])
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
    add_turn_options(parser)
    parser.add_argument(
        "--default-mode-turns",
        metavar="TURNS",
        type=command.positive,
        default=60,
        help="timed searches in default mode, where the reference design is slow (default: 60)",
    )
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(argv)
    plan = Plan(
        options.sizes,
        options.turns,
        options.default_mode_turns,
        options.warm_up,
        options.seed,
        dict(options.search_arguments),
    )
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
    turns = f"{plan.turns} turns ({plan.default_mode_turns} in default mode) after {plan.warm_up} to warm up"
    print(f"{turns}, seed {plan.seed}, {settings}")
    print(hardware.in_words(machine))


if __name__ == "__main__":
    command.run(main)
