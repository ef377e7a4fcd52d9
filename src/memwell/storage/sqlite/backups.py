"""Snapshots of the file, taken and put back through SQLite so that other processes may keep running."""

import glob
import re
import zlib
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import apsw

from memwell.errors import InvalidInput, StorageError
from memwell.records import EVERYTHING
from memwell.storage import changes
from memwell.storage.sqlite import location, schema
from memwell.storage.sqlite.connection import connect, reporting_errors
from memwell.storage.sqlite.database import SqliteDatabase
from memwell.storage.sqlite.files import create_private_file, remove, rename_durably
from memwell.text.times import to_iso

_DEFAULT_NAME = re.compile(r"\.backup-\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-\d{3}Z$")
# A reindex that was interrupted leaves pages that belong to no table.
_HARMLESS = re.compile(r"ok|\*\*\* in database main \*\*\*|Page \d+: never used")


def _stamped(path: Path, word: str, now: int) -> Path:
    return path.with_name(f"{path.name}.{word}-{re.sub('[:.]', '-', to_iso(now))}")


def back_up(path: Path, now: int, keep: int, out: Path | None = None) -> Path:
    """Write a snapshot to `out`, or beside the database, where only the newest `keep` stay (0 keeps all)."""
    if location.owner_of(path) is None:
        raise StorageError(f"There is no database at {path} yet, so there is nothing to back up.")
    target = out or _stamped(path, "backup", now)
    if target.exists():
        raise InvalidInput(f"{target} exists already. Give the backup a name that is free.")
    from filelock import FileLock  # Slow to import, and only a backup needs it.

    try:
        with FileLock(path.with_name(f".{path.name}.backup.lock")):
            _write_whole(path, target)
    except OSError as error:
        raise StorageError(
            f"The backup {target} cannot be written: {error.strerror}. Check its folder and the disk."
        ) from error
    if out is None and keep:
        beside = path.parent.glob(f"{glob.escape(path.name)}.backup-*")
        for old in sorted(file for file in beside if _DEFAULT_NAME.search(file.name))[:-keep]:
            old.unlink(missing_ok=True)
    return target


def _write_whole(path: Path, target: Path) -> None:
    """Under its final name a backup is always whole, and on disk."""
    # One name for each database, so that its next backup clears away what a killed one has left.
    partial = target.with_name(f".{path.name}.{zlib.crc32(bytes(path.absolute())):x}.partial")
    try:
        remove(partial)
        create_private_file(partial)
        with reporting_errors(path), closing(connect(path)) as source, closing(connect(partial)) as copy:
            _copy(source, copy)
            copy.pragma("journal_mode", "DELETE")
        rename_durably(partial, target)
    finally:
        remove(partial)


def restore(path: Path, snapshot: Path, clock: Callable[[], int]) -> Path | None:
    """Replace the database with `snapshot`, and return where its present state was kept."""
    _check(snapshot)
    if path.exists() and snapshot.samefile(path):
        raise InvalidInput(f"{snapshot} is the database itself. Name a backup.")
    kept = _keep_present_state(path, clock())
    create_private_file(path)
    with (
        reporting_errors(path),
        closing(connect(snapshot, read_only=True)) as source,
        closing(connect(path)) as live,
    ):
        _copy(source, live)
    with closing(SqliteDatabase(path, clock)) as database, database.write(EVERYTHING) as tx:
        changes.start_epoch(tx)
    return kept


def _check(snapshot: Path) -> None:
    if not snapshot.is_file():
        raise InvalidInput(f"There is no file at {snapshot}. Backups lie beside the database.")
    with snapshot.open("rb") as file:
        is_sqlite = file.read(16) == b"SQLite format 3\0"
    if not is_sqlite or location.owner_of(snapshot) != location.OURS:
        raise InvalidInput(f"{snapshot} is not a Memwell backup. Nothing was changed.")
    with reporting_errors(snapshot), closing(connect(snapshot, read_only=True)) as connection:
        schema.format_of(connection, snapshot)
        findings = connection.execute("PRAGMA integrity_check(1000000000)")
        lines = (line for (finding,) in findings for line in finding.splitlines())
        fault = next((line for line in lines if not _HARMLESS.fullmatch(line)), None)
    if fault:
        raise StorageError(f"The backup {snapshot} is damaged ({fault}). Nothing was changed; try an older one.")


def _keep_present_state(path: Path, now: int) -> Path | None:
    try:
        return back_up(path, now, keep=0) if location.is_ours(path) else None
    except StorageError as error:
        if not isinstance(error.__cause__, apsw.CorruptError | apsw.NotADBError):
            raise
    # SQLite cannot read the file, so it is moved aside as it is.
    aside = _stamped(path, "damaged", now)
    for suffix in ("", "-wal", "-shm"):
        if (file := Path(f"{path}{suffix}")).exists():
            file.replace(f"{aside}{suffix}")
    return aside


def _copy(source: apsw.Connection, target: apsw.Connection) -> None:
    with target.backup("main", source, "main") as backup:
        backup.step()
