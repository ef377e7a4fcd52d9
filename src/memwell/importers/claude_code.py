"""Finds and reads what Claude Code has saved: its auto memory, its subagents' memory, and transcripts."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from memwell.clients.claude import is_subagents
from memwell.clients.core.claude_records import turns_in
from memwell.clients.core.transcripts import Reading, json_lines
from memwell.errors import InvalidInput
from memwell.importers.note_file import NoteFile, left_out, notes_under, read_note
from memwell.importers.note_links import NoteLinks
from memwell.importers.rows import BadRow, Found, Row, Source, extra_metadata, id_for
from memwell.importers.transcripts import speech_of
from memwell.records import LearningCategory
from memwell.settings import SettingsSource
from memwell.text.hashtags import listed_tags
from memwell.text.learnings import learnings_in
from memwell.text.sameness import folded
from memwell.text.wikilinks import link_targets
from memwell.trust.redaction import scrub, scrub_all
from memwell.workspace.claude_code import project_name, read_settings, settings_in
from memwell.workspace.projects import find_repository, real_path

FORMAT = "Claude Code"
INDEX = "MEMORY.md"

_LONGEST_NAME = 200
_TITLE_LENGTH = 80
_LINES_TO_PROBE = 50
_INDEX_LINE = r"(?m)^[ \t]*(?:[-*+][ \t]+)?\**\[(?=.*\.md\)).{0,1000}?\]\((?!\w+://)[^)\n]{1,1000}\.md\).*\n?"


class ProjectFiles(NamedTuple):
    """The notes and transcripts of one project, or those that all projects share."""

    # Claude Code's name for the project; empty for what belongs to none.
    name: str
    # The project's folder, or None if no known folder matches the name.
    path: Path | None
    notes: list[Path]
    transcripts: list[Path]


def find_projects(settings: SettingsSource) -> list[ProjectFiles]:
    """Every project for which Claude Code has saved notes or transcripts."""
    top, home = settings.claude_folder, settings.home
    state_folder = top if settings.environ.get("CLAUDE_CONFIG_DIR") else home
    projects = read_settings(state_folder / ".claude.json").get("projects")
    listed = [settings.start]
    if isinstance(projects, dict):
        listed.extend(map(Path, projects))
    found = {"": ProjectFiles("", None, [*_relocated_notes(top, home), *notes_under(top / "agent-memory")], [])}
    for folder in sorted(top.glob("projects/*/")):
        transcripts = sorted(file for file in folder.glob("*.jsonl") if not is_subagents(file))
        path = _path_of(folder.name, listed) or _path_of(folder.name, _working_folders(transcripts))
        found[folder.name] = ProjectFiles(folder.name, path, list(notes_under(folder / "memory")), transcripts)
    paths = [*listed, *(holding.path for holding in found.values() if holding.path)]
    for path in dict.fromkeys(paths):
        own = path / ".claude"
        notes = [
            *_relocated_notes(own, home),
            *notes_under(own / "agent-memory"),
            *notes_under(own / "agent-memory-local"),
        ]
        if notes and real_path(own) != real_path(top):
            name = next((one.name for one in found.values() if one.path == path), project_name(path))
            found.setdefault(name, ProjectFiles(name, path, [], [])).notes.extend(notes)
    # Projects that still exist choose their namespaces first.
    kept = (holding for holding in found.values() if holding.notes or holding.transcripts)
    return sorted(kept, key=lambda holding: not (holding.path and holding.path.exists()))


def _relocated_notes(settings_folder: Path, home: Path) -> list[Path]:
    folder = settings_in(settings_folder).get("autoMemoryDirectory")
    return list(notes_under(home / folder.removeprefix("~/"))) if folder and isinstance(folder, str) else []


def _path_of(name: str, known: Iterable[Path]) -> Path | None:
    """A name cannot be turned back into a path, so try the known folders, their parents and their main worktrees."""
    for start in known:
        repository = find_repository(start, Path(start.anchor))
        candidates = [start, *start.parents]
        if repository:
            candidates.append(repository.main_worktree)
        for path in candidates:
            encoded = project_name(path)
            if encoded == name or (len(encoded) > _LONGEST_NAME and name.startswith(encoded[:_LONGEST_NAME])):
                return path
    return None


def _working_folders(transcripts: Sequence[Path]) -> Iterator[Path]:
    for transcript in transcripts:
        with suppress(OSError):
            for _, record in islice(json_lines(transcript, Reading()), _LINES_TO_PROBE):
                if folder := record.text("cwd"):
                    yield Path(folder)


def read(holding: ProjectFiles, categories: Collection[LearningCategory] = ()) -> Source:
    """Transcripts are read only if there are `categories` to look for."""
    transcripts = holding.transcripts if categories else []
    links = NoteLinks()
    steps = (
        _notes(holding.name, file, links) if file.suffix != ".jsonl" else _learnings(holding.name, file, categories)
        for file in (*holding.notes, *transcripts)
    )
    return Source(FORMAT, len(holding.notes) + len(transcripts), chain(steps, [links]))


def _notes(project: str, file: Path, links: NoteLinks) -> Iterator[Found]:
    if omitted := left_out(file):
        yield omitted
        return
    try:
        note = read_note(file)
    except InvalidInput as error:
        yield BadRow(str(file), str(error))
        return
    agent = file.parent.name if file.parent.parent.name.startswith("agent-memory") else None
    path_end = file.parts[-3:] if agent else file.parts[-2:]
    entries = _index_sections(note) if file.name == INDEX else [("", _topic_fields(file, note))]
    for key, fields in entries:
        id = id_for(FORMAT, project, *path_end, key)
        targets = link_targets(str(fields["content"] or ""))
        links.add(file.as_posix().lstrip("/"), id, [note.keys.get("name")], (("links_to", one) for one in targets))
        shared = {"id": id, "source": "claude-code", "agent_id": agent}
        yield Row(str(file), {"created_at": note.modified} | scrub_all(fields)[0] | shared)


def _topic_fields(file: Path, note: NoteFile) -> dict[str, Any]:
    keys = extra_metadata(note.keys)
    return {
        "title": keys.get("description") or keys.get("name") or file.stem.replace("_", " "),
        "content": note.body or keys.get("description"),
        "document_type": keys.get("type"),
        "tags": listed_tags(keys.get("tags")),
        "created_at": keys.get("modified") or note.modified,
        "metadata": extra_metadata(keys, "description", "type", "modified") | {"file": file.name},
    }


def _index_sections(index: NoteFile) -> Iterator[tuple[str, dict[str, Any]]]:
    """In older folders the index holds the notes themselves. The text under each heading is one note."""
    sections: list[tuple[str, list[str]]] = [("", [])]
    in_code = False
    for line in re.sub(_INDEX_LINE, "", index.body).split("\n"):
        if line.lstrip().startswith(("```", "~~~")):
            in_code = not in_code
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
        reading = Reading()
        spoken = speech_of(turns_in(json_lines(transcript, reading), reading))
    except OSError as error:
        yield BadRow(str(transcript), f"It cannot be read: {error.strerror}.", "learnings")
        return
    if not reading.is_understood:
        yield BadRow(str(transcript), "Its format is not understood. A newer Memwell may read it.", "learnings")
    for learning in learnings_in(spoken, categories):
        content = scrub(learning.content)[0]
        noted = {"learning_type": learning.type, "extraction_confidence": learning.confidence, "corroboration_count": 0}
        fields = {
            "id": id_for(FORMAT, project, "learning", folded(content)),
            "title": content[:_TITLE_LENGTH],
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
