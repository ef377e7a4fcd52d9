"""A copy of a store to try things on. The store itself is neither created nor upgraded."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from memwell.errors import StorageError
from memwell.storage import FORMAT_VERSION, copying
from memwell.storage.opening import NEEDS_EXTRA, open_database
from memwell.storage.sqlite import backups, earlier, location
from memwell.storage.sqlite.database import SqliteDatabase


def copy_to(scratch: Path, address: Path | str, clock: Callable[[], int]) -> None:
    """If there is no store at `address`, no file is made."""
    _copy(scratch, address, clock)
    if scratch.exists():
        # Upgraded here, it keeps no copy of its own, and nobody is told of an upgrade.
        SqliteDatabase(scratch, clock, keeps_copy=False).close()


def _copy(scratch: Path, address: Path | str, clock: Callable[[], int]) -> None:
    if isinstance(address, Path):
        path = location.locate(address).path
        if location.is_ours(path):
            backups.back_up(path, clock(), keep=0, out=scratch)
        return
    try:
        from memwell.storage.postgres.inspection import reading
    except ImportError as error:
        raise StorageError(NEEDS_EXTRA) from error
    with reading(address) as (format, tx):
        if 0 < format < FORMAT_VERSION:
            earlier.write(scratch, format, tx)
    if format == FORMAT_VERSION:
        with closing(open_database(address, clock)) as source, closing(open_database(scratch, clock)) as target:
            copying.copy(source, target, lambda done, total: None)
