"""What Claude Code has kept: its auto memory, its subagents' memory, and transcripts."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from memwell.errors import InvalidInput
from memwell.importers.note_file import NoteFile, notes_under, read_note
from memwell.importers.rows import Bad, Found, Row, Source, id_for, leftovers
from memwell.importers.transcripts import spoken_text
from memwell.records import LearningCategory
from memwell.settings import SettingsSource
from memwell.text.learnings import learnings_in
from memwell.text.sameness import folded
from memwell.trust.redaction import scrub, scrub_all
from memwell.workspace.projects import find_repository, real_path

FORMAT = "Claude Code"
INDEX = "MEMORY.md"

_LONGEST_NAME = 200
_TITLE = 80
_LINES_TO_PROBE = 50
# Only a pasted file or picture makes a longer line, and it is passed over.
_LONGEST_LINE = 32_000_000
_LARGEST_SETTINGS = 200_000_000
_INDEX_LINE = r"(?m)^[ \t]*(?:[-*+][ \t]+)?\**\[(?=.*\.md\)).{0,1000}?\]\((?!\w+://)[^)\n]{1,1000}\.md\).*\n?"


class Holding(NamedTuple):
    """What was kept for one project, or for all."""

    # Claude Code's name for the project; empty for what belongs to none.
    name: str
    # None if the name fits no folder that is known.
    path: Path | None
    notes: list[Path]
    transcripts: list[Path]


def holdings(settings: SettingsSource) -> list[Holding]:
    top, home = settings.claude_folder, settings.home
    state = _object((top if settings.environ.get("CLAUDE_CONFIG_DIR") else home) / ".claude.json")
    projects = state.get("projects")
    listed = [settings.start, *map(Path, projects if isinstance(projects, dict) else ())]
    found = {"": Holding("", None, [*_moved(top, home), *notes_under(top / "agent-memory")], [])}
    for folder in sorted(top.glob("projects/*/")):
        transcripts = sorted(folder.glob("*.jsonl"))
        path = _path_of(folder.name, listed) or _path_of(folder.name, _working_folders(transcripts))
        found[folder.name] = Holding(folder.name, path, list(notes_under(folder / "memory")), transcripts)
    paths = [*listed, *(holding.path for holding in found.values() if holding.path)]
    for path in dict.fromkeys(paths):
        own = path / ".claude"
        notes = [*_moved(own, home), *notes_under(own / "agent-memory"), *notes_under(own / "agent-memory-local")]
        if notes and real_path(own) != real_path(top):
            name = next((one.name for one in found.values() if one.path == path), _encoded(path))
            found.setdefault(name, Holding(name, path, [], [])).notes.extend(notes)
    # Projects that still exist choose their namespaces first.
    kept = (holding for holding in found.values() if holding.notes or holding.transcripts)
    return sorted(kept, key=lambda holding: not (holding.path and holding.path.exists()))


def _object(path: Path) -> dict[str, Any]:
    """Claude Code, too, goes on without a file that it cannot parse."""
    with suppress(OSError, ValueError, RecursionError):
        if path.stat().st_size <= _LARGEST_SETTINGS:
            return value if isinstance(value := json.loads(path.read_bytes()), dict) else {}
    return {}


def _moved(settings_folder: Path, home: Path) -> list[Path]:
    settings = _object(settings_folder / "settings.json") | _object(settings_folder / "settings.local.json")
    folder = settings.get("autoMemoryDirectory")
    return list(notes_under(home / folder.removeprefix("~/"))) if folder and isinstance(folder, str) else []


def _encoded(path: Path) -> str:
    # JavaScript counts a character beyond U+FFFF as two.
    return re.sub(r"[^A-Za-z0-9]", lambda sign: "--" if sign[0] > "\uffff" else "-", str(path))


def _path_of(name: str, known: Iterator[Path] | Sequence[Path]) -> Path | None:
    """The name cannot be decoded, so known folders, those above them and their main worktrees are encoded."""
    for start in known:
        repository = find_repository(start, Path(start.anchor))
        for path in (start, *start.parents, *([repository.main_worktree] if repository else ())):
            encoded = _encoded(path)
            if encoded == name or (len(encoded) > _LONGEST_NAME and name.startswith(encoded[:_LONGEST_NAME])):
                return path
    return None


def _working_folders(transcripts: Sequence[Path]) -> Iterator[Path]:
    for transcript in transcripts:
        with suppress(OSError):
            for line in islice(_lines(transcript), _LINES_TO_PROBE):
                with suppress(ValueError, KeyError, TypeError, RecursionError):
                    yield Path(json.loads(line)["cwd"])


def _lines(transcript: Path) -> Iterator[str]:
    with transcript.open(encoding="utf-8-sig", errors="replace") as file:
        yield from (line for line in iter(lambda: file.readline(_LONGEST_LINE + 1), "") if len(line) <= _LONGEST_LINE)


def read(holding: Holding, categories: Collection[LearningCategory] = ()) -> Source:
    """Transcripts are read only if there are `categories` to look for."""
    transcripts = holding.transcripts if categories else []
    steps = (
        _notes(holding.name, file) if file.suffix != ".jsonl" else _learnings(holding.name, file, categories)
        for file in (*holding.notes, *transcripts)
    )
    return Source(FORMAT, len(holding.notes) + len(transcripts), steps)


def _notes(project: str, file: Path) -> Iterator[Found]:
    try:
        note = read_note(file)
    except InvalidInput as error:
        yield Bad(str(file), str(error))
        return
    agent = file.parent.name if file.parent.parent.name.startswith("agent-memory") else None
    identity = project, *file.parts[-3 if agent else -2 :]
    for key, fields in _sections(note) if file.name == INDEX else [("", _topic(file, note))]:
        shared = {"id": id_for(FORMAT, *identity, key), "source": "claude-code", "agent_id": agent}
        yield Row(str(file), {"created_at": note.modified} | scrub_all(fields)[0] | shared)


def _topic(file: Path, note: NoteFile) -> dict[str, Any]:
    keys = leftovers(note.keys)
    return {
        "title": keys.get("description") or keys.get("name") or file.stem.replace("_", " "),
        "content": note.body or keys.get("description"),
        "document_type": keys.get("type"),
        "created_at": keys.get("modified") or note.modified,
        "metadata": leftovers(keys, "description", "type", "modified") | {"file": file.name},
    }


def _sections(index: NoteFile) -> Iterator[tuple[str, dict[str, Any]]]:
    """In older folders the index holds the notes themselves. Each heading's text is one."""
    sections: list[tuple[str, list[str]]] = [("", [])]
    in_code = False
    for line in re.sub(_INDEX_LINE, "", index.body).split("\n"):
        in_code ^= line.lstrip().startswith(("```", "~~~"))
        if not in_code and (heading := re.match(r"#{1,6}\s+(.+)", line)):
            sections.append((heading[1].strip(), []))
        else:
            sections[-1][1].append(line)
    seen = Counter[str]()
    for title, lines in sections:
        if text := "\n".join(lines).strip():
            seen[title] += 1
            yield f"{title} {seen[title]}", {"title": title, "content": text, "metadata": {"file": INDEX}}


def _learnings(project: str, transcript: Path, categories: Collection[LearningCategory]) -> Iterator[Found]:
    try:
        ended = transcript.stat().st_mtime
        turns = (turn for line in _lines(transcript) if line.lstrip().startswith("{") for turn in spoken_text(line))
        found = learnings_in(turns, categories)
    except OSError as error:
        yield Bad(str(transcript), f"It cannot be read: {error.strerror}.", "learnings")
        return
    for learning in found:
        content = scrub(learning.content)[0]
        noted = {"learning_type": learning.type, "extraction_confidence": learning.confidence, "corroboration_count": 0}
        fields = {
            "id": id_for(FORMAT, project, "learning", folded(content)),
            "title": content[:_TITLE],
            "content": content,
            "tags": ["auto-extracted", learning.type],
            "document_type": learning.type,
            "source": f"session-{transcript.stem}",
            "provenance": "learning_extraction",
            "confidence_score": learning.confidence,
            "created_at": ended,
            "metadata": noted,
        }
        yield Row(str(transcript), fields, "learnings")
