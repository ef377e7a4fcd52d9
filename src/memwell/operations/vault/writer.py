"""Bringing a memory's file in step with it. Edits that a person made to the file are never lost."""

import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from memwell.errors import InvalidInput
from memwell.operations.core.context import Context
from memwell.operations.vault import ancestors, note_memories
from memwell.operations.vault.merging import Merger
from memwell.records import Memory
from memwell.storage import vault_files, writes
from memwell.storage.engine import Transaction
from memwell.storage.vault_files import VaultFile, state_of
from memwell.vault import notes, patching
from memwell.vault.folder import TOMBSTONES, Folder, digest, located, note_path, tombstone_path
from memwell.vault.policy import Policy

Outcome = Literal["in step", "kept", "left out"]


def policy_for(context: Context, tx: Transaction, folder: Folder, asked: str | None = None) -> Policy:
    """`asked` is a namespace that the caller named, which applies to every folder except the configured vault."""
    settings, is_shared = context.settings, folder.is_in_git
    is_configured = settings.vault is not None and located(settings.vault).resolve() == folder.root
    namespaces: set[str] | None = None
    if asked and not is_configured:
        namespaces = {asked}
    elif settings.vault_namespaces is not None:
        namespaces = set(settings.vault_namespaces)
    elif (
        context.workspace.root and settings.config_path and settings.config_path.is_relative_to(context.workspace.root)
    ):
        namespaces = {settings.default_namespace or context.project_namespace() or ""}
    elif is_shared:
        namespaces = vault_files.namespaces_in(tx, folder.key)
    return Policy(settings, None if namespaces is None else frozenset(namespaces), is_shared)


@dataclass
class Writer:
    merger: Merger
    policy: Policy
    # What becomes of a hand edit that was not read yet: it is merged, its file is kept, or it is saved as a version.
    hand_edits: Literal["merge", "keep", "overwrite"]
    # A full export also writes files again that are gone or that the policy now allows.
    is_export: bool = False
    paths: dict[str, str] = field(default_factory=dict)
    own_elsewhere: int = 0
    _recorded: set[str] | None = None

    @property
    def folder(self) -> Folder:
        return self.merger.folder

    def update_file(self, tx: Transaction, memory: Memory) -> Outcome:
        """Raises OSError or InvalidInput if the file cannot be read or written. Its path is recorded in `paths`."""
        everywhere = vault_files.of_memory(tx, memory.id)
        here = [file for file in everywhere if file.vault == self.folder.key and file.kind != "erased"]
        known = here[0] if here else None
        if known and known.kind == "own":
            if not self.is_export and memory.is_live and known.state != state_of(memory):
                edit_own_note(tx, self.merger, memory, known)
            return "left out"
        if any(file.kind == "own" for file in everywhere):
            self.own_elsewhere += memory.is_live and self.policy.admits(memory)
            return "left out"
        is_admitted, is_forbidden = self.policy.admits(memory), self.policy.forbids(memory)
        if is_forbidden and known and self._came_forbidden(memory, known):
            return "left out"
        if is_forbidden or (known and known.namespace != memory.namespace and not is_admitted):
            for file in here:
                self._remove_file(tx, memory, self._find(tx, memory, file), file)
            return "left out"
        # A file of a namespace that is not shared from here may be a teammate's. It stays, but gets no new text.
        if not is_admitted:
            return "left out"
        if not memory.is_live:
            return self._write_tombstone(tx, memory, here)
        if known and known.state == state_of(memory) and not self.is_export:
            return "in step"
        for file in here[1:]:
            self._remove_file(tx, memory, file.path, file)
        return self._write(tx, memory, known)

    def _came_forbidden(self, memory: Memory, known: VaultFile) -> bool:
        """Whether someone else put the file here as it is. Removing it would retire the memory for them."""
        if known.kind != "read":
            return known.kind == "tombstone" and not known.state
        if known.is_missing or known.state == state_of(memory):
            return True
        # Forgetting the memory here, or raising its access level above the file's, does remove the file.
        if not (memory.is_live and self.folder.read(known.path)):
            return False
        said = note_memories.read_note(self.folder, known.path).note.fields
        return self.policy.forbids(Memory(memory.id, "")._replace(**said))

    def _write(self, tx: Transaction, memory: Memory, known: VaultFile | None) -> Outcome:
        present = self._find(tx, memory, known)
        path = note_path(memory)
        if present:
            data, _ = self.folder.read(present) or (b"", "")
            is_untouched = known is not None and known.hash == digest(data)
            if known and is_untouched and (known.path, known.state) == (present, state_of(memory)):
                self.paths[memory.id] = present
                return "in step"
            # What we wrote ourselves may quote conflict markers.
            note = (
                notes.parse(data.decode("utf-8-sig"), present)
                if is_untouched
                else note_memories.read_note(self.folder, present).note
            )
            if not is_untouched and data.replace(b"\r\n", b"\n") != notes.render(memory).encode():
                if self.hand_edits == "keep":
                    self.paths[memory.id] = present
                    return "kept"
                memory = self._take_hand_edit(tx, memory, note)
                # The edit may have raised the note's access level, or moved it to another namespace.
                if not self.policy.admits(memory):
                    return "left out"
            # Keys that someone added to the file stay in it, whether or not they were read yet.
            memory = memory._replace(metadata=note_memories.with_derived(memory.metadata, note))
            # A file stays where the user has put it, until its title or namespace changes.
            is_named_alike = (note.fields.get("title"), note.fields.get("namespace", "")) == (
                memory.title,
                memory.namespace,
            )
            path = present if is_named_alike and not present.startswith(TOMBSTONES) else path
        self.paths[memory.id] = self._save(tx, memory, path, present, known)
        return "in step"

    def _write_tombstone(self, tx: Transaction, memory: Memory, here: list[VaultFile]) -> Outcome:
        """Replace the memory's file by a tombstone. None is written if there was no file, or it is missing."""
        for file in (file for file in here if file.kind != "tombstone" and not file.is_missing):
            present = self._find(tx, memory, file)
            if present and _is_edited(self.folder, present, file):
                if self.hand_edits == "keep":
                    self.paths[memory.id] = present
                    return "kept"
                memory = self._take_hand_edit(tx, memory, note_memories.read_note(self.folder, present).note)
                if memory.is_live:
                    self.paths[memory.id] = self._save(tx, memory, present, present, file)
                    return "in step"
            self._save(tx, memory, tombstone_path(memory.id), present, file)
        return "left out"

    def _take_hand_edit(self, tx: Transaction, memory: Memory, note: notes.Note) -> Memory:
        # A tombstone is not merged as an edit, because `rebuild` decides whether it retires the memory.
        if self.hand_edits == "overwrite" or "valid_to" in note.fields:
            return note_memories.keep_unread_edit(tx, memory, note)
        return self.merger.take(tx, memory, note, file_wins=False).memory

    def _save(self, tx: Transaction, memory: Memory, path: str, present: str | None, known: VaultFile | None) -> str:
        if path != present and self.folder.read(path) and id_in(self.folder, path) != memory.id:
            path = f"{path[:-3]}-{zlib.crc32(memory.id.encode()):08x}.md"
        memory = ancestors.with_unused_time(tx, self.folder, memory)
        if present and (found := self.folder.read(present)):
            data = patching.encoded_like(found[0], patching.updated(found[0].decode("utf-8-sig"), present, memory))
        else:
            data = notes.render(memory).encode()
        # On a file system that ignores case, the old and new names are the same file, so remove it before writing.
        if present and present != path and present.casefold() == path.casefold():
            self.folder.remove(present)
        stamp = self.folder.write(path, data)
        if present and present.casefold() != path.casefold():
            self.folder.remove(present)
        record = VaultFile(
            self.folder.key, path, memory.id, memory.namespace, "written" if memory.is_live else "tombstone"
        )
        vault_files.save(tx, record._replace(stamp=stamp, hash=digest(data), state=state_of(memory)), instead_of=known)
        ancestors.remember(tx, self.folder, memory, notes.stated(memory), was_written=True)
        return path

    def _remove_file(self, tx: Transaction, memory: Memory, path: str | None, known: VaultFile) -> None:
        if path and _is_edited(self.folder, path, known):
            self._take_hand_edit(tx, memory, note_memories.read_note(self.folder, path).note)
        if path:
            self.folder.remove(path)
        vault_files.remove(tx, known)

    def _find(self, tx: Transaction, memory: Memory, known: VaultFile | None) -> str | None:
        """Where the memory's file is. Its id decides, since it may have been moved, or written by another clone."""
        if known and (found := self.folder.read(known.path)):
            if digest(found[0]) == known.hash:
                return known.path
            note = note_memories.read_note(self.folder, known.path).note
            if note.problem:
                raise InvalidInput(note.problem)
            # Another note may have taken its place.
            if note.id == memory.id:
                return known.path
        if not (known or self.is_export):
            return note_path(memory) if id_in(self.folder, note_path(memory)) == memory.id else None
        if self._recorded is None:
            self._recorded = {file.path for file in vault_files.in_vault(tx, self.folder.key)}
        return self._unrecorded_paths_by_id.get(memory.id)

    @cached_property
    def _unrecorded_paths_by_id(self) -> dict[str | None, str]:
        unknown = sorted(self.folder.list().stamps.keys() - (self._recorded or set()), reverse=True)
        return {id_in(self.folder, path): path for path in unknown}


