"""Periods that a query names, such as "in May" or "last week"."""

import calendar
import re
from collections.abc import Callable
from datetime import date, timedelta
from typing import NamedTuple

from memwell.text.times import DAY

_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_VAGUE_COUNTS = {"a": 1, "an": 1, "a couple of": 2, "couple of": 2, "a few": 3, "few": 3}
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
# Northern seasons, by their first month.
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}

_MONTH = rf"(?P<month>{'|'.join(_MONTHS)}|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\.?"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join([*_COUNTS, *_VAGUE_COUNTS])})"
_UNIT = rf"(?P<unit>{'|'.join(_UNIT_DAYS)})s?"
_DURING = r"(?:in|during|of|from|last|this|early|late|mid)[ -]"

_EPOCH = date(1970, 1, 1)
# Every period holds one of these, so most queries need only this one look.
_HINT = rf"(?:19|20)\d\d|day|week|month|year|{'|'.join([*(month[:3] for month in _MONTHS), *_SEASONS])}"

Days = tuple[date, date]
Parts = dict[str, str]


class Period(NamedTuple):
    start: int
    end: int
    # The words that named it.
    words: str


def period_in(text: str, now: int) -> Period | None:
    """The most exact period that `text` names, in UTC. A month or day without a year is the latest one."""
    if not re.search(_HINT, text.lower()):
        return None
    today = _EPOCH + timedelta(now // DAY)
    for pattern, read in _READERS:
        if match := re.search(rf"(?<![\w./-])(?:{pattern})(?![\w/-])", text, re.IGNORECASE | re.ASCII):
            parts = {name: value.lower() for name, value in match.groupdict().items() if value}
            try:
                first, last = read(parts, today)
            except (ValueError, OverflowError):  # such as 31 February
                continue
            return Period(_millis(first), _millis(last) + DAY, match[0])
    return None


def _millis(day: date) -> int:
    return (day - _EPOCH).days * DAY


def _calendar(parts: Parts, today: date) -> Days:
    if "month" not in parts:
        return date(int(parts["year"]), 1, 1), date(int(parts["year"]), 12, 31)
    name = parts["month"]
    month = int(name) if name.isdigit() else [full[:3] for full in _MONTHS].index(name[:3]) + 1
    day = int(parts.get("day", 1))
    year = int(parts.get("year", today.year - ((month, day) > (today.month, today.day))))
    first = date(year, month, day)
    return first, first if "day" in parts else first.replace(day=calendar.monthrange(year, month)[1])


def _season(parts: Parts, today: date) -> Days:
    month = _SEASONS[parts["season"]]
    first = date(int(parts.get("year", today.year - (month > today.month))), month, 1)
    return first, first + timedelta(91)


def _count(parts: Parts) -> int:
    word = parts.get("count", "a")
    return int(word) if word.isdigit() else _VAGUE_COUNTS.get(word) or _COUNTS.index(word) + 1


def _ago(parts: Parts, today: date) -> Days:
    unit = _UNIT_DAYS[parts["unit"]]
    middle, margin = today - timedelta(_count(parts) * unit), timedelta(unit // 2)
    return middle - margin, middle + margin


def _past(parts: Parts, today: date) -> Days:
    return today - timedelta(_count(parts) * _UNIT_DAYS[parts["unit"]]), today


def _start_of(unit: str, day: date) -> date:
    elapsed = {"week": day.weekday(), "month": day.day - 1, "year": day.timetuple().tm_yday - 1}
    return day - timedelta(elapsed[unit])


def _this_or_last(parts: Parts, today: date) -> Days:
    start = _start_of(parts["unit"], today)
    if parts["which"] == "this":
        return start, today
    end = start - timedelta(1)
    return _start_of(parts["unit"], end), end


def _recent_day(parts: Parts, today: date) -> Days:
    name = parts["name"]
    if name in ("today", "yesterday"):
        day = today - timedelta(name == "yesterday")
        return day, day
    weekday = 6 if name == "weekend" else _WEEKDAYS.index(name)
    day = today - timedelta((today.weekday() - weekday - 1) % 7 + 1)
    return day - timedelta(name == "weekend"), day


_READERS: tuple[tuple[str, Callable[[Parts, date], Days]], ...] = (
    (rf"{_YEAR}-(?P<month>[01]\d)(?:-(?P<day>[0-3]\d))?", _calendar),
    (rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?", _calendar),
    (rf"{_MONTH} {_DAY}(?:(?:, ?| ){_YEAR})?", _calendar),
    (rf"{_MONTH},? (?:of )?{_YEAR}", _calendar),
    # On their own, "may" and "march" are verbs, and "Jan" is a name.
    (rf"{_DURING}(?P<month>{'|'.join(_MONTHS)})", _calendar),
    (rf"(?P<season>{'|'.join(_SEASONS)}),? (?:of )?{_YEAR}", _season),
    (rf"(?:last|this) (?P<season>{'|'.join(_SEASONS)})", _season),
    (rf"{_COUNT} {_UNIT} ago", _ago),
    (rf"(?:last|past) {_COUNT} {_UNIT}", _past),
    (rf"(?:the last|past) {_UNIT}", _past),
    (r"(?P<which>this|last) (?P<unit>week|month|year)", _this_or_last),
    (rf"(?:last|past|on) (?P<name>weekend|{'|'.join(_WEEKDAYS)})", _recent_day),
    (r"(?P<name>today|yesterday)", _recent_day),
    (rf"(?:in|during|of) {_YEAR}", _calendar),
)
