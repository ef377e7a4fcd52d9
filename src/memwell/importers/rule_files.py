"""Reads the files in which agents keep their rules. Each rule becomes a memory."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from memwell.errors import InvalidInput
from memwell.importers.note_file import NoteFile, read_note
from memwell.importers.rows import BadRow, Found, OmittedRow, Row, Source, id_for
from memwell.text.cues import fitted
from memwell.text.rules import rules_in
from memwell.trust.redaction import scrub_all
from memwell.workspace.code import matches

FORMAT = "rule files"
# The key in a rule's metadata under which it is described.
RULE = "rule"

# A file of one of these names is about the folder that it lies in. The agents named load it on their way there.
_BY_NAME = {
    "agents.md": ("cursor",),
    "agents.override.md": (),
    "claude.md": ("claude",),
    "claude.local.md": ("claude",),
    "gemini.md": (),
}
# These say in their header what they are about.
_BY_PLACE = {
    "**/.cursor/rules/**/*.md*": ("cursor",),
    "*.mdc": ("cursor",),
    "**/.cursorrules": ("cursor",),
    "**/.claude/rules/**/*.md": ("claude",),
    "**/copilot-instructions.md": ("copilot", "vscode"),
    "*.instructions.md": ("copilot", "vscode"),
}
AGENT_FOLDERS = (".claude", ".cursor", ".github", ".gemini", ".codex")
_NOT_OURS = ("node_modules", "venv", "vendor", "target", "site-packages", "worktrees")
_EVERY_FILE = ("*", "**", "**/*", "**/*.*")
_MOST_GLOBS = 100


def is_rule_file(path: Path) -> bool:
    return path.name.lower() in _BY_NAME or bool(_agents_by_place(path))


def _agents_by_place(path: Path) -> tuple[str, ...]:
    name = path.absolute().as_posix().lower().lstrip("/")
    return next((agents for pattern, agents in _BY_PLACE.items() if matches(pattern, name)), ())


def files_under(folder: Path) -> list[Path]:
    found: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(
            name for name in folders if name in AGENT_FOLDERS or not (name.startswith(".") or name in _NOT_OURS)
        )
        found += filter(is_rule_file, (Path(parent, name) for name in sorted(names)))
    # CLAUDE.md is often a link to AGENTS.md.
    return sorted(found, key=Path.is_symlink)


def read(path: Path, files: Sequence[Path], root: Path | None) -> Source:
    """`path` is what was asked for, and `root` the folder of its project, if it has one."""

    def name_of(file: Path) -> str:
        return file.relative_to(root).as_posix() if root else str(file)

    def covers(source: str) -> bool:
        return ((root or Path()) / source).is_relative_to(path)

    seen: set[tuple[str, tuple[str, ...]]] = set()
    steps = (_rules(file, name_of(file), seen, is_in_project=root is not None) for file in files)
    return Source(FORMAT, len(files), steps, project=root, covers=covers)


def _rules(file: Path, name: str, seen: set[tuple[str, tuple[str, ...]]], *, is_in_project: bool) -> Iterator[Found]:
    try:
        note = read_note(file)
    except InvalidInput as error:
        yield BadRow(name, str(error), "rules")
        return
    globs, agents = _reach(file, name if is_in_project else file.name, note)
    description = note.keys.get("description")
    first_under: dict[str, tuple[str, ...]] = {}
    for headings, text in rules_in(note.body):
        # Under another heading, the same words are another rule.
        wording = text if first_under.setdefault(text, headings) == headings else "\n".join((*headings, text))
        if re.fullmatch(r"(?:@\S+\s*)+", text):
            yield OmittedRow("rules", "which only name another file to load. Import that one with --format rules")
        elif (wording, globs) in seen:
            yield OmittedRow("rules", "which stand there twice")
        else:
            seen.add((wording, globs))
            # The first heading is most often the file's own name.
            title = " > ".join(headings[1:][-2:] or headings) or (str(description) if description else None)
            fields = {
                "title": title,
                "content": text,
                "files": list(globs),
                "recall_when": list(fitted([str(description)])) if description else None,
                "document_type": "rule",
                "created_at": note.modified,
                "metadata": {RULE: {"heading": title, "globs": list(globs), "loaded_by": list(agents)}},
            }
            yield Row(name, scrub_all(fields)[0] | {"id": id_for(FORMAT, name, wording), "source": name}, "rules")


def _reach(file: Path, name: str, note: NoteFile) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The paths that a file's rules are about, and the agents that load it by themselves when it applies."""
    keys = {key.lower(): value for key, value in note.keys.items()}
    parts = PurePosixPath(name).parts[:-1]
    folder = "/".join(parts[: next((at for at, part in enumerate(parts) if part in AGENT_FOLDERS), len(parts))])
    if file.name.lower() in _BY_NAME:
        return ((folder,), _BY_NAME[file.name.lower()]) if folder else ((), ())
    is_always = str(keys.get("alwaysapply")).lower() == "true"
    given = [] if is_always else _globs(keys.get("globs") or keys.get("applyto") or keys.get("paths"))
    globs = () if set(given) & set(_EVERY_FILE) else tuple(_below(folder, glob) for glob in given)
    is_loaded = is_always or given or file.name.lower() in (".cursorrules", "copilot-instructions.md")
    return globs, _agents_by_place(file) if is_loaded else ()


def _below(folder: str, glob: str) -> str:
    return f"{folder}/{glob if '/' in glob else f'**/{glob}'}" if folder else glob


def _globs(value: Any) -> list[str]:
    """Commas separate them, except within braces, which are spelt out."""
    text = ",".join(map(str, value)) if isinstance(value, list) else str(value or "")
    waiting = [part.strip(" \t\"'") for part in re.findall(r"(?:\{[^{}]*\}|[^,\n])+", text)][:_MOST_GLOBS]
    globs: list[str] = []
    while waiting and len(globs) + len(waiting) <= _MOST_GLOBS:
        glob = waiting.pop(0)
        if braces := re.search(r"\{([^{}]*)\}", glob):
            waiting[:0] = (glob[: braces.start()] + one.strip() + glob[braces.end() :] for one in braces[1].split(","))
        elif glob and not glob.startswith("!"):
            globs.append(glob.removeprefix("./").strip("/"))
    return globs
