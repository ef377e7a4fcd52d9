"""What Claude Code loads at the start of a session: its rule files, their imports, and its own memory's index."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from memwell.clients.core.rules import LoadedRules, RulePlaces, read_start
from memwell.workspace import claude_code
from memwell.workspace.projects import real_path

_CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_AGENTS_FILE = "AGENTS.md"
# Of the auto memory's index, Claude Code loads this much.
_INDEX_LINES, _INDEX_BYTES = 200, 25_000
_IMPORT_HOPS = 4
_MOST_FILES = 200
_MOST_BYTES = 200_000

_FRONT_MATTER = r"(?s)\A---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|\Z)"
_COMMENT = r"(?ms)^[ \t]*<!--.*?(?:-->|\Z)"
_CODE = r"(?ms)^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)|`[^`\n]*`"
_IMPORT = r"(?<!\S)@((?:\\ |[^\s#])+)"


def load(places: RulePlaces) -> LoadedRules:
    own = real_path(places.own_folder)
    settings = claude_code.read_settings(own / "settings.json")
    if places.project:
        settings |= claude_code.settings_in(places.project.root / ".claude")
    loaded: dict[Path, str] = {}
    excluded = settings.get("claudeMdExcludes")
    patterns = [str(pattern) for pattern in excluded] if isinstance(excluded, list) else []
    for file in _claude_files(own, list(places.folders)):
        if not any(fnmatchcase(file.as_posix(), pattern) for pattern in patterns):
            _load(file, places.home, loaded, _IMPORT_HOPS)
    index = _memory_index(places, own, settings)
    text = read_start(index, _INDEX_BYTES) if index else ""
    return LoadedRules(loaded, ["\n".join(text.split("\n")[:_INDEX_LINES])] if text else [])


def _load(file: Path, home: Path, loaded: dict[Path, str], hops: int) -> None:
    file = real_path(file)
    if file in loaded or len(loaded) >= _MOST_FILES or not (text := read_start(file, _MOST_BYTES)):
        return
    # Claude Code strips both before the model sees the file.
    loaded[file] = text = re.sub(_COMMENT, "", re.sub(_FRONT_MATTER, "", text))
    if hops and "@" in text:
        for name in re.findall(_IMPORT, re.sub(_CODE, "", text).replace("\0", "")):
            path = name.replace("\\ ", " ")
            _load(home / path[2:] if path.startswith("~/") else file.parent / path, home, loaded, hops - 1)


def _memory_index(places: RulePlaces, own: Path, settings: dict[str, Any]) -> Path | None:
    if settings.get("autoMemoryEnabled") is False:
        return None
    if (moved := settings.get("autoMemoryDirectory")) and isinstance(moved, str):
        return places.home / moved.removeprefix("~/") / "MEMORY.md"
    folder = places.project.path if places.project else next(iter(places.folders), None)
    return own / "projects" / claude_code.project_name(Path(folder)) / "memory" / "MEMORY.md" if folder else None


def _claude_files(own: Path, folders: list[Path]) -> Iterator[Path]:
    """`own` is the user's folder, and `folders` are the working folder and those above it."""
    users = own / "CLAUDE.md"
    yield users
    found = [folder / name for folder in folders for name in _CLAUDE_FILES]
    found = [file for file in found if file != users and os.path.isfile(file)]  # noqa: PTH113 - it never raises
    # AGENTS.md is read only where the project has no file of Claude Code's own.
    yield from found or (folder / _AGENTS_FILE for folder in folders)
    for rules in dict.fromkeys([own / "rules", *(folder / ".claude" / "rules" for folder in folders)]):
        yield from (file for file in _markdown_under(rules) if not _is_for_some_paths(file))


def _markdown_under(top: Path) -> Iterator[Path]:
    # Rules are often shared through links, and the limit ends a loop of them.
    for _, (folder, _, names) in zip(range(_MOST_FILES), os.walk(top, followlinks=True), strict=False):
        yield from (Path(folder, name) for name in sorted(names) if name.endswith(".md"))


def _is_for_some_paths(rule: Path) -> bool:
    header = re.match(_FRONT_MATTER, read_start(rule, _MOST_BYTES))
    return bool(header and re.search(r"(?m)^[\"']?paths[\"']?[ \t]*:", header[0]))
