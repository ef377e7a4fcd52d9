"""The file's format: its marks, its migrations and its derived tables."""

import re
from pathlib import Path
from string import Template

import apsw

from memwell.errors import StorageError

APPLICATION_ID = int.from_bytes(b"MemW")
FORMAT_VERSION = 1

_SHARED = Path(__file__).parent.parent / "schema"
_SPELLINGS = {
    "serial": "INTEGER PRIMARY KEY AUTOINCREMENT",
    "key": "INTEGER PRIMARY KEY",
    "blob": "BLOB",
    "clustered": "WITHOUT ROWID",
}
_SIGNS = "CREATE TABLE signs (memory INTEGER PRIMARY KEY, records BLOB NOT NULL);"


def _script(file: Path) -> str:
    return Template(file.read_text(encoding="utf-8")).substitute(_SPELLINGS)


def format_of(connection: apsw.Connection, path: Path) -> int:
    version: int = connection.pragma("user_version")
    if version > FORMAT_VERSION:
        raise StorageError(
            f"The database {path} was written by a newer Memwell: its format is {version}, and this one "
            f"reads up to {FORMAT_VERSION}. Upgrade Memwell; the file was not changed."
        )
    return version


def migrate(connection: apsw.Connection, path: Path) -> int:
    """Bring the file to the present format in one transaction, and return the format that it had."""
    if format_of(connection, path) == FORMAT_VERSION:
        return FORMAT_VERSION
    connection.execute("BEGIN IMMEDIATE")
    # Another process may have done the work while this one waited for the lock.
    found = format_of(connection, path)
    for file in sorted(_SHARED.glob("[0-9]*.sql"))[found:]:
        connection.execute(_script(file))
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
    script = _script(_SHARED / "indexes.sql") + _SIGNS
    tables = [(name,) for name in re.findall(r"CREATE TABLE (\w+)", script)]
    connection.pragma("writable_schema", "ON")
    try:
        connection.executemany("DELETE FROM sqlite_schema WHERE tbl_name = ?", tables)
    finally:
        connection.pragma("writable_schema", "RESET")
    connection.execute(script)
