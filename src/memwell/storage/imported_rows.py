"""Writing rows that were made elsewhere, as they are."""

import hashlib
import json

from memwell.storage.engine import Transaction, placeholders


def insert_if_new(tx: Transaction, table: str, /, **row: object) -> bool:
    """Insert a row. If the table has one with that key already, leave that as it is and return False."""
    sql = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({placeholders(row)}) ON CONFLICT DO NOTHING RETURNING 1"
    return bool(tx.rows(sql, **row))


def was_imported(tx: Transaction, *origin: object) -> bool:
    """Whether an import brought the row that `origin` names, whatever became of it."""
    return bool(tx.rows("SELECT 1 FROM carried WHERE origin = :origin", origin=_hashed(origin)))


def mark_imported(tx: Transaction, *origin: object) -> bool:
    """Record that the row which `origin` names was imported. Returns False if that was recorded before."""
    is_new = insert_if_new(tx, "carried", origin=_hashed(origin))
    if is_new and tx.recording:
        tx.recording.origins.append(_hashed(origin))
    return is_new


def unmark(tx: Transaction, origins: list[int]) -> None:
    """After an import was undone, its rows may come in again."""
    tx.run_many("DELETE FROM carried WHERE origin = :origin", ({"origin": origin} for origin in origins))


def _hashed(origin: tuple[object, ...]) -> int:
    return int.from_bytes(hashlib.blake2b(json.dumps(origin).encode(), digest_size=8).digest(), signed=True)


def key_of(tx: Transaction, id: str) -> int | None:
    key: int | None = tx.value("SELECT key FROM memories WHERE id = :id", id=id)
    return key


def leading_mentions(tx: Transaction, memory: int) -> int:
    return int(tx.value("SELECT count(*) FROM mentions WHERE memory = :key AND is_leading", key=memory))


def memories_mentioning(tx: Transaction, entity: str) -> list[int]:
    return [key for (key,) in tx.rows("SELECT memory FROM mentions WHERE entity = :entity", entity=entity)]


def memory_for_entity(tx: Transaction, entity: str, other: str, namespace: str) -> int | None:
    """The memory to attach an entity's alias or relationship to. Best is an old, live one that names `other` too."""
    sql = """
        SELECT m.key FROM mentions x CROSS JOIN memories m
        WHERE x.entity = :entity AND m.key = x.memory AND :namespace IN ('', m.namespace)
        ORDER BY NOT EXISTS (SELECT 1 FROM mentions y WHERE y.memory = m.key AND y.entity = :other),
            m.valid_to IS NOT NULL, NOT x.is_declared, m.key
        LIMIT 1
    """
    key: int | None = tx.value(sql, entity=entity, other=other, namespace=namespace)
    return key
