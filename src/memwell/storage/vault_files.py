"""The files of each vault, and what each note said when it was read or written, which merges start from."""

import json
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from memwell.records import Memory
from memwell.storage.engine import Transaction, placeholders, to_json

# own: a note that the user wrote, which has no id in it.
# read, written: a note with an id, which the last sync read or wrote.
# tombstone: the file that stands for a retired memory.
# erased: there is no file, and the row only records that the memory was erased.
Kind = Literal["own", "read", "written", "tombstone", "erased"]

# For each memory and vault.
_KEPT_STATES = 50


class VaultFile(NamedTuple):
    vault: str
    # From the vault's root, with forward slashes, in NFC.
    path: str
    memory_id: str
    namespace: str
    kind: Kind
    # The file had gone, and its memory was retired for that reason alone.
    is_missing: bool = False
    stamp: str = ""
    hash: str = ""
    # The memory's `state_of` when the two last agreed.
    state: str = ""
    synced_at: int = 0


class State(NamedTuple):
    """What a note said when it was read or written."""

    vault: str
    was_written: bool
    version: int
    # Without `content` if the text is that of the memory's `version`.
    fields: dict[str, Any]


def state_of(memory: Memory) -> str:
    return f"{memory.version} {memory.updated_at} {memory.is_live}"


def _select(tx: Transaction, condition: str, **parameters: object) -> list[VaultFile]:
    sql = f"SELECT {', '.join(VaultFile._fields)} FROM vault_files WHERE {condition} ORDER BY vault, path"
    seen = tx.view.namespaces
    return [file for file in map(VaultFile._make, tx.rows(sql, **parameters)) if seen is None or file.namespace in seen]


def vaults(tx: Transaction) -> list[str]:
    return [vault for (vault,) in tx.rows("SELECT DISTINCT vault FROM vault_files ORDER BY vault")]


def in_vault(tx: Transaction, vault: str) -> list[VaultFile]:
    return _select(tx, "vault = :vault", vault=vault)


def at_path(tx: Transaction, vault: str, path: str) -> VaultFile | None:
    found = _select(tx, "vault = :vault AND path = :path", vault=vault, path=path)
    return found[0] if found else None


def of_memory(tx: Transaction, id: str) -> list[VaultFile]:
    return _select(tx, "memory_id = :id", id=id)


def own_note(tx: Transaction, memory: Memory) -> VaultFile | None:
    """The user's own file that the memory was read from, if it was."""
    return next((file for file in of_memory(tx, memory.id) if file.kind == "own" and not file.is_missing), None)


def own_ids(tx: Transaction) -> set[str]:
    """The memories that were read from the user's own notes, in any vault."""
    return {file.memory_id for file in _select(tx, "kind = 'own'")}


def namespaces_in(tx: Transaction, vault: str) -> set[str]:
    sql = "SELECT DISTINCT namespace FROM vault_files WHERE vault = :vault AND kind <> 'own'"
    return {namespace for (namespace,) in tx.rows(sql, vault=vault)}


def save(tx: Transaction, file: VaultFile, instead_of: VaultFile | None = None) -> None:
    if instead_of:
        remove(tx, instead_of)
    changing = ", ".join(f"{name} = excluded.{name}" for name in VaultFile._fields[2:])
    sql = f"""
        INSERT INTO vault_files VALUES ({placeholders(VaultFile._fields)})
        ON CONFLICT (vault, path) DO UPDATE SET {changing}
    """
    tx.run(sql, **file._asdict() | {"synced_at": tx.now, "is_missing": bool(file.is_missing)})


def remove(tx: Transaction, file: VaultFile) -> None:
    sql = "DELETE FROM vault_files WHERE vault = :vault AND path = :path AND memory_id = :id"
    tx.run(sql, vault=file.vault, path=file.path, id=file.memory_id)


def mirrored_to(tx: Transaction, vault: str) -> int | None:
    sequence: int | None = tx.value("SELECT sequence FROM mirrors WHERE vault = :vault", vault=vault)
    return sequence


def set_mirrored_to(tx: Transaction, vault: str, sequence: int) -> None:
    sql = "INSERT INTO mirrors VALUES (:vault, :sequence) ON CONFLICT (vault) DO UPDATE SET sequence = :sequence"
    tx.run(sql, vault=vault, sequence=sequence)


def linked_pairs(tx: Transaction, keys: Sequence[int]) -> set[tuple[int, int]]:
    """The wikilinks that these memories have already."""
    sql = """
        SELECT l.source, l.target FROM each(:keys) AS k CROSS JOIN links l
        WHERE l.source = k.value AND l.relation = 'links_to'
    """
    return set(tx.rows(sql, keys=keys))


def add(tx: Transaction, memory: Memory, state: State) -> None:
    sql = """
        INSERT INTO vault_states (memory, vault, was_written, version, fields)
        VALUES (:key, :vault, :was_written, :version, :fields)
    """
    tx.run(sql, key=memory.key, **state._asdict() | {"fields": to_json(state.fields)})
    sql = """
        DELETE FROM vault_states WHERE memory = :key AND vault = :vault AND number <= (
            SELECT number FROM vault_states WHERE memory = :key AND vault = :vault
            ORDER BY number DESC LIMIT 1 OFFSET :kept
        )
    """
    tx.run(sql, key=memory.key, vault=state.vault, kept=_KEPT_STATES)


def states(tx: Transaction, memory: Memory) -> list[State]:
    sql = "SELECT vault, was_written, version, fields FROM vault_states WHERE memory = :key ORDER BY number DESC"
    states = []
    for vault, was_written, version, encoded in tx.rows(sql, key=memory.key):
        fields = {
            name: tuple(value) if isinstance(value, list) else value for name, value in json.loads(encoded).items()
        }
        states.append(State(vault, bool(was_written), version, fields))
    return states


def move_states(tx: Transaction, memory: Memory, old_vault: str, new_vault: str) -> None:
    sql = "UPDATE vault_states SET vault = :new WHERE memory = :key AND vault = :old"
    tx.run(sql, key=memory.key, old=old_vault, new=new_vault)
