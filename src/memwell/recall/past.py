"""What the archive adds to an answer: a past fix, a warning about a file, or a pointer to a session or commit.

It comes after the notes and needs nothing of their store, so it works wherever they are kept.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from memwell import journal
from memwell.errors import MemwellError
from memwell.recall.frame import Frame, day_of, inert, tokens
from memwell.recall.request import TOOL_TOKENS, Answer, Request, mark
from memwell.settings import Settings
from memwell.storage.archive import sources
from memwell.storage.archive.database import reading
from memwell.storage.archive.records import Stored, Wanted
from memwell.storage.engine import Transaction
from memwell.workspace import Workspace, code

if TYPE_CHECKING:
    from memwell.recall.pointer import Searcher

# Unlike the marks of notes, these outlast a compaction.
_ARCHIVED, _WARNED = "archived", "warned"
_MOST_WARNINGS = 3
_MOST_COMMANDS = 4
_FIX_TOKENS = 400
_CONTENTS = "quotations from the archive"
_OPEN_IT = "memory_get opens it by its id."
_WARNINGS = {
    "revert": "A past commit reverted a change to this file.",
    "repeated fix": "Past commits have fixed the same thing in this file more than once.",
}
# `commit:` and twelve digits of the hash.
_ID_LENGTH = 19


def add_past(
    notes: Answer, request: Request, settings: Settings, workspace: Workspace, searcher: "Searcher | None" = None
) -> Answer:
    """Whatever is wrong with the archive, `notes` are returned. Without a `searcher`, only words are matched."""
    if notes.is_held or notes.is_known or (notes.text and request.event != "edit"):
        return notes
    try:
        with reading(settings.home) as tx:
            return _Past(tx, notes, request, settings, workspace).answer(searcher) if tx else notes
    except Exception as error:  # noqa: BLE001 - damage within a row may show itself as any error
        problem = f"The archive could not be read. Run `memwell archive --rebuild`. ({type(error).__name__}: {error})"
        journal.note_hook_problem(
            settings.home, request.event, str(error) if isinstance(error, MemwellError) else problem
        )
        return notes


class _Past:
    def __init__(
        self, tx: Transaction, notes: Answer, request: Request, settings: Settings, workspace: Workspace
    ) -> None:
        self._tx, self._notes, self._request, self._settings = tx, notes, request, settings
        self._workspace = workspace.at(request.cwd)
        self._projects = sources.keys_of(tx, workspace.project) if workspace.project else ()

    def answer(self, searcher: "Searcher | None") -> Answer:
        match self._request.event:
            case "prompt" if self._projects and self._settings.prompt_tokens:
                return self._pointer(searcher)
            case "failure":
                return self._fix()
            case "edit" if self._projects:
                return self._warning()
        return self._notes

    def _pointer(self, searcher: "Searcher | None") -> Answer:
        from memwell.recall.pointer import surest_hit

        wanted = Wanted(projects=self._projects, without_session=self._request.session)
        hit = surest_hit(self._tx, self._request.text, wanted, self._settings.eagerness, searcher)
        # Only the best counts, seen or not: asking again must not bring up ever weaker ones.
        if not hit or (seen := mark(_ARCHIVED, hit.stored.session or hit.stored.item.id)) in self._request.marks:
            return self._notes
        stored = hit.stored
        heading = f"A past {stored.item.kind} of this project may bear on this prompt. {_OPEN_IT}"
        frame = Frame(heading, self._settings.prompt_tokens, _CONTENTS)
        part = f"past {stored.item.kind} ({_id(stored)}, confidence {hit.confidence:.2f})"
        frame.add(part, _label(stored), hit.excerpt, 400)
        return self._with(frame, seen)

    def _fix(self) -> Answer:
        from memwell.archive.fixes import find_fix

        request = self._request
        fix = find_fix(self._tx, request.text, self._projects, request.session)
        if not fix or (seen := mark(_ARCHIVED, f"fix in {fix.stored.item.id}")) in request.marks:
            return self._notes
        stored = fix.stored
        is_here = stored.project in self._projects
        if self._settings.pin and not is_here:
            return self._notes
        heading = f"A past session met this error, and it was gone after what follows. {_OPEN_IT}"
        frame = Frame(heading, _FIX_TOKENS, _CONTENTS)
        elsewhere = None if is_here else Path(stored.project_path).name or "another folder"
        part = f"past fix ({_id(stored)})"
        frame.add(part, f"{_label(stored, elsewhere)} Error:", fix.error, 160)
        if fix.files:
            frame.add(part, "  Edited:", ", ".join(fix.files), 200)
        for command in fix.commands[-_MOST_COMMANDS:]:
            frame.add(part, "  Ran:", command, 200)
        if fix.said:
            frame.add(part, "  The agent said:", fix.said, 300)
        return self._with(frame, seen)

    def _warning(self) -> Answer:
        from memwell.archive.file_history import warning_for

        request = self._request
        file = str(Path(request.cwd or self._workspace.root or "") / request.path.replace("\\", "/"))
        path = code.within(self._workspace.at(file).root, file)
        earlier = [one for one in request.marks if one.startswith(f"{_WARNED} ")]
        if not path or mark(_WARNED, path) in earlier or len(earlier) >= _MOST_WARNINGS:
            return self._notes
        if not (warning := warning_for(self._tx, self._projects, path)):
            return self._notes
        heading = f"{_WARNINGS[warning.reason]} memory_get opens a commit by its id."
        frame = Frame(heading, TOOL_TOKENS - request.tokens_taken - tokens(self._notes.text), _CONTENTS)
        for stored in warning.commits:
            frame.add(f"past commit ({_id(stored)})", _label(stored), stored.item.said, 300)
        return self._with(frame, mark(_WARNED, path))

    def _with(self, frame: Frame, new_mark: str) -> Answer:
        """The receipt names what was shown by its id alone, since it goes into the notes' database."""
        notes, settings, project = self._notes, self._settings, self._workspace.project
        if not frame.text:
            return notes
        (_, cost, parts), *memories = notes.lines or [(None, 0, "frame")]
        rest = None, cost + tokens(frame.text), ", ".join(dict.fromkeys([parts, *frame.parts]))
        # Without a store of notes, the project has not claimed a namespace yet.
        unclaimed = settings.pin or settings.default_namespace or (project and (project.namespace or project.name))
        return notes._replace(
            text=f"{notes.text}\n{frame.text}".lstrip(),
            marks=[*notes.marks, new_mark],
            namespace=notes.namespace or unclaimed or "",
            lines=[rest, *memories],
        )


def _id(stored: Stored) -> str:
    return stored.item.id[:_ID_LENGTH] if stored.item.kind == "commit" else stored.item.id


def _label(stored: Stored, project: str | None = None) -> str:
    facts = [_id(stored), day_of(stored.item.time), stored.agent, project and f"in {project}"]
    return f"- [{inert(', '.join(filter(None, facts)), 150)}]"
