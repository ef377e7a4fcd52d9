"""Reading another program's SQLite file, which stays as it is."""

import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import apsw

from memwell.errors import StorageError

_BUSY_MILLISECONDS = 5_000
_LOGS = ("-wal", "-journal")
_WITHOUT_ROWID = r"(?i)\bWITHOUT\s+ROWID\b[^)]*$"
_ERROR_MESSAGES: dict[type[apsw.Error], str] = {
    apsw.BusyError: "is locked by another program. Stop that program and try again.",
    apsw.CorruptError: "is cut short or damaged. Try one of its backups.",
    apsw.NotADBError: "is not an SQLite database, or its header is damaged.",
    apsw.CantOpenError: "cannot be opened. Copy it, with its -wal file, into a folder that can be written.",
    apsw.ReadOnlyError: "has unfinished work that only its own program can settle, or lies in a read-only folder.",
}


class ForeignDatabase:
    """One snapshot, with the commits that are still in the file's log."""

    def __init__(self, path: Path, connection: apsw.Connection) -> None:
        self.path = path
        self._connection = connection
        self._encoding = connection.pragma("encoding")
        self._definitions = dict(connection.execute("SELECT name, sql FROM sqlite_schema"))
        self.tables: set[str] = set(self._definitions)

    def count(self, table: str) -> int:
        return int(self._connection.execute(f"SELECT count(*) FROM {table}").get) if table in self.tables else 0

    def rows(self, table: str, clauses: str = "", *parameters: str | int) -> Iterator[dict[str, Any]]:
        """Rows by column name, with their `rowid`. A table that is missing has none.

        Text is read as bytes and decoded here, so that half a character does not end the reading.
        """
        if table not in self.tables:
            return
        names = [name for (name,) in self._connection.execute("SELECT name FROM pragma_table_info(?)", (table,))]
        quoted = ('"{}"'.format(name.replace('"', '""')) for name in names)
        columns = ", ".join(f"iif(typeof({name}) = 'text', CAST({name} AS BLOB), {name})" for name in quoted)
        rowid = "row_number() OVER ()" if re.search(_WITHOUT_ROWID, self._definitions[table]) else "rowid"
        for row in self._connection.execute(f"SELECT {rowid} AS rowid, {columns} FROM {table} {clauses}", parameters):
            values = (value.decode(self._encoding, "replace") if isinstance(value, bytes) else value for value in row)
            yield dict(zip(("rowid", *names), values, strict=True))


@contextmanager
def reading(path: Path) -> Iterator[ForeignDatabase]:
    real = path.resolve()
    # Even a reader creates files beside the database, unless it opens it as immutable. In a read-only folder that is
    # the only way, and it misses nothing as long as there is no log.
    is_immutable = not (os.access(real.parent, os.W_OK) or any(Path(f"{real}{end}").exists() for end in _LOGS))
    name = f"{real.as_uri()}?immutable=1" if is_immutable else str(real)
    try:
        with closing(apsw.Connection(name, flags=apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI)) as connection:
            connection.set_busy_timeout(_BUSY_MILLISECONDS)
            connection.pragma("trusted_schema", "OFF")
            connection.execute("BEGIN")
            yield ForeignDatabase(path, connection)
    except apsw.Error as error:
        cause = _ERROR_MESSAGES.get(type(error), "cannot be read.")
        raise StorageError(f"The database {path} {cause} (SQLite: {error})") from error
    except UnicodeDecodeError as error:
        raise StorageError(f"The database {path} holds text that is not UTF-8. Try one of its backups.") from error
