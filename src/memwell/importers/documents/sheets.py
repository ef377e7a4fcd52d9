"""XLSX: a heading for each sheet. A formula counts as the value that was last saved for it."""

import warnings
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time
from typing import Any

from openpyxl import load_workbook  # type: ignore[import-untyped]

from memwell.importers.documents import tables
from memwell.importers.documents.extracted import Extracted, checked_archive, join_paragraphs, one_line, too_long

# These are about features that would be lost on saving, which never happens here.
warnings.filterwarnings("ignore", category=UserWarning, module=r"openpyxl\.")


def read(data: bytes, limit: int) -> Extracted:
    # Read-only mode streams. A reader that builds the grid runs out of memory on one stray cell in a far corner.
    with closing(load_workbook(checked_archive(data), read_only=True, data_only=True, keep_links=False)) as book:
        return Extracted(join_paragraphs((_sheet(sheet, limit) for sheet in book.worksheets), limit))


def _sheet(sheet: Any, limit: int) -> str:
    body = join_paragraphs(tables.paragraphs(_rows(sheet, limit)), limit)
    return f"# Sheet: {one_line(sheet.title)}\n\n{body}" if body else ""


def _rows(sheet: Any, limit: int) -> Iterator[list[str]]:
    # The size that a sheet declares is often wrong.
    sheet.reset_dimensions()
    length = count = 0
    for cells in sheet.iter_rows():
        count += len(cells) or 1
        tables.check_cells(count)
        if not cells:
            continue
        row = list(map(_cell_text, cells))
        length += sum(map(len, row))
        if length > limit:
            raise too_long(limit)
        yield row


def _cell_text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, int | float) and not isinstance(value, bool):
        # Excel shows 15 digits; those after them are the noise of binary fractions.
        return f"{value * 100:.15g}%" if "%" in (cell.number_format or "") else f"{value:.15g}"
    return str(value)
