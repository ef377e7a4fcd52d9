"""Copying a whole store from one database into another, of either engine."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path

from memwell.errors import InvalidInput, StorageError
from memwell.records import EVERYTHING, Vectors
from memwell.storage import FORMAT_VERSION, changes, index, migrations
from memwell.storage.engine import Database, Row, RowRefused, Transaction
from memwell.storage.opening import needing_postgres_extra, open_database
from memwell.storage.sqlite import backups, location, schema
from memwell.storage.sqlite.database import SqliteDatabase

# A store that has rows in none of these holds nothing that anyone wrote.
_USER_TABLES = ("memories", "core_memory", "api_keys", "webhook_targets")
# Only running processes read the change log, and the new epoch makes them start over.
_UNCOPIED_TABLE = "changes"
# A chunk must come after its document.
_ORDER = {"memories": "ORDER BY key"}
# The columns that hold the key of the memory which a row belongs to.
_MEMORY_KEY_COLUMNS = ("memory", "key", "newer")
_SHOWN_CHARACTERS = 40
_SHOWN_VALUES = 3


class _Digest:
    """A checksum of rows that depends neither on their order nor on the engine that gave them."""

    def __init__(self) -> None:
        self.rows = self.total = 0

    def add(self, row: Row) -> None:
        plain = [int(value) if isinstance(value, bool) else value for value in row]
        self.total += int.from_bytes(hashlib.blake2b(repr(plain).encode(), digest_size=16).digest())
        self.rows += 1

    def adding(self, rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            self.add(row)
            yield row


def copy(source: Database, target: Database, progress: Callable[[int, int], None]) -> dict[str, int]:
    """Copy one snapshot in one transaction, read every table back, and return how many rows each has."""
    tables = [table for table in migrations.all_tables() if table != _UNCOPIED_TABLE]
    counts = {}
    with source.read(EVERYTHING) as reading, target.write(EVERYTHING) as writing:
        if any(writing.rows(f"SELECT 1 FROM {table} LIMIT 1") for table in _USER_TABLES):
            raise InvalidInput(f"{target.name} is in use already. Copy into an empty database; nothing was changed.")
        writing.vector_index.clear(writing)
        for table in (_UNCOPIED_TABLE, *reversed(tables)):
            writing.run(f"DELETE FROM {table}")
        for done, table in enumerate(tables):
            progress(done, len(tables) + 1)
            counts[table] = _copy_table(reading, writing, table)
        writing.vector_index.add_all(writing, _vectors(reading))
        writing.run("UPDATE mirrors SET sequence = 0")
        migrations.take_notice(writing)
        changes.start_epoch(writing)
    return counts


def _copy_table(reading: Transaction, writing: Transaction, table: str) -> int:
    sent, stored = _Digest(), _Digest()
    query = f"SELECT * FROM {table} {_ORDER.get(table, '')}"
    try:
        writing.load(table, sent.adding(reading.stream(query)))
    except RowRefused as refusal:
        (values,) = reading.rows(f"{query} LIMIT 1 OFFSET {refusal.row_index}")
        row = _describe_row(reading, table, dict(zip(refusal.columns, values, strict=True)))
        raise InvalidInput(f"Nothing was copied. {row} was refused: {refusal}. Change it, and copy again.") from refusal
    for stored_row in writing.stream(f"SELECT * FROM {table}"):
        stored.add(stored_row)
    if (sent.rows, sent.total) != (stored.rows, stored.total):
        raise StorageError(f"The table {table} did not read back as it was written, so nothing was copied.")
    return stored.rows


def _describe_row(tx: Transaction, table: str, row: dict[str, object]) -> str:
    """Name the memory that a refused row belongs to, and the row's longest values, which are the likely cause."""
    key = next((row[column] for column in _MEMORY_KEY_COLUMNS if column in row), None)
    sql = "SELECT coalesce(parent_id, id) FROM memories WHERE key = :key"
    id = tx.value(sql, key=key) if isinstance(key, int) else None
    names = {
        column: value
        for column, value in row.items()
        if isinstance(value, str) and value and column not in ("content", "secret", "token_hash")
    }
    longest = sorted(names, key=lambda column: -len(names[column].encode()))[:_SHOWN_VALUES]
    shown = ", ".join(f"{column} {_shortened(names[column])}" for column in longest)
    description = f"A row of {table}"
    if id:
        description += f" for the memory {id}"
    if shown:
        description += f" ({shown})"
    return description


def _shortened(text: str) -> str:
    if len(text) <= _SHOWN_CHARACTERS:
        return f'"{text}"'
    return f'"{text[:_SHOWN_CHARACTERS]}…" of {len(text.encode()):,} bytes'


def _vectors(tx: Transaction) -> Iterator[tuple[int, int, Vectors]]:
    space = index.space(tx)
    if space.model and space.dimensions:
        for key, shelf, data in tx.stream(f"SELECT memory, shelf, vectors FROM entries WHERE space = {space.number}"):
            yield key, shelf, Vectors(space.model, space.dimensions, data)


def copy_to(scratch: Path, address: Path | str, clock: Callable[[], int]) -> None:
    """Copy the store at `address` to the SQLite file `scratch`. If there is no store, no file is made."""
    _copy_to_file(scratch, address, clock)
    if scratch.exists():
        # Upgrade it now, since a later upgrade would keep a copy of the scratch file and leave a notice.
        SqliteDatabase(scratch, clock, keeps_copy=False).close()


def _copy_to_file(scratch: Path, address: Path | str, clock: Callable[[], int]) -> None:
    if isinstance(address, Path):
        path = location.locate(address).path
        if location.is_ours(path):
            backups.back_up(path, clock(), keep=0, out=scratch)
        return
    with needing_postgres_extra():
        from memwell.storage.postgres.inspection import reading
    with reading(address) as (format, tx):
        if 0 < format < FORMAT_VERSION:
            schema.write_file(scratch, format, tx)
    if format == FORMAT_VERSION:
        with closing(open_database(address, clock)) as source, closing(open_database(scratch, clock)) as target:
            copy(source, target, lambda done, total: None)
