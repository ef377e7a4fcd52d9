"""Creating, renaming and removing database files, which SQLite does not do for us."""

import os
from contextlib import suppress
from pathlib import Path

from memwell.errors import StorageError


def create_private_file(path: Path) -> None:
    """Memories are private: others on the machine may not read a file that we create."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
    except OSError as error:
        raise StorageError(
            f"The database {path} cannot be created: {error.strerror}. "
            "Check that its folder can be written and is not read-only, or choose another path."
        ) from error


def remove(path: Path) -> None:
    """Remove a database and its logs, which would otherwise be played back into the next one of this name."""
    for suffix in ("", "-wal", "-shm", "-journal"):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


def rename_durably(source: Path, target: Path) -> None:
    source.replace(target)
    # Windows and some network file systems cannot sync a folder.
    with suppress(OSError):
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
