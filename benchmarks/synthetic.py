"""Fill a Memwell store with a million notes in minutes.

Rows, terms and postings are what an import would write. Only the vectors are made up, since embedding
a million notes takes an hour or more. Postings go in sorted, so their pages are fuller than in a store
that grew note by note. There are no entities and no links, which a plain search does not read.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import accumulate, islice, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks import command
from benchmarks.datasets import Document
from benchmarks.systems import MEMWELL_FILE
from benchmarks.workload import Subject, Workload
from memwell.inference.embedder import Embedder, unit
from memwell.inference.network import Floats
from memwell.operations.runtime import Runtime
from memwell.records import EVERYTHING, Memory, Vectors
from memwell.retrieval.vectors import quantize
from memwell.settings import SettingsSource
from memwell.storage import centres, index, writes
from memwell.storage.engine import Transaction
from memwell.text.entries import Entry, passage_texts

REAL_PER_SUBJECT = 8
# The length of the noise that is added to a mixture of unit length.
NOISE = 0.5
BATCH = 10_000
# The notes are dated a minute apart, up to the time of the fill.
_SPACING_MILLISECONDS = 60_000


class Note(NamedTuple):
    memory: Memory
    entry: Entry
    vectors: Vectors


class Mixer:
    """Embeds the first few notes on a subject. Later ones get a mixture of two of those, with noise."""

    def __init__(self, embedder: Embedder, seed: int) -> None:
        self._embedder = embedder
        self._random = np.random.default_rng(abs(seed))
        self._real = np.empty((0, embedder.dimensions), np.float32)
        self._rows: defaultdict[Subject, list[int]] = defaultdict(list)

    def vectors(self, notes: Sequence[tuple[Subject, Memory, Entry]]) -> Floats:
        """A row for each passage."""
        texts: list[str] = []
        choices, is_real = [], []
        for subject, memory, entry in notes:
            rows = self._rows[subject]
            if len(rows) < REAL_PER_SUBJECT:
                for text in passage_texts(memory):
                    rows.append(len(self._real) + len(texts))
                    texts.append(text)
                    choices.append(rows[-1:] * REAL_PER_SUBJECT)
                    is_real.append(True)
            else:
                choices += [rows[:REAL_PER_SUBJECT]] * entry.passage_count
                is_real += [False] * entry.passage_count
        if texts:
            self._real = np.concatenate([self._real, self._embedder.embed_passages(texts)])
        return self._mix(np.array(choices), np.where(is_real, 0, NOISE).astype(np.float32))

    def _mix(self, choices: NDArray[np.int_], noise: Floats) -> Floats:
        count, dimensions = len(choices), self._embedder.dimensions
        picks = self._random.integers(0, REAL_PER_SUBJECT, (count, 2))
        first, second = self._real[np.take_along_axis(choices, picks, axis=1).T]
        share = self._random.random((count, 1), np.float32)
        directions = unit(self._random.standard_normal((count, dimensions), np.float32))
        return unit(unit(share * first + (1 - share) * second) + noise[:, None] * directions)


class Loader:
    """Writes notes of one shelf to an empty store as `writes.insert` would, but a table at a time."""

    def __init__(self, tx: Transaction, first: Note) -> None:
        # The product's own path makes the shelf and fixes the vector space.
        writes.insert(tx, first.memory, writes.Prepared(*first))
        self._shelf: int = tx.value("SELECT shelf FROM shelves")
        self._last_key: int = tx.value("SELECT max(key) FROM memories")
        # For each term: the key, frequency and length of each posting, packed into one number.
        self._postings: defaultdict[str, array[int]] = defaultdict(lambda: array("q"))

    def add(self, tx: Transaction, notes: Sequence[Note]) -> None:
        tx.run_many(writes._INSERT.removesuffix(" RETURNING key"), (writes._row(note.memory) for note in notes))
        keyed = list(enumerate(notes, self._last_key + 1))
        self._last_key += len(notes)
        tx.run_many(
            "INSERT INTO numbers (number, memory, is_vector) VALUES (:key, :key, FALSE)",
            ({"key": key} for key, _ in keyed),
        )
        columns = ("memory", "shelf", "space", "vectors", *Entry._fields)
        shared = {"shelf": self._shelf, "space": index.space(tx).number}
        tx.run_many(
            f"INSERT INTO entries ({', '.join(columns)}) VALUES (:{', :'.join(columns)})",
            ({"memory": key, "vectors": note.vectors.data, **shared, **note.entry._asdict()} for key, note in keyed),
        )
        self._shift_centre(tx, [note.vectors for note in notes])
        terms = 0
        for key, note in keyed:
            tx.vector_index.add(tx, key, self._shelf, note.vectors)
            frequencies = note.entry.frequencies()
            length = frequencies.total()
            terms += length
            packed = key << 32 | length
            for term, frequency in frequencies.items():
                self._postings[term].append(packed | frequency << 16)
        tx.run(
            "UPDATE shelves SET memories = memories + :count, passages = passages + :passages, terms = terms + :terms",
            count=len(notes),
            passages=sum(note.entry.passage_count for note in notes),
            terms=terms,
        )

    def _shift_centre(self, tx: Transaction, batch: Sequence[Vectors]) -> None:
        """`centres.shift` for many memories at once."""
        dimensions = batch[0].dimensions
        single = [vectors.data for vectors in batch if len(vectors.data) == dimensions]
        rows = np.frombuffer(b"".join(single), np.int8).reshape(-1, dimensions).astype(np.float64)
        units = np.rint(rows * (centres._SCALE / np.linalg.norm(rows, axis=1, keepdims=True)))
        total = np.frombuffer(tx.value("SELECT total FROM centres"), "<i8") + np.append(units.sum(axis=0), len(rows))
        tx.run("UPDATE centres SET total = :total", total=total.astype("<i8").tobytes())
        for vectors in batch:
            if len(vectors.data) > dimensions:
                centres.shift(tx, self._shelf, vectors, 1)

    def finish(self, tx: Transaction) -> None:
        for term, postings in sorted(self._postings.items()):
            tx.run(
                """
                INSERT INTO postings (term, shelf, memory, frequency, length)
                SELECT :term, :shelf, value >> 32, value >> 16 & 65535, value & 65535 FROM each(:postings)
                """,
                term=term,
                shelf=self._shelf,
                postings=postings.tolist(),
            )
            tx.run(
                """
                INSERT INTO term_counts (term, shelf, memories) VALUES (:term, :shelf, :memories)
                ON CONFLICT (term, shelf) DO UPDATE SET memories = term_counts.memories + excluded.memories
                """,
                term=term,
                shelf=self._shelf,
                memories=len(postings),
            )


def notes(embedder: Embedder, size: int, seed: int, now: int) -> Iterator[Note]:
    """The workload's first `size` notes, ready to be written."""
    mixer = Mixer(embedder, seed)
    times = range(now - size * _SPACING_MILLISECONDS, now, _SPACING_MILLISECONDS)
    source = zip(times, Workload(seed).stream(), strict=False)
    while memories := [(subject, _memory(document, at)) for at, (subject, document) in islice(source, BATCH)]:
        batch = [(subject, memory, Entry.of(memory)) for subject, memory in memories]
        whole = quantize(embedder.name, mixer.vectors(batch))
        bounds = pairwise(accumulate((entry.passage_count * whole.dimensions for *_, entry in batch), initial=0))
        for (_, memory, entry), (start, end) in zip(batch, bounds, strict=True):
            yield Note(memory, entry, Vectors(whole.model, whole.dimensions, whole.data[start:end]))


def _memory(document: Document, at: int) -> Memory:
    return Memory(
        document.id,
        document.text,
        title=document.title,
        provenance="import",
        created_at=at,
        updated_at=at,
        asserted_at=at,
        live_since=at,
        first_importance=0.5,
    )


def fill(folder: Path, size: int, seed: int) -> None:
    with closing(Runtime(SettingsSource(db_path=folder / MEMWELL_FILE))) as runtime:
        store = runtime.store()
        waiting = notes(store.indexer.embedder(wait_for_download=True), size, seed, runtime.now())
        first = next(waiting)
        with store.database.connection() as connection:
            # Random ids touch every page of their index in each batch.
            connection.pragma("cache_size", -256_000)
        with store.database.write(EVERYTHING) as tx:
            loader = Loader(tx, first)
        for done in range(0, size - 1, BATCH):
            if done and done % (10 * BATCH) == 0:
                command.progress(f"{done:,} of {size:,}")
            batch = list(islice(waiting, BATCH))
            with store.database.write(EVERYTHING) as tx:
                loader.add(tx, batch)
        with store.database.write(EVERYTHING) as tx:
            loader.finish(tx)
