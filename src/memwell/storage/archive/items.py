"""Adding, reading and removing the archive's items."""

import json
from collections.abc import Iterable, Sequence

from memwell.storage.archive import keywords
from memwell.storage.archive.records import Item, Source, Step, Stored
from memwell.storage.engine import Row, Transaction, to_json

_SELECT = """
    SELECT i.key, i.id, i.kind, i.time, i.steps, i.files, i.position, i.author,
        i.source, s.agent, s.name, i.project, p.path
    FROM items i CROSS JOIN sources s ON s.key = i.source CROSS JOIN projects p ON p.key = i.project
"""


def append(tx: Transaction, source: Source, items: Iterable[Item]) -> list[tuple[int, Item]]:
    """Returns the items that the source did not have yet, with their keys."""
    added = []
    for item in items:
        key = tx.value(
            "INSERT INTO items (id, kind, source, project, position, time, author, files, steps) "
            "VALUES (:id, :kind, :source, :project, :position, :time, :author, :files, :steps) "
            "ON CONFLICT DO NOTHING RETURNING key",
            **item._asdict() | {"steps": to_json(item.steps), "source": source.key, "project": source.project},
        )
        if key is not None:
            added.append((key, item))
    tx.run_many(
        "INSERT OR IGNORE INTO item_files VALUES (:path, :item)",
        ({"path": path, "item": key} for key, item in added for path in item.files),
    )
    keywords.add(tx, added)
    return added


def remove(tx: Transaction, keys: Sequence[int]) -> None:
    """Whatever else refers to an item goes with it, through its foreign key."""
    keywords.remove(tx, keys)
    tx.run(
        "DELETE FROM item_files WHERE (path, item) IN "
        "(SELECT f.value, i.key FROM each(:keys) k CROSS JOIN items i ON i.key = k.value CROSS JOIN each(i.files) f)",
        keys=list(keys),
    )
    tx.run("DELETE FROM items WHERE key IN (SELECT value FROM each(:keys))", keys=list(keys))


def by_key(tx: Transaction, keys: Sequence[int]) -> dict[int, Stored]:
    rows = tx.rows(f"{_SELECT} WHERE i.key IN (SELECT value FROM each(:keys))", keys=list(keys))
    return {row[0]: _stored(row) for row in rows}


def with_id(tx: Transaction, beginning: str) -> list[Stored]:
    """The items whose id begins so, up to ten. One commit may be in several clones."""
    rows = tx.rows(f"{_SELECT} WHERE i.id >= :id AND i.id < :id || '~' LIMIT 10", id=beginning)
    return [_stored(row) for row in rows]


def around(tx: Transaction, stored: Stored, before: int, after: int) -> list[Stored]:
    """An item of a session, with up to so many on either side of it, in their order."""
    place = {"source": stored.source, "position": stored.item.position, "key": stored.key}
    within = f"{_SELECT} WHERE i.source = :source AND (i.position, i.key)"
    earlier = tx.rows(f"{within} < (:position, :key) ORDER BY i.position DESC, i.key DESC LIMIT :n", n=before, **place)
    later = tx.rows(f"{within} > (:position, :key) ORDER BY i.position, i.key LIMIT :n", n=after, **place)
    return [*map(_stored, reversed(earlier)), stored, *map(_stored, later)]


def last_of(tx: Transaction, source: Source) -> Stored | None:
    rows = tx.rows(f"{_SELECT} WHERE i.source = :source ORDER BY i.position DESC LIMIT 1", source=source.key)
    return _stored(rows[0]) if rows else None


def ids_of(tx: Transaction, source: Source) -> set[str]:
    return {id for (id,) in tx.rows("SELECT id FROM items WHERE source = :source", source=source.key)}


def steps_of(tx: Transaction, source: Source) -> list[Step]:
    rows = tx.rows(f"{_SELECT} WHERE i.source = :source", source=source.key)
    return [step for row in rows for step in _stored(row).item.steps]


def _stored(row: Row) -> Stored:
    key, id, kind, time, steps, files, position, author, source, agent, name, project, path = row
    read = tuple(Step(step[0], step[1], step[2], step[3], tuple(step[4])) for step in json.loads(steps))
    item = Item(id, kind, time, read, tuple(json.loads(files)), position, author)
    return Stored(key, item, source, agent, name if kind == "session" else "", project, path)
