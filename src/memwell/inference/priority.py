"""Bulk work gives way to the quick calls that a server is answering. Where there are none, it runs at full speed."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# A call that has run for this long is heavy, whatever it looked like.
_QUICK_SECONDS = 2.0
# The longest wait before a step, so that bulk work ends even on a server that is never idle.
_PATIENCE_SECONDS = 0.1
# For this long after a quick call, another is likely.
_BUSY_SECONDS = 2.0


class _Call:
    def __init__(self, is_heavy: bool) -> None:
        self._quick_until = -math.inf if is_heavy else time.monotonic() + _QUICK_SECONDS

    def is_quick(self) -> bool:
        return time.monotonic() < self._quick_until


_CURRENT: ContextVar[_Call | None] = ContextVar("call", default=None)
_running: set[_Call] = set()
_changed = threading.Condition()
_one_step = threading.Lock()
_busy_until = -math.inf


@contextmanager
def call(*, is_heavy: bool) -> Iterator[None]:
    """Mark the block, and the threads that inherit its context, as one call."""
    global _busy_until
    this = _Call(is_heavy)
    _CURRENT.set(this)
    with _changed:
        _running.add(this)
    try:
        yield
    finally:
        with _changed:
            _running.remove(this)
            if not is_heavy:
                _busy_until = time.monotonic() + _BUSY_SECONDS
            _changed.notify_all()
        # Not `reset`, since the block may be left from another task.
        _CURRENT.set(None)


def is_bulk(*, outside_calls: bool) -> bool:
    """Whether this thread's work should give way. `outside_calls` is the answer for work that is part of no call."""
    this = _CURRENT.get()
    return outside_calls if this is None else not this.is_quick()


@contextmanager
def bulk_step() -> Iterator[None]:
    """While quick calls keep coming, steps run one at a time, and each starts in a gap between them if one comes."""
    with _changed:
        is_busy = time.monotonic() < _busy_until or not _is_quiet()
    if not is_busy:
        yield
        return
    with _one_step:
        with _changed:
            _changed.wait_for(_is_quiet, _PATIENCE_SECONDS)
        yield


def _is_quiet() -> bool:
    return not any(one.is_quick() for one in _running)
