"""How a memory's importance fades and recovers from night to night."""

from memwell.retrieval.boosts import retention
from memwell.storage.digests import Standing
from memwell.text.times import DAY

_DAILY_DECAY = 0.995
_LEAST = 0.01
# By the days since the last access.
_RECENCY = ((7, 1.0), (30, 0.7), (90, 0.4))
_OFTEN_READ = 3


def rescored(standing: Standing, most_accesses: int, now: int) -> float:
    if standing.is_fixed:
        return standing.importance
    idle_days = max(0, now - (standing.last_accessed_at or standing.updated_at)) / DAY
    importance = standing.importance
    if standing.last_accessed_at is None or idle_days >= 1:
        importance = max(_LEAST, importance * _DAILY_DECAY**idle_days)
    recency = next((value for days, value in _RECENCY if standing.last_accessed_at and idle_days < days), 0.1)
    return 0.3 * importance + 0.4 * min(1.0, standing.access_count / max(1, most_accesses)) + 0.3 * recency


def is_forgotten(standing: Standing, floor: float, now: int) -> bool:
    idle_days = max(0, now - (standing.last_accessed_at or standing.created_at)) / DAY
    return standing.access_count < _OFTEN_READ and retention(idle_days, standing.stability) < floor
