"""Snapshots of the file, taken and put back through SQLite so that other processes may keep running."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import apsw

from memwell.errors import InvalidInput, StorageError
from memwell.records import EVERYTHING
from memwell.storage import changes
from memwell.storage.sqlite import location, schema, snapshots
from memwell.storage.sqlite.connection import connect, first_damage, reporting_errors
from memwell.storage.sqlite.database import SqliteDatabase, use_write_ahead_log
from memwell.storage.sqlite.files import create_private_file, remove


def back_up(path: Path, now: int, keep: int, out: Path | None = None) -> Path:
    """Write a snapshot to `out`, or beside the database, where only the newest `keep` stay (0 keeps all)."""
    if location.owner_of(path) is None:
        raise StorageError(f"There is no database at {path} yet, so there is nothing to back up.")
    if out and out.exists():
        raise InvalidInput(f"{out} exists already. Give the backup a name that is free.")
    with snapshots.copy_lock(path):
        target = out or snapshots.free_name(path, "backup", now)
        try:
            snapshots.write_whole(path, target)
        except OSError as error:
            raise StorageError(
                f"The backup {target} cannot be written: {error.strerror}. Check its folder and the disk."
            ) from error
    if out is None and keep:
        for old in snapshots.named(path, "backup")[:-keep]:
            old.unlink(missing_ok=True)
    return target


def restore(path: Path, snapshot: Path, clock: Callable[[], int]) -> Path | None:
    """Replace the database with `snapshot`, and return where its present state was kept."""
    _check_backup(snapshot)
    if path.exists() and snapshot.samefile(path):
        raise InvalidInput(f"{snapshot} is the database itself. Name a backup.")
    create_private_file(path)
    with snapshots.copy_lock(path), _upgraded_copy(snapshot, path, clock) as source:
        try:
            return _replace(path, source, clock)
        except StorageError as error:
            if not isinstance(error.__cause__, apsw.CorruptError | apsw.NotADBError):
                raise
        aside = _move_aside(path, clock())
        create_private_file(path)
        _replace(path, source, clock)
        return aside


@contextmanager
def _upgraded_copy(snapshot: Path, path: Path, clock: Callable[[], int]) -> Iterator[apsw.Connection]:
    """A copy of the snapshot in the present format and a new epoch, so that running servers can go on with it."""
    ready = path.with_name(f".{path.name}.restoring")
    try:
        remove(ready)
        create_private_file(ready)
        with (
            reporting_errors(path),
            closing(connect(snapshot, read_only=True)) as source,
            closing(connect(ready)) as target,
        ):
            snapshots.copy_pages(source, target)
        with closing(SqliteDatabase(ready, clock, keeps_copy=False)) as database:
            with database.write(EVERYTHING) as tx:
                changes.start_epoch(tx)
            with database.connection() as connection:
                yield connection
    finally:
        remove(ready)


def _replace(path: Path, source: apsw.Connection, clock: Callable[[], int]) -> Path | None:
    """Keep the present state and replace it under one write lock, so that no write falls between the two."""
    location.is_ours(path)  # Refuses another product's file.
    with reporting_errors(path), closing(connect(path)) as live:
        # In any other mode, the lock would also shut out the reader that keeps the present state.
        use_write_ahead_log(live)
        with live.backup("main", source, "main") as backup:
            # The first step takes the write lock and holds it to the end, even if it copies no page.
            backup.step(0)
            kept = snapshots.free_name(path, "backup", clock()) if location.is_ours(path) else None
            if kept:
                snapshots.write_whole(path, kept)
            backup.step()
    return kept


def _check_backup(snapshot: Path) -> None:
    if not snapshot.is_file():
        raise InvalidInput(f"There is no file at {snapshot}. Backups lie beside the database.")
    with snapshot.open("rb") as file:
        is_sqlite = file.read(16) == b"SQLite format 3\0"
    if not is_sqlite or location.owner_of(snapshot) != location.OURS:
        raise InvalidInput(f"{snapshot} is not a Memwell backup. Nothing was changed.")
    with reporting_errors(snapshot), closing(connect(snapshot, read_only=True)) as connection:
        schema.format_of(connection, snapshot)
        fault = first_damage(connection, "PRAGMA integrity_check(1000000000)")
    if fault:
        raise StorageError(f"The backup {snapshot} is damaged ({fault}). Nothing was changed; try an older one.")


def _move_aside(path: Path, now: int) -> Path:
    """For a file that SQLite cannot read, and so cannot copy."""
    aside = snapshots.free_name(path, "damaged", now)
    for suffix in ("", "-wal", "-shm"):
        if (file := Path(f"{path}{suffix}")).exists():
            file.replace(f"{aside}{suffix}")
    return aside
