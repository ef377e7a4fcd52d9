"""Opening a store on whichever engine its address names."""

from collections.abc import Callable
from pathlib import Path

from memwell.errors import StorageError
from memwell.storage.engine import Database
from memwell.storage.sqlite.database import SqliteDatabase
from memwell.storage.sqlite.location import locate

NEEDS_EXTRA = "PostgreSQL needs Memwell's `postgres` extra. From a checkout: pipx install --force '.[postgres]'"


def open_database(address: Path | str, clock: Callable[[], int]) -> Database:
    if isinstance(address, Path):
        return SqliteDatabase(locate(address).path, clock)
    try:
        from memwell.storage.postgres.database import PostgresDatabase
    except ImportError as error:
        raise StorageError(NEEDS_EXTRA) from error
    return PostgresDatabase(address, clock)
