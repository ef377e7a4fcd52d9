"""Nearest neighbours by sign bits, in two passes.

The first pass counts the differing bits of every passage, in the dimensions where the query's values are largest.
The second scores the closest few thousand against the query's real values. That ranks them far better, so that
only a short list has to be read from disk.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memwell.records import Vectors

# The first pass keeps a quarter more passages than were asked for, but at least this many and this share of all.
_FIRST_PASS = 400
_FIRST_PASS_SHARE = 1 / 200
# Passages compared at a time, so that the intermediate arrays stay in the processor's cache.
_BLOCK = 16_384
_NO_SHELF = 0
# For each value of a byte, its eight bits as -1 or 1.
_SIGNS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.float32) * 2 - 1

Mask = NDArray[np.bool_]
Positions = NDArray[np.intp]


def _words(dimensions: int) -> int:
    """How many 64-bit words hold one bit for each dimension."""
    return (dimensions + 63) // 64


def _record(dimensions: int) -> np.dtype[np.void]:
    return np.dtype([("key", "<u4"), ("shelf", "<u4"), ("bits", "<u8", (_words(dimensions),))])


def sign_bits(vectors: NDArray[np.int8] | NDArray[np.float32]) -> NDArray[np.uint64]:
    positive = np.zeros((len(vectors), _words(vectors.shape[1]) * 64), bool)
    positive[:, : vectors.shape[1]] = vectors > 0
    return np.packbits(positive, axis=1).view(np.uint64)


def pack(key: int, shelf: int, vectors: Vectors) -> bytes:
    bits = sign_bits(np.frombuffer(vectors.data, np.int8).reshape(-1, vectors.dimensions))
    records = np.empty(len(bits), _record(vectors.dimensions))
    records["key"], records["shelf"], records["bits"] = key, shelf, bits
    return records.tobytes()


def best_cosines(vector: bytes, stored: Sequence[bytes]) -> list[float]:
    """The cosine with the nearest passage of each memory."""
    query = np.frombuffer(vector, np.float32)
    rows = np.frombuffer(b"".join(stored), np.int8).reshape(-1, len(query)).astype(np.float32)
    cosines = np.einsum("pd,d->p", rows, query) / np.sqrt(np.einsum("pd,pd->p", rows, rows) + 1e-9)
    starts = np.cumsum([0, *(len(data) // len(query) for data in stored)])[:-1]
    best: list[float] = np.maximum.reduceat(cosines, starts).tolist()
    return best


class Passages(NamedTuple):
    keys: NDArray[np.uint32]
    shelves: NDArray[np.uint32]
    # One row for each 64 dimensions and one column for each passage.
    bits: NDArray[np.uint64]

    def nearest(self, vector: bytes, shelves: Sequence[int], count: int, among: Sequence[int] | None) -> list[int]:
        query = np.frombuffer(vector, np.float32)
        if not shelves or not len(self.keys):
            return []
        # The last entry stands for every shelf with a higher number.
        is_wanted_shelf = np.zeros(max(shelves) + 2, bool)
        is_wanted_shelf[list(shelves)] = True
        wanted = None if among is None else np.isin(self.keys, np.array(among, np.uint32))

        def allowed(positions: Positions) -> Mask:
            on_shelf: Mask = is_wanted_shelf.take(self.shelves[positions], mode="clip")
            return on_shelf if wanted is None else on_shelf & wanted[positions]

        size = max(count + count // 4, _FIRST_PASS, int(len(self.keys) * _FIRST_PASS_SHARE))
        # In a small store, the first pass would cost more than it saves.
        distances = self._distances(query) if len(self.keys) > 2 * size else None
        while True:
            if distances is None:
                positions = np.flatnonzero(allowed(np.arange(len(self.keys))))
            else:
                positions = _closest(distances, allowed, size)
            ranked = self.keys[positions[np.lexsort((self.keys[positions], -self._scores(query, positions)))]]
            keys = list(dict.fromkeys(ranked.tolist()))
            # Long memories may have filled the list with their many passages.
            if len(keys) >= count or len(positions) < size or distances is None:
                return keys[:count]
            size *= 4

    def _distances(self, query: NDArray[np.float32]) -> NDArray[np.uint16]:
        signs = sign_bits(query[None]).T
        # Where the query is near zero, a differing sign is only noise.
        strong = sign_bits((np.abs(query) - _median(np.abs(query)))[None]).T
        distances = np.empty(len(self.keys), np.uint16)
        for start in range(0, len(distances), _BLOCK):
            block = slice(start, start + _BLOCK)
            differing = self.bits[:, block] ^ signs
            differing &= strong
            np.bitwise_count(differing).sum(axis=0, dtype=np.uint16, out=distances[block])
        return distances

    def _scores(self, query: NDArray[np.float32], positions: Positions) -> NDArray[np.float32]:
        """The dot product of the query with each passage's signs, looked up a byte at a time."""
        padded = np.zeros(len(self.bits) * 64, np.float32)
        padded[: len(query)] = query
        table = padded.reshape(-1, 8) @ _SIGNS.T
        codes = np.ascontiguousarray(self.bits[:, positions].T).view(np.uint8)
        scores: NDArray[np.float32] = table.ravel().take(codes + np.arange(len(table)) * 256).sum(axis=1)
        return scores


