"""Tags in use, canonical tags, and the snapshots from which tags can be put back.

A canonical tag is recorded with each memory that was stored with it, so it is hidden and erased with those memories.
"""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from memwell.records import Filter, Memory
from memwell.storage.engine import Transaction, to_json
from memwell.storage.filters import visible, where


class Tagging(NamedTuple):
    key: int
    id: str
    tags: tuple[str, ...]


def taggings(tx: Transaction, wanted: Filter) -> list[Tagging]:
    condition, parameters = where(tx.view, wanted)
    rows = tx.rows(f"SELECT m.key, m.id, m.tags FROM memories m WHERE {condition} ORDER BY m.key", **parameters)
    return [Tagging(key, id, tuple(json.loads(tags))) for key, id, tags in rows]


def in_use(tx: Transaction, wanted: Filter) -> Counter[str]:
    """How many memories have each tag."""
    condition, parameters = where(tx.view, wanted)
    counts = Counter[str]()
    for tags, n in tx.rows(f"SELECT m.tags, count(*) FROM memories m WHERE {condition} GROUP BY 1", **parameters):
        counts.update(dict.fromkeys(json.loads(tags), n))
    return counts


def frequencies(tx: Transaction, among: Sequence[str] | None = None) -> dict[str, int]:
    """Canonical tags, the most frequent first."""
    chosen = "TRUE" if among is None else "tag IN (SELECT value FROM each(:among))"
    condition, parameters = visible(tx.view, "m")
    sql = f"""
        SELECT tag, sum(CASE WHEN m.valid_to IS NULL THEN 1 ELSE 0 END) FROM canonical_tags c CROSS JOIN memories m
        WHERE {chosen} AND m.key = c.memory AND {condition} GROUP BY tag
    """
    counts = Counter[str](dict(tx.rows(sql, among=among, **parameters)))
    retired = {tag for tag, count in counts.items() if not count}
    # Inherited tags came with memories that have no namespace and the default level, so they are as visible as those.
    if tx.view.namespaces is None and "internal" in tx.view.levels:
        counts.update(dict(tx.rows(f"SELECT tag, surplus FROM inherited_tags WHERE {chosen}", among=among)))
    used = (tag for tag in counts if tag not in retired or counts[tag] > 0)
    return {tag: max(1, counts[tag]) for tag in sorted(used, key=lambda tag: (-counts[tag], tag))}


def count_uses(tx: Transaction, memory: Memory, tags: Iterable[str]) -> None:
    tx.run_many("INSERT INTO canonical_tags VALUES (:tag, :key)", ({"tag": tag, "key": memory.key} for tag in tags))


def follow_edit(tx: Transaction, old: Memory, new: Memory) -> None:
    """Frequencies follow the tags of a memory that the vector-memory tools stored."""
    if not tx.rows("SELECT 1 FROM numbers WHERE memory = :key AND is_vector", key=new.key):
        return
    for tag in set(old.tags) - set(new.tags):
        tx.run("DELETE FROM canonical_tags WHERE tag = :tag AND memory = :key", tag=tag, key=new.key)
        is_unused = "NOT EXISTS (SELECT 1 FROM canonical_tags WHERE tag = :tag)"
        tx.run(f"DELETE FROM inherited_tags WHERE tag = :tag AND {is_unused}", tag=tag)
    added = ({"tag": tag, "key": new.key} for tag in new.tags if tag not in old.tags)
    tx.run_many("INSERT INTO canonical_tags VALUES (:tag, :key) ON CONFLICT DO NOTHING", added)


def inherit(tx: Transaction, tag: str, surplus: int) -> bool:
    """Take over another program's canonical tag, unless that was done before."""
    sql = "INSERT INTO inherited_tags VALUES (:tag, :surplus) ON CONFLICT DO NOTHING RETURNING tag"
    return bool(tx.rows(sql, tag=tag, surplus=surplus))


def drop_last_uses(tx: Transaction, memory: Memory) -> None:
    """Before erasing: an inherited tag goes with the last memory that was stored with it."""
    sql = """
        DELETE FROM inherited_tags WHERE tag IN (
            SELECT c.tag FROM canonical_tags c WHERE c.memory = :key
            AND NOT EXISTS (SELECT 1 FROM canonical_tags o WHERE o.tag = c.tag AND o.memory <> :key)
        )
    """
    tx.run(sql, key=memory.key)


class Snapshot(NamedTuple):
    # None for the record of one merge, which only undoing reads.
    id: str | None
    description: str
    memory_count: int
    created_at: int


class Saved(NamedTuple):
    key: int
    tags: tuple[str, ...]
    # The tags after the merge, if the snapshot is of one.
    merged: tuple[str, ...] = ()


class Stored(NamedTuple):
    number: int
    memory_count: int


def save(tx: Transaction, snapshot: Snapshot, entries: Iterable[Saved]) -> None:
    """Save a snapshot, in place of any with the same id."""
    tx.run("DELETE FROM tag_snapshots WHERE id = :id AND viewer = :viewer", id=snapshot.id, viewer=_viewer(tx))
    sql = """
        INSERT INTO tag_snapshots (viewer, id, description, memory_count, created_at)
        VALUES (:viewer, :id, :description, :memory_count, :created_at) RETURNING number
    """
    number = tx.value(sql, viewer=_viewer(tx), **snapshot._asdict())
    tx.run_many(
        "INSERT INTO snapshot_entries VALUES (:number, :key, :tags, :merged) ON CONFLICT DO NOTHING",
        (
            {"number": number, "key": key, "tags": to_json(tags), "merged": to_json(merged)}
            for key, tags, merged in entries
        ),
    )


def find(tx: Transaction, id: str | None) -> Stored | None:
    """The snapshot with this id or, without an id, the one of the latest merge."""
    sql = f"""
        SELECT number, memory_count FROM tag_snapshots
        WHERE viewer = :viewer AND {"id IS NULL" if id is None else "id = :id"} ORDER BY number DESC LIMIT 1
    """
    rows = tx.rows(sql, id=id, viewer=_viewer(tx))
    return Stored._make(rows[0]) if rows else None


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
    return to_json(tx.view)
