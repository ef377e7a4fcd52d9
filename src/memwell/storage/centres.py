"""The mean vector of each shelf: what all of its memories have in common."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from memwell.records import Vectors
from memwell.storage.engine import Transaction

# Sums are whole numbers, so that taking a memory away undoes adding it exactly.
_SCALE = 2**14


def shift(tx: Transaction, shelf: int, vectors: Vectors, sign: int) -> None:
    """Add a memory to the shelf's sum or, with a `sign` of -1, take it away. Each memory has equal weight."""
    rows = np.frombuffer(vectors.data, np.int8).reshape(-1, vectors.dimensions).astype(np.float64)
    lengths = np.sqrt((rows * rows).sum(axis=1, keepdims=True))
    units = np.rint(rows * (_SCALE / np.maximum(1, lengths)))
    # The last number counts the memories.
    total = sign * np.append(np.rint(units.sum(axis=0) / len(rows)), 1).astype("<i8")
    if stored := tx.value("SELECT total FROM centres WHERE shelf = :shelf", shelf=shelf):
        total += np.frombuffer(stored, "<i8")
    if total[-1]:
        sql = "INSERT INTO centres VALUES (:shelf, :total) ON CONFLICT (shelf) DO UPDATE SET total = :total"
        tx.run(sql, shelf=shelf, total=total.tobytes())
    else:
        tx.run("DELETE FROM centres WHERE shelf = :shelf", shelf=shelf)


def mean(tx: Transaction, shelves: Sequence[int], dimensions: int, padding: int) -> NDArray[np.float32]:
    """The mean of the memories on `shelves`, as if there were `padding` more that are zero."""
    rows = tx.rows("SELECT total FROM centres WHERE shelf IN (SELECT value FROM each(:shelves))", shelves=shelves)
    total = np.frombuffer(b"".join(data for (data,) in rows), "<i8").reshape(-1, dimensions + 1).sum(axis=0)
    centre: NDArray[np.float32] = (total[:-1] / (_SCALE * (total[-1] + padding))).astype(np.float32)
    return centre
