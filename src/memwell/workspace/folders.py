"""What a folder outside any repository is for, as far as its name and place tell."""

import os
from pathlib import Path

# One of these marks the top of a project.
MANIFESTS = (
    "pyproject.toml",
    "package.json",
    "Cargo.toml",
    "go.mod",
    "pom.xml",
    "composer.json",
    "Gemfile",
    ".hg",
    ".svn",
)

# People keep many projects side by side in folders with these names.
_COLLECTIONS = "code desktop dev documents downloads git github projects repos source src tmp work workspace"

_TEMPORARY = ("/tmp", "/var/tmp")
_TEMPORARY_VARIABLES = ("TMPDIR", "TEMP", "TMP")
# A desktop client may start its servers in its own folder, or in one of the system's.
_PROGRAMS = ("/Applications", "/System", "/snap", "/usr/bin", "/usr/lib", "/usr/share", "/usr/local/bin")
_EDITORS = ("/opt/cursor", "/opt/Cursor", "/opt/visual-studio-code", "/opt/vscode", "/opt/vscodium")
_PROGRAM_VARIABLES = ("SYSTEMROOT", "PROGRAMFILES", "PROGRAMFILES(X86)")
_PROGRAMS_AT_HOME = ("AppData", "Applications", "Library/Application Support", "Library/Containers")
_EDITORS_AT_HOME = (".cursor-server", ".cursor/extensions", ".vscode", ".vscode-server", ".vscode-server-insiders")


def temporary_folders() -> set[Path]:
    # `tempfile` would tell, but hooks cannot afford its import.
    named = filter(None, map(os.environ.get, _TEMPORARY_VARIABLES))
    return {Path(os.path.realpath(folder)) for folder in (*_TEMPORARY, *named)}


def belongs_to_a_program(folder: Path, home: Path) -> bool:
    # An AppImage runs from a folder of this name.
    if any(part.startswith(".mount_") for part in folder.parts):
        return True
    if any(map(folder.is_relative_to, (*map(Path, _EDITORS), *(home / name for name in _EDITORS_AT_HOME)))):
        return True
    # On Windows, the temporary folder lies within AppData.
    if any(folder.is_relative_to(temporary) for temporary in temporary_folders() if temporary.is_relative_to(home)):
        return False
    named = filter(None, map(os.environ.get, _PROGRAM_VARIABLES))
    places = [*map(Path, (*_PROGRAMS, *named)), *(home / name for name in _PROGRAMS_AT_HOME)]
    return any(map(folder.is_relative_to, places))


def has_manifest(folder: Path) -> bool:
    return any(os.access(folder / name, os.F_OK) for name in MANIFESTS)


def is_collection(folder: Path) -> bool:
    return folder.name.lower() in _COLLECTIONS.split()
