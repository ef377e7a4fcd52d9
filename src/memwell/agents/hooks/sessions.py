"""What an agent session has been shown, so that nothing is said twice, and what it is still to be told."""

import json
import os
import time
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from memwell import journal
from memwell.clients.core.events import Event
from memwell.recall.request import Request

_KEPT_SECONDS = 30 * 86_400
# A waiting request holds the user's words, and after this long they are no longer what the session is about.
_WAITING_SECONDS = 3_600
# How many requests of one kind may wait. The oldest give way.
_MOST_WAITING, _MOST_WAITING_FILES = {"start": 1, "prompt": 2, "failure": 2}, 20
_CLAIM = "claim "


def file_name(session: str) -> str:
    """A session's id comes from outside, and may hold anything."""
    plain = "".join(sign for sign in session if sign.isascii() and sign.isalnum())[:40]
    return f"{plain}-{zlib.crc32(session.encode()):08x}"


class Session:
    """Marks in a file of the session's own, and a file for each request that waits.

    Hooks that run at once need no lock. Each appends its marks as one line, and a line that repeats a mark of an
    earlier one does not count.
    """

    def __init__(self, home: Path, event: Event) -> None:
        # A subagent has its own context, and has seen nothing of its parent's. Without an id, a day is a session.
        name = (event.session or time.strftime("%Y%m%d")) + event.subagent
        folder = journal.state_folder(home) / "hooks"
        self._file, self._waiting_folder = folder / "sessions" / file_name(name), folder / "waiting"
        self.marks: list[str] = []
        self._read()

    def _read(self) -> set[str]:
        """Returns the claims that count."""
        counted: dict[str, None] = {}
        with suppress(FileNotFoundError):
            for line in self._file.read_bytes().decode(errors="replace").splitlines():
                if counted.keys().isdisjoint(marks := line.split("\t")):
                    counted |= dict.fromkeys(marks)
        self.marks = [mark for mark in counted if not mark.startswith(_CLAIM)]
        return {mark for mark in counted if mark.startswith(_CLAIM)}

    def add(self, marks: Sequence[str]) -> None:
        journal.write_private(self._file, "".join(f"{mark}\n" for mark in marks), append=True)

    def claim(self, marks: Sequence[str]) -> bool:
        """Add all of them, or none if another hook has added one of them meanwhile."""
        claim, known = _CLAIM + os.urandom(6).hex(), set(self.marks)
        self.add(["\t".join([claim, *(mark for mark in marks if mark not in known)])])
        return claim in self._read()

    def forget(self, *beginnings: str) -> None:
        self._read()
        if self.marks:
            self.marks = [mark for mark in self.marks if not mark.startswith(beginnings)]
            journal.write_private(self._file, "".join(f"{mark}\n" for mark in self.marks))

    def postpone(self, request: Request) -> None:
        if request.text:
            from memwell.trust.redaction import scrub

            request = request._replace(text=scrub(request.text)[0])
        name = f"{self._file.name}.{time.time_ns()}-{os.urandom(4).hex()}.{request.event}"
        journal.write_json_atomically(self._waiting_folder / name, request._asdict())
        alike = [file for file in self._waiting_files() if file.suffix == f".{request.event}"]
        self.settle(alike[: -_MOST_WAITING.get(request.event, _MOST_WAITING_FILES)])

    def waiting(self) -> dict[Path, Request]:
        """The oldest first. They stay until `settle`, so that a hook that fails loses none."""
        requests = {}
        for file in self._waiting_files():
            # Another hook may have settled it, or another release written it.
            with suppress(OSError, ValueError, TypeError):
                requests[file] = Request(**json.loads(file.read_bytes()))
        return requests

    def settle(self, files: Iterable[Path]) -> None:
        for file in files:
            with suppress(OSError):
                file.unlink()

    def end(self) -> None:
        """The marks stay, since the session may be resumed."""
        self.settle(self._waiting_files())

    def _waiting_files(self) -> list[Path]:
        """This also removes what has waited too long in any session."""
        own = []
        with suppress(OSError):
            for file in sorted(self._waiting_folder.iterdir()):
                with suppress(OSError):
                    seconds = _KEPT_SECONDS if file.suffix == ".start" else _WAITING_SECONDS
                    if file.stat().st_mtime < time.time() - seconds:
                        file.unlink()
                    elif file.name.startswith(f"{self._file.name}."):
                        own.append(file)
        return own

    def sweep(self) -> None:
        """Remove the files of sessions that are long over."""
        for file in self._file.parent.glob("*"):
            with suppress(OSError):
                if file.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    file.unlink()
