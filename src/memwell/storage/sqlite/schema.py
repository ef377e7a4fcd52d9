"""The file's format: its marks, its migrations and its derived tables."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import apsw

from memwell.errors import StorageError
from memwell.records import EVERYTHING
from memwell.storage import index, migrations
from memwell.storage.engine import Transaction
from memwell.storage.migrations import FORMAT_VERSION
from memwell.storage.sqlite import APPLICATION_ID, snapshots
from memwell.storage.sqlite.connection import SqliteTransaction, connect, reporting_errors
from memwell.storage.sqlite.files import create_private_file, remove, rename_durably

_SPELLINGS = {
    "serial": "INTEGER PRIMARY KEY AUTOINCREMENT",
    "key": "INTEGER PRIMARY KEY",
    "blob": "BLOB",
    "clustered": "WITHOUT ROWID",
    "to_json": "json_quote",
}
_SIGNS_TABLE = "CREATE TABLE signs (memory INTEGER PRIMARY KEY, records BLOB NOT NULL);"


def format_of(connection: apsw.Connection, path: Path) -> int:
    return migrations.check_format(connection.pragma("user_version"), path)


def create(connection: apsw.Connection, format: int) -> None:
    for script in [*migrations.migrations(_SPELLINGS, 0, format), migrations.derived(_SPELLINGS, format), _SIGNS_TABLE]:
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
        with snapshots.copy_lock(path), reporting_errors(path):
            return _migrate(connection, path, clock, keeps_copy=True)
    except StorageError as error:
        raise migrations.upgrade_error(path, found, error) from error


def _migrate(connection: apsw.Connection, path: Path, clock: Callable[[], int], *, keeps_copy: bool) -> int:
    connection.execute("BEGIN IMMEDIATE")
    # Another process may have done the work while this one waited for the lock.
    found = format_of(connection, path)
    # The copy is taken under the lock, so it holds all that the older release has acknowledged.
    copy = None
    if keeps_copy and 0 < found < FORMAT_VERSION:
        copy = snapshots.keep_before_upgrade(path, found, clock())
    tx = SqliteTransaction(connection, EVERYTHING, 0)
    try:
        if found == 0:
            create(connection, FORMAT_VERSION)
        elif found < FORMAT_VERSION:
            _upgrade(tx, found)
        if copy:
            migrations.leave_notice(tx, path, found, str(copy))
        connection.execute("COMMIT")
    except apsw.FullError:
        # The file is as it was, so its copy only takes up room. After other errors the commit may have succeeded.
        if copy:
            copy.unlink()
        raise
    return found


def _upgrade(tx: SqliteTransaction, found: int) -> None:
    additions = migrations.derived_additions(_SPELLINGS, found)
    for script in [*migrations.migrations(_SPELLINGS, found), *(additions or ())]:
        tx.connection.execute(script).fetchall()
    if additions is None:
        recreate_indexes(tx.connection, found)
        index.queue_everything(tx)
    elif found == 1:
        index.refresh_terms(tx)
    tx.connection.pragma("user_version", FORMAT_VERSION)


def recreate_indexes(connection: apsw.Connection, found: int = FORMAT_VERSION) -> None:
    """Within a transaction, swap the derived tables for empty ones without reading a page of theirs.

    DROP TABLE walks the table, and fails on a damaged one. Their pages come back with the next VACUUM.
    """
    script = migrations.derived(_SPELLINGS) + _SIGNS_TABLE
    tables = [(name,) for name in migrations.tables_in(migrations.derived({}, found) + script)]
    connection.pragma("writable_schema", "ON")
    try:
        connection.executemany("DELETE FROM sqlite_schema WHERE tbl_name = ?", tables)
    finally:
        connection.pragma("writable_schema", "RESET")
    connection.execute(script)


def write_file(path: Path, format: int, source: Transaction, prefix: str = "") -> None:
    """Make a file of that format from the tables of `source` whose names have the prefix. It is indexed later."""
    partial = path.with_name(f".{path.name}.partial")
    create_private_file(partial)
    try:
        remove(partial)
        create_private_file(partial)
        with reporting_errors(path), closing(connect(partial)) as connection:
            # The rows come in any order, so a chunk may come before its document.
            connection.pragma("foreign_keys", "OFF")
            with connection:
                create(connection, format)
                tx = SqliteTransaction(connection, EVERYTHING, 0)
                for table in migrations.tables_of(format):
                    tx.run(f"DELETE FROM {table}")
                    tx.load(table, source.stream(f"SELECT * FROM {prefix}{table}"))
                index.queue_everything(tx)
        rename_durably(partial, path)
    finally:
        remove(partial)


def emulate_current_format(connection: apsw.Connection) -> None:
    """Let this connection read an older file: a missing table reads as empty, and a missing column as its default."""
    connection.pragma("temp_store", "MEMORY")
    with closing(apsw.Connection(":memory:")) as present:
        create(present, migrations.FORMAT_VERSION)
        for table in migrations.all_tables():
            held, wanted = _defaults(connection, table), _defaults(present, table)
            if wanted.keys() - held.keys():
                columns = (f'"{name}"' if name in held else f'{value} AS "{name}"' for name, value in wanted.items())
                rows = f"FROM main.{table}" if held else "WHERE FALSE"
                connection.execute(f"CREATE TEMP VIEW {table} AS SELECT {', '.join(columns)} {rows}")


def _defaults(connection: apsw.Connection, table: str) -> dict[str, str]:
    return dict(connection.execute("SELECT name, coalesce(dflt_value, 'NULL') FROM pragma_table_info(?)", (table,)))
