"""A bound on the requests and the bytes that the server holds, in all and for each caller."""

from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from memwell.http.replies import Refusal
from memwell.settings import HttpSettings

# A body or an answer up to this size is bounded by the number of connections, so large ones never crowd it out.
SMALL = 64 * 1024
# One caller gets a quarter.
_SHARES = 4


class Buffers:
    """For use on the event loop only."""

    def __init__(self, settings: HttpSettings) -> None:
        # A body of the largest size always fits when nothing else is held.
        self._most_bytes = max(settings.buffer_limit, settings.body_limit)
        self._share_of_bytes = max(settings.buffer_limit // _SHARES, settings.body_limit)
        self._share_of_requests = max(1, settings.max_connections // _SHARES)
        self._held: dict[Hashable, set[Held]] = {}
        self._bytes: Counter[Hashable] = Counter()

    @contextmanager
    def request(self, caller: Hashable) -> Iterator["Held"]:
        own, held = self._held.setdefault(caller, set()), Held(self, caller)
        if len(own) >= self._share_of_requests:
            raise _wait("RATE_LIMITED", f"You have {len(own)} requests open, which is the most for one caller.")
        own.add(held)
        try:
            yield held
        finally:
            own.remove(held)
            self.count(caller, -held.size)
            if not own:
                del self._held[caller], self._bytes[caller]

    def count(self, caller: Hashable, size: int) -> None:
        self._bytes[caller] += size

    def require_room(self, caller: Hashable, size: int) -> None:
        if self._bytes[caller] + size > self._share_of_bytes:
            raise _wait("RATE_LIMITED", "Your unfinished requests and unread answers fill your share of the buffer.")
        if self._bytes.total() + size > self._most_bytes:
            raise _wait("UNAVAILABLE", "The server's buffer is full (MCP_BUFFER_LIMIT).")

    def require_room_to_answer(self, caller: Hashable) -> None:
        """Only unread answers take the count past a limit. A caller who has none is not refused for those of others."""
        if any(held.has_answer for held in self._held[caller]):
            self.require_room(caller, 0)


class Held:
    """The bytes of one request."""

    def __init__(self, buffers: Buffers, caller: Hashable) -> None:
        self._buffers = buffers
        self._caller = caller
        self.size = 0
        self.has_answer = False

    def reserve_body(self, size: int) -> None:
        if size > max(SMALL, self.size):
            self._buffers.require_room(self._caller, size - self.size)
            self._add(size - self.size)

    def require_room_to_answer(self) -> None:
        self._buffers.require_room_to_answer(self._caller)

    def add_answer(self, size: int) -> None:
        """The work is done by now, so it is the caller's next request that is refused."""
        if size > SMALL:
            self.has_answer = True
            self._add(size)

    def _add(self, size: int) -> None:
        self.size += size
        self._buffers.count(self._caller, size)


def _wait(code: str, cause: str) -> Refusal:
    return Refusal(code, f"{cause} Try again shortly.", {"Retry-After": "1"}, retry_after_seconds=1)
