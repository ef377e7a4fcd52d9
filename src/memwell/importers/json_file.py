"""Reads the rows of a JSON or JSON Lines file of any size, in the shapes that people save it in."""

import io
import json
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain, count
from typing import IO, Any, NamedTuple

import ijson

from memwell.importers.rows import BadRow

_LIST_KEYS = ("memories", "data", "results", "items", "entities", "relations")
# An object with one of these keys is a row itself, and not a wrapper around a list of rows.
_ROW_KEYS = {"content", "memory", "entitytype", "relationtype", "observations"}
_LINES_TO_PROBE = 100
_LONGEST_PROBE = 4_000_000
_DEEPEST = 200
# In characters. There is room for the longest memory and its metadata, with every character escaped.
_LONGEST_ROW = 32_000_000
# ijson's C parser crashes the process on a number that Python refuses to build.
_LONGEST_NUMBER = 4_300
_HUGE_NUMBER = re.compile(rf"(?<!\d)\d{{{_LONGEST_NUMBER + 1}}}|[eE][-+]?\d{{18}}")
_ESCAPE = re.compile(r"\\.")
# Building an error takes time in proportion to the line's length, so their number is limited.
_MOST_ERRORS_IN_A_LINE = 100
# Files joined with `cat` each bring their own byte order mark.
_VALUE_START = re.compile("[^\\s\ufeff]")
# What the `surrogateescape` handler puts in place of a byte that is not UTF-8.
_BAD_BYTE = re.compile("[\udc80-\udcff]")
# server-memory sometimes appends a new row to a line that was cut short.
_ROW_START = re.compile(r'\{\s*"type"\s*:\s*"(?:entity|relation)"')
_DECODER = json.JSONDecoder()


class UnusableFile(Exception):
    """Nothing in the file can be imported. The message gives the cause."""


class Item(NamedTuple):
    place: str
    data: dict[str, Any]


def keys_of(value: object) -> set[str]:
    return {key.strip().lower() for key in value} if isinstance(value, dict) else set()


class JsonFile:
    """The file is read through once on opening, so that a truncated one is refused before anything is stored."""

    def __init__(self, file: IO[bytes]) -> None:
        start = file.read(1_000)
        encoding = json.detect_encoding(start)
        if "utf-8" in encoding and b"\0" in start:
            raise UnusableFile("it is a binary file")
        # Bad bytes are kept for now, since in JSON Lines they spoil only their own line.
        self._text = io.TextIOWrapper(file, encoding, "surrogateescape" if "utf-8" in encoding else "strict")
        # The fields beside the list of rows, and that list's name if there is one.
        self.wrapper: dict[str, Any] = {}
        self.list_name: str | None = None
        # The keys of the first object that looks like a row.
        self.keys: set[str] = set()
        self.count = 0
        try:
            self._is_lines = self._is_json_lines()
            for item in self:
                self.count += 1
                if not self.keys and isinstance(item, Item) and keys_of(item.data) & _ROW_KEYS:
                    self.keys = keys_of(item.data)
        except UnicodeError:
            raise UnusableFile("it is a binary file, or damaged text") from None

    def __iter__(self) -> Iterator[Item | BadRow]:
        self._text.seek(0)
        values = self._lines() if self._is_lines else self._documents()
        for place, value in values:
            if isinstance(value, json.JSONDecodeError):
                yield BadRow(place, f"{_describe_line_error(value)} at column {value.colno}.")
            elif isinstance(value, dict):
                yield Item(place, value)
            else:
                yield BadRow(place, "It is not a JSON object.")

    def _is_json_lines(self) -> bool:
        """Whether this is JSON Lines, where a bad line does not spoil the others."""
        self._text.seek(0)
        lines = (self._text.readline(_LONGEST_PROBE) for _ in range(_LINES_TO_PROBE))
        stripped = (line.strip().lstrip("\ufeff") for line in lines)
        filled = (line for line in stripped if line)
        first = next(filled, "")
        if not (first or self._text.read(1)):
            raise UnusableFile("it is empty")
        # A damaged array may have a row on each line too, but importing part of it would hide the damage.
        if first.startswith("[") or first.endswith(("[", "{")) or len(first) >= _LONGEST_PROBE - 1:
            return False
        return any(keys_of(value) & _ROW_KEYS for line in chain([first], filled) for value in _values_in_line(line))

    def _lines(self) -> Iterator[tuple[str, object]]:
        for number, line in enumerate(iter(lambda: self._text.readline(_LONGEST_ROW + 1), ""), 1):
            if len(line) > _LONGEST_ROW:
                raise _too_long(number)
            for value in _values_in_line(line.rstrip()):
                yield f"line {number}", value

    def _documents(self) -> Iterator[tuple[str, object]]:
        """The rows of each top-level value, which is an array of rows, an object around one, or a single row."""
        feed, numbers = _LineFeeder(self._text), count(1)
        try:
            events = ijson.basic_parse(feed, multiple_values=True)
            for event, value in events:
                place = f"line {feed.line}"
                feed.row_length = 0
                if event == "start_array":
                    self.list_name = ""
                    yield from _elements(events, numbers, feed)
                elif event != "start_map":
                    yield place, value
                else:
                    fields: dict[str, Any] = {}
                    is_wrapper = False
                    # Each event here is a key, until the object's end, whose value is None.
                    while (key := next(events)[1]) is not None:
                        event, value = next(events)
                        if event == "start_array" and key.lower() in _LIST_KEYS and not keys_of(fields) & _ROW_KEYS:
                            self.list_name, is_wrapper = key.lower(), True
                            yield from _elements(events, numbers, feed)
                        else:
                            fields[key] = _build_value(events, event, value)
                    if is_wrapper:
                        self.wrapper = fields
                    else:
                        yield place, fields
        except (ijson.JSONError, ValueError) as error:
            raise UnusableFile(f"{_describe_file_error(error, feed)} at line {feed.line}") from None


