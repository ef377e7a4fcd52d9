"""One SQLite file, shared by threads and processes."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import apsw

from memwell.errors import StorageError
from memwell.records import EVERYTHING, View
from memwell.storage import migrations
from memwell.storage.engine import Transaction
from memwell.storage.sqlite import schema
from memwell.storage.sqlite.connection import SqliteTransaction, connect, inspecting, reporting_errors, wait_for_lock
from memwell.storage.sqlite.files import create_private_file
from memwell.storage.sqlite.vector_index import SignBitIndex

# Each idle connection holds a page cache.
_IDLE_CONNECTIONS = 8
# In bytes: some 20,000 notes, which take under a second.
_QUICKLY_REWRITTEN = 64 * 1024 * 1024
# How long emptying the log waits for those who still read from it.
_READERS_MILLISECONDS = 5_000


class SqliteDatabase:
    def __init__(self, path: Path, clock: Callable[[], int], *, keeps_copy: bool = True) -> None:
        """Open our file at `path`, creating or upgrading it as needed. `keeps_copy` saves it before an upgrade."""
        self.path = path
        self.name = str(path)
        self._clock = clock
        self._vector_index = SignBitIndex()
        self._idle: list[apsw.Connection] = []
        self._closed = False
        self._pool_lock = threading.Lock()
        # Threads queue here, which is fairer and cheaper than polling the file's lock.
        self._writing = threading.Lock()
        create_private_file(path)
        self._file = path.stat()
        with inspecting(path) as connection:
            schema.format_of(connection, path)
        with self.connection() as connection:
            use_write_ahead_log(connection)
            self.format_found = schema.migrate(connection, path, clock, keeps_copy=keeps_copy)

    @contextmanager
    def connection(self) -> Iterator[apsw.Connection]:
        """Borrow the connection that was used last, since its cache is the warmest."""
        self._check_in_place()
        with reporting_errors(self.path):
            with self._pool_lock:
                idle = self._idle.pop() if self._idle else None
            connection = idle or connect(self.path)
            try:
                yield connection
            finally:
                self._release(connection)

    def _check_in_place(self) -> None:
        """SQLite would go on writing to a deleted file, and those writes would be lost at exit."""
        with suppress(OSError):
            if os.path.samestat(self.path.stat(), self._file):
                return
        raise StorageError(
            f"The database {self.path} was deleted, moved or replaced while it was open. "
            "Restart Memwell to use what is there now."
        )

    def _release(self, connection: apsw.Connection) -> None:
        if connection.in_transaction:
            connection.execute("ROLLBACK")
        with self._pool_lock:
            if not self._closed and len(self._idle) < _IDLE_CONNECTIONS:
                self._idle.append(connection)
                return
        connection.close()

    @contextmanager
    def read(self, view: View) -> Iterator[Transaction]:
        with self.connection() as connection:
            connection.execute("BEGIN")
            yield self._transaction(connection, view)

    @contextmanager
    def write(self, view: View) -> Iterator[Transaction]:
        with self._writing, self.connection() as connection:
            connection.execute("BEGIN IMMEDIATE")
            yield self._transaction(connection, view)
            connection.execute("COMMIT")

    @contextmanager
    def write_if_free(self, view: View) -> Iterator[Transaction | None]:
        if not self._writing.acquire(blocking=False):
            yield None
            return
        try:
            with self.connection() as connection, _without_waiting(connection):
                try:
                    connection.execute("BEGIN IMMEDIATE")
                except apsw.BusyError:
                    yield None
                else:
                    yield self._transaction(connection, view)
                    connection.execute("COMMIT")
        finally:
            self._writing.release()

    def _transaction(self, connection: apsw.Connection, view: View) -> SqliteTransaction:
        migrations.require_current_format(connection.pragma("user_version"), self.path)
        return SqliteTransaction(connection, view, self._clock(), self._vector_index)

    def drop_indexes(self, tx: Transaction) -> None:
        assert isinstance(tx, SqliteTransaction)
        schema.recreate_indexes(tx.connection)

    def compact(self) -> None:
        with self._writing, self.connection() as connection:
            # VACUUM builds a copy of the whole file, which belongs on disk.
            connection.execute("PRAGMA temp_store = FILE; VACUUM; PRAGMA temp_store = MEMORY")

    def scrub(self, *, at_any_cost: bool) -> bool:
        # Freed cells are zeroed, but when a page splits, copies of its cells stay behind in its unused middle.
        with self.read(EVERYTHING) as tx:
            erased, scrubbed = tx.rows("SELECT erased, scrubbed FROM state")[0]
        is_rewritten = erased == scrubbed
        if not is_rewritten and (at_any_cost or self.size() <= _QUICKLY_REWRITTEN):
            self.compact()
            with self.write(EVERYTHING) as tx:
                tx.run("UPDATE state SET scrubbed = :erased", erased=erased)
            is_rewritten = True
        return self.checkpoint() and is_rewritten

    def checkpoint(self) -> bool:
        """Empty the log into the file. False if a reader was in the way. Unlike closing, it reports a failure."""
        with self._writing, self.connection() as connection:
            connection.set_busy_timeout(_READERS_MILLISECONDS)
            try:
                is_blocked, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()[0]
            finally:
                connection.set_busy_handler(wait_for_lock)
        return not is_blocked

    def size(self) -> int:
        with self.connection() as connection:
            return int(connection.pragma("page_count") * connection.pragma("page_size"))

    def release_memory(self) -> None:
        with self._pool_lock:
            for connection in self._idle:
                connection.release_memory()

    def close(self) -> None:
        with self._pool_lock:
            self._closed = True
            idle, self._idle = self._idle, []
        with reporting_errors(self.path):
            for connection in idle:
                connection.close()


def use_write_ahead_log(connection: apsw.Connection) -> None:
    # When several processes switch a new file at once, SQLite reports it busy without calling the handler.
    attempts = 0
    while True:
        try:
            connection.pragma("journal_mode", "WAL")
        except apsw.BusyError:
            attempts += 1
            if not wait_for_lock(attempts):
                raise
        else:
            return


@contextmanager
def _without_waiting(connection: apsw.Connection) -> Iterator[None]:
    connection.set_busy_handler(None)
    connection.pragma("synchronous", "NORMAL")
    try:
        yield
    finally:
        if connection.in_transaction:
            connection.execute("ROLLBACK")
        connection.pragma("synchronous", "FULL")
        connection.set_busy_handler(wait_for_lock)
