"""Whose call runs next. Callers take turns, and none can fill the server."""

import asyncio
from collections import Counter, deque
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager
from enum import Enum

from memwell.inference import priority


class Weight(Enum):
    READ = "read"
    WRITE = "write"
    HEAVY = "heavy"


# More would only take turns at the interpreter, each with a connection's cache.
_CALLS = 10
_CALLS_OF_ONE_CALLER = 8
_OF_ONE_CALLER = {Weight.READ: 8, Weight.WRITE: 3, Weight.HEAVY: 2}
# Writes may all be waiting for one lock, so some places are always left to reads.
_OF_ALL_CALLERS = {Weight.READ: _CALLS, Weight.WRITE: 4, Weight.HEAVY: 3}
# Calls never take the last few threads, which are left to probes and to looking up keys.
THREADS = _CALLS + 4
# How long a thread may keep the interpreter from one that waits. A search asks for it again after each row that it
# reads, and at Python's 5 ms would crawl beside any long computation.
SWITCH_SECONDS = 0.0005

_Line = tuple[Hashable, Weight]


class Scheduler:
    """For use on the event loop only."""

    def __init__(self) -> None:
        # The line that was served longest ago comes first.
        self._waiting: dict[_Line, deque[asyncio.Event]] = {}
        self._running: list[_Line] = []

    @asynccontextmanager
    async def turn(self, caller: Hashable, weight: Weight) -> AsyncIterator[None]:
        line, called = (caller, weight), asyncio.Event()
        self._waiting.setdefault(line, deque()).append(called)
        try:
            self._call_next()
            await called.wait()
            with priority.call(is_heavy=weight is Weight.HEAVY):
                yield
        finally:
            if called.is_set():
                self._running.remove(line)
                self._call_next()
            else:
                self._waiting[line].remove(called)
                if not self._waiting[line]:
                    del self._waiting[line]

    def _call_next(self) -> None:
        while self._waiting and len(self._running) < _CALLS:
            callers = Counter(caller for caller, _ in self._running)
            weights = Counter(weight for _, weight in self._running)
            ready = [
                (caller, weight)
                for caller, weight in self._waiting
                if callers[caller] < _CALLS_OF_ONE_CALLER
                and weights[weight] < _OF_ALL_CALLERS[weight]
                and self._running.count((caller, weight)) < _OF_ONE_CALLER[weight]
            ]
            if not ready:
                return
            fewest = min(callers[caller] for caller, _ in ready)
            line = next(line for line in ready if callers[line[0]] == fewest)
            queue = self._waiting.pop(line)
            queue.popleft().set()
            self._running.append(line)
            if queue:
                self._waiting[line] = queue
