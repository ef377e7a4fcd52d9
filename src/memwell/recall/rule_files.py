"""What the agent has loaded from its own rule files, so that no hook spends tokens on it again.

In doubt a file counts as not loaded: a repeated note costs a few tokens, and a withheld one is lost.
"""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any

from memwell import clients
from memwell.recall.request import Request
from memwell.records import Memory
from memwell.workspace import claude_code
from memwell.workspace.projects import Project, real_path

_CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_AGENTS_FILE = "AGENTS.md"
# Of the auto memory's index, Claude Code loads this much.
_INDEX_LINES, _INDEX_BYTES = 200, 25_000
_IMPORT_HOPS = 4
_MOST_FILES = 200
_MOST_BYTES = 200_000
_FROM_A_FILE = ("ingest", "import", "vault_sync")

_FRONT_MATTER = r"(?s)\A---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|\Z)"
_COMMENT = r"(?ms)^[ \t]*<!--.*?(?:-->|\Z)"
_CODE = r"(?ms)^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)|`[^`\n]*`"
_IMPORT = r"(?<!\S)@((?:\\ |[^\s#])+)"
_LINE_MARKER = r"(?m)^[ \t>]*(?:#{1,6}|[-*+]|\d{1,3}[.)])[ \t]+"
_CLAUSE_END = r"\n|(?<=[.!?:])\s|(?<=[。！？])"
_AROUND_A_WORD = ".,;:!?\"'()[]_“”‘’。！？"


class RuleFiles:
    """Nothing is read until the first question."""

    def __init__(self, request: Request, home: Path, project: Project | None) -> None:
        self._client = clients.named(request.client)
        self._cwd = request.cwd or (str(project.root) if project else "")
        self._agent_folder, self._home, self._project = request.agent_folder, home, project

    def has(self, memory: Memory) -> bool:
        """Whether the memory was read from a loaded file, or its text stands in one."""
        if not self._texts:
            return False
        if memory.source and memory.provenance in _FROM_A_FILE and self._is_loaded_whole(memory.source):
            return True
        return self.says(memory.content)

    def says(self, text: str) -> bool:
        """Only whole sentences count: "Use tabs" does not stand in "Never use tabs"."""
        if not self._texts or len(text) > _MOST_BYTES:
            return False
        wording = self._wording
        # A heading often stays behind when a section is copied, or is repeated above each of its parts.
        lines = [line for line in text.splitlines() if _clauses(line) and not re.match(r"#{1,6} ", line)]
        return wording.has(text) or (bool(lines) and all(map(wording.has, lines)))

    def _is_loaded_whole(self, source: str) -> bool:
        if "\0" in source:
            return False
        file = Path(source)
        if source.startswith("~/"):
            file = self._home / source[2:]
        elif self._project:
            # What was ingested in the main worktree is the same file in any other.
            is_in_main = file.is_relative_to(self._project.path) and not file.is_relative_to(self._project.root)
            file = self._project.root / (file.relative_to(self._project.path) if is_in_main else file)
        return file.is_absolute() and real_path(file) in self._files[0]

    @cached_property
    def _texts(self) -> list[str]:
        whole, beginnings = self._files
        return [*whole.values(), *beginnings]

    @cached_property
    def _wording(self) -> "_Wording":
        return _Wording("\n".join(self._texts))

    @cached_property
    def _files(self) -> tuple[dict[Path, str], list[str]]:
        """The files that are loaded whole, and the loaded beginnings of the others."""
        cwd = real_path(Path(self._cwd)) if self._cwd and "\0" not in self._cwd else None
        folders = [cwd, *cwd.parents] if cwd else []
        if self._client.name != "claude" or not self._agent_folder:
            return self._for_other_agents(folders)
        own = real_path(Path(self._agent_folder))
        settings = claude_code.read_settings(own / "settings.json")
        if self._project:
            settings |= claude_code.settings_in(self._project.root / ".claude")
        loaded: dict[Path, str] = {}
        excluded = settings.get("claudeMdExcludes")
        patterns = [str(pattern) for pattern in excluded] if isinstance(excluded, list) else []
        for file in _claude_files(own, folders):
            if not any(fnmatchcase(file.as_posix(), pattern) for pattern in patterns):
                self._load(file, loaded, _IMPORT_HOPS)
        index = self._memory_index(own, settings)
        text = _read(index, _INDEX_BYTES) if index else ""
        return loaded, ["\n".join(text.split("\n")[:_INDEX_LINES])] if text else []

    def _for_other_agents(self, folders: list[Path]) -> tuple[dict[Path, str], list[str]]:
        """What these files import is not followed."""
        root = real_path(self._project.root) if self._project else None
        within = [folder for folder in folders if folder.is_relative_to(root)] if root else folders[:1]
        whole: dict[Path, str] = {}
        left = self._client.rule_bytes
        for file in self._client.rule_files(Path(self._agent_folder), within[::-1]):
            text = _read(file, left)
            left -= len(text.encode())
            if text and left <= 0:
                return whole, [text]
            if text:
                whole[real_path(file)] = text
        return whole, []

    def _load(self, file: Path, loaded: dict[Path, str], hops: int) -> None:
        file = real_path(file)
        if file in loaded or len(loaded) >= _MOST_FILES or not (text := _read(file, _MOST_BYTES)):
            return
        # Claude Code strips both before the model sees the file.
        loaded[file] = text = re.sub(_COMMENT, "", re.sub(_FRONT_MATTER, "", text))
        if hops and "@" in text:
            for name in re.findall(_IMPORT, re.sub(_CODE, "", text).replace("\0", "")):
                path = name.replace("\\ ", " ")
                self._load(self._home / path[2:] if path.startswith("~/") else file.parent / path, loaded, hops - 1)

    def _memory_index(self, own: Path, settings: dict[str, Any]) -> Path | None:
        if settings.get("autoMemoryEnabled") is False:
            return None
        if (moved := settings.get("autoMemoryDirectory")) and isinstance(moved, str):
            return self._home / moved.removeprefix("~/") / "MEMORY.md"
        folder = self._project.path if self._project else self._cwd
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
    header = re.match(_FRONT_MATTER, _read(rule, _MOST_BYTES))
    return bool(header and re.search(r"(?m)^[\"']?paths[\"']?[ \t]*:", header[0]))


def _read(file: Path, most: int) -> str:
    """Empty for what is no readable file, since the agent cannot have loaded that either."""
    try:
        if not file.is_file():
            return ""
        with file.open("rb") as stream:
            return stream.read(most).decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    except (OSError, ValueError):
        return ""


class _Wording:
    """A text as plain words, whatever its Markdown and line breaks, and the places where its clauses meet."""

    def __init__(self, text: str) -> None:
        clauses = _clauses(text)
        self._words = "".join(clauses)
        self._breaks = {0}
        place = 0
        for clause in clauses:
            place += len(clause)
            self._breaks.add(place)

    def has(self, text: str) -> bool:
        words = "".join(_clauses(text))
        start = self._words.find(words) if words else -1
        while start >= 0:
            if start in self._breaks and start + len(words) in self._breaks:
                return True
            start = self._words.find(words, start + 1)
        return False


def _clauses(text: str) -> list[str]:
    """Each in lower case, with a space after every word."""
    plain = re.sub(_LINE_MARKER, "", text).replace("`", "").replace("**", "").casefold()
    clauses = []
    for clause in re.split(_CLAUSE_END, plain):
        words = (word.strip(_AROUND_A_WORD) for word in clause.split())
        clauses.append("".join(f"{word} " for word in words if word))
    return [clause for clause in clauses if clause]
