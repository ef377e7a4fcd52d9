"""What an agent session has been shown, so that nothing is said twice, and what it is still to be told."""

import json
import os
import time
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from memwell import journal
from memwell.clients.core.events import Event
from memwell.recall.request import Request

_KEPT_SECONDS = 30 * 86_400
# Of the requests that wait for an event that can carry their answer, only the latest are asked.
_MOST_POSTPONED = 6


def file_name(session: str) -> str:
    """A session's id comes from outside, and may hold anything."""
    plain = "".join(sign for sign in session if sign.isascii() and sign.isalnum())[:40]
    return f"{plain}-{zlib.crc32(session.encode()):08x}"


class Session:
    """Marks in a file of the session's own. Hooks that run at once each append theirs."""

    def __init__(self, home: Path, event: Event) -> None:
        # A subagent has its own context, and has seen nothing of its parent's. Without an id, a day is a session.
        name = (event.session or time.strftime("%Y%m%d")) + event.subagent
        self._file = journal.state_folder(home) / "hooks" / "sessions" / file_name(name)
        self.marks: list[str] = []
        with suppress(FileNotFoundError):
            self.marks = self._file.read_bytes().decode(errors="replace").splitlines()

    def add(self, marks: Sequence[str]) -> None:
        if marks:
            self.marks = [*self.marks, *marks]
            journal.write_private(self._file, "".join(f"{mark}\n" for mark in marks), append=True)

    def forget(self, kind: str) -> None:
        if self.marks:
            self.marks = [mark for mark in self.marks if not mark.startswith(kind)]
            journal.write_private(self._file, "".join(f"{mark}\n" for mark in self.marks))

    def postpone(self, request: Request) -> None:
        journal.write_private(self._file.with_suffix(".waiting"), json.dumps(request._asdict()) + "\n", append=True)

    def take_postponed(self) -> list[Request]:
        """Of hooks that run at once, only one gets them."""
        taken = self._file.with_suffix(f".{os.getpid()}")
        try:
            self._file.with_suffix(".waiting").replace(taken)
        except OSError:
            return []
        requests = [Request(**record) for record in journal.read(taken)]
        taken.unlink()
        earlier, latest = requests[:-_MOST_POSTPONED], requests[-_MOST_POSTPONED:]
        return [request for request in earlier if request.event == "start"][:1] + latest

    def sweep(self) -> None:
        """Remove the files of sessions that are long over."""
        for file in self._file.parent.glob("*"):
            with suppress(OSError):
                if file.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    file.unlink()
