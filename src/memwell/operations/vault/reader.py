"""Bringing the store in step with a vault."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath

from memwell.errors import InvalidInput
from memwell.operations.core.context import Context
from memwell.operations.vault import ancestors, moves, note_memories
from memwell.operations.vault.merging import Merger
from memwell.operations.vault.note_memories import NOTE_KINDS, Conflicted, NoteFile
from memwell.operations.writing import changing
from memwell.operations.writing.secrets import report_secrets
from memwell.records import Memory
from memwell.storage import memories, vault_files
from memwell.storage.documents import Chunking
from memwell.storage.engine import Transaction
from memwell.storage.vault_files import VaultFile, state_of
from memwell.vault.folder import TOMBSTONES, Folder, digest, is_named_by_id

DEFAULT_CHUNKING = Chunking("markdown", 1024, 50)

_NOTES_AT_ONCE = 200
# If over half the notes vanish from a vault of at least this size, a wrong branch or drive is the likely cause.
_TOO_MANY_TO_LOSE = 10
_MOST_WARNINGS = 20


@dataclass
class VaultSync:
    """One pass over a vault. `scan` reads the files, and the `apply` methods write what it found."""

    context: Context
    folder: Folder
    chunking: Chunking = DEFAULT_CHUNKING
    force: bool = False
    is_wanted: Callable[[str], bool] = lambda _: True
    # A rebuild leaves the user's own notes alone, and reads tombstones.
    is_rebuild: bool = False

    counts: Counter[str] = field(default_factory=Counter)
    errors: list[str] = field(default_factory=list)
    stamps: dict[str, str] = field(default_factory=dict)
    known: dict[str, VaultFile] = field(default_factory=dict)
    read: list[NoteFile] = field(default_factory=list)
    # The known files that are gone and were not found at another path.
    gone: dict[str, VaultFile] = field(default_factory=dict)
    # The records of the files that were moved, by their new paths.
    moved: dict[str, VaultFile] = field(default_factory=dict)
    tombstones: list[NoteFile] = field(default_factory=list)

    @cached_property
    def merger(self) -> Merger:
        return Merger(self.context, self.folder)

    def scan(self) -> None:
        moves.follow_move(self.context, self.folder)
        listing = self.folder.list()
        with self.context.snapshot() as tx:
            files = vault_files.in_vault(tx, self.folder.key)
        self.stamps = {path: stamp for path, stamp in listing.stamps.items() if self.is_wanted(path)}
        self.known = {file.path: file for file in files if file.kind in NOTE_KINDS}
        self.errors += (f"{path or '.'}: it cannot be listed ({cause})" for path, cause in listing.closed.items())
        self.counts["not_markdown"] = sum(map(self.is_wanted, listing.others))
        if linked := sorted(filter(self.is_wanted, listing.linked)):
            names = ", ".join(linked[:_MOST_WARNINGS]) + ", …" * (len(linked) > _MOST_WARNINGS)
            self.context.warn(f"These are symbolic links, and were not read: {names}. Sync such a folder by itself.")
        closed = tuple(f"{path}/".lstrip("/") for path in listing.closed)
        self.gone = {
            path: file
            for path, file in self.known.items()
            if path not in listing.stamps and self.is_wanted(path) and not path.startswith(closed)
            if not (self.is_rebuild and file.kind == "own")
        }
        for path in sorted(self.stamps):
            self._look_at(path)
        buried = {file.path: file.stamp for file in files if file.kind == "tombstone"}
        for path, stamp in self.folder.list(TOMBSTONES).stamps.items():
            if buried.get(path) != stamp and (found := self._read(path)) and found.note.id:
                self.tombstones.append(found)
        self._drop_repeated_ids()
        self._follow_moves()

    def _look_at(self, path: str) -> None:
        known = self.known.get(path)
        if known and self.is_rebuild and known.kind == "own" and known.stamp == self.stamps[path]:
            return
        if known and known.stamp == self.stamps[path] and not (known.is_missing or self.force):
            self.counts["unchanged"] += 1
        elif found := self._read(path):
            # If the header of one of our files is unreadable, it must not be mistaken for a note of the user's own.
            is_ours = known.kind != "own" if known else is_named_by_id(path)
            if found.note.problem and is_ours:
                self._skip_file(path, InvalidInput(found.note.problem))
            elif found.note.id or not self.is_rebuild:
                self.read.append(found)

    def _read(self, path: str) -> NoteFile | None:
        try:
            return note_memories.read_note(self.folder, path)
        except InvalidInput as error:
            # A rebuild has no use for a note of the user's own, so it does not fail for one.
            is_own = isinstance(error, Conflicted) and not error.has_id
            if not (self.is_rebuild and is_own):
                self._skip_file(path, error)
            return None

    def _skip_file(self, path: str, error: InvalidInput) -> None:
        self.counts["conflicted" if isinstance(error, Conflicted) else "errored"] += 1
        self.errors.append(f"{path}: skipped, since {error}")

    def _drop_repeated_ids(self) -> None:
        """When two files have the same id, the one that had it first keeps it, and the other is skipped."""
        changed = {found.path: found.note.id for found in self.read}
        holders = {
            file.memory_id: path
            for path, file in self.known.items()
            if path not in self.gone and changed.get(path, file.memory_id) == file.memory_id
            if path in self.stamps or not file.is_missing
        }
        kept = []
        for found in self.read:
            if found.note.id and (holder := holders.setdefault(found.note.id, found.path)) != found.path:
                self._skip_file(found.path, InvalidInput(f"{holder} has the same id"))
            else:
                kept.append(found)
        self.read = kept

    def _follow_moves(self) -> None:
        """Match new files to vanished ones: by id, or for notes without one, by content and then by file name."""
        by_id = {file.memory_id: file for file in self.gone.values()}
        for found in self.read:
            if found.note.id in by_id:
                self.moved[found.path] = self.gone.pop(by_id[str(found.note.id)].path)
        for key in (lambda file: file.hash, lambda file: PurePosixPath(file.path).name):
            lost = {key(file): file for file in self.gone.values() if file.kind == "own"}
            for found in self.read:
                is_new = not (found.note.id or found.path in self.known or found.path in self.moved)
                if is_new and (file := lost.pop(key(found), None)):
                    self.moved[found.path] = self.gone.pop(file.path)

    def check_losses(self) -> None:
        buried = {found.note.id for found in self.tombstones}
        lost = [file for file in self.gone.values() if not file.is_missing and file.memory_id not in buried]
        known = sum(
            not file.is_missing and not (self.is_rebuild and file.kind == "own") for file in self.known.values()
        )
        if self.force or not lost:
            return
        if known >= _TOO_MANY_TO_LOSE and 2 * len(lost) > known:
            raise InvalidInput(
                f"{len(lost)} of the {known} known notes are gone from {self.folder.root}, so nothing was changed. "
                "Check the branch and the drive. If they are meant to be gone, use --force (force: true)."
            )
        if not (self.stamps or self.tombstones):
            self.context.warn(
                "The vault is empty, so nothing was retired. If that is meant, use --force (force: true)."
            )
            self.gone = {}

    def apply_in_batches(self) -> None:
        """Write the notes in short transactions, so that other writers get their turn."""
        for start in range(0, len(self.read), _NOTES_AT_ONCE):
            with self.context.write() as tx:
                self.apply_notes(tx, self.read[start : start + _NOTES_AT_ONCE])
        if self.read or self.tombstones or not all(file.is_missing for file in self.gone.values()):
            with self.context.write() as tx:
                self.apply_removals_and_links(tx)

    def apply_notes(self, tx: Transaction, batch: Sequence[NoteFile]) -> None:
        for found in batch:
            try:
                self._apply_note(tx, found)
            except InvalidInput as error:
                self._skip_file(found.path, error)

    def _apply_note(self, tx: Transaction, found: NoteFile) -> None:
        note, key = found.note, self.folder.key
        # Look it up again, since another process may have synced this file in the meantime.
        known = self.moved.get(found.path) or vault_files.at_path(tx, key, found.path)
        if known and (known.path, known.hash) == (found.path, found.hash) and not (known.is_missing or self.force):
            vault_files.save(tx, known._replace(stamp=found.stamp))
            self.counts["unchanged"] += 1
            return
        records = [file for file in vault_files.of_memory(tx, note.id or "") if file.vault == key]
        if any(file.kind == "erased" and file.synced_at >= note.fields.get("updated_at", 0) for file in records):
            raise InvalidInput("its memory was erased here")
        old = memories.with_id(tx, note.id or (known.memory_id if known else ""))
        if known and known.hash == found.hash and not (note.id or known.is_missing or (old and old.is_live)):
            # It was forgotten or erased, and has only been moved since.
            vault_files.save(tx, known._replace(path=found.path, stamp=found.stamp), instead_of=known)
            self.counts["unchanged"] += 1
            return
        if old is None:
            memory, agrees = self._add(tx, found), True
        else:
            has_returned = any(file.is_missing for file in records)
            memory, agrees = self.merger.take(tx, old, note, has_returned=has_returned)
            if not note.id:
                note_memories.cut_if_long(tx, memory, self.chunking)
        self._count(tx, old, memory, found)
        for file in records:
            vault_files.remove(tx, file)
        if (earlier := vault_files.at_path(tx, key, found.path)) and earlier.memory_id != memory.id and note.id:
            self._displace(tx, earlier)
        # If the file lacks something that the memory has, no state is recorded, so the next export rewrites it.
        state = state_of(memory) if agrees else ""
        record = VaultFile(key, found.path, memory.id, memory.namespace, "read" if note.id else "own")
        vault_files.save(tx, record._replace(stamp=found.stamp, hash=found.hash, state=state), instead_of=known)

    def _add(self, tx: Transaction, found: NoteFile) -> Memory:
        memory = note_memories.add(tx, found.note, self.folder.name, self.chunking)
        ancestors.remember(tx, self.folder, memory, note_memories.said_by(tx, found.note), was_written=False)
        return memory

    def _displace(self, tx: Transaction, file: VaultFile) -> None:
        """Another id has taken the path. The note that was there counts as gone, unless it turns up elsewhere."""
        path = f".memory/displaced/{digest(file.memory_id.encode())}"
        vault_files.save(tx, file._replace(path=path), instead_of=file)
        self.gone[path] = file._replace(path=path, synced_at=tx.now)

    def _count(self, tx: Transaction, old: Memory | None, memory: Memory, found: NoteFile) -> None:
        is_same = old is not None and (old.version, old.is_live) == (memory.version, memory.is_live)
        if old is None:
            self.counts["added"] += 1
        elif is_same and found.path not in self.moved:
            self.counts["unchanged"] += 1
        else:
            self.counts["updated"] += 1
        if not is_same:
            self.counts["rows"] += 1 + len(memories.chunks(tx, memory))
        if found.note.problem and self.counts["warned"] < _MOST_WARNINGS:
            self.counts["warned"] += 1
            self.context.warn(f"{found.path}: {found.note.problem}.")

    def apply_removals_and_links(self, tx: Transaction) -> None:
        """Once all notes are in: retire what has gone, and resolve the links."""
        present = {found.note.id for found in self.read}
        for found in self.tombstones:
            if found.note.id not in present:
                try:
                    self._apply_tombstone(tx, found)
                except InvalidInput as error:
                    self._skip_file(found.path, error)
        for file in self.gone.values():
            memory = memories.with_id(tx, file.memory_id)
            # Another process may have moved the file, and its record with it.
            if file.is_missing or vault_files.at_path(tx, file.vault, file.path) != file:
                continue
            if memory and memory.is_live:
                self._retire_unless_edited(tx, memory)
                vault_files.save(tx, file._replace(is_missing=True))
            else:
                vault_files.remove(tx, file)
        note_memories.link_notes(tx, self.folder.key)
        report_secrets(self.context, (found.note.fields["content"] for found in self.read))

    def _apply_tombstone(self, tx: Transaction, found: NoteFile) -> None:
        note, key = found.note, self.folder.key
        old = memories.with_id(tx, str(note.id))
        records = [file for file in vault_files.of_memory(tx, str(note.id)) if file.vault == key]
        if old is None and note.was_edited_since_forgotten and not records:
            memory = self._add(tx, found)
            self._count(tx, None, memory, found)
            self.merger.forgotten_and_edited(tx, memory)
        # A tombstone for an unknown memory, or for another project's, is ignored.
        elif old is None or old.namespace != note.fields.get("namespace", ""):
            return
        elif buried := self.merger.merge_tombstone(tx, old, note):
            memory = buried
            self.counts["deleted"] += old.is_live and not memory.is_live
        else:
            return
        for file in records:
            if file.path not in self.stamps:
                vault_files.remove(tx, file)
        record = VaultFile(key, found.path, memory.id, memory.namespace, "tombstone")
        vault_files.save(tx, record._replace(stamp=found.stamp, hash=found.hash))

    def _retire_unless_edited(self, tx: Transaction, memory: Memory) -> None:
        """An edit that never reached the file stays live, since whoever removed the file did not see it."""
        if self.merger.has_unshared_edit(tx, memory):
            self.merger.forgotten_and_edited(tx, memory)
        else:
            changing.retire(self.context, tx, memory, seen=memory.version)
            self.counts["deleted"] += 1
