"""Reads Memwell's JSON export, in the shapes that people save it in. Fields are not validated here."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from memwell.errors import InvalidInput

MAX_BYTES = 1_000_000_000

_FORMATS = (
    'Memwell reads JSON exports ({"memories": [...]} or {"data": [...]}, one or several in a row), '
    "a JSON array of memories, a single memory, and JSON Lines with one memory on each line."
)
# Files joined with `cat` each bring their own byte order mark.
_GAP = re.compile("[ \t\r\n\ufeff]*")
# What the `surrogateescape` handler puts in place of a byte that is not UTF-8.
_BAD_BYTE = re.compile("[\udc80-\udcff]")
_LINES_TO_PROBE = 100
_DECODER = json.JSONDecoder()


class ExportItem(NamedTuple):
    """One memory of the file: its `data`, or the `problem` that kept it from being read."""

    place: str
    data: dict[str, Any] | None
    problem: str | None


class _Document(NamedTuple):
    """A JSON value at the top level of the file."""

    line: int
    value: object


def read_export(path: Path) -> Iterator[ExportItem]:
    """The file's memories, in order. A file that cannot be used is refused before the first of them."""
    text = _read_text(path)
    try:
        documents = _parse(text)
    except json.JSONDecodeError as error:
        if _is_json_lines(text):
            return _line_items(text)
        raise _refusal(path, _cause(error)) from None
    if not documents:
        raise _refusal(path, "it is empty")
    if not any(_is_memory(value) or _page(value) is not None for _, value in documents):
        raise _refusal(path, 'it is JSON, but has no list of memories and no memory with a "content" field')
    return (item for document in documents for item in _items(document, alone=len(documents) == 1))


def _refusal(path: Path, cause: str) -> InvalidInput:
    return InvalidInput(f"Cannot import {path}: {cause}. {_FORMATS}")


def _read_text(path: Path) -> str:
    data = _read_bytes(path)
    if data.startswith(b"SQLite format 3\0"):
        raise _refusal(path, "it is an SQLite database, not an export")
    encoding = json.detect_encoding(data)
    try:
        # Bad bytes are kept for now, since in JSON Lines they spoil only their own line.
        return data.decode(encoding, "surrogateescape" if encoding.startswith("utf-8") else "strict")
    except UnicodeDecodeError:
        raise _refusal(path, "it is a binary file, or damaged text") from None


def _read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            # A pipe reports no size, so the read has a limit as well.
            if size <= MAX_BYTES and len(data := file.read(size or MAX_BYTES + 1)) <= MAX_BYTES:
                return data
    except FileNotFoundError:
        raise _refusal(path, "there is no such file") from None
    except OSError as error:
        raise _refusal(path, f"it cannot be read ({error.strerror})") from None
    raise _refusal(path, f"it is larger than the limit of {MAX_BYTES / 1e9:g} GB; split it into several files")


def _parse(text: str, line: int = 1) -> list[_Document]:
    """The JSON values that follow one another in `text`. Every failure is a `JSONDecodeError`."""
    if not text.isascii() and (bad_byte := _BAD_BYTE.search(text)):
        raise json.JSONDecodeError("Text that is not UTF-8", text, bad_byte.start())
    documents = []
    previous_start = end = 0
    while (start := _skip_gap(text, end)) < len(text):
        line += text.count("\n", previous_start, start)
        value, end = _decode(text, start)
        documents.append(_Document(line, value))
        previous_start = start
    return documents


def _skip_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _decode(text: str, start: int) -> tuple[object, int]:
    try:
        return _DECODER.raw_decode(text, start)
    except json.JSONDecodeError:
        raise
    except RecursionError:
        raise json.JSONDecodeError("Too deeply nested", text, start) from None
    except ValueError:  # Python refuses integers of thousands of digits.
        raise json.JSONDecodeError("Too long a number in the value", text, start) from None


def _cause(error: json.JSONDecodeError) -> str:
    if "\0" in error.doc:
        return "it is a binary file"
    return f"{_fault(error)} at line {error.lineno}, column {error.colno}"


def _fault(error: json.JSONDecodeError) -> str:
    if error.msg.startswith("Unterminated string"):
        return "the JSON is cut short, in the string"
    if _skip_gap(error.doc, error.pos) == len(error.doc):
        return "the JSON is cut short"
    return f"unreadable JSON ({error.msg.removesuffix(' at')})"


def _is_json_lines(text: str) -> bool:
    """Whether text that does not parse as a whole is JSON Lines with some bad lines."""
    lines = [line.strip() for line in text.lstrip().split("\n", _LINES_TO_PROBE)[:_LINES_TO_PROBE]]
    # A damaged array may have a memory on each line too, but importing part of it would hide the damage.
    if lines[0].startswith("[") or lines[0].endswith(("[", "{")):
        return False
    return any(_holds_a_memory(line) for line in lines)


def _holds_a_memory(line: str) -> bool:
    try:
        return any(_is_memory(value) for _, value in _parse(line))
    except json.JSONDecodeError:
        return False


def _line_items(text: str) -> Iterator[ExportItem]:
    # Not `splitlines`, which also cuts at characters that a JSON string may hold, such as U+2028.
    for number, line in enumerate(text.split("\n"), 1):
        try:
            documents = _parse(line.rstrip("\r"), number)
        except json.JSONDecodeError as error:
            yield ExportItem(f"line {number}", None, f"{_fault(error)} at column {error.colno}")
            continue
        for document in documents:
            yield from _items(document, alone=False)


def _is_memory(value: object) -> bool:
    return isinstance(value, dict) and "content" in value


def _page(value: object) -> list[object] | None:
    """The list of memories that `value` is or wraps."""
    if isinstance(value, dict) and not _is_memory(value):
        value = value.get("memories", value.get("data"))
    return value if isinstance(value, list) else None


def _items(document: _Document, *, alone: bool) -> Iterator[ExportItem]:
    page = _page(document.value)
    if page is None:
        yield _item(f"line {document.line}", document.value)
        return
    which_page = "" if alone else f" of the page at line {document.line}"
    for number, value in enumerate(page, 1):
        yield _item(f"item {number}{which_page}", value)


def _item(place: str, value: object) -> ExportItem:
    if isinstance(value, dict):
        return ExportItem(place, value, None)
    return ExportItem(place, None, "a memory must be a JSON object")
