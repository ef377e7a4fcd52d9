"""The archive's file, which holds past sessions and commits apart from the notes."""

from pathlib import Path

from memwell.journal import state_folder


def archive_path(home: Path) -> Path:
    """Hooks look here before they import anything else of the archive."""
    return state_folder(home) / "archive.db"
