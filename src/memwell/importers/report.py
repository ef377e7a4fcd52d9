"""What an import did."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

# Told how many rows are done, and of how many.
Progress = Callable[[int, int], None]

_MOST_LISTED = 1_000


class Problem(NamedTuple):
    place: str
    reason: str


@dataclass
class Report:
    """Each row of the source is counted once, under its kind, such as "memories" or "links"."""

    format: str
    imported: Counter[str] = field(default_factory=Counter)
    # In the store already, or of no use by the source's own account.
    skipped: Counter[str] = field(default_factory=Counter)
    failed: Counter[str] = field(default_factory=Counter)
    # Why rows failed. Only the first thousand are kept, so that memory stays level.
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def fail(self, kind: str, place: str, reason: str) -> None:
        self.failed[kind] += 1
        if len(self.problems) < _MOST_LISTED:
            self.problems.append(Problem(place, reason))
