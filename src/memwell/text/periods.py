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
_DAYS_BACK = {
    **dict.fromkeys(("today", "tonight", "this morning", "this afternoon", "this evening"), 0),
    **dict.fromkeys(("yesterday", "last night"), 1),
    "day before yesterday": 2,
}
# Northern seasons, by their first month.
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}

_MONTH = rf"(?P<month>{'|'.join(_MONTHS)}|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\.?"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
# The lookbehinds keep "twenty one days ago" from being read as "one day ago".
_COUNT = rf"(?<!enty )(?<!irty )(?<!orty )(?<!ifty )(?P<count>\d{{1,3}}|{'|'.join([*_COUNTS, *_VAGUE_COUNTS])})"
_UNIT = rf"(?P<unit>{'|'.join(_UNIT_DAYS)})s?"
_DURING = r"(?:in|during|of|from|this|early|late|mid)[ -]"
_LAST_YEAR = r"(?P<last_year>,? (?:of )?last year)"
_FULL_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})"
# A period is not looked for within a path, a name, a call or a longer number.
_BEFORE, _AFTER = r"(?<![\w./-])(?<!\d,)", r"(?![\w/-]|\(\)|\.\w)"
# In "3 may fail", "may" is a verb and not the month.
_MAY_AS_VERB = r"(?<!\bon )(?<!\bOn )(?:\d+ may [a-z]|may \d+ [a-z])"
_MEASURES = "ms|millisecond|second|byte|[kmg]b|px|row|line|item|file|token|character|request"

_EPOCH = date(1970, 1, 1)
# Every period contains one of these, so one search rules out most queries.
_HINT = rf"(?:19|20)\d\d|day|week|month|year|night|this |{'|'.join([*(month[:3] for month in _MONTHS), *_SEASONS])}"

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
    text = " ".join(text.split())
    for pattern, read in _READERS:
        for match in re.finditer(f"{_BEFORE}(?:{pattern}){_AFTER}", text, re.IGNORECASE | re.ASCII):
            parts = {name: value.lower() for name, value in match.groupdict().items() if value}
            try:
                first, last = read(parts, _EPOCH + timedelta(now // DAY))
            except (ValueError, OverflowError):  # such as 31 February
                continue
            # Future periods are ignored. One day is allowed for, since the user's time zone may be ahead of UTC.
            if _millis(first) <= now + DAY:
                return Period(_millis(first), _millis(last) + DAY, match[0])
    return None


def _millis(day: date) -> int:
    return (day - _EPOCH).days * DAY


def _calendar_period(parts: Parts, today: date) -> Days:
    if "month" not in parts:
        return date(int(parts["year"]), 1, 1), date(int(parts["year"]), 12, 31)
    name = parts["month"]
    month = int(name) if name.isdigit() else [full[:3] for full in _MONTHS].index(name[:3]) + 1
    day = int(parts.get("day", 1))
    is_unfinished = (month, day) > (today.month, today.day) or ("last" in parts and month == today.month)
    latest_year = today.year - 1 if is_unfinished or "last_year" in parts else today.year
    year = int(parts.get("year", latest_year))
    while (month, day) == (2, 29) and "year" not in parts and not calendar.isleap(year):
        year -= 1
    first = date(year, month, day)
    if "day" in parts:
        return first, first
    return first, first.replace(day=calendar.monthrange(year, month)[1])


def _season(parts: Parts, today: date) -> Days:
    month = _SEASONS[parts["season"]]
    latest_year = today.year - 1 if month > today.month else today.year
    year = int(parts.get("year", latest_year))
    if "last" in parts and (today.month - month) % 12 < 3:
        year -= 1
    next_season = date(year + 1, 3, 1) if month == 12 else date(year, month + 3, 1)
    return date(year, month, 1), next_season - timedelta(1)


def _count(parts: Parts) -> int:
    word = parts.get("count", "a")
    if word.isdigit():
        return int(word)
    return _VAGUE_COUNTS.get(word) or _COUNTS.index(word) + 1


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
    if name in _DAYS_BACK:
        day = today - timedelta(_DAYS_BACK[name])
        return day, day
    weekday = 6 if name == "weekend" else _WEEKDAYS.index(name)
    day = today - timedelta((today.weekday() - weekday - 1) % 7 + 1)
    first = day - timedelta(1) if name == "weekend" else day
    return first, day


_READERS: tuple[tuple[str, Callable[[Parts, date], Days]], ...] = (
    (rf"{_YEAR}[-/](?P<month>[01]\d)[-/](?P<day>[0-3]\d)(?:T[\d:.]+(?:Z|[+-][\d:]+)?)?", _calendar_period),
    (rf"(?!(?-i:{_MAY_AS_VERB})){_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR}|{_LAST_YEAR})?", _calendar_period),
    (rf"(?!(?-i:{_MAY_AS_VERB})){_MONTH} {_DAY}(?:(?:, ?| ){_YEAR}|{_LAST_YEAR})?", _calendar_period),
    (rf"{_YEAR}-(?P<month>[01]\d)", _calendar_period),
    (rf"{_MONTH},? (?:of )?{_YEAR}", _calendar_period),
    # On their own, "may" and "march" are verbs, and "Jan" is a name.
    (rf"(?:{_DURING}|(?P<last>last) ){_FULL_MONTH}{_LAST_YEAR}?", _calendar_period),
    (rf"(?P<season>{'|'.join(_SEASONS)}),? (?:of )?{_YEAR}", _season),
    (rf"(?:(?P<last>last)|this) (?P<season>{'|'.join(_SEASONS)})", _season),
    (rf"{_COUNT} {_UNIT} ago", _ago),
    (rf"(?:last|past) {_COUNT} {_UNIT}", _past),
    # "The last day to file" and "the last week of the sprint" are not counted from now.
    (rf"(?:the last(?! day\b)|past) {_UNIT}(?! of\b)", _past),
    (r"(?P<which>this|last) (?P<unit>week|month|year)(?! of\b)", _this_or_last),
    (rf"(?:last|past|on) (?P<name>weekend|{'|'.join(_WEEKDAYS)})", _recent_day),
    (rf"(?P<name>{'|'.join(_DAYS_BACK)})", _recent_day),
    (rf"(?:in|during|of) {_YEAR}(?! ?(?:{_MEASURES})s?\b)", _calendar_period),
)
