"""The occasions on which hooks are to leave a memory out."""

from typing import NamedTuple

from memwell.storage.engine import Transaction, placeholders

ANY_EVENT = ""


class Occasion(NamedTuple):
    namespace: str
    event: str
    memory: int
    words: str = ""


def add(tx: Transaction, occasion: Occasion) -> bool:
    """False if it was on record already."""
    sql = f"INSERT INTO unhelpful VALUES ({placeholders(Occasion._fields)}) ON CONFLICT DO NOTHING RETURNING memory"
    return bool(tx.rows(sql, **occasion._asdict()))


def remove(tx: Transaction, occasion: Occasion) -> None:
    is_same = " AND ".join(f"{name} = :{name}" for name in Occasion._fields)
    tx.run(f"DELETE FROM unhelpful WHERE {is_same}", **occasion._asdict())


def at_event(tx: Transaction, namespace: str, event: str) -> list[Occasion]:
    """The view is not applied, so use them only for memories that were read through it."""
    sql = "SELECT namespace, event, memory, words FROM unhelpful WHERE namespace = :namespace AND event IN (:event, '')"
    return [Occasion._make(row) for row in tx.rows(sql, namespace=namespace, event=event)]


def of_memory(tx: Transaction, key: int) -> list[Occasion]:
    sql = "SELECT namespace, event, memory, words FROM unhelpful WHERE memory = :key ORDER BY namespace, event, words"
    found = map(Occasion._make, tx.rows(sql, key=key))
    return [one for one in found if tx.view.namespaces is None or one.namespace in tx.view.namespaces]
