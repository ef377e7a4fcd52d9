"""Connections to the file, and SQLite's errors in our words."""

import json
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import apsw

from memwell.errors import StorageError
from memwell.records import Envelope, Memory, Principal, View
from memwell.storage.engine import Row, VectorIndex
from memwell.storage.recording import Recording

BUSY_SECONDS = 60

_PRAGMAS = {
    # A commit is on disk before anyone is told that it was stored.
    "synchronous": "FULL",
    "checkpoint_fullfsync": "ON",
    "foreign_keys": "ON",
    # Erased text is overwritten, not just marked free.
    "secure_delete": "ON",
    # In KiB. Memory mapping would be faster, but it counts the whole file as resident.
    "cache_size": -16_000,
    "temp_store": "MEMORY",
    # The log shrinks again after a large import.
    "journal_size_limit": 16 * 1024 * 1024,
    "trusted_schema": "OFF",
}

_LOCK_POLL_SECONDS = 0.002
# The lines of an integrity check that report no damage. An interrupted reindex leaves pages that belong to no table.
_HARMLESS = re.compile(r"ok|\*\*\* in database main \*\*\*|Page \d+: never used")

_REPAIR = "Run `memwell reindex`; if that fails too, `memwell restore` a backup."
_ERROR_MESSAGES: dict[type[apsw.Error], str] = {
    apsw.CorruptError: f"is damaged. {_REPAIR}",
    apsw.NotADBError: (
        "is not an SQLite database, or its header is damaged. "
        "Set MCP_MEMORY_DB_PATH to another file, or `memwell restore` a backup."
    ),
    apsw.FullError: "cannot grow because the disk is full. Free some space and try again; what was stored is safe.",
    apsw.ReadOnlyError: "or its folder is read-only. Make both writable, or set MCP_MEMORY_DB_PATH elsewhere.",
    apsw.CantOpenError: (
        "cannot be opened. Check that it is a file and that its folder is not read-only, "
        "or set MCP_MEMORY_DB_PATH elsewhere."
    ),
    apsw.BusyError: f"stayed locked by another process for {BUSY_SECONDS} seconds. Try again.",
    apsw.IOError: "could not be read or written. Check that the disk is neither full nor failing.",
}


@contextmanager
def reporting_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except apsw.Error as error:
        cause = _ERROR_MESSAGES.get(type(error), f"cannot be used. {_REPAIR}")
        raise StorageError(f"The database {path} {cause} (SQLite: {error})") from error


@contextmanager
def inspecting(path: Path) -> Iterator[apsw.Connection]:
    """One snapshot of a file that may not be ours. Unlike a writer, this never folds the log into it on closing."""
    with reporting_errors(path):
        try:
            connection = connect(path, read_only=True)
        except apsw.ReadOnlyError as error:
            if getattr(error, "extendedresult", None) != apsw.SQLITE_READONLY_ROLLBACK:
                raise
            # A crash left a journal, which only a writer may play back. Even without it, the file shows its owner.
            flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
            connection = apsw.Connection(f"{path.absolute().as_uri()}?immutable=1", flags=flags)
        with closing(connection), connection:
            yield connection


def connect(path: Path, *, read_only: bool = False) -> apsw.Connection:
    flags = apsw.SQLITE_OPEN_READONLY if read_only else apsw.SQLITE_OPEN_READWRITE
    connection = apsw.Connection(str(path), flags=flags, statementcachesize=256)
    connection.set_busy_handler(wait_for_lock)
    # Otherwise a statement is compiled again whenever the value of its LIMIT is bound.
    connection.config(apsw.SQLITE_DBCONFIG_ENABLE_QPSG, 1)
    try:
        for name, value in _PRAGMAS.items():
            connection.pragma(name, value)
    except apsw.Error:
        connection.close()
        raise
    return connection


def wait_for_lock(attempts: int) -> bool:
    # SQLite's own handler backs off to 100 ms, and so keeps missing the gaps between an import's batches.
    time.sleep(_LOCK_POLL_SECONDS)
    return attempts * _LOCK_POLL_SECONDS < BUSY_SECONDS


def first_damage(connection: apsw.Connection, check: str) -> str | None:
    """Run one of SQLite's integrity checks, and return the first line that reports damage."""
    for (report,) in connection.execute(check).fetchall():
        for line in str(report).splitlines():
            if not _HARMLESS.fullmatch(line):
                return line
    return None


@lru_cache(maxsize=512)
def _in_dialect(sql: str) -> str:
    return re.sub(r"\beach\(", "json_each(", sql)


def _bindings(parameters: dict[str, Any]) -> dict[str, Any]:
    for name, value in parameters.items():
        if isinstance(value, list | tuple):
            parameters[name] = json.dumps(value, ensure_ascii=False)
    return parameters


class SqliteTransaction:
    def __init__(self, connection: apsw.Connection, view: View, now: int, vectors: VectorIndex | None = None) -> None:
        self.connection = connection
        self.view = view
        self.now = now
        self._vectors = vectors
        self.signer: Callable[[Memory], Envelope] | None = None
        self.sends_events = False
        self.principal: Principal | None = None
        self.recording: Recording | None = None

    @property
    def vector_index(self) -> VectorIndex:
        assert self._vectors, "this transaction was opened without a vector index"
        return self._vectors

    def rows(self, sql: str, /, **parameters: object) -> list[Row]:
        return self.connection.execute(_in_dialect(sql), _bindings(parameters)).fetchall()

    def value(self, sql: str, /, **parameters: object) -> Any:
        rows = self.rows(sql, **parameters)
        return rows[0][0] if rows else None

    def run(self, sql: str, /, **parameters: object) -> None:
        self.rows(sql, **parameters)

    def run_many(self, sql: str, parameters: Iterable[Mapping[str, object]], /) -> None:
        self.connection.executemany(_in_dialect(sql), (_bindings(dict(row)) for row in parameters))

    def stream(self, sql: str, /) -> Iterator[Row]:
        return iter(self.connection.execute(sql))

    def load(self, table: str, rows: Iterable[Row], /) -> None:
        columns = self.value("SELECT count(*) FROM pragma_table_info(:table)", table=table)
        self.connection.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * columns)})", rows)
