"""Opening the archive. A search opens it anew, so that the user may delete the file at any time."""

import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Self

import apsw

from memwell.errors import StorageError
from memwell.records import EVERYTHING
from memwell.storage.archive import archive_path
from memwell.storage.engine import Transaction
from memwell.storage.sqlite.connection import SqliteTransaction, wait_for_lock
from memwell.storage.sqlite.files import create_private_file

_APPLICATION_ID = int.from_bytes(b"MemA")
_FORMAT = 1
_READER_WAITS_MILLISECONDS = 300
# A power cut may lose the last commits, which the next run reads again.
_WRITERS_PRAGMAS = {
    "journal_mode": "WAL",
    "synchronous": "NORMAL",
    "foreign_keys": "ON",
    "secure_delete": "ON",
    "cache_size": -32_000,
    "journal_size_limit": 16 * 1024 * 1024,
}


class ArchiveError(StorageError):
    """The archive cannot be used. The notes are in another file, and are not affected."""


@contextmanager
def reading(home: Path) -> Iterator[Transaction | None]:
    """A snapshot, which never waits for the indexer. None if there is no archive."""
    path = archive_path(home)
    if not path.is_file():
        yield None
        return
    with _reporting_errors(path), closing(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READONLY)) as connection:
        connection.set_busy_timeout(_READER_WAITS_MILLISECONDS)
        connection.execute("BEGIN")
        yield _transaction(connection) if _has_tables(connection, path) else None


class Archive:
    """A connection for writing. It creates the archive if there is none."""

    def __init__(self, home: Path) -> None:
        self.home, self.path = home, archive_path(home)
        create_private_file(self.path)
        with _reporting_errors(self.path):
            self._connection = apsw.Connection(str(self.path), statementcachesize=128)
            try:
                self._prepare()
            except BaseException:
                self._connection.close()
                raise

    def _prepare(self) -> None:
        connection = self._connection
        connection.set_busy_handler(wait_for_lock)
        is_new = not _has_tables(connection, self.path)
        for name, value in _WRITERS_PRAGMAS.items():
            connection.pragma(name, value)
        if is_new:
            with self.write() as tx:
                if not _has_tables(connection, self.path):
                    connection.execute(Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")).fetchall()
                    connection.pragma("application_id", _APPLICATION_ID)
                    connection.pragma("user_version", _FORMAT)
                    # It tells a process with cached vectors that the archive has been built again.
                    set_fact(tx, "identity", os.urandom(8).hex())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with _reporting_errors(self.path):
            self._connection.close()

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        with _reporting_errors(self.path), self._connection:
            yield _transaction(self._connection)

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        with _reporting_errors(self.path):
            self._connection.execute("BEGIN IMMEDIATE")
            try:
                yield _transaction(self._connection)
                self._connection.execute("COMMIT")
            finally:
                if self._connection.in_transaction:
                    self._connection.execute("ROLLBACK")


def fact(tx: Transaction, name: str) -> Any:
    return tx.value("SELECT value FROM facts WHERE name = :name", name=name)


def set_fact(tx: Transaction, name: str, value: str | int | bytes) -> None:
    tx.run("INSERT OR REPLACE INTO facts VALUES (:name, :value)", name=name, value=value)


def _transaction(connection: apsw.Connection) -> Transaction:
    return SqliteTransaction(connection, EVERYTHING, time.time_ns() // 1_000_000)


def _has_tables(connection: apsw.Connection, path: Path) -> bool:
    if not connection.execute("SELECT count(*) FROM sqlite_schema").get:
        return False
    if connection.pragma("application_id") != _APPLICATION_ID:
        raise ArchiveError(f"{path} belongs to another program. Move it away, and run `memwell archive`.")
    if connection.pragma("user_version") > _FORMAT:
        raise ArchiveError(f"The archive {path} was written by a newer Memwell. Upgrade this one.")
    return True


@contextmanager
def _reporting_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (apsw.CorruptError, apsw.NotADBError) as error:
        raise ArchiveError(
            f"The archive {path} is damaged. Your notes are not affected. "
            f"Run `memwell archive --rebuild` to build it again. (SQLite: {error})"
        ) from error
    except apsw.Error as error:
        raise ArchiveError(f"The archive {path} cannot be used. Your notes are not affected. ({error})") from error
