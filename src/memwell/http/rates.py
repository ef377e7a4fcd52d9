"""A token bucket for each client address. Each server counts for itself."""

import math
import time
from collections import OrderedDict

from memwell.http.replies import Refusal

# Past this many, the client that was seen longest ago is forgotten.
_MOST_CLIENTS = 50_000


class RateLimit:
    """For use on the event loop only."""

    def __init__(self, capacity: int, refill_per_second: float) -> None:
        self._capacity = capacity
        self._refill = refill_per_second
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()

    def take(self, client: str) -> int:
        """Spend a token, and return how many are left."""
        now = time.monotonic()
        tokens, then = self._buckets.pop(client, (self._capacity, now))
        tokens = min(self._capacity, tokens + (now - then) * self._refill)
        self._buckets[client] = (tokens - 1 if tokens >= 1 else tokens), now
        if len(self._buckets) > _MOST_CLIENTS:
            self._buckets.popitem(last=False)
        if tokens < 1:
            seconds = max(1, math.ceil((1 - tokens) / self._refill))
            headers = {"Retry-After": str(seconds), "X-RateLimit-Remaining": "0"}
            raise Refusal("RATE_LIMITED", f"Too many requests. Wait {seconds} s.", headers, retry_after_seconds=seconds)
        return int(tokens - 1)
