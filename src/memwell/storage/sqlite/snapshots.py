"""Whole copies of the file: backups, and the copy that an upgrade keeps."""

import filecmp
import glob
import re
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import apsw

from memwell.errors import StorageError
from memwell.storage.sqlite.connection import connect, reporting_errors
from memwell.storage.sqlite.files import create_private_file, remove, rename_durably
from memwell.text.times import to_iso

_STAMP = r"\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-\d{3}Z"


def free_name(path: Path, word: str, now: int) -> Path:
    """A name beside `path` that holds the word and the time."""
    while True:
        stamp = re.sub("[:.]", "-", to_iso(now))
        name = path.with_name(f"{path.name}.{word}-{stamp}")
        if not name.exists():
            return name
        now += 1


def named(path: Path, words: str) -> list[Path]:
    """The files that `free_name` named with a word that matches the pattern `words`. The oldest come first."""
    files = path.parent.glob(f"{glob.escape(path.name)}.*")
    return sorted(file for file in files if re.fullmatch(rf"\.(?:{words})-{_STAMP}", file.name[len(path.name) :]))


def from_before_upgrades(path: Path) -> list[Path]:
    return named(path, r"format-\d+")


@contextmanager
def copy_lock(path: Path) -> Iterator[None]:
    """Backups, restores and upgrades wait for each other, however long one takes. Enter it before any write lock."""
    from filelock import FileLock  # Slow to import, and seldom needed.

    try:
        with FileLock(path.with_name(f".{path.name}.backup.lock")):
            yield
    except OSError as error:
        raise StorageError(
            f"A copy of {path} cannot be written: {error.strerror}. Check its folder and the disk."
        ) from error


def write_whole(path: Path, target: Path) -> None:
    """Copy the database. The copy gets its final name only once it is complete and on disk."""
    # One name for each database, so that its next copy clears away what a killed one has left.
    partial = target.with_name(f".{path.name}.{zlib.crc32(bytes(path.absolute())):x}.partial")
    try:
        remove(partial)
        create_private_file(partial)
        with reporting_errors(path), closing(connect(path)) as source, closing(connect(partial)) as copy:
            copy_pages(source, copy)
            copy.pragma("journal_mode", "DELETE")
        rename_durably(partial, target)
    finally:
        remove(partial)


def keep_before_upgrade(path: Path, found: int, now: int) -> Path:
    earlier = from_before_upgrades(path)
    target = free_name(path, f"format-{found}", now)
    write_whole(path, target)
    # An upgrade that was killed has left an identical copy. A copy that differs stays, since it may be the only one.
    for file in earlier:
        if file.is_file() and filecmp.cmp(file, target, shallow=False):
            file.unlink()
    return target


def copy_pages(source: apsw.Connection, target: apsw.Connection) -> None:
    with target.backup("main", source, "main") as backup:
        backup.step()
