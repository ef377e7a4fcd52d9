"""JSON lines on stderr. Never stdout, which carries the MCP protocol."""

import json
import math
import re
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from contextvars import ContextVar
from typing import Literal

Level = Literal["debug", "info", "warn", "error"]
LEVELS: tuple[Level, ...] = ("debug", "info", "warn", "error")

# The value of a field whose name matches this pattern is masked.
_SECRET_KEY = (
    r"(?i)token(?!izer)|secret|pass(word|wd|phrase)|credential|authorization|bearer|cookie"
    r"|(api|access|private|signing)[-_ ]?key|database[-_]?url|^(auth|pwd|dsn)$"
)
# Deeper values are cut off, so a structure that contains itself cannot cause endless recursion.
_MAX_DEPTH = 16

_threshold = LEVELS.index("info")

# Set for the length of an HTTP request, and added to every event within it.
REQUEST_ID: ContextVar[str | None] = ContextVar("request_id", default=None)


def set_level(level: Level) -> None:
    """Drop events below `level` from now on."""
    global _threshold
    _threshold = LEVELS.index(level)


def current_level() -> Level:
    return LEVELS[_threshold]


def log(level: Level, event: str, **fields: object) -> None:
    """Write one event, with the values under secret-like keys masked."""
    if LEVELS.index(level) < _threshold or sys.stderr is None:
        return
    if request_id := REQUEST_ID.get():
        fields["request_id"] = request_id
    line = json.dumps(_masked({"time": _now(), "level": level, "event": event, **fields}, _MAX_DEPTH))
    # A client may close our stderr, and that must not fail the work being logged.
    with suppress(OSError, ValueError):
        sys.stderr.write(line + "\n")
        sys.stderr.flush()


def _now() -> str:
    seconds, milliseconds = divmod(time.time_ns() // 1_000_000, 1000)
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(seconds))}.{milliseconds:03}Z"


def _masked(value: object, depth: int) -> object:
    """A copy of `value` that JSON can hold, without its secrets."""
    if value is None or isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if depth == 0:
        return "[too deep]"
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {
            str(key): "[masked]" if re.search(_SECRET_KEY, str(key)) else _masked(item, depth - 1)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple | set | frozenset):
        return [_masked(item, depth - 1) for item in value]
    return str(value)
