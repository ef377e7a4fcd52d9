"""The change log, from which other processes update their caches."""

import os
from typing import NamedTuple

from memwell.records import ChangeKind, Memory
from memwell.storage import webhooks
from memwell.storage.engine import Transaction

KEPT = 20_000
_TRIM_EVERY = 1_000


class Position(NamedTuple):
    epoch: int
    sequence: int


def record(tx: Transaction, memory: Memory, kind: ChangeKind) -> None:
    sequence = tx.value(
        "INSERT INTO changes (memory, memory_id, kind, at) VALUES (:key, :id, :kind, :now) RETURNING sequence",
        key=memory.key,
        id=memory.id,
        kind=kind,
        now=tx.now,
    )
    if tx.sends_events and kind != "indexed" and memory.parent_id is None:
        webhooks.queue(tx, f"memory.{kind}", memory)
    if sequence % _TRIM_EVERY == 0:
        tx.run("DELETE FROM changes WHERE sequence <= :last", last=sequence - KEPT)


def position(tx: Transaction) -> Position:
    return Position._make(tx.rows("SELECT epoch, (SELECT coalesce(max(sequence), 0) FROM changes) FROM state")[0])


def touched_since(tx: Transaction, sequence: int) -> list[int] | None:
    """Keys of the memories changed after `sequence`, or None if the log no longer reaches back so far."""
    if tx.value("SELECT min(sequence) FROM changes") > sequence + 1:
        return None
    return [key for (key,) in tx.rows("SELECT DISTINCT memory FROM changes WHERE sequence > :at", at=sequence)]


def written_since(tx: Transaction, sequence: int, limit: int) -> list[tuple[int, int]] | None:
    """The next changes to what memories say, as sequence and key; None if the log no longer reaches back so far."""
    if (tx.value("SELECT min(sequence) FROM changes") or 0) > sequence + 1:
        return None
    sql = (
        "SELECT sequence, memory FROM changes WHERE sequence > :at AND kind <> 'indexed' ORDER BY sequence LIMIT :limit"
    )
    return tx.rows(sql, at=sequence, limit=limit)


def start_epoch(tx: Transaction) -> None:
    """Make every process drop its caches."""
    # Random, since a restored backup brings its own count, and clocks can go back.
    tx.run("UPDATE state SET epoch = :epoch", epoch=int.from_bytes(os.urandom(7)))