class _LineFeeder:
    """Hands the parser a line at a time, since it does not count lines itself."""

    def __init__(self, text: IO[str]) -> None:
        self._text = text
        self._last = "\n"
        self.line = 0
        self.has_ended = False
        self.row_length = 0
        # The start of the string or number that the last read ended in.
        self._unfinished = ""

    def read(self, size: int) -> bytes:
        if not size:
            return b""
        # The parser goes over an unfinished string again after each read, so reads grow with the row.
        text = self._text.readline(max(size, self.row_length))
        self.has_ended = not text
        if text:
            if self._last == "\n":
                self.line += 1
                # Drop a byte order mark, but return something, since an empty read means the end of the file.
                text = text.lstrip("\ufeff") or " "
            self._last = text[-1]
            self._check(text)
        return text.encode(errors="surrogateescape")

    def _check(self, text: str) -> None:
        self.row_length += len(text)
        if self.row_length > _LONGEST_ROW:
            raise _too_long(self.line)
        # After splitting at quotes, the parts at even positions are outside strings.
        parts = _ESCAPE.sub("", self._unfinished + text).split('"')
        if _HUGE_NUMBER.search(" ".join(parts[::2])):
            raise ValueError("too long a number")
        last = parts[-1]
        ends_in_string = len(parts) % 2 == 0
        if ends_in_string:
            # The last character may be a backslash that escapes the first one of the next read.
            self._unfinished = '"' + last[-1:]
        else:
            number_start = len(last.rstrip("0123456789eE+-"))
            self._unfinished = last[number_start:][-_LONGEST_NUMBER:]


def _too_long(line: int) -> UnusableFile:
    return UnusableFile(f"a row is longer than {_LONGEST_ROW:,} characters at line {line}")


def _elements(
    events: Iterator[tuple[str, Any]], numbers: Iterator[int], feed: _LineFeeder
) -> Iterator[tuple[str, object]]:
    for event, value in events:
        if event == "end_array":
            return
        feed.row_length = 0
        yield f"item {next(numbers)}", _build_value(events, event, value)


def _build_value(events: Iterator[tuple[str, Any]], event: str, value: object) -> object:
    """The value that begins with this event."""
    builder, depth = ijson.ObjectBuilder(), 0
    while True:
        builder.event(event, float(value) if isinstance(value, Decimal) else value)
        if event.startswith("start_"):
            depth += 1
        elif event.startswith("end_"):
            depth -= 1
        if depth > _DEEPEST:
            raise ValueError("too deeply nested")
        if depth == 0:
            return builder.value
        event, value = next(events)


def _describe_file_error(error: Exception, feed: _LineFeeder) -> str:
    if feed.has_ended:
        return "the JSON is cut short"
    if isinstance(error, UnicodeError) or "UTF8" in str(error):
        return "the text is not UTF-8"
    detail = str(error).splitlines()[0].rpartition("error: ")[2].rstrip(".")
    return f"unreadable JSON ({detail})"


def _values_in_line(line: str) -> Iterator[object]:
    """The JSON values that follow one another in a line, with an error in place of each that cannot be read."""
    end = errors = 0
    while next_value := _VALUE_START.search(line, end):
        start = next_value.start()
        try:
            value, end = _decode(line, start)
        except json.JSONDecodeError as error:
            errors += 1
            next_row = _ROW_START.search(line, start + 1) if errors < _MOST_ERRORS_IN_A_LINE else None
            value = error
            end = next_row.start() if next_row else len(line)
        yield value


def _decode(line: str, start: int) -> tuple[object, int]:
    try:
        value, end = _DECODER.raw_decode(line, start)
    except json.JSONDecodeError:
        raise
    except RecursionError:
        raise json.JSONDecodeError("Too deeply nested", line, start) from None
    except ValueError:  # Python refuses integers of thousands of digits.
        raise json.JSONDecodeError("Too long a number in the value", line, start) from None
    if bad_byte := _BAD_BYTE.search(line, start, end):
        raise json.JSONDecodeError("Text that is not UTF-8", line, bad_byte.start())
    return value, end


def _describe_line_error(error: json.JSONDecodeError) -> str:
    if error.msg.startswith("Unterminated string") or error.pos >= len(error.doc):
        return "The JSON is cut short"
    return f"Unreadable JSON ({error.msg.removesuffix(' at')})"
