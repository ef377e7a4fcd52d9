"""Merging a changed note into its memory. Where the two disagree, both sides are kept and a case is opened."""

from dataclasses import dataclass, field
from typing import NamedTuple

from memwell.errors import InvalidInput
from memwell.operations.core.context import Context
from memwell.operations.vault import ancestors, note_memories
from memwell.operations.vault.ancestors import Ancestor, Fields, without_times
from memwell.operations.writing import changing
from memwell.records import ACCESS_LEVELS, Memory
from memwell.storage import cases, versions, writes
from memwell.storage.engine import Transaction
from memwell.text.cues import tidied
from memwell.vault import notes, three_way
from memwell.vault.folder import Folder
from memwell.vault.notes import Note
from memwell.vault.three_way import UNKNOWN

_MOST_WARNINGS = 20
# The only fields that Memwell changes in a note of the user's own.
_IN_OWN_NOTES = ("content", "title", "tags", "recall_when")


class Taken(NamedTuple):
    memory: Memory
    # Whether the file matches the memory after the merge.
    agrees: bool


@dataclass
class Merger:
    context: Context
    folder: Folder
    # The ids of the memories for which a case was opened.
    cases: list[str] = field(default_factory=list)
    _warned: int = 0

    def take(
        self, tx: Transaction, old: Memory, note: Note, *, has_returned: bool = False, file_wins: bool = True
    ) -> Taken:
        """Merge a note into its memory. In a clash the later side stays live, and `file_wins` says which that is."""
        if old.parent_id:
            raise InvalidInput("its id is that of a chunk")
        said = note_memories.said_by(tx, note)
        ancestor = self._ancestor(tx, old, note, said)
        memory = old
        if ancestor is None:
            memory = changing.reinstate(self.context, tx, old) if has_returned and not old.is_live else old
            return Taken(note_memories.keep_unread_edit(tx, memory, note), agrees=False)
        if not old.is_live:
            if note.id and not has_returned and _is_edited(ancestor, said):
                memory = changing.reinstate(self.context, tx, old)
                self.forgotten_and_edited(tx, memory)
            elif has_returned or not ancestor.is_named:
                memory = changing.reinstate(self.context, tx, old)
        memory = self._merge(tx, memory, note, said, ancestor, file_wins=file_wins)
        ancestors.remember(tx, self.folder, memory, said, was_written=False)
        agrees = memory.is_live and _agree(memory, note, said)
        if agrees and note.id:
            # Every clone must give the memory the same time, or their files would differ.
            at = said["updated_at"] or old.updated_at
            memory = memory if memory.updated_at == at else writes.backdate(tx, memory, at)
        return Taken(memory, agrees)

    def merge_tombstone(self, tx: Transaction, memory: Memory, note: Note) -> Memory | None:
        """Take in a tombstone. Returns the memory as it is now, or None if the tombstone is out of date."""
        said = note_memories.said_by(tx, note)
        valid_to = said["valid_to"]
        was_restored = memory.live_since > max(memory.created_at, valid_to or tx.now)
        is_known = ancestors.is_known_tombstone(tx, memory, valid_to)
        if memory.is_live and (is_known or was_restored):
            return None
        ancestor = self._ancestor(tx, memory, note, said)
        if ancestor is None:
            return None
        memory = self._merge(tx, memory, note, said, ancestor, file_wins=not memory.is_live)
        ancestors.remember(tx, self.folder, memory, said, was_written=False)
        if note.was_edited_since_forgotten or (memory.is_live and not _agree(memory, note, said)):
            memory = memory if memory.is_live else changing.reinstate(self.context, tx, memory)
            self.forgotten_and_edited(tx, memory)
        elif memory.is_live:
            changing.retire(self.context, tx, memory, seen=memory.version)
            memory = memory._replace(valid_to=tx.now)
        return memory

    def has_unshared_edit(self, tx: Transaction, memory: Memory) -> bool:
        """Whether the memory has a text or title that never reached its file."""
        agreed, stated = ancestors.last_agreed(tx, self.folder, memory), notes.stated(memory)
        return any(agreed[name] not in (UNKNOWN, stated[name]) for name in ("content", "title"))

    def forgotten_and_edited(self, tx: Transaction, memory: Memory) -> None:
        description = "It was forgotten on one side of a vault and edited on the other. The edit is live."
        cases.open_case(tx, "forgotten_and_edited", memory, description)
        self._report_case(memory, description)

    def _ancestor(self, tx: Transaction, memory: Memory, note: Note, said: Fields) -> Ancestor | None:
        """The base for the merge, or None if the file is only an earlier state, as on an old branch."""
        ancestor = ancestors.find(tx, self.folder, memory, said)
        if ancestor is None or ancestor.is_named or not note.id:
            return ancestor
        if ancestor.fields["content"] is UNKNOWN and said["content"] != notes.trimmed(memory.content):
            earlier = (notes.trimmed(version.state.content) for version in versions.newest_first(tx, memory))
            if said["content"] in earlier:
                return None
        return ancestor

    def _merge(
        self, tx: Transaction, old: Memory, note: Note, said: Fields, ancestor: Ancestor, *, file_wins: bool
    ) -> Memory:
        ours = without_times(notes.stated(old))
        # What the file does not state stays as it is, since an agent may have set it.
        theirs = {name: said.get(name, ours[name]) for name in ours}
        base = {name: ancestor.fields.get(name, ours[name]) if name in said else ours[name] for name in ours}
        first, second = (theirs, ours) if file_wins else (ours, theirs)
        live, clashes = three_way.merge(base, first, second)
        other = three_way.merge(base, second, first).fields
        if "access_level" in clashes:
            levels = sorted((ours["access_level"], theirs["access_level"]), key=ACCESS_LEVELS.index)
            other["access_level"], live["access_level"] = levels
        # Two sides may have added one cue in different letter cases.
        live["recall_when"] = tidied(live["recall_when"])
        changes = {name: value for name, value in live.items() if value != ours[name]}
        memory = note_memories.edit(self.context, tx, old, changes, note)
        if clashes:
            lost = memory._replace(**{name: other[name] for name in clashes})
            memory = writes.keep_as_version(tx, memory, lost, "vault")
            description = (
                f"The note and its memory both changed {', '.join(clashes)}. "
                f"The other side is kept as version {memory.version - 1}."
            )
            cases.open_case(tx, "vault_clash", memory, description, other_version=memory.version - 1)
            self._report_case(memory, description)
        elif ancestor.is_guessed and live != theirs:
            self._warn(
                f"The note of {memory.id} seems to have been saved from an older copy, so the memory's changes since "
                "then were kept as well. If you meant to undo them, do that in a save of its own."
            )
        return memory

    def _report_case(self, memory: Memory, description: str) -> None:
        self.cases.append(memory.id)
        self._warn(f"{memory.id}: {description} A case was opened; see `memwell review`.")

    def _warn(self, text: str) -> None:
        # The mirror also acts on what others wrote, which a remote caller may not be allowed to know of.
        if self._warned < _MOST_WARNINGS and not self.context.caller.is_remote:
            self._warned += 1
            self.context.warn(text)


def _is_edited(ancestor: Ancestor, said: Fields) -> bool:
    return any(ancestor.fields.get(name, value) not in (value, UNKNOWN) for name, value in without_times(said).items())


def _agree(memory: Memory, note: Note, said: Fields) -> bool:
    stated = notes.stated(memory)
    return all(stated[name] == said[name] for name in (without_times(said) if note.id else _IN_OWN_NOTES))
