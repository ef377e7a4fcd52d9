"""SQLite's vector index: the sign bits of every passage, scanned in memory.

A row of `signs` packs a record for each passage of one memory: its key, its shelf and its bits.
Rows are narrow, so SQLite can join a million of them into a few blobs in a fraction of a second.
"""

import threading
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from memwell.errors import StorageError
from memwell.records import Vectors
from memwell.storage import changes, index
from memwell.storage.engine import Transaction

if TYPE_CHECKING:
    from memwell.storage.sqlite.bit_matrix import BitMatrix

_KEYS_PER_LOAD = 50_000
# Sign bits rank close passages poorly, so this many times the wanted number are sorted again by their full vectors.
_RESCORED = 3
# That is worth its cost only when there are more than this many passages for each wanted result.
_CROWDED = 40


class SignBitIndex:
    overfetch = 8

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._matrix: BitMatrix | None = None
        self._position = changes.Position(-1, 0)

    def add(self, tx: Transaction, memory: int, shelf: int, vectors: Vectors) -> None:
        from memwell.storage.sqlite.bit_matrix import pack  # Hooks open the store and must not load numpy.

        records = pack(memory, shelf, vectors)
        tx.run("INSERT OR REPLACE INTO signs (memory, records) VALUES (:key, :records)", key=memory, records=records)

    def add_all(self, tx: Transaction, entries: Iterable[tuple[int, int, Vectors]]) -> None:
        for entry in entries:
            self.add(tx, *entry)

    def remove(self, tx: Transaction, memory: int) -> None:
        tx.run("DELETE FROM signs WHERE memory = :key", key=memory)

    def clear(self, tx: Transaction) -> None:
        tx.run("DELETE FROM signs")

    def nearest(
        self, tx: Transaction, vector: bytes, shelves: Sequence[int], count: int, among: Sequence[int] | None = None
    ) -> list[int]:
        with self._lock:
            try:
                passages = self._refreshed(tx, len(vector) // 4).snapshot()
            except ValueError as error:
                self._matrix = None
                raise StorageError("The vector index is damaged. Run `memwell reindex`.") from error
            # Still under the lock: a refresh discards passages in place, which would hide them from this scan.
            keys = passages.nearest(vector, shelves, count, among)
        wanted = count // self.overfetch
        if len(keys) > wanted and len(passages.keys) > _CROWDED * wanted:
            keys[: _RESCORED * wanted] = _by_vectors(tx, vector, keys[: _RESCORED * wanted])
        return keys

    def _refreshed(self, tx: Transaction, dimensions: int) -> "BitMatrix":
        """The matrix, with every commit that `tx` sees."""
        now = changes.position(tx)
        matrix = self._matrix
        if matrix and now.epoch == self._position.epoch and matrix.dimensions == dimensions and not matrix.needs_reload:
            if now.sequence <= self._position.sequence:
                return matrix
            touched = changes.touched_since(tx, self._position.sequence)
            if touched is not None:
                matrix.discard(touched)
                matrix.append(_records(tx, "memory IN (SELECT value FROM each(:keys))", keys=touched))
                self._position = now
                return matrix
        self._matrix = matrix = None  # Free the old one before the new one is read.
        self._matrix, self._position = _load(tx, dimensions), now
        return self._matrix


def _by_vectors(tx: Transaction, vector: bytes, keys: Sequence[int]) -> list[int]:
    from memwell.storage.sqlite.bit_matrix import best_cosines

    sql = """
        SELECT e.memory, e.vectors FROM each(:keys) AS k CROSS JOIN entries e
        WHERE e.memory = k.value AND e.vectors IS NOT NULL
    """
    # A key without a row was committed after this snapshot. It is kept, because the caller takes a short list
    # to mean that there are no more matches.
    stored = {key: data for key, data in tx.rows(sql, keys=keys) if data and len(data) % (len(vector) // 4) == 0}
    cosines = dict(zip(stored, best_cosines(vector, list(stored.values())), strict=True))
    return sorted(keys, key=lambda key: -cosines.get(key, -1.0))


def _load(tx: Transaction, dimensions: int) -> "BitMatrix":
    from memwell.storage.sqlite.bit_matrix import BitMatrix

    matrix = BitMatrix(dimensions, tx.value("SELECT coalesce(sum(passages), 0) FROM shelves"))
    if index.space(tx).dimensions == dimensions:
        for start in range(0, tx.value("SELECT coalesce(max(memory), 0) FROM signs") + 1, _KEYS_PER_LOAD):
            matrix.append(_records(tx, "memory >= :start AND memory < :end", start=start, end=start + _KEYS_PER_LOAD))
    return matrix


def _records(tx: Transaction, condition: str, **parameters: object) -> bytes:
    sql = f"SELECT CAST(group_concat(records, '') AS BLOB) FROM signs WHERE {condition}"
    return tx.value(sql, **parameters) or b""
