"""CSV and TSV, with whichever separator the spreadsheet's locale chose."""

import csv
import re
from collections import Counter
from io import StringIO
from itertools import islice

from memwell.importers.documents import tables
from memwell.importers.documents.extracted import Extracted, Unreadable, joined

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_ROWS_SAMPLED = 200
_AS_TEXT = "or ingest the file with the content type `text`."


def read(text: str, limit: int, expected: str | None) -> Extracted:
    """`expected` is the separator that the file's name implies, and settles a tie."""
    if declared := re.match(r'"?sep=(.)"?\n', text):  # Excel's own hint
        # The line stays, empty, so that messages count lines as an editor does.
        separator, text = declared[1], text[declared.end() - 1 :]
    else:
        separator = _separator(text, expected)
    rows = _rows(text, separator)
    _check_widths(rows)
    return Extracted(joined(tables.paragraphs(rows.values()), limit))


def _separator(text: str, expected: str | None) -> str:
    """The one that gives the most rows of equal width. `csv.Sniffer` is misled by titles and decimal commas."""
    fits = {separator: _fit(text, separator) for separator in _SEPARATORS}
    best = max(fits.values())
    tied = [separator for separator, fit in fits.items() if fit == best]
    if expected and fits[expected][0] == best[0]:
        return expected
    if best[0] < 2:
        return expected or ","
    if len(tied) > 1:
        names = " or ".join(_SEPARATORS[separator] for separator in tied)
        raise Unreadable(f"may be separated by {names}. Add a first line such as `sep={tied[1]}`, {_AS_TEXT}")
    return tied[0]


def _fit(text: str, separator: str) -> tuple[int, int]:
    """How many rows have the commonest number of columns above one, and that number."""
    rows = csv.reader(StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        widths = Counter(len(row) for row in islice(rows, _ROWS_SAMPLED) if len(row) > 1)
    except csv.Error:
        return 0, 0
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _rows(text: str, separator: str) -> dict[int, list[str]]:
    """The rows that hold anything, by the line on which they start."""
    reader = csv.reader(StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    rows = {}
    line = 1
    try:
        for row in reader:
            if any(map(str.strip, row)):
                rows[line] = row
            line = reader.line_num + 1
    except csv.Error as error:
        raise Unreadable(f"has a broken row at line {line} ({error}). Check its quotes, {_AS_TEXT}") from error
    return rows


def _check_widths(rows: dict[int, list[str]]) -> None:
    """A stray separator would put the values after it under the wrong names."""
    filled = [tables.trimmed(row) for row in rows.values()]
    at = tables.header_at(filled)
    if at is None:
        return
    width = len(list(rows.values())[at])
    for line, row in islice(zip(rows, filled, strict=True), at, None):
        if len(row) > width:
            raise Unreadable(
                f"has {len(row)} values at line {line}, under a header of {width}. "
                f"Put quotes around values that hold the separator, {_AS_TEXT}"
            )
