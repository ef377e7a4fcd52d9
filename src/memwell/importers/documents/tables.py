"""Tables and CSV files. Each row is written with its column names, so that it makes sense in any chunk."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from itertools import islice, zip_longest

from memwell.importers.documents.extracted import Extracted, Unreadable, escape_markdown, join_paragraphs, one_line

Row = Sequence[str]

# Empty cells count, since a few bytes can stand for thousands of them.
MAX_CELLS = 5_000_000

_MOST_ROWS_ABOVE_HEADER = 10
_NUMBER = re.compile(r"[-+$€£]?\d[\d.,:/ -]*[%€]?")
_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_ROWS_SAMPLED = 200
_TEXT_HINT = "or ingest the file with the content type `text`."


def paragraphs(cells: Iterable[Iterable[str]]) -> Iterator[str]:
    """A paragraph for each row, such as "Part: Bolt; Stock: 40". What stands above the header is kept as text."""
    rows = [row for row in map(_trimmed, cells) if row]
    at = _header_index(rows)
    # A header with nothing under it would otherwise be lost.
    if at is None or at == len(rows) - 1:
        yield from map(_without_names, rows)
        return
    yield from map(_without_names, rows[:at])
    for row in rows[at + 1 :]:
        if row != rows[at]:
            pairs = zip_longest(rows[at][: len(row)], row, fillvalue="")
            yield escape_markdown("; ".join(f"{name}: {value}" if name else value for name, value in pairs if value))


def check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise Unreadable(f"has more than {MAX_CELLS:,} cells, counting empty ones. Split it, or clear what is unused.")


def _trimmed(cells: Iterable[str]) -> Row:
    row = list(map(one_line, cells))
    while row and not row[-1]:
        row.pop()
    return row


def _header_index(rows: Sequence[Row]) -> int | None:
    """The first row that is as wide as the table, since a title is narrower. None if that holds only numbers."""
    if not rows:
        return None
    widths = Counter(len(row) for row in rows if len(row) > 1)
    usual = max(widths, key=lambda width: (widths[width], width), default=1)
    at = next((at for at, row in enumerate(rows[: _MOST_ROWS_ABOVE_HEADER + 1]) if len(row) >= usual), 0)
    above = _filled(rows[at - 1]) if at else []
    # Names right above a row with numbers are the header, even if they leave the last columns unnamed.
    if len(above) > 1 and not any(map(_NUMBER.fullmatch, above)) and any(map(_NUMBER.fullmatch, rows[at])):
        return at - 1
    return None if all(map(_NUMBER.fullmatch, _filled(rows[at]))) else at


def _filled(row: Row) -> list[str]:
    return [cell for cell in row if cell]


def _without_names(row: Row) -> str:
    return escape_markdown("; ".join(_filled(row)))


def read(text: str, limit: int, expected: str | None) -> Extracted:
    """Read a CSV file. `expected` is the separator that the file's name implies, and settles a tie."""
    if declared := re.match(r'"?sep=(.)"?\n', text):  # Excel's own hint
        # The line stays, empty, so that messages count lines as an editor does.
        separator, text = declared[1], text[declared.end() - 1 :]
    else:
        separator = _separator(text, expected)
    rows = _rows(text, separator)
    _check_widths(rows)
    return Extracted(join_paragraphs(paragraphs(rows.values()), limit))


def _separator(text: str, expected: str | None) -> str:
    """The separator that gives the most rows of equal width. `csv.Sniffer` is misled by titles and decimal commas."""
    fits = {separator: _fit(text, separator) for separator in _SEPARATORS}
    best = max(fits.values())
    tied = [separator for separator, fit in fits.items() if fit == best]
    most_rows, _ = best
    if expected and fits[expected][0] == most_rows:
        return expected
    if most_rows < 2:
        return expected or ","
    if len(tied) > 1:
        names = " or ".join(_SEPARATORS[separator] for separator in tied)
        raise Unreadable(f"may be separated by {names}. Add a first line such as `sep={tied[1]}`, {_TEXT_HINT}")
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
        raise Unreadable(f"has a broken row at line {line} ({error}). Check its quotes, {_TEXT_HINT}") from error
    return rows


def _check_widths(rows: dict[int, list[str]]) -> None:
    """A stray separator would put the values after it under the wrong names."""
    filled = [_trimmed(row) for row in rows.values()]
    at = _header_index(filled)
    if at is None:
        return
    width = len(list(rows.values())[at])
    for line, row in islice(zip(rows, filled, strict=True), at, None):
        if len(row) > width:
            raise Unreadable(
                f"has {len(row)} values at line {line}, under a header of {width}. "
                f"Put quotes around values that hold the separator, {_TEXT_HINT}"
            )
