"""Converting instants between ISO-8601 text, for input and output, and milliseconds since 1970 in UTC."""

import re
from datetime import UTC, datetime, timedelta
from functools import cache

DAY = 86_400_000

# Naive, so that formatting has no offset to compute and cut off again.
_EPOCH = datetime(1970, 1, 1)  # noqa: DTZ001
_MILLISECOND = timedelta(milliseconds=1)
_WRITABLE = range(-719_162 * DAY, 2_932_897 * DAY)  # the years 1 to 9999
_LONGEST_QUOTED = 60


def to_millis(text: str, *, end_of_day: bool = False) -> int:
    """Read an ISO-8601 date or instant. Without an offset it is in UTC.

    A bare date is the start of that day, or with `end_of_day` its last millisecond.
    Anything else raises `ValueError`.
    """
    match = _iso_pattern().fullmatch(text.strip().upper())
    if match is None:
        raise _unreadable(text)
    day, clock, offset = match.groups("")
    try:
        moment = datetime.fromisoformat(f"{day}T{clock or '00'}{offset or 'Z'}")
    except ValueError:
        raise _unreadable(text) from None
    millis = (moment - _EPOCH.replace(tzinfo=UTC)) // _MILLISECOND
    if millis not in _WRITABLE:
        raise _unreadable(text)
    return millis + DAY - 1 if end_of_day and not clock else millis


def to_iso(millis: int) -> str:
    """Write an instant as `YYYY-MM-DDTHH:MM:SS.mmmZ`."""
    return (_EPOCH + _MILLISECOND * millis).isoformat("T", "milliseconds") + "Z"


@cache
def _iso_pattern() -> re.Pattern[str]:
    # `fromisoformat` takes any character between date and time, so alone it would read
    # "2026-03-04+02:00" as two in the morning, and some Unix timestamps as dates.
    return re.compile(r"([\dW-]{8,10})(?:[T ](\d[\d:.,]*+) ?(Z|[+-][\d:]++)?)?", re.ASCII)


def _unreadable(text: str) -> ValueError:
    shown = repr(text[: _LONGEST_QUOTED + 1])
    if len(shown) > _LONGEST_QUOTED:
        shown = shown[:_LONGEST_QUOTED] + "…"
    return ValueError(f"{shown} is not an ISO-8601 date or instant. Write 2026-03-04 or 2026-03-04T09:30:00Z.")
