"""Recognising a vault whose folder was moved or renamed, so that its notes keep their memories."""

import unicodedata
from contextlib import suppress
from pathlib import Path

from memwell.errors import InvalidInput
from memwell.operations.core.context import Context
from memwell.operations.vault import note_memories
from memwell.operations.writing import changing
from memwell.storage import memories, vault_files
from memwell.storage.engine import Transaction
from memwell.storage.vault_files import VaultFile, state_of
from memwell.vault.folder import Folder, digest


def follow_move(context: Context, folder: Folder) -> None:
    with context.snapshot() as tx:
        others = [vault for vault in vault_files.vaults(tx) if vault != folder.key]
    for vault in others:
        with context.snapshot() as tx:
            files = [file for file in vault_files.in_vault(tx, vault) if file.kind in note_memories.NOTE_KINDS]
            files = [file for file in files if not file.is_missing]
            if not files or any(_is_there(file) for file in files):
                continue
            known = {file.path for file in vault_files.in_vault(tx, folder.key)}
        if _have_come_here(folder, files, known):
            with context.write() as tx:
                _take_over(context, tx, folder, vault)
            context.warn(f"This vault was moved here from a folder named {_name(vault)}. Its notes keep their ids.")


def _name(vault: str) -> str:
    return unicodedata.normalize("NFC", Path(vault).name)


def _is_there(file: VaultFile) -> bool:
    """A file that cannot be checked, as in a folder without permission, counts as present."""
    with suppress(OSError):
        return Path(file.vault, file.path).exists()
    return True


def _have_come_here(folder: Folder, files: list[VaultFile], known: set[str]) -> bool:
    """Whether most of the files are in this folder. Unrelated vaults may share a few, such as templates."""
    new = folder.list().stamps.keys() - known
    hashes = set()
    for path in new:
        with suppress(OSError):
            hashes.add(digest((folder.read(path) or (b"", ""))[0]))
    same = sum(file.hash in hashes for file in files)
    found = sum(file.hash in hashes or file.path in new for file in files)
    return 2 * found > len(files) and (same > 0 or _name(files[0].vault) == folder.name)


def _take_over(context: Context, tx: Transaction, folder: Folder, vault: str) -> None:
    present = folder.list().stamps
    held = vault_files.in_vault(tx, folder.key)
    paths, ids = {file.path for file in held}, {file.memory_id for file in held}
    for file in vault_files.in_vault(tx, vault):
        if file.path in paths or file.memory_id in ids:
            continue
        moved = file._replace(vault=folder.key)
        if memory := memories.with_id(tx, file.memory_id):
            vault_files.move_states(tx, memory, vault, folder.key)
            # A note that names no namespace is in that of its folder, which is where `vault_search` looks.
            is_renamed = memory.namespace == _name(vault) != folder.name and tx.view.namespaces is None
            if file.kind == "own" and is_renamed and not _names_a_namespace(folder, file.path):
                changes = {"namespace": folder.name}
                renamed = changing.edit(context, tx, memory, changes, seen=memory.version, editor="vault")
                state = state_of(renamed) if file.state == state_of(memory) else file.state
                moved = moved._replace(namespace=folder.name, state=state)
        # This may be a fresh clone, which lacks the notes that were never pushed. Nobody removed those.
        if file.kind in ("read", "written") and not file.is_missing and file.path not in present:
            vault_files.remove(tx, file)
        else:
            vault_files.save(tx, moved, instead_of=file)
    note_memories.link_notes(tx, folder.key)


def _names_a_namespace(folder: Folder, path: str) -> bool:
    with suppress(InvalidInput):
        return "namespace" in note_memories.read_note(folder, path).note.fields
    return False
