"""What init remembers, so that uninstall can leave each file exactly as it was.

Removing Memwell's parts from a file cannot tell whether the file itself, an empty `"hooks": {}` or a final newline was
there before. So init tries the removal straight away, and records the lines in which the result differs from the
original.
"""

import hashlib
import json
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from memwell.agents.setup import files
from memwell.errors import InvalidInput
from memwell.journal import state_folder


class Ledger:
    def __init__(self, home: Path) -> None:
        self.path = state_folder(home) / "installed.json"
        document = files.read_object(self.path)
        self._files: dict[str, Any] = files.member(document, "files")
        self._forgotten: set[str] = set()
        # The folders that init made, and the projects that it was run in.
        try:
            self.folders = set(map(Path, document.get("folders", ())))
            self.projects = set(map(Path, document.get("projects", ())))
        except TypeError:
            raise InvalidInput(f"{self.path} is damaged. Delete it and try again.") from None

    def __contains__(self, path: Path) -> bool:
        return str(path) in self._files

    @property
    def paths(self) -> list[Path]:
        return list(map(Path, self._files))

    def created(self, path: Path) -> bool:
        return files.member(self._files, str(path)).get("existed") is False

    def remember(self, path: Path, original: str | None, without_ours: str) -> None:
        lines = without_ours.splitlines(keepends=True)
        wanted = (original or "").splitlines(keepends=True)
        steps = SequenceMatcher(None, lines, wanted).get_opcodes()
        patch = [[start, end, "".join(wanted[i:j])] for step, start, end, i, j in steps if step != "equal"]
        self._forgotten.discard(str(path))
        self._files[str(path)] = {"existed": original is not None, "digest": _digest(without_ours), "patch": patch}

    def original(self, path: Path, without_ours: str) -> str | None:
        """The text to restore after our part is removed, or None to delete the file. Others' later edits are kept."""
        record = files.member(self._files, str(path))
        if record.get("digest") != _digest(without_ours):
            return without_ours or None
        lines = without_ours.splitlines(keepends=True)
        for start, end, text in reversed(record["patch"]):
            lines[start:end] = [text]
        return "".join(lines) if record["existed"] else None

    def forget(self, path: Path) -> None:
        """The record lasts until the ledger is saved, since another part of the file may still be removed."""
        self._forgotten.add(str(path))

    def text(self) -> str | None:
        kept = {path: record for path, record in self._files.items() if path not in self._forgotten}
        if not kept:
            return None
        places = {"folders": sorted(map(str, self.folders)), "projects": sorted(map(str, self.projects))}
        return json.dumps({"files": kept} | places, indent=2) + "\n"


def _digest(text: str) -> str:
    return hashlib.sha256(files.encoded(text)).hexdigest()
