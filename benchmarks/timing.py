"""Timing several systems against each other on a machine that is doing other things too."""

import argparse
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from random import Random
from statistics import median
from time import perf_counter
from typing import Self, TypeVar

from benchmarks import command

Name = TypeVar("Name")
Subject = TypeVar("Subject")
Input = TypeVar("Input")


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

    def figures(self, operation: str) -> dict[str, float]:
        return {f"{operation} median, ms": self.median, f"{operation} p95, ms": self.p95}


def take_turns(
    systems: Mapping[Name, Subject],
    inputs: Sequence[Input],
    operation: Callable[[Subject, Input], object],
    warm_up: int,
) -> dict[Name, Timing]:
    """Give each input to every system in turn, so that a noisy moment hits them all alike."""
    random = Random(0)
    samples: dict[Name, list[float]] = {name: [] for name in systems}
    for item in inputs:
        # In a fixed order, one system would always inherit the caches that another had just emptied.
        for name in random.sample(list(systems), len(systems)):
            start = perf_counter()
            operation(systems[name], item)
            samples[name].append(1000 * (perf_counter() - start))
    return {name: Timing.of(times[warm_up:]) for name, times in samples.items()}


def add_turn_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--turns", type=command.positive, default=300, help="timed calls (default: 300)")
    parser.add_argument("--warm-up", type=command.positive, default=20, help="untimed calls (default: 20)")
    parser.add_argument("--seed", type=int, default=0, help="picks the notes and queries (default: 0)")
