"""Reading another program's SQLite file, which stays as it is."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import apsw

from memwell.errors import StorageError

_BUSY_MILLISECONDS = 5_000
_CAUSES: dict[type[apsw.Error], str] = {
    apsw.BusyError: "is locked by another program. Stop that program and try again.",
    apsw.CorruptError: "is cut short or damaged. Try one of its backups.",
    apsw.NotADBError: "is not an SQLite database, or its header is damaged.",
    apsw.ReadOnlyError: "has unfinished work that only its own program can settle, or lies in a read-only folder.",
}


class ForeignDatabase:
    """One snapshot, with the commits that are still in the file's log."""

    def __init__(self, path: Path, connection: apsw.Connection) -> None:
        self.path = path
        self._connection = connection
        self.tables: set[str] = {row["name"] for row in self._select("SELECT name FROM sqlite_schema")}

    def count(self, table: str) -> int:
        return next(self._select(f"SELECT count(*) AS n FROM {table}"))["n"] if table in self.tables else 0

    def rows(self, table: str, clauses: str = "", *parameters: str | int) -> Iterator[dict[str, Any]]:
        """Rows by column name, with their `rowid`. A table that is missing has none."""
        if table in self.tables:
            yield from self._select(f"SELECT rowid AS rowid, * FROM {table} {clauses}", *parameters)

    def _select(self, sql: str, *parameters: str | int) -> Iterator[dict[str, Any]]:
        cursor = self._connection.execute(sql, parameters)
        for row in cursor:
            yield {name: value for (name, _), value in zip(cursor.get_description(), row, strict=True)}


@contextmanager
def reading(path: Path) -> Iterator[ForeignDatabase]:
    try:
        with closing(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READONLY)) as connection:
            connection.set_busy_timeout(_BUSY_MILLISECONDS)
            connection.pragma("trusted_schema", "OFF")
            connection.execute("BEGIN")
            yield ForeignDatabase(path, connection)
    except apsw.Error as error:
        cause = _CAUSES.get(type(error), "cannot be read.")
        raise StorageError(f"The database {path} {cause} (SQLite: {error})") from error
    except UnicodeDecodeError as error:
        raise StorageError(f"The database {path} holds text that is not UTF-8. Try one of its backups.") from error
