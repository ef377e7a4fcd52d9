"""Parses dates and times in the many forms that programs and people write."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

from memwell.errors import InvalidInput
from memwell.text.times import to_millis

# Unix times since 1973, in seconds or in milliseconds.
_UNIX_TIME = r"(\d{9,10}(?:\.\d+)?)|(\d{12,13}(?:\.\d+)?)"
# dateutil takes missing parts from a default. If these two give different results, the date is incomplete.
_DEFAULTS = datetime(2000, 1, 1), datetime(2004, 3, 3)  # noqa: DTZ001
_MAX_LENGTH = 100


def read_time(value: object, *, is_local: bool = False, end_of_day: bool = False) -> int:
    """Unix milliseconds. Raises `ValueError` if the value is not a time, and `InvalidInput` if it is ambiguous."""
    text = str(value).strip()
    if unix := re.fullmatch(_UNIX_TIME, text):
        seconds, millis = unix.groups()
        return round(float(seconds) * 1000 if seconds else float(millis))
    if not is_local:
        with suppress(ValueError):
            return to_millis(text, end_of_day=end_of_day)
    # The only other bare number that is a date has eight digits, such as 20260302.
    if len(text) > _MAX_LENGTH or re.fullmatch(r"-?(?!\d{8}$)\d+(\.\d+)?", text):
        raise ValueError(text)
    try:
        moment = _parse_free_form(text)
        if end_of_day and ":" not in text:
            return to_millis(moment.date().isoformat(), end_of_day=True)
        return to_millis((moment.astimezone(UTC) if is_local else moment).isoformat())
    except (ArithmeticError, OSError):  # a year that is out of range
        raise ValueError(text) from None


def _parse_free_form(text: str) -> datetime:
    from dateutil import parser

    # After a year, the month always comes first.
    day_first_options = [False] if re.match(r"\d{4}", text) else [False, True]
    # dateutil would read JavaScript's "GMT+0100 (CET)" as POSIX does, an hour behind.
    plain = re.sub(r"(?:GMT|UTC)([+-][\d:]+)(?: \(.*\))?", r"\1", text)
    parse = partial(parser.parse, plain, tzinfos=_offset)
    readings = [
        {parse(default=default, dayfirst=day_first) for default in _DEFAULTS} for day_first in day_first_options
    ]
    if any(len(found) > 1 for found in readings):
        raise ValueError(text)
    first, *others = sorted(set.union(*readings))
    if others:
        raise InvalidInput(f"{text} may be {first:%Y-%m-%d} or {others[0]:%Y-%m-%d}. Write the one that is meant")
    moment: datetime = first
    return moment


def _offset(zone: str | None, seconds: int | None) -> int | None:
    if zone and seconds is None:
        raise ValueError(f"{zone} may be one of several zones")
    return seconds
