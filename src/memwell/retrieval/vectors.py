"""Vectors as they are stored, and how near they are to a query."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memwell.errors import StorageError
from memwell.records import Vectors

Floats = NDArray[np.float32]

# The weight of a memory's best passage; the rest goes to the mean of its passages.
_PASSAGE_SHARE = 0.35
# How far that mean may count below the best passage, so that one fact in a long text is not drowned.
_MOST_DRAG = 0.1
# Where one subject fills a store, measuring from its very centre would make all other subjects look alike.
_FARTHEST_CENTRE = 0.35


class Closeness(NamedTuple):
    # The plain cosine of the best passage, with unrelated texts at 0. It compares across queries.
    cosine: float
    # The same scale, but with what all memories share taken out. It ranks better.
    meaning: float
    # `meaning` for each passage.
    passages: Sequence[float]


def quantize(model: str, vectors: Floats) -> Vectors:
    """Each row fills the int8 range. Only its direction matters, so its scale is not kept."""
    scales = 127 / np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-9)
    return Vectors(model, vectors.shape[1], np.rint(vectors * scales).astype(np.int8).tobytes())


def direction(data: bytes, dimensions: int) -> Floats:
    """The unit vector that stands for all of a memory's passages."""
    total: Floats = _units(unit_rows(data, dimensions).sum(axis=0, keepdims=True))[0]
    return total


def directions(stored: Sequence[bytes], dimensions: int) -> Floats:
    """A row for each memory, as `direction` gives it."""
    starts = np.cumsum([0, *(len(data) // dimensions for data in stored)])[:-1]
    rows = unit_rows(b"".join(stored), dimensions)
    return rows if len(rows) == len(stored) else _units(np.add.reduceat(rows, starts))


def cosines(query: Floats, stored: Sequence[bytes]) -> list[float]:
    """The cosine of a unit vector with each memory as a whole."""
    if not stored:
        return []
    found: list[float] = _dot(directions(stored, len(query)), query).tolist()
    return found


def closeness(
    query: Floats, stored: Sequence[bytes], centre: Floats, floor: float, *, as_whole: bool = True
) -> list[Closeness]:
    """How near each memory is to the query, given the mean of all memories and the model's `floor`.

    A note that resembles everything in the store also resembles every query about it. Measuring
    angles from the store's centre stops such notes from crowding out the one that answers.
    Without `as_whole`, only the best passage of each counts.
    """
    if not stored:
        return []
    rows = unit_rows(b"".join(stored), len(query))
    ends = np.cumsum([len(data) // len(query) for data in stored])
    starts = np.append(0, ends[:-1])
    plain = (np.maximum.reduceat(_dot(rows, query), starts) - floor) / (1 - floor)

    length = math.sqrt(np.einsum("d,d->", centre, centre))
    origin = centre * min(1.0, (math.sqrt(floor) + _FARTHEST_CENTRE) / max(length, 1e-9))
    query, rows = _units((query - origin)[None])[0], _units(rows - origin)
    passages = _dot(rows, query)
    pooled = np.maximum.reduceat(passages, starts)
    for place in np.flatnonzero(ends - starts > 1).tolist() if as_whole else ():
        whole = _dot(_units(rows[starts[place] : ends[place]].sum(axis=0, keepdims=True)), query)[0]
        pooled[place] += (1 - _PASSAGE_SHARE) * max(whole - pooled[place], -_MOST_DRAG)

    # The more alike the memories are, the less the model can tell them apart, and the less it counts.
    shared = max(0.0, (length**2 - floor) / (1 - floor))
    spread = (1 - shared) ** 2
    scaled: list[float] = (shared + spread * passages).tolist()
    of_each = (scaled[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True))
    return list(map(Closeness, plain.tolist(), (shared + spread * pooled).tolist(), of_each))


def unit_rows(data: bytes, dimensions: int) -> Floats:
    if len(data) % dimensions:
        raise StorageError("The vector index is damaged. Run `memwell reindex`.")
    return _units(np.frombuffer(data, np.int8).reshape(-1, dimensions).astype(np.float32))


def _units(rows: Floats) -> Floats:
    units: Floats = rows / np.maximum(np.sqrt(np.vecdot(rows, rows)), np.float32(1e-9))[:, None]
    return units


def _dot(rows: Floats, vector: Floats) -> Floats:
    # vecdot stays in this thread; a matrix product would wake the BLAS pool for nothing.
    products: Floats = np.vecdot(rows, vector)
    return products
