"""The rule files that an agent has loaded. In doubt a file counts as not loaded."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from memwell.workspace.projects import Project, real_path


class RulePlaces(NamedTuple):
    home: Path
    # Where the agent keeps the user's settings.
    own_folder: Path
    # The working folder and all those above it, the nearest first.
    folders: Sequence[Path]
    project: Project | None

    @property
    def from_root_down(self) -> list[Path]:
        if not self.project:
            return list(self.folders[:1])
        root = real_path(self.project.root)
        return [folder for folder in reversed(self.folders) if folder.is_relative_to(root)]


class LoadedRules(NamedTuple):
    # The text of each file that is loaded whole.
    whole: dict[Path, str]
    # What is loaded of the others.
    beginnings: Sequence[str] = ()


def load_within(files: Iterable[Path], most_bytes: int) -> LoadedRules:
    """What these files import is not followed."""
    whole: dict[Path, str] = {}
    for file in files:
        text = read_start(file, most_bytes)
        most_bytes -= len(text.encode())
        if text and most_bytes <= 0:
            return LoadedRules(whole, [text])
        if text:
            whole[real_path(file)] = text
    return LoadedRules(whole)


def read_start(file: Path, most: int) -> str:
    """Empty for what is no readable file, since the agent cannot have loaded that either."""
    try:
        if not file.is_file():
            return ""
        with file.open("rb") as stream:
            return stream.read(most).decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    except (OSError, ValueError):
        return ""
