"""Putting the pieces of a page's text into the order in which a person reads them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

# A line of running text has at least this many characters. A form's labels and a table's cells are mostly shorter.
_PROSE = 20
_FEWEST_LINES = 3
_MOST_COLUMNS = 6
_GUTTERS_TRIED = 40


class Piece(NamedTuple):
    """Text that stands together on one line. `top` and `bottom` grow downwards."""

    text: str
    left: float
    right: float
    top: float
    bottom: float


def lines(pieces: Sequence[Piece], columns_left: int = _MOST_COLUMNS) -> Iterator[str]:
    """Columns of running text are read one after the other. All else goes row by row, so a value follows its label."""
    gutter = _gutter(pieces) if columns_left else None
    if gutter is None:
        yield from ("  ".join(piece.text for piece in row) for row in _rows(pieces))
        return
    for is_across, rows in groupby(_rows(pieces), lambda row: any(one.left < gutter < one.right for one in row)):
        band = [piece for row in rows for piece in row]
        sides = _sides(band, gutter)
        if is_across or not _are_columns(*sides):
            yield from lines(band, 0)
        else:
            for side in sides:
                yield from lines(side, columns_left - 1)


def _rows(pieces: Sequence[Piece]) -> list[list[Piece]]:
    rows: list[list[Piece]] = []
    for piece in sorted(pieces, key=lambda piece: piece.top + piece.bottom):
        first = rows[-1][0] if rows else None
        if first and piece.top < (first.top + first.bottom) / 2 and (piece.top + piece.bottom) / 2 < first.bottom:
            rows[-1].append(piece)
        else:
            rows.append([piece])
    return [sorted(row, key=lambda piece: piece.left) for row in rows]


def _sides(pieces: Sequence[Piece], gutter: float) -> tuple[list[Piece], list[Piece]]:
    return [one for one in pieces if one.right <= gutter], [one for one in pieces if one.left >= gutter]


def _gutter(pieces: Sequence[Piece]) -> float | None:
    """The line down the page that has the most running text on both of its sides."""
    prose = [piece for piece in pieces if len(piece.text) >= _PROSE]
    starts = Counter(int(piece.left) - 1 for piece in prose).most_common(_GUTTERS_TRIED)
    count, gutter = max(((min(map(len, _sides(prose, x))), x) for x, _ in starts), default=(0, 0))
    return gutter if count >= _FEWEST_LINES else None


def _are_columns(*sides: Sequence[Piece]) -> bool:
    def is_running_text(side: Sequence[Piece]) -> bool:
        prose = [one.text for one in side if len(one.text) >= _PROSE and not one.text.endswith((":", "?"))]
        return len(prose) >= _FEWEST_LINES and 2 * sum(map(len, prose)) > sum(len(one.text) for one in side)

    return all(map(is_running_text, sides))
