"""What ranking reads of the archive's items."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

from memwell.storage.archive.keywords import allowed
from memwell.storage.archive.records import ItemKind, Wanted
from memwell.storage.engine import Transaction

_FILTERED = "items i INDEXED BY items_for_filters"


class Brief(NamedTuple):
    key: int
    kind: ItemKind
    time: int
    source: int


class Candidate(NamedTuple):
    key: int
    kind: ItemKind
    time: int
    source: int
    project: int
    id: str
    file_count: int
    # Its entry in the keyword index.
    terms: str


def briefs(tx: Transaction, keys: Sequence[int]) -> list[Brief]:
    sql = f"SELECT i.key, i.kind, i.time, i.source FROM each(:keys) k CROSS JOIN {_FILTERED} ON i.key = k.value"
    return list(map(Brief._make, tx.rows(sql, keys=list(keys))))


def load(tx: Transaction, keys: Sequence[int]) -> list[Candidate]:
    rows = tx.rows(
        "SELECT i.key, i.kind, i.time, i.source, i.project, i.id, json_array_length(i.files), e.terms "
        "FROM each(:keys) k CROSS JOIN items i ON i.key = k.value CROSS JOIN entries e ON e.item = i.key",
        keys=list(keys),
    )
    return [Candidate._make((*row[:-1], zlib.decompress(row[-1]).decode())) for row in rows]


def newest(tx: Transaction, kind: ItemKind, wanted: Wanted, limit: int) -> list[tuple[int, int]]:
    """Keys and times, newest first."""
    condition, parameters = allowed(tx, wanted._replace(kinds=Wanted().kinds))
    sql = f"SELECT key, time FROM items i INDEXED BY items_of_kind WHERE kind = :kind AND {condition}"
    rows = tx.rows(f"{sql} ORDER BY time DESC LIMIT :limit", kind=kind, limit=limit, **parameters)
    return [(key, time) for key, time in rows]


def touching(tx: Transaction, path: str, wanted: Wanted, limit: int) -> set[int]:
    """The keys of the items that touched this file, or one in this folder."""
    condition, parameters = allowed(tx, wanted)
    rows = tx.rows(
        f"SELECT f.item FROM item_files f CROSS JOIN {_FILTERED} ON i.key = f.item "
        # In the order of characters, "0" comes right after "/".
        "WHERE f.path >= :path AND f.path < :path || '0' AND (f.path = :path OR f.path > :path || '/') "
        f"AND {condition} ORDER BY f.path DESC, f.item DESC LIMIT :limit",
        path=path,
        limit=limit,
        **parameters,
    )
    return {key for (key,) in rows}
