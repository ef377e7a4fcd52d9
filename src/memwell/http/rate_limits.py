"""How often one client may ask. The workers of one server keep their counts in the same files."""

import hashlib
import math
import mmap
import os
import struct
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memwell.http.replies import Refusal
from memwell.settings import HttpSettings

# A hash of the client, its tokens, and when they were counted.
_BUCKET = struct.Struct("8sdd")
# A client's hash chooses its row. In a full row, the client that was seen longest ago is forgotten.
_ROWS, _ROW_BYTES = 8192, 8 * _BUCKET.size


class RateLimit:
    """For use on the event loop only. Processes that name the same `file` share the limit."""

    def __init__(self, capacity: int, refill_per_second: float, file: Path | None = None) -> None:
        self._capacity = capacity
        self._refill = refill_per_second
        self._file = os.open(file, os.O_RDWR | os.O_CREAT, 0o600) if file else None
        if self._file:
            os.truncate(self._file, _ROWS * _ROW_BYTES)
        self._table = mmap.mmap(self._file if self._file else -1, _ROWS * _ROW_BYTES)

    def take(self, client: str) -> int:
        """Spend a token, and return how many are left."""
        name = hashlib.blake2b(client.encode(errors="replace"), digest_size=8).digest()
        with self._locked():
            now, place = time.monotonic(), self._place_of(name)
            owner, tokens, then = _BUCKET.unpack_from(self._table, place)
            tokens = min(self._capacity, tokens + (now - then) * self._refill) if owner == name else self._capacity
            _BUCKET.pack_into(self._table, place, name, tokens - 1 if tokens >= 1 else tokens, now)
        if tokens < 1:
            seconds = max(1, math.ceil((1 - tokens) / self._refill))
            headers = {"Retry-After": str(seconds), "X-RateLimit-Remaining": "0"}
            raise Refusal("RATE_LIMITED", f"Too many requests. Wait {seconds} s.", headers, retry_after_seconds=seconds)
        return int(tokens - 1)

    def _place_of(self, name: bytes) -> int:
        row = int.from_bytes(name, "big") % _ROWS * _ROW_BYTES
        seen = {}
        for place in range(row, row + _ROW_BYTES, _BUCKET.size):
            owner, _, seen[place] = _BUCKET.unpack_from(self._table, place)
            if owner == name:
                return place
        return min(seen, key=seen.__getitem__)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        if not self._file:
            yield
            return
        # Windows lacks it, and has no workers. The system frees this kind of lock if its holder is killed.
        import fcntl

        fcntl.flock(self._file, fcntl.LOCK_EX)
        try:
            yield
        finally:
            fcntl.flock(self._file, fcntl.LOCK_UN)


def by_area(settings: HttpSettings, shared: Path | None = None) -> dict[str, RateLimit]:
    """The limit for each first part of a path. `shared` is the folder that a server's workers have in common."""
    if settings.is_unlimited:
        return {}
    calls = RateLimit(settings.rate_capacity, settings.rate_refill, shared and shared / "calls.rate")
    pages = RateLimit(settings.publish_capacity, settings.publish_refill, shared and shared / "pages.rate")
    return {"api": calls, "mcp": calls, "publish": pages}
