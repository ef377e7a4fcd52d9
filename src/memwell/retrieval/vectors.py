"""Vectors as they are stored, and their cosines with a query."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memwell.errors import StorageError
from memwell.records import Vectors

Floats = NDArray[np.float32]

# The weight of the best passage; the rest goes to the mean of the memory's passages.
_PASSAGE_SHARE = 0.75


class Closeness(NamedTuple):
    cosine: float
    # The cosine of each passage; empty for a memory that is one passage.
    passages: Sequence[float]


def quantize(model: str, vectors: Floats) -> Vectors:
    """Each row fills the int8 range. Only its direction matters, so its scale is not kept."""
    scales = 127 / np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-9)
    return Vectors(model, vectors.shape[1], np.rint(vectors * scales).astype(np.int8).tobytes())


def centre(data: bytes, dimensions: int) -> Floats:
    """The unit vector that stands for all of a memory's passages."""
    rows = _rows(data, dimensions)
    total: Floats = (rows / _lengths(rows)[:, None]).sum(axis=0)
    return total / _lengths(total[None])


def closeness(query: Floats, stored: Sequence[bytes]) -> list[Closeness]:
    """How near each memory, given by its stored vectors, is to a unit vector."""
    rows = _rows(b"".join(stored), len(query))
    lengths = _lengths(rows)
    # einsum stays in this thread; a matrix product would wake the BLAS pool for nothing.
    cosines: list[float] = (np.einsum("pd,d->p", rows, query) / lengths).tolist()
    results = []
    end = 0
    for data in stored:
        start, end = end, end + len(data) // len(query)
        if end - start == 1:
            results.append(Closeness(cosines[start], ()))
            continue
        passages = cosines[start:end]
        total = np.einsum("pd,p->d", rows[start:end], 1 / lengths[start:end])
        whole = sum(passages) / float(_lengths(total[None])[0])
        results.append(Closeness(_PASSAGE_SHARE * max(passages) + (1 - _PASSAGE_SHARE) * whole, passages))
    return results


def _rows(data: bytes, dimensions: int) -> Floats:
    if len(data) % dimensions:
        raise StorageError("The vector index is damaged. Run `memwell reindex`.")
    return np.frombuffer(data, np.int8).reshape(-1, dimensions).astype(np.float32)


def _lengths(rows: Floats) -> Floats:
    lengths: Floats = np.maximum(np.sqrt(np.einsum("pd,pd->p", rows, rows)), np.float32(1e-9))
    return lengths
