"""The items nearest to a query, by a scan of their sign bits, which a process keeps between searches."""

import threading
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memwell.retrieval.vectors import Floats, unit_rows
from memwell.storage.archive import keywords, vectors
from memwell.storage.archive.database import fact, set_fact
from memwell.storage.archive.records import Wanted
from memwell.storage.engine import Transaction
from memwell.storage.sqlite.bit_matrix import Passages, sign_bits

# The mean of a few items is mostly chance, so it is drawn towards zero as if by this many more.
_CENTRE_PADDING = 10


class _Cache(NamedTuple):
    """It is replaced and never changed, so other threads may go on using the one that they have."""

    # The archive's identity, its model and that model's dimensions.
    of: tuple[object, ...]
    last_key: int
    # One column for each item: its key, time, project, source, whether it is a commit, and its number of passages.
    items: NDArray[np.int64]
    # One column for each passage.
    bits: NDArray[np.uint64]
    keys: NDArray[np.uint32]


_lock = threading.Lock()
_cache: _Cache | None = None


def add(tx: Transaction, embedded: Mapping[int, bytes], dimensions: int) -> int:
    """Store the vectors of these items, and return how many of them were still waiting."""
    total, added = _sum(tx, dimensions), 0
    for key, data in embedded.items():
        rows = unit_rows(data, dimensions)
        if vectors.add(tx, key, data, sign_bits(rows).tobytes()):
            added += 1
            if data:
                total = total + np.append(rows.mean(axis=0), 1)
    set_fact(tx, "vector_sum", total.astype("<f8").tobytes())
    return added


def centre(tx: Transaction, dimensions: int) -> Floats:
    """What all items have in common. Removed ones still count, which moves a mean very little."""
    total = _sum(tx, dimensions)
    mean: Floats = (total[:-1] / (total[-1] + _CENTRE_PADDING)).astype(np.float32)
    return mean


def _sum(tx: Transaction, dimensions: int) -> NDArray[np.float64]:
    """The last number counts the items."""
    stored = fact(tx, "vector_sum")
    return np.frombuffer(stored, "<f8") if stored else np.zeros(dimensions + 1)


def nearest(tx: Transaction, query: Floats, wanted: Wanted, count: int) -> list[int]:
    cache = _current(tx, len(query))
    _, time, project, source, is_commit, passages = cache.items
    allowed = np.where(is_commit, "commit" in wanted.kinds, "session" in wanted.kinds)
    if wanted.since is not None:
        allowed &= time >= wanted.since
    if wanted.until is not None:
        allowed &= time <= wanted.until
    if wanted.projects is not None:
        allowed &= np.isin(project, wanted.projects)
    if left_out := keywords.sources_left_out(tx, wanted):
        allowed &= ~np.isin(source, left_out)
    # What the filters allow is on shelf 1, and the rest on shelf 0.
    shelves = np.repeat(allowed, passages).astype(np.uint32)
    return Passages(cache.keys, shelves, cache.bits).nearest(query.tobytes(), [1], count, None)


def _current(tx: Transaction, dimensions: int) -> _Cache:
    global _cache
    of, last_key = (fact(tx, "identity"), *vectors.space(tx)), vectors.last_key(tx)
    with _lock:
        cache = _cache
        # A cache that is ahead of the snapshot is dropped too, since the file may have been restored from a copy.
        if cache is None or cache.of != of or cache.last_key > last_key:
            no_bits = sign_bits(np.empty((0, dimensions), np.float32)).T
            cache = _Cache(of, 0, np.empty((6, 0), np.int64), no_bits, np.empty(0, np.uint32))
        if cache.last_key < last_key:
            cache = _with_additions(tx, cache)._replace(last_key=last_key)
        if cache.items.shape[1] != vectors.count(tx):
            cache = _without_removals(tx, cache)
        _cache = cache
        return cache


def _with_additions(tx: Transaction, cache: _Cache) -> _Cache:
    rows, words = vectors.bits_after(tx, cache.last_key), len(cache.bits)
    items = np.array([(*row[1:], len(row[0]) // (8 * words)) for row in rows], np.int64).reshape(-1, 6).T
    bits = np.frombuffer(b"".join(row[0] for row in rows), np.uint64).reshape(-1, words).T
    return cache._replace(
        items=np.ascontiguousarray(np.hstack([cache.items, items])),
        bits=np.ascontiguousarray(np.hstack([cache.bits, bits])),
        keys=np.append(cache.keys, np.repeat(items[0], items[-1]).astype(np.uint32)),
    )


def _without_removals(tx: Transaction, cache: _Cache) -> _Cache:
    remains = np.isin(cache.items[0], vectors.embedded_items(tx))
    passages = np.repeat(remains, cache.items[-1])
    return cache._replace(
        items=cache.items.compress(remains, axis=1),
        bits=cache.bits.compress(passages, axis=1),
        keys=cache.keys[passages],
    )
