"""The folders whose own store, made by `--working-dir`, takes the place of the main one.

The list lies in the user's home folder, so a store that arrives with a cloned repository counts for nothing.
"""

import json
import os
from pathlib import Path

from memwell.settings.options import VECTOR_DATABASE
from memwell.workspace.projects import CONFIG_FILE, Project

_OWN_NAME = f"{VECTOR_DATABASE.stem}.memwell.db"


def list_path(home: Path) -> Path:
    return home / CONFIG_FILE.parent / "working-dirs.json"


def accepted(home: Path) -> list[str]:
    """Raises ValueError if the file is broken."""
    try:
        return [str(folder) for folder in json.loads(list_path(home).read_bytes())]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except (OSError, TypeError) as error:
        raise ValueError(str(error)) from error


def with_folder(home: Path, folder: Path) -> str:
    """The file's text once the folder is in it. A broken list starts anew."""
    try:
        folders = accepted(home)
    except ValueError:
        folders = []
    return json.dumps(sorted({*folders, str(folder)}), indent=2) + "\n"


def candidates(start: Path, project: Project | None, real_home: Path) -> list[Path]:
    """The folders whose store could be that of `start`, the nearest first. None lies outside its repository."""
    folders = [start, *start.parents]
    if project and not project.is_unmarked:
        folders = [*(folder for folder in folders if folder.is_relative_to(project.root)), Path(project.path)]
    return [folder for folder in folders if not real_home.is_relative_to(folder)]


def has_store(folder: Path) -> bool:
    database = folder / VECTOR_DATABASE
    return os.path.isfile(database) or os.path.isfile(database.with_name(_OWN_NAME))  # noqa: PTH113 - it never raises


def is_own_database(file: Path | None) -> bool:
    return file is not None and file.name in (VECTOR_DATABASE.name, _OWN_NAME)
