"""XLSX: a heading for each sheet. A formula counts as the value that was last saved for it."""

import warnings
from collections.abc import Iterator
from contextlib import closing
from datetime import date, time, timedelta
from typing import Any

from openpyxl import load_workbook  # type: ignore[import-untyped]
from openpyxl.utils.escape import unescape  # type: ignore[import-untyped]

from memwell.importers.documents import number_formats, tables
from memwell.importers.documents.extracted import Extracted, checked_archive, join_paragraphs, one_line, too_long
from memwell.text.unicode import replace_lone_surrogates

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
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, date | time | timedelta):
        return number_formats.moment(value, cell.number_format or "")
    if isinstance(value, int | float):
        return number_formats.number(value, cell.number_format or "General")
    # The file spells a control character, such as a carriage return, as `_x000D_`.
    return replace_lone_surrogates(unescape(str(value)))
