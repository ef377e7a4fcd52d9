"""One process changes the archive at a time. The locks end with their process, however that ends.

Whoever is in a hurry holds a second lock while waiting, and a long run that sees this steps aside.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from memwell.journal import state_folder

_LOOK_EVERY_SECONDS = 0.2


class StepAside(BaseException):
    """Another process wants its turn. Like an interrupt, it must pass the handlers for unreadable input."""


def lock(home: Path, name: str) -> FileLock:
    folder = state_folder(home) / "locks"
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    return FileLock(folder / f"archive-{name}.lock", mode=0o600)


def is_held(home: Path, name: str) -> bool:
    with suppress(Timeout), lock(home, name).acquire(blocking=False):
        return False
    return True


class Turn:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._looked = time.monotonic()

    def step_aside_if_asked(self) -> None:
        if time.monotonic() - self._looked >= _LOOK_EVERY_SECONDS:
            self._looked = time.monotonic()
            if is_held(self._home, "next"):
                raise StepAside


@contextmanager
def turn(home: Path, *, in_a_hurry: bool) -> Iterator[Turn]:
    working = lock(home, "writing")
    with lock(home, "next"):
        if in_a_hurry:
            working.acquire()
    if not in_a_hurry:
        working.acquire()
    try:
        yield Turn(home)
    finally:
        working.release()
