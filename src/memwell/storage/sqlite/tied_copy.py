"""A hook's copy of a team's tied notes. It has just those of a store's tables in which ties are looked up."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import apsw

from memwell.records import EVERYTHING, Memory
from memwell.storage import code_ties
from memwell.storage.engine import Transaction, placeholders
from memwell.storage.sqlite.connection import SqliteTransaction, reporting_errors

_COLUMNS = ", ".join("key INTEGER PRIMARY KEY" if name == "key" else name for name in Memory._fields)
_SCHEMA = f"""
    CREATE TABLE memories ({_COLUMNS});
    CREATE TABLE cues (kind, namespace, cue, memory);
    CREATE INDEX cues_by_cue ON cues (kind, namespace, cue);
    CREATE INDEX cues_by_memory ON cues (memory);
    CREATE TABLE facts (name PRIMARY KEY, value);
"""


def write(path: Path, notes: Sequence[Memory], facts: Mapping[str, object]) -> None:
    """Replace the copy in one step. `notes` come with the oldest first."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.{os.urandom(4).hex()}")
    draft.touch(mode=0o600)
    try:
        with reporting_errors(path), closing(apsw.Connection(str(draft))) as connection:
            connection.execute(f"PRAGMA synchronous = OFF; BEGIN; {_SCHEMA}")
            tx = SqliteTransaction(connection, EVERYTHING, 0)
            numbered = [note._replace(key=key) for key, note in enumerate(notes, 1)]
            tx.run_many(f"INSERT INTO memories VALUES ({placeholders(Memory._fields)})", map(_row, numbered))
            for note in numbered:
                code_ties.replace(tx, note)
            for name, value in facts.items():
                tx.run("INSERT INTO facts VALUES (:name, :value)", name=name, value=json.dumps(value))
            connection.execute("COMMIT")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _row(note: Memory) -> dict[str, object]:
    return {
        name: json.dumps(value) if isinstance(value, tuple | dict) else value for name, value in note._asdict().items()
    }


@contextmanager
def reading(path: Path, now: int) -> Iterator[Transaction]:
    """Where there is no copy, an empty one is read."""
    connection = None
    with suppress(apsw.CantOpenError):
        connection = apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READONLY)
    if connection is None:
        connection = apsw.Connection(":memory:")
        connection.execute(_SCHEMA)
    with reporting_errors(path), closing(connection):
        yield SqliteTransaction(connection, EVERYTHING, now)


def fact(tx: Transaction, name: str) -> Any:
    return json.loads(tx.value("SELECT value FROM facts WHERE name = :name", name=name) or "null")
