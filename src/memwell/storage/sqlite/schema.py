"""The file's format: its marks, its migrations and its derived tables."""

from pathlib import Path

import apsw

from memwell.storage import layout
from memwell.storage.layout import FORMAT_VERSION
from memwell.storage.sqlite import APPLICATION_ID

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


def migrate(connection: apsw.Connection, path: Path) -> int:
    """Bring the file to the present format in one transaction, and return the format that it had."""
    if format_of(connection, path) == FORMAT_VERSION:
        return FORMAT_VERSION
    connection.execute("BEGIN IMMEDIATE")
    # Another process may have done the work while this one waited for the lock.
    found = format_of(connection, path)
    for script in layout.migrations(_SPELLINGS, found):
        connection.execute(script)
    if found == 0:
        recreate_indexes(connection)
    connection.pragma("application_id", APPLICATION_ID)
    connection.pragma("user_version", FORMAT_VERSION)
    connection.execute("COMMIT")
    return found


def recreate_indexes(connection: apsw.Connection) -> None:
    """Within a transaction, swap the derived tables for empty ones without reading a page of theirs.

    DROP TABLE walks the table, and fails on a damaged one. Their pages come back with the next VACUUM.
    """
    script = layout.derived(_SPELLINGS) + _SIGNS
    tables = [(name,) for name in layout.tables_in(script)]
    connection.pragma("writable_schema", "ON")
    try:
        connection.executemany("DELETE FROM sqlite_schema WHERE tbl_name = ?", tables)
    finally:
        connection.pragma("writable_schema", "RESET")
    connection.execute(script)
