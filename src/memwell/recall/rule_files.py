"""What the agent has loaded from its own rule files, so that no hook spends tokens on it again.

In doubt a file counts as not loaded: a repeated note costs a few tokens, and a withheld one is lost.
"""

import os
import re
from functools import cached_property
from pathlib import Path

from memwell import clients
from memwell.clients.core.rules import LoadedRules, RulePlaces
from memwell.recall.request import Request
from memwell.records import Memory
from memwell.workspace.projects import Project, real_path

_MOST_BYTES = 200_000
_FROM_A_FILE = ("ingest", "import", "vault_sync")

_LINE_MARKER = r"(?m)^[ \t>]*(?:#{1,6}|[-*+]|\d{1,3}[.)])[ \t]+"
_CLAUSE_END = r"\n|(?<=[.!?:])\s|(?<=[。！？])"
_AROUND_A_WORD = ".,;:!?\"'()[]_“”‘’。！？"


class RuleFiles:
    """Nothing is read until the first question."""

    def __init__(self, request: Request, home: Path, project: Project | None) -> None:
        self._client = clients.named(request.client)
        self._is_about_file = bool(request.path)
        self._cwd = request.cwd or (str(project.root) if project else "")
        self._agent_folder, self._home, self._project = request.agent_folder, home, project

    def has(self, memory: Memory) -> bool:
        """Whether the memory was read from a loaded file, or its text stands in one."""
        if self._loads_by_itself(memory):
            return True
        if not self._texts:
            return False
        if memory.source and memory.provenance in _FROM_A_FILE and self._is_loaded_whole(memory.source):
            return True
        return self.says(memory.content)

    def _loads_by_itself(self, memory: Memory) -> bool:
        """An imported rule names the agents that load its file, always or when they reach its paths."""
        rule = (memory.metadata or {}).get("rule")
        if not (isinstance(rule, dict) and self._client.name in (rule.get("loaded_by") or ())):
            return False
        file = (self._project.root if self._project else self._home) / (memory.source or "")
        return (not memory.files or self._is_about_file) and os.path.isfile(file)  # noqa: PTH113 - it never raises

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
        return file.is_absolute() and real_path(file) in self._files.whole

    @cached_property
    def _texts(self) -> list[str]:
        whole, beginnings = self._files
        return [*whole.values(), *beginnings]

    @cached_property
    def _wording(self) -> "_Wording":
        return _Wording("\n".join(self._texts))

    @cached_property
    def _files(self) -> LoadedRules:
        cwd = real_path(Path(self._cwd)) if self._cwd and "\0" not in self._cwd else None
        folders = [cwd, *cwd.parents] if cwd else []
        return self._client.loaded_rules(RulePlaces(self._home, Path(self._agent_folder), folders, self._project))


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
