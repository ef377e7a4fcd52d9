"""Reads and copies rows whose columns vary by version, and whose values may be anything that SQLite accepts."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar, get_args

from memwell.importers.rows import Progress, Report
from memwell.records import EVERYTHING
from memwell.storage import imported_rows
from memwell.storage.engine import Database, Transaction
from memwell.storage.sqlite.foreign import ForeignDatabase
from memwell.text.times import to_millis
from memwell.text.unicode import replace_lone_surrogates

_ROWS_AT_ONCE = 500
_LARGEST_COUNT = 2**31 - 1

Shape = TypeVar("Shape", list[Any], dict[str, Any])


class UnusableRow(Exception):
    """The row cannot be imported. This must be raised before anything of the row is written."""


class SourceRow(dict[str, Any]):
    def text_or_none(self, name: str) -> str | None:
        value = self.get(name)
        # PostgreSQL cannot hold a NUL.
        return None if value is None else str(value).replace("\0", "")

    def text(self, name: str, default: str = "") -> str:
        return self.text_or_none(name) or default

    def required(self, name: str) -> str:
        if not (text := self.text(name)):
            raise UnusableRow(f"it has no {name}")
        return text

    def number(self, name: str, default: float) -> float:
        value = self.get(name)
        return value if isinstance(value, int | float) and math.isfinite(value) else default

    def count(self, name: str, default: int = 0) -> int:
        return min(_LARGEST_COUNT, max(0, int(self.number(name, default))))

    def time(self, name: str, *, if_unreadable: int | None = None, end_of_day: bool = False) -> int | None:
        try:
            return to_millis(self.text(name), end_of_day=end_of_day) if self.text(name) else None
        except ValueError:
            return if_unreadable

    def label(self, name: str, labels: object) -> Any:
        """One of the Literal `labels`, or None."""
        word = self.text(name).strip().lower()
        return word if word in get_args(labels) else None

    def parsed(self, name: str, empty: Shape) -> Shape:
        try:
            value = json.loads(self.text(name))
            # Half a surrogate pair is valid in JSON, and cannot be stored.
            value = json.loads(replace_lone_surrogates(json.dumps(value, ensure_ascii=False)), parse_constant=str)
        except (ValueError, RecursionError):
            return empty
        return value if isinstance(value, type(empty)) else empty

    def identity(self) -> list[Any]:
        """The values that identify this row. An integer id is not enough, since another database uses the same ids."""
        if isinstance(self.get("id"), str):
            return [self["id"]]
        return [self[name] for name in sorted(self) if name.endswith(("id", "_at", "_path", "namespace"))]

    def memory_key(self, tx: Transaction, name: str = "memory_id") -> int:
        """The key of the memory that the row refers to."""
        if key := imported_rows.key_of(tx, self.text(name)):
            return key
        raise UnusableRow(f"its memory {self.text(name)} is gone")


@dataclass
class Transfer:
    source: ForeignDatabase
    target: Database
    report: Report
    progress: Progress
    total: int
    done: int = 0

    def copy_table(
        self, kind: str, table: str, write: Callable[[Transaction, SourceRow], bool], clauses: str = ""
    ) -> None:
        """Pass each row that was not imported earlier to `write`, which returns whether it added something."""
        rows = map(SourceRow, self.source.rows(table, clauses))
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            with self.target.write(EVERYTHING) as tx:
                for row in batch:
                    origin = table, *row.identity()
                    try:
                        is_added = not imported_rows.was_imported(tx, *origin) and write(tx, row)
                    except UnusableRow as cause:
                        self.report.fail(kind, f"{table} row {row['rowid']}", str(cause))
                    else:
                        imported_rows.mark_imported(tx, *origin)
                        counts = self.report.imported if is_added else self.report.skipped
                        counts[kind] += 1
            self.done += len(batch)
            self.progress(self.done, self.total)
