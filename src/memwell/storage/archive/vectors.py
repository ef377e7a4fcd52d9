"""The vectors of the archive's items. All of them are from one model."""

from collections.abc import Sequence

from memwell.storage.archive.database import fact, set_fact
from memwell.storage.engine import Row, Transaction

_WAITS = "NOT EXISTS (SELECT 1 FROM vectors v WHERE v.item = i.key)"

# An item's time and key.
Place = tuple[int, int]


def space(tx: Transaction) -> tuple[str | None, int | None]:
    """The model and its number of dimensions."""
    return fact(tx, "model"), fact(tx, "dimensions")


def set_space(tx: Transaction, model: str, dimensions: int) -> None:
    set_fact(tx, "model", model)
    set_fact(tx, "dimensions", dimensions)
    set_fact(tx, "vector_sum", b"")


def discard_some(tx: Transaction, limit: int) -> bool:
    """Tells whether any are left."""
    tx.run("DELETE FROM vectors WHERE key IN (SELECT key FROM vectors LIMIT :limit)", limit=limit)
    return bool(tx.value("SELECT 1 FROM vectors LIMIT 1"))


def count(tx: Transaction) -> int:
    counted: int = tx.value("SELECT count(*) FROM vectors")
    return counted


def count_waiting(tx: Transaction) -> int:
    items: int = tx.value("SELECT count(*) FROM items")
    return items - count(tx)


def waiting(tx: Transaction, before: Place | None, limit: int) -> list[Place]:
    """The newest items without vectors."""
    time, key = before or (2**62, 0)
    sql = f"SELECT time, key FROM items i WHERE time <= :time AND (time < :time OR key < :key) AND {_WAITS}"
    rows = tx.rows(f"{sql} ORDER BY time DESC, key DESC LIMIT :limit", time=time, key=key, limit=limit)
    return [(time, key) for time, key in rows]


def add(tx: Transaction, item: int, data: bytes, bits: bytes) -> bool:
    """Does nothing if the item has been removed, or given its vectors, in the meantime."""
    sql = f"INSERT INTO vectors (item, data) SELECT key, :data FROM items i WHERE key = :item AND {_WAITS}"
    key = tx.value(f"{sql} RETURNING key", item=item, data=data)
    if key is not None:
        tx.run("INSERT INTO vector_bits VALUES (:key, :bits)", key=key, bits=bits)
    return key is not None


def of(tx: Transaction, keys: Sequence[int]) -> dict[int, bytes]:
    rows = tx.rows("SELECT item, data FROM vectors WHERE item IN (SELECT value FROM each(:keys))", keys=list(keys))
    return {item: data for item, data in rows if data}


def last_key(tx: Transaction) -> int:
    """It grows with every addition, and never falls."""
    return tx.value("SELECT seq FROM sqlite_sequence WHERE name = 'vectors'") or 0


def bits_after(tx: Transaction, key: int) -> list[Row]:
    """The sign bits added since, each with its item's key, time, project and source, and whether it is a commit."""
    return tx.rows(
        """
        SELECT b.bits, i.key, i.time, i.project, i.source, i.kind = 'commit'
        FROM vectors v INDEXED BY vectors_in_order CROSS JOIN vector_bits b ON b.key = v.key
            CROSS JOIN items i INDEXED BY items_for_filters ON i.key = v.item
        WHERE v.key > :key
        """,
        key=key,
    )


def embedded_items(tx: Transaction) -> list[int]:
    return [item for (item,) in tx.rows("SELECT item FROM vectors")]
