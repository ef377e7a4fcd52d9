"""The file's format: its marks, its migrations and its derived tables."""

from collections.abc import Callable
from pathlib import Path

import apsw

from memwell.errors import StorageError
from memwell.records import EVERYTHING
from memwell.storage import index, layout, upgrades
from memwell.storage.layout import FORMAT_VERSION
from memwell.storage.sqlite import APPLICATION_ID, snapshots
from memwell.storage.sqlite.connection import SqliteTransaction, reporting_errors

_SPELLINGS = {
    "serial": "INTEGER PRIMARY KEY AUTOINCREMENT",
    "key": "INTEGER PRIMARY KEY",
    "blob": "BLOB",
    "clustered": "WITHOUT ROWID",
    "to_json": "json_quote",
}
_SIGNS = "CREATE TABLE signs (memory INTEGER PRIMARY KEY, records BLOB NOT NULL);"


def format_of(connection: apsw.Connection, path: Path) -> int:
    return layout.check_format(connection.pragma("user_version"), path)


def create(connection: apsw.Connection, format: int) -> None:
    for script in [*layout.migrations(_SPELLINGS, 0, format), layout.derived(_SPELLINGS, format), _SIGNS]:
        connection.execute(script)
    connection.pragma("application_id", APPLICATION_ID)
    connection.pragma("user_version", format)


def migrate(connection: apsw.Connection, path: Path, clock: Callable[[], int], *, keeps_copy: bool) -> int:
    """Bring the file to the present format in one transaction, and return the format that it had."""
    found = format_of(connection, path)
    if found == FORMAT_VERSION:
        return found
    if found == 0 or not keeps_copy:
        return _migrate(connection, path, clock, keeps_copy=keeps_copy)
    try:
        with snapshots.taking_turns(path), reporting_errors(path):
            return _migrate(connection, path, clock, keeps_copy=True)
    except StorageError as error:
        raise upgrades.failure(path, found, error) from error


def _migrate(connection: apsw.Connection, path: Path, clock: Callable[[], int], *, keeps_copy: bool) -> int:
    connection.execute("BEGIN IMMEDIATE")
    # Another process may have done the work while this one waited for the lock.
    found = format_of(connection, path)
    # Taken under the write lock, the copy holds every write that the older release has acknowledged.
    copy = snapshots.keep_before_upgrade(path, found, clock()) if keeps_copy and 0 < found < FORMAT_VERSION else None
    tx = SqliteTransaction(connection, EVERYTHING, 0)
    try:
        if found == 0:
            create(connection, FORMAT_VERSION)
        elif found < FORMAT_VERSION:
            _upgrade(tx, found)
        if copy:
            upgrades.leave_notice(tx, path, found, str(copy))
        connection.execute("COMMIT")
    except apsw.FullError:
        # The file is as it was, so its copy only takes up room. After other errors the commit may have held.
        if copy:
            copy.unlink()
        raise
    return found


def _upgrade(tx: SqliteTransaction, found: int) -> None:
    additions = layout.derived_additions(_SPELLINGS, found)
    for script in [*layout.migrations(_SPELLINGS, found), *(additions or ())]:
        tx.connection.execute(script).fetchall()
    if additions is None:
        recreate_indexes(tx.connection, found)
        index.queue_everything(tx)
    tx.connection.pragma("user_version", FORMAT_VERSION)


def recreate_indexes(connection: apsw.Connection, found: int = FORMAT_VERSION) -> None:
    """Within a transaction, swap the derived tables for empty ones without reading a page of theirs.

    DROP TABLE walks the table, and fails on a damaged one. Their pages come back with the next VACUUM.
    """
    script = layout.derived(_SPELLINGS) + _SIGNS
    tables = [(name,) for name in layout.tables_in(layout.derived({}, found) + script)]
    connection.pragma("writable_schema", "ON")
    try:
        connection.executemany("DELETE FROM sqlite_schema WHERE tbl_name = ?", tables)
    finally:
        connection.pragma("writable_schema", "RESET")
    connection.execute(script)
