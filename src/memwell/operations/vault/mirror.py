"""Keeps the configured vault up to date from the change log. A problem with a file never fails a write."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from memwell.errors import MemwellError
from memwell.log import log
from memwell.operations.core.context import Context
from memwell.operations.vault.merging import Merger
from memwell.operations.vault.moves import follow_move
from memwell.operations.vault.writer import Writer, edit_own_note, id_in, policy_for
from memwell.records import EVERYTHING, Filter, Memory
from memwell.storage import changes, memories, vault_files
from memwell.storage.engine import Transaction
from memwell.storage.vault_files import VaultFile, state_of
from memwell.text.times import to_iso
from memwell.vault import graph_file
from memwell.vault.folder import Folder, tombstone_path

_CHANGES_AT_ONCE = 200
_TOP_LEVEL = Filter(top_level=True, with_retired=True)


@contextmanager
def _warn_on_failure(context: Context, what: str) -> Iterator[None]:
    try:
        yield
    except (MemwellError, OSError) as error:
        # The path of a note holds its title, which has no place in a log.
        cause = error.strerror if isinstance(error, OSError) else str(error)
        log("warn", "vault_not_updated", reason=cause)
        if not context.caller.is_remote:
            context.warn(f"{what}: {cause}")


@contextmanager
def mirroring(context: Context) -> Iterator[None]:
    """Mirror what is written within the block, and whatever other processes have left."""
    settings, database, folder = context.settings, context.store.database, None
    if settings.vault and settings.writes_through:
        with _warn_on_failure(context, "The vault was not updated"):
            # Only a new vault is created. One that was in use and is gone is probably on an unmounted drive.
            with database.read(EVERYTHING) as tx:
                is_new = vault_files.mirrored_to(tx, str(settings.vault.resolve())) is None
            folder = Folder(settings.vault, create=is_new)
            if is_new:
                follow_move(context, folder)
                with database.write(EVERYTHING) as tx:
                    if vault_files.mirrored_to(tx, folder.key) is None:
                        vault_files.set_mirrored_to(tx, folder.key, changes.position(tx).sequence)
    try:
        yield
    finally:
        while context.edited_notes:
            _pass_on_edit(context, context.edited_notes.pop())
        if folder:
            with _warn_on_failure(context, "The vault was not updated"):
                while _mirror_batch(context, folder):
                    pass


def _mirror_batch(context: Context, folder: Folder) -> bool:
    """Returns whether more changes remain. It holds the write lock, so only one process acts on each change."""
    database = context.store.database
    with database.read(EVERYTHING) as tx:
        if changes.written_since(tx, vault_files.mirrored_to(tx, folder.key) or 0, 1) == []:
            return False
        writer = Writer(Merger(context, folder), policy_for(context, tx, folder), "merge")
    with database.write(EVERYTHING) as tx:
        changed = changes.written_since(tx, vault_files.mirrored_to(tx, folder.key) or 0, _CHANGES_AT_ONCE)
        keys = memories.keys(tx, _TOP_LEVEL) if changed is None else list(dict.fromkeys(key for _, key in changed))
        for start in range(0, len(keys), _CHANGES_AT_ONCE):
            for memory in memories.by_key(tx, keys[start : start + _CHANGES_AT_ONCE], _TOP_LEVEL).values():
                with _warn_on_failure(context, "A file in the vault was not updated; `memwell sync` tries again"):
                    writer.update_file(tx, memory)
        is_done = changed is None or len(changed) < _CHANGES_AT_ONCE
        vault_files.set_mirrored_to(
            tx, folder.key, changed[-1][0] if changed and not is_done else changes.position(tx).sequence
        )
    return not is_done


def _pass_on_edit(context: Context, memory: Memory) -> None:
    """Change the user's own note that the memory was read from, in whichever vault it lies."""
    settings = context.settings
    with _warn_on_failure(context, "Your note was not updated"):
        with context.snapshot() as tx:
            memory, note = memories.with_id(tx, memory.id) or memory, vault_files.own_note(tx, memory)
        if note is None or not memory.is_live or note.state == state_of(memory):
            return
        is_mirrored = settings.vault is not None and note.vault == str(settings.vault.resolve())
        # A remote caller may touch no folder but the configured vault.
        if not settings.writes_through or (context.caller.is_remote and not is_mirrored):
            context.warn(f"The note {note.path} was not changed, so only the memory has this edit.")
        elif not is_mirrored:
            with context.write() as tx:
                present, note = memories.with_id(tx, memory.id), vault_files.own_note(tx, memory)
                if present and note:
                    edit_own_note(tx, Merger(context, Folder(note.vault)), present, note)


def mark_erased(tx: Transaction, memory: Memory) -> list[VaultFile]:
    """Leave only the id on record for each of our files, and return the files that are now to be removed."""
    ours = [file for file in vault_files.of_memory(tx, memory.id) if file.kind not in ("own", "erased")]
    for file in ours:
        mark = VaultFile(file.vault, f".memory/erased/{memory.id}", memory.id, file.namespace, "erased")
        vault_files.save(tx, mark, instead_of=file)
    return ours


def remove_erased(context: Context, files: Sequence[VaultFile]) -> None:
    for vault in dict.fromkeys(file.vault for file in files):
        erased = {file.memory_id: file for file in files if file.vault == vault}
        with _warn_on_failure(context, "A copy may remain in a vault"):
            folder = Folder(vault)
            for file in erased.values():
                moved = [] if id_in(folder, file.path) == file.memory_id else folder.list().stamps
                for path in {file.path, tombstone_path(file.memory_id), *moved}:
                    if id_in(folder, path) == file.memory_id:
                        folder.remove(path)
                if folder.read(file.path) and not id_in(folder, file.path) and not context.caller.is_remote:
                    context.warn(f"{file.path} shows no id any more, so it remains in the vault.")
            if found := folder.read(graph_file.IN_VAULT):
                graph = graph_file.decode(found[0], graph_file.IN_VAULT)
                folder.write(
                    graph_file.IN_VAULT, graph_file.encode(graph_file.without(graph, erased, to_iso(context.now())))
                )
