"""A budget for model work, for machines on which Memwell must not take much."""

import threading
from collections.abc import Callable
from typing import Literal

from memwell.settings import Settings

Work = Literal["embedding", "rerank", "nli"]

_COSTS: dict[Work, int] = {"embedding": 1, "rerank": 3, "nli": 4}


class Governor:
    """A token bucket. Embedding always goes ahead, and only uses the budget up."""

    def __init__(self, settings: Callable[[], Settings], clock: Callable[[], int]) -> None:
        self._settings = settings
        self._clock = clock
        self._lock = threading.Lock()
        self._spent = 0.0
        self._at = clock()

    def spend(self, work: Work, times: int = 1) -> bool:
        """Charge for the work, and tell whether it was within the budget."""
        settings = self._settings()
        if settings.governor_mode == "off":
            return True
        cost = _COSTS[work] * times
        with self._lock:
            is_within = self._remaining(settings) >= cost
            if is_within or work == "embedding" or settings.governor_mode == "warn":
                self._spent = min(settings.governor_capacity, self._spent + cost)
        return is_within

    def status(self) -> dict[str, object] | None:
        settings = self._settings()
        if settings.governor_mode == "off":
            return None
        with self._lock:
            remaining = self._remaining(settings)
        return {
            "mode": settings.governor_mode,
            "capacity": settings.governor_capacity,
            "refill_per_sec": settings.governor_refill,
            "remaining": int(remaining),
            "window_seconds": round(settings.governor_capacity / settings.governor_refill, 3),
            "degraded": remaining < max(_COSTS.values()),
        }

    def _remaining(self, settings: Settings) -> float:
        before, self._at = self._at, self._clock()
        self._spent = max(0.0, self._spent - max(0, self._at - before) / 1000 * settings.governor_refill)
        return settings.governor_capacity - self._spent
