"""Checking the archive's file, and leaving no trace in it of what was removed."""

from contextlib import closing
from pathlib import Path

import apsw

from memwell.storage.archive import archive_path
from memwell.storage.archive.database import Archive, ArchiveError, fact, reading, set_fact
from memwell.storage.engine import Transaction
from memwell.storage.sqlite import files
from memwell.storage.sqlite.connection import wait_for_lock

_HAS_TRACES = "has_traces"


def damage(home: Path, *, thorough: bool = False) -> str | None:
    """What SQLite finds wrong. A file that cannot be used for another reason raises `ArchiveError`."""
    try:
        with reading(home) as tx:
            found = tx.value(f"PRAGMA {'integrity' if thorough else 'quick'}_check(1)") if tx else "ok"
            if tx and found == "ok" and tx.value("SELECT 1 FROM items WHERE NOT json_valid(steps) LIMIT 1"):
                return "the text of an item cannot be read"
    except ArchiveError as error:
        if isinstance(error.__cause__, apsw.CorruptError | apsw.NotADBError):
            return str(error.__cause__)
        raise
    return None if found == "ok" else " ".join(found.split())


def delete_file(home: Path) -> None:
    files.remove(archive_path(home))


def note_traces(tx: Transaction) -> None:
    """Call it in the transaction that removes text. If the process is then killed, the next run finishes the work."""
    set_fact(tx, _HAS_TRACES, 1)


def finish_erasing(archive: Archive) -> None:
    """Removed text lingers in the keyword index, in the unused parts of pages and in the write-ahead log."""
    with archive.read() as tx:
        if not fact(tx, _HAS_TRACES):
            return
    with archive.write() as tx:
        tx.run("INSERT INTO item_terms (item_terms) VALUES ('optimize')")
    try:
        with closing(apsw.Connection(str(archive.path), flags=apsw.SQLITE_OPEN_READWRITE)) as connection:
            connection.set_busy_handler(wait_for_lock)
            connection.execute("VACUUM")
            connection.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
    except apsw.Error as error:
        raise ArchiveError(
            f"What you removed can no longer be found, but {archive.path} still holds traces of it ({error}). "
            "Close other programs that have the file open, check the free space, and run `memwell archive`."
        ) from error
    with archive.write() as tx:
        set_fact(tx, _HAS_TRACES, 0)
