"""Scores of a memory: its importance from night to night, how far to trust it, and whether it is too old."""

import math

from memwell.records import Memory, Volatility
from memwell.storage.reports import ScoreInputs
from memwell.text.times import DAY

_DAILY_DECAY = 0.995
_MIN_IMPORTANCE = 0.01
# The recency score of a memory that was last read within this many days.
_RECENCY = ((7, 1.0), (30, 0.7), (90, 0.4))
_READS_TO_KEEP = 3

_TRUST_BY_TIER = {"source_verified": 1.0, "tool_verified": 0.85, "asserted": 0.5, None: 0.4, "unverified": 0.1}
_FIRST_HAND = ("manual", "vault_sync")
# Days after which a memory earns a mild and a strong warning.
_WARNING_DAYS: dict[Volatility, tuple[int, int]] = {
    "volatile": (2, 7),
    "normal": (30, 90),
    "stable": (180, 365),
}


def nightly_importance(standing: ScoreInputs, most_accesses: int, now: int) -> float:
    if standing.is_fixed:
        return standing.importance
    idle_days = max(0, now - (standing.last_accessed_at or standing.updated_at)) / DAY
    importance = standing.importance
    if standing.last_accessed_at is None or idle_days >= 1:
        importance = max(_MIN_IMPORTANCE, importance * _DAILY_DECAY**idle_days)
    recency = next((value for days, value in _RECENCY if standing.last_accessed_at and idle_days < days), 0.1)
    return 0.3 * importance + 0.4 * min(1.0, standing.access_count / max(1, most_accesses)) + 0.3 * recency


def retention(days: float, stability: float) -> float:
    return math.exp(-days / max(stability, 1))


def has_faded(standing: ScoreInputs, floor: float, now: int) -> bool:
    idle_days = max(0, now - (standing.last_accessed_at or standing.created_at)) / DAY
    return standing.access_count < _READS_TO_KEEP and retention(idle_days, standing.stability) < floor


def groundedness(memory: Memory) -> float:
    trust = (
        0.45 * memory.confidence_score
        + 0.35 * _TRUST_BY_TIER[memory.verification_tier]
        + (0.15 if memory.provenance in _FIRST_HAND else 0)
        + 0.05 * min(memory.access_count, 10) / 10
    )
    return trust * (1.0 if memory.is_live else 0.5) * (0.7 if memory.is_stale else 1.0)


def age_days(memory: Memory, now: int) -> int:
    return max(0, now - memory.updated_at) // DAY


def freshness_warning(memory: Memory, now: int) -> str | None:
    age = age_days(memory, now)
    mild, strong = _WARNING_DAYS[memory.volatility]
    if age > strong:
        return f"{age} days old: check that it still holds before relying on it."
    return f"{age} days old." if age > mild else None