def _median(values: NDArray[np.float32]) -> np.float32:
    """`np.median` takes ten times as long on so few values."""
    ordered = np.sort(values)
    return np.float32((ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2)


def _closest(distances: NDArray[np.uint16], allowed: Callable[[Positions], Mask], size: int) -> Positions:
    """The `size` allowed positions of least distance, and all that tie with the last of them."""
    # A sample gives an upper bound on the distance. Passages beyond it need neither sorting nor filtering.
    step = max(1, size // 64)
    sample = np.arange(0, len(distances), step)
    sampled = np.sort(distances[sample[allowed(sample)]])
    rank = 2 * size // step
    positions = np.flatnonzero(distances <= sampled[rank]) if rank < len(sampled) else sample[:0]
    positions = positions[allowed(positions)]
    if len(positions) < size:
        positions = np.flatnonzero(allowed(np.arange(len(distances))))
    if len(positions) > size:
        near = distances[positions]
        positions = positions[near <= np.partition(near, size - 1)[size - 1]]
    return positions


class BitMatrix:
    """A growing set of passages. A discarded one stays in the arrays, but on no shelf, so no search finds it."""

    def __init__(self, dimensions: int, expected: int) -> None:
        self.dimensions = dimensions
        self._size = 0
        self._discarded = 0
        self._highest_key = 0
        self._all = self._allocate(expected)

    @property
    def needs_reload(self) -> bool:
        return self._discarded > max(1_000, self._size // 2)

    def snapshot(self) -> Passages:
        keys, shelves, bits = self._all
        return Passages(keys[: self._size], shelves[: self._size], bits[:, : self._size])

    def append(self, data: bytes) -> None:
        records = np.frombuffer(data, _record(self.dimensions))
        if self._size + len(records) > len(self._all.keys):
            held, self._all = self.snapshot(), self._allocate(self._size + len(records))
            self._size = 0
            self._put(*held)
        self._put(records["key"], records["shelf"], records["bits"].T)

    def discard(self, keys: Sequence[int]) -> None:
        known = [key for key in keys if key <= self._highest_key]
        if known:
            held = self.snapshot()
            positions = np.isin(held.keys, np.array(known, np.uint32))
            held.shelves[positions] = _NO_SHELF
            self._discarded += int(positions.sum())

    def _put(self, keys: NDArray[np.uint32], shelves: NDArray[np.uint32], bits: NDArray[np.uint64]) -> None:
        positions = slice(self._size, self._size + len(keys))
        self._all.keys[positions], self._all.shelves[positions], self._all.bits[:, positions] = keys, shelves, bits
        self._size += len(keys)
        self._highest_key = max(self._highest_key, int(keys.max(initial=0)))

    def _allocate(self, needed: int) -> Passages:
        size = needed + needed // 4 + 1_024
        bits = np.empty((_words(self.dimensions), size), np.uint64)
        return Passages(np.empty(size, np.uint32), np.empty(size, np.uint32), bits)