def edit_own_note(tx: Transaction, merger: Merger, memory: Memory, known: VaultFile) -> None:
    folder = merger.folder
    if (found := folder.read(known.path)) is None:
        return
    if digest(found[0]) != known.hash:
        unread = note_memories.read_note(folder, known.path).note
        if unread.id:
            return
        memory = merger.take(tx, memory, unread, file_wins=False).memory
    text = found[0].decode("utf-8-sig")
    edited = patching.edited(text, known.path, memory)
    data, stamp = patching.encoded_like(found[0], edited), found[1]
    if edited != text:
        stamp, note = folder.write(known.path, data), notes.parse(edited, known.path)
        if not ancestors.is_remembered(tx, folder, memory):
            before = note_memories.said_by(tx, notes.parse(text, known.path))
            ancestors.remember(tx, folder, memory, before, was_written=False)
        ancestors.remember(tx, folder, memory, note_memories.said_by(tx, note), was_written=True)
        metadata = note_memories.with_derived(memory.metadata, note)
        if metadata != memory.metadata:
            writes.amend(tx, memory, memory._replace(metadata=metadata))
    vault_files.save(tx, known._replace(stamp=stamp, hash=digest(data), state=state_of(memory)))
    # No sync reads the file back, so its links are resolved here.
    if digest(data) != known.hash:
        note_memories.link_notes(tx, folder.key)


def _is_edited(folder: Folder, path: str, known: VaultFile) -> bool:
    found = folder.read(path)
    return found is not None and digest(found[0]) != known.hash


def id_in(folder: Folder, path: str) -> str | None:
    with suppress(InvalidInput, OSError, UnicodeDecodeError):
        found = folder.read(path)
        return notes.parse(found[0].decode("utf-8-sig"), path).id if found else None
    return None
