"""Nearest neighbours by sign bits, in two passes.

The first counts differing bits over all passages, where the query is strong. The second scores the closest few
thousand against the query's real values, which tells them apart far better and lets a short list be read from disk.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memwell.records import Vectors

# Passages kept by the first pass: a quarter more than asked for, this many at least, and a share of a large store.
_FIRST_PASS = 400
_FIRST_PASS_SHARE = 1 / 200
# Passages compared at a time, so that the intermediate arrays stay in the processor's cache.
_BLOCK = 16_384
_NO_SHELF = 0
# For each value of a byte, its eight bits as -1 or 1.
_SIGNS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.float32) * 2 - 1

Mask = NDArray[np.bool_]
Places = NDArray[np.intp]


def _words(dimensions: int) -> int:
    return -(-dimensions // 64)


def _record(dimensions: int) -> np.dtype[np.void]:
    return np.dtype([("key", "<u4"), ("shelf", "<u4"), ("bits", "<u8", (_words(dimensions),))])


def _sign_bits(vectors: NDArray[np.int8] | NDArray[np.float32]) -> NDArray[np.uint64]:
    positive = np.zeros((len(vectors), _words(vectors.shape[1]) * 64), bool)
    positive[:, : vectors.shape[1]] = vectors > 0
    return np.packbits(positive, axis=1).view(np.uint64)


def pack(key: int, shelf: int, vectors: Vectors) -> bytes:
    bits = _sign_bits(np.frombuffer(vectors.data, np.int8).reshape(-1, vectors.dimensions))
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
        open_shelves = np.zeros(max(shelves) + 2, bool)
        open_shelves[list(shelves)] = True
        wanted = None if among is None else np.isin(self.keys, np.array(among, np.uint32))

        def allowed(places: Places) -> Mask:
            on_shelf: Mask = open_shelves.take(self.shelves[places], mode="clip")
            return on_shelf if wanted is None else on_shelf & wanted[places]

        distances = self._distances(query)
        size = max(count + count // 4, _FIRST_PASS, int(len(distances) * _FIRST_PASS_SHARE))
        while True:
            places = _closest(distances, allowed, size)
            ranked = self.keys[places[np.lexsort((self.keys[places], -self._scores(query, places)))]]
            keys = list(dict.fromkeys(ranked.tolist()))
            # Long memories may have filled the list with their many passages.
            if len(keys) >= count or len(places) < size:
                return keys[:count]
            size *= 4

    def _distances(self, query: NDArray[np.float32]) -> NDArray[np.uint16]:
        signs = _sign_bits(query[None]).T
        # Where the query is near zero, a differing sign is only noise.
        strong = _sign_bits((np.abs(query) - np.median(np.abs(query)))[None]).T
        distances = np.empty(len(self.keys), np.uint16)
        for start in range(0, len(distances), _BLOCK):
            block = slice(start, start + _BLOCK)
            differing = self.bits[:, block] ^ signs
            differing &= strong
            np.bitwise_count(differing).sum(axis=0, dtype=np.uint16, out=distances[block])
        return distances

    def _scores(self, query: NDArray[np.float32], places: Places) -> NDArray[np.float32]:
        """The dot product of the query with each passage's signs, looked up a byte at a time."""
        padded = np.zeros(len(self.bits) * 64, np.float32)
        padded[: len(query)] = query
        table = np.einsum("bi,vi->bv", padded.reshape(-1, 8), _SIGNS)
        codes = np.ascontiguousarray(self.bits[:, places].T).view(np.uint8)
        scores: NDArray[np.float32] = table.ravel().take(codes + np.arange(len(table)) * 256).sum(axis=1)
        return scores


def _closest(distances: NDArray[np.uint16], allowed: Callable[[Places], Mask], size: int) -> Places:
    """The `size` allowed places of least distance, and all that tie with the last of them."""
    # A sample gives a bound that spares sorting, and checking the filter on, all the rest.
    step = max(1, size // 64)
    sample = np.arange(0, len(distances), step)
    sampled = np.sort(distances[sample[allowed(sample)]])
    rank = 2 * size // step
    places = np.flatnonzero(distances <= sampled[rank]) if rank < len(sampled) else sample[:0]
    places = places[allowed(places)]
    if len(places) < size:
        places = np.flatnonzero(allowed(np.arange(len(distances))))
    if len(places) > size:
        near = distances[places]
        places = places[near <= np.partition(near, size - 1)[size - 1]]
    return places


class BitMatrix:
    """A growing set of passages. A discarded one keeps its place, on no shelf."""

    def __init__(self, dimensions: int, expected: int) -> None:
        self.dimensions = dimensions
        self._size = 0
        self._discarded = 0
        self._highest_key = 0
        self._all = self._allocate(expected)

    @property
    def is_worn(self) -> bool:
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
            places = np.isin(held.keys, np.array(known, np.uint32))
            held.shelves[places] = _NO_SHELF
            self._discarded += int(places.sum())

    def _put(self, keys: NDArray[np.uint32], shelves: NDArray[np.uint32], bits: NDArray[np.uint64]) -> None:
        places = slice(self._size, self._size + len(keys))
        self._all.keys[places], self._all.shelves[places], self._all.bits[:, places] = keys, shelves, bits
        self._size += len(keys)
        self._highest_key = max(self._highest_key, int(keys.max(initial=0)))

    def _allocate(self, needed: int) -> Passages:
        size = needed + needed // 4 + 1_024
        bits = np.empty((_words(self.dimensions), size), np.uint64)
        return Passages(np.empty(size, np.uint32), np.empty(size, np.uint32), bits)
