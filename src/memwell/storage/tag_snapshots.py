"""The tags that memories once had. A snapshot is found only under the view that took it."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from memwell.storage.engine import Transaction


class Snapshot(NamedTuple):
    # None for the record of one merge, which only undoing reads.
    id: str | None
    description: str
    memory_count: int
    created_at: int


class Saved(NamedTuple):
    key: int
    tags: tuple[str, ...]
    # What a merge made of them.
    merged: tuple[str, ...] = ()


class Stored(NamedTuple):
    number: int
    memory_count: int


def save(tx: Transaction, snapshot: Snapshot, entries: Iterable[Saved]) -> None:
    """It replaces one with the same id."""
    tx.run("DELETE FROM tag_snapshots WHERE id = :id AND viewer = :viewer", id=snapshot.id, viewer=_viewer(tx))
    sql = """
        INSERT INTO tag_snapshots (viewer, id, description, memory_count, created_at)
        VALUES (:viewer, :id, :description, :memory_count, :created_at) RETURNING number
    """
    number = tx.value(sql, viewer=_viewer(tx), **snapshot._asdict())
    tx.run_many(
        "INSERT INTO snapshot_entries VALUES (:number, :key, :tags, :merged) ON CONFLICT DO NOTHING",
        ({"number": number, "key": key, "tags": _json(tags), "merged": _json(merged)} for key, tags, merged in entries),
    )


def find(tx: Transaction, id: str | None) -> Stored | None:
    """Without an id, the latest merge."""
    sql = f"""
        SELECT number, memory_count FROM tag_snapshots
        WHERE viewer = :viewer AND {"id IS NULL" if id is None else "id = :id"} ORDER BY number DESC LIMIT 1
    """
    return next(map(Stored._make, tx.rows(sql, id=id, viewer=_viewer(tx))), None)


def differing(tx: Transaction, stored: Stored) -> list[Saved]:
    """The entries of memories that now have other tags. Some may since have been hidden from this view."""
    sql = """
        SELECT e.memory, e.tags, e.merged FROM snapshot_entries e CROSS JOIN memories m
        WHERE e.snapshot = :number AND m.key = e.memory AND m.tags <> e.tags ORDER BY e.memory
    """
    rows = tx.rows(sql, number=stored.number)
    return [Saved(key, tuple(json.loads(tags)), tuple(json.loads(merged))) for key, tags, merged in rows]


def drop(tx: Transaction, stored: Stored) -> None:
    tx.run("DELETE FROM tag_snapshots WHERE number = :number", number=stored.number)


def _viewer(tx: Transaction) -> str:
    return _json(tx.view)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
