"""Writes each row of a table with its column names, so that it means something in whichever chunk it lands."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from memwell.importers.documents.extracted import Unreadable, one_line, plain

Row = Sequence[str]

# Empty ones count, since a few bytes can stand for thousands of them.
MAX_CELLS = 5_000_000

_MOST_ROWS_ABOVE_HEADER = 10
_NUMBER = re.compile(r"[-+$€£]?\d[\d.,:/ -]*[%€]?")


def paragraphs(cells: Iterable[Iterable[str]]) -> Iterator[str]:
    """A paragraph for each row, such as "Part: Bolt; Stock: 40". What stands above the header is kept as text."""
    rows = [row for row in map(trimmed, cells) if row]
    at = header_at(rows)
    # A header with nothing under it would otherwise be lost.
    if at is None or at == len(rows) - 1:
        yield from map(_unnamed, rows)
        return
    yield from map(_unnamed, rows[:at])
    for row in rows[at + 1 :]:
        if row != rows[at]:
            pairs = zip_longest(rows[at][: len(row)], row, fillvalue="")
            yield plain("; ".join(f"{name}: {value}" if name else value for name, value in pairs if value))


def check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise Unreadable(f"has more than {MAX_CELLS:,} cells, counting empty ones. Split it, or clear what is unused.")


def trimmed(cells: Iterable[str]) -> Row:
    row = list(map(one_line, cells))
    while row and not row[-1]:
        row.pop()
    return row


def header_at(rows: Sequence[Row]) -> int | None:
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


def _unnamed(row: Row) -> str:
    return plain("; ".join(_filled(row)))
