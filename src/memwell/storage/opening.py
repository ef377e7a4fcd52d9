"""Opening a store on whichever engine its address names."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from memwell.errors import StorageError
from memwell.storage.engine import Database
from memwell.storage.sqlite.database import SqliteDatabase
from memwell.storage.sqlite.location import locate


@contextmanager
def needing_postgres_extra() -> Iterator[None]:
    """Wrap an import of the PostgreSQL code, so that a missing driver is reported with the way to install it."""
    try:
        yield
    except ImportError as error:
        raise StorageError(
            "PostgreSQL needs Memwell's `postgres` extra. From a checkout: pipx install --force '.[postgres]'"
        ) from error


def open_database(address: Path | str, clock: Callable[[], int]) -> Database:
    if isinstance(address, Path):
        return SqliteDatabase(locate(address).path, clock)
    with needing_postgres_extra():
        from memwell.storage.postgres.database import PostgresDatabase
    return PostgresDatabase(address, clock)
