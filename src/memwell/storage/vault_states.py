"""What each note said when it was last read or written, and the times before."""

import json
from typing import Any, NamedTuple

from memwell.records import Memory
from memwell.storage import versions
from memwell.storage.engine import Transaction

_KEPT = 50


class State(NamedTuple):
    vault: str
    was_written: bool
    version: int
    # Without `content` if the text is that of the memory's `version`.
    fields: dict[str, Any]


def add(tx: Transaction, memory: Memory, state: State) -> None:
    sql = """
        INSERT INTO vault_states (memory, vault, was_written, version, fields)
        VALUES (:key, :vault, :was_written, :version, :fields)
    """
    tx.run(sql, key=memory.key, **state._asdict() | {"fields": versions.encoded(state.fields)})
    sql = """
        DELETE FROM vault_states WHERE memory = :key AND vault = :vault AND number <= (
            SELECT number FROM vault_states WHERE memory = :key AND vault = :vault
            ORDER BY number DESC LIMIT 1 OFFSET :kept
        )
    """
    tx.run(sql, key=memory.key, vault=state.vault, kept=_KEPT)


def newest_first(tx: Transaction, memory: Memory) -> list[State]:
    sql = "SELECT vault, was_written, version, fields FROM vault_states WHERE memory = :key ORDER BY number DESC"
    states = []
    for vault, was_written, version, encoded in tx.rows(sql, key=memory.key):
        fields = {
            name: tuple(value) if isinstance(value, list) else value for name, value in json.loads(encoded).items()
        }
        states.append(State(vault, bool(was_written), version, fields))
    return states


def move(tx: Transaction, memory: Memory, old_vault: str, new_vault: str) -> None:
    sql = "UPDATE vault_states SET vault = :new WHERE memory = :key AND vault = :old"
    tx.run(sql, key=memory.key, old=old_vault, new=new_vault)
