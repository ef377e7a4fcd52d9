"""What a run of the indexer did."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

# It is given how much is done, and how much there is in all.
Progress = Callable[[int, int], None]


@dataclass
class Report:
    # The sessions that had something new, by the name of their agent.
    sessions: Counter[str] = field(default_factory=Counter)
    commits: int = 0
    embedded: int = 0
    redacted: int = 0
    # Transcripts that were not read whole, or were read again, by cause: "cut", "foreign", "rewritten" and so on.
    irregular: Counter[str] = field(default_factory=Counter)
    # Whole sentences for the user.
    warnings: list[str] = field(default_factory=list)
