"""Keeping the derived tables in step with the rows."""

from collections import Counter
from collections.abc import Mapping, Sequence

from memwell.records import Memory, Space, Vectors
from memwell.storage import changes, code_ties, memories
from memwell.storage.engine import Transaction
from memwell.storage.filters import visible
from memwell.text.entries import Entry

# A posting holds its memory's length in terms, but only to find candidates, so the length can be capped.
# With the cap, appending to a long memory does not rewrite the postings of all its other terms.
_LONGEST_COUNTED = 3_000
_REFRESHED_AT_ONCE = 256


def add(tx: Transaction, memory: Memory, entry: Entry, vectors: Vectors | None) -> None:
    """Index a memory by keyword and, if they are of the store's model, by its vectors."""
    shelf, frequencies = _add_entry(tx, memory, entry, vectors)
    _add_postings(tx, memory, shelf, frequencies, frequencies.total())


def remove(tx: Transaction, memory: Memory) -> None:
    if removed := _remove_entry(tx, memory):
        shelf, frequencies = removed
        _remove_postings(tx, memory, shelf, list(frequencies))


def replace(tx: Transaction, memory: Memory, entry: Entry, vectors: Vectors | None) -> None:
    """Index a memory again after an edit."""
    old_shelf, old = _remove_entry(tx, memory) or (0, Counter[str]())
    shelf, new = _add_entry(tx, memory, entry, vectors)
    unchanged: set[str] = set()
    if (old_shelf, min(old.total(), _LONGEST_COUNTED)) == (shelf, min(new.total(), _LONGEST_COUNTED)):
        unchanged = {term for term, _ in old.items() & new.items()}
    _remove_postings(tx, memory, old_shelf, list(old.keys() - unchanged))
    _add_postings(tx, memory, shelf, {term: new[term] for term in new if term not in unchanged}, new.total())


def _add_entry(tx: Transaction, memory: Memory, entry: Entry, vectors: Vectors | None) -> tuple[int, Counter[str]]:
    """Returns the memory's shelf and the frequencies of its terms."""
    frequencies = entry.frequencies()
    shelf = tx.value(
        """
        INSERT INTO shelves (namespace, scope, access_level, memories, passages, terms)
        VALUES (:namespace, :scope, :access_level, 1, :passages, :terms)
        ON CONFLICT (namespace, scope, access_level) DO UPDATE SET memories = shelves.memories + 1,
            passages = shelves.passages + excluded.passages, terms = shelves.terms + excluded.terms
        RETURNING shelf
        """,
        namespace=memory.namespace,
        scope=memory.scope,
        access_level=memory.access_level,
        passages=entry.passage_count,
        terms=frequencies.total(),
    )
    tx.run(
        "INSERT INTO entries (memory, shelf, spans, terms) VALUES (:key, :shelf, :spans, :terms)",
        key=memory.key,
        shelf=shelf,
        **entry._asdict(),
    )
    if vectors is None or not _put_vectors(tx, memory, vectors):
        tx.run(
            """
            INSERT INTO waiting (memory, has_entry) VALUES (:key, TRUE)
            ON CONFLICT (memory) DO UPDATE SET has_entry = TRUE
            """,
            key=memory.key,
        )
    return shelf, frequencies


def _remove_entry(tx: Transaction, memory: Memory) -> tuple[int, Counter[str]] | None:
    """Returns the same as `_add_entry` did, if the memory had an entry."""
    tx.run("DELETE FROM waiting WHERE memory = :key", key=memory.key)
    tx.vector_index.remove(tx, memory.key)
    vectors = vectors_of(tx, memory)
    tx.run("DELETE FROM text_vectors WHERE memory = :key", key=memory.key)
    rows = tx.rows("DELETE FROM entries WHERE memory = :key RETURNING shelf, spans, terms", key=memory.key)
    if not rows:
        return None
    shelf, spans, terms = rows[0]
    if vectors:
        _shift_centre(tx, shelf, vectors, -1)
    entry = Entry(spans, terms)
    frequencies = entry.frequencies()
    tx.run(
        """
        UPDATE shelves SET memories = memories - 1, passages = passages - :passages, terms = terms - :terms
        WHERE shelf = :shelf
        """,
        shelf=shelf,
        passages=entry.passage_count,
        terms=frequencies.total(),
    )
    return shelf, frequencies


def _add_postings(tx: Transaction, memory: Memory, shelf: int, frequencies: Mapping[str, int], length: int) -> None:
    by_frequency: dict[int, list[str]] = {}
    for term, frequency in frequencies.items():
        by_frequency.setdefault(frequency, []).append(term)
    for frequency, terms in by_frequency.items():
        tx.run(
            """
            INSERT INTO postings (term, shelf, memory, frequency, length)
            SELECT value, :shelf, :key, :frequency, :length FROM each(:terms)
            """,
            terms=terms,
            shelf=shelf,
            key=memory.key,
            frequency=frequency,
            length=min(length, _LONGEST_COUNTED),
        )
    tx.run(
        """
        INSERT INTO term_counts (term, shelf, memories) SELECT value, :shelf, 1 FROM each(:terms) WHERE TRUE
        ON CONFLICT (term, shelf) DO UPDATE SET memories = term_counts.memories + 1
        """,
        terms=list(frequencies),
        shelf=shelf,
    )


def _remove_postings(tx: Transaction, memory: Memory, shelf: int, terms: list[str]) -> None:
    held = "term IN (SELECT value FROM each(:terms)) AND shelf = :shelf"
    tx.run(f"DELETE FROM postings WHERE {held} AND memory = :key", terms=terms, shelf=shelf, key=memory.key)
    tx.run(f"DELETE FROM term_counts WHERE {held} AND memories = 1", terms=terms, shelf=shelf)
    tx.run(f"UPDATE term_counts SET memories = memories - 1 WHERE {held}", terms=terms, shelf=shelf)


def set_labels(tx: Transaction, memory: Memory) -> None:
    """Index what is looked up exactly: tags, files and the trigger."""
    code_ties.replace(tx, memory)
    tx.run("DELETE FROM tags WHERE memory = :key", key=memory.key)
    if memory.tags:
        tags = sorted({tag.casefold() for tag in memory.tags})
        tx.run("INSERT INTO tags (memory, tag) SELECT :key, value FROM each(:tags)", key=memory.key, tags=tags)


def is_searchable(tx: Transaction, memory: Memory) -> bool:
    """A document is searched through its chunks, and has no entry of its own."""
    return not tx.value("SELECT 1 FROM documents WHERE memory = :key", key=memory.key)


def space(tx: Transaction) -> Space:
    return Space._make(tx.rows("SELECT space, model, dimensions FROM state")[0])


def vectors_of(tx: Transaction, memory: Memory) -> Vectors | None:
    sql = """
        SELECT s.model, s.dimensions, e.vectors, (SELECT t.vectors FROM text_vectors t WHERE t.memory = :key)
        FROM entries e, state s WHERE e.memory = :key AND e.space = s.space
    """
    rows = tx.rows(sql, key=memory.key)
    return Vectors._make(rows[0]) if rows else None


def first_vectors(tx: Transaction, keys: Sequence[int]) -> dict[int, bytes]:
    """The vector of each memory's first passage, for those that have one."""
    sql = """
        SELECT e.memory, substr(e.vectors, 1, CAST(s.dimensions AS INTEGER))
        FROM each(:keys) AS k CROSS JOIN entries e, state s
        WHERE e.memory = k.value AND e.space = s.space
    """
    return {key: bytes(vector) for key, vector in tx.rows(sql, keys=keys)}


def _put_vectors(tx: Transaction, memory: Memory, vectors: Vectors) -> bool:
    """Refuses vectors of another model, so that spaces never mix. The first vectors fix the store's model."""
    present = space(tx)
    if not present.admits(vectors.model, vectors.dimensions):
        return False
    if present.model is None:
        tx.run("UPDATE state SET model = :model, dimensions = :size", model=vectors.model, size=vectors.dimensions)
    shelf = tx.value(
        "UPDATE entries SET space = :space, vectors = :data WHERE memory = :key RETURNING shelf",
        key=memory.key,
        space=present.number,
        data=vectors.data,
    )
    if vectors.of_text:
        tx.run("INSERT INTO text_vectors VALUES (:key, :data)", key=memory.key, data=vectors.of_text)
    tx.vector_index.add(tx, memory.key, shelf, vectors)
    _shift_centre(tx, shelf, vectors, 1)
    return True


def _shift_centre(tx: Transaction, shelf: int, vectors: Vectors, sign: int) -> None:
    from memwell.storage import centres  # Hooks read the store and must not load numpy.

    centres.shift(tx, shelf, vectors, sign)


def switch_space(tx: Transaction, model: str, dimensions: int) -> None:
    """Adopt another model. Every vector stops counting at once, and every memory waits for a new one."""
    tx.run("UPDATE state SET space = space + 1, model = :model, dimensions = :size", model=model, size=dimensions)
    tx.vector_index.clear(tx)
    tx.run("DELETE FROM centres")
    tx.run("DELETE FROM text_vectors")
    tx.run("INSERT INTO waiting (memory, has_entry) SELECT memory, TRUE FROM entries WHERE TRUE ON CONFLICT DO NOTHING")
    changes.start_epoch(tx)


def count_waiting(tx: Transaction, at_most: int | None = None) -> int:
    condition, parameters = visible(tx.view, "m")
    sql = f"""
        SELECT count(*) FROM (
            SELECT 1 FROM waiting w CROSS JOIN memories m WHERE m.key = w.memory AND {condition} LIMIT :at_most
        ) AS counted
    """
    return int(tx.value(sql, at_most=at_most or 2**62, **parameters))


def waiting_for_entries(tx: Transaction, limit: int) -> list[int]:
    sql = "SELECT memory FROM waiting WHERE NOT has_entry ORDER BY memory LIMIT :limit"
    return [key for (key,) in tx.rows(sql, limit=limit)]


def waiting_for_vectors(tx: Transaction, limit: int, start: float) -> list[int]:
    """Keys of waiting memories. Each process gives its own `start`, from 0 to 1, so that few pick the same ones."""
    first, last = tx.rows("SELECT (SELECT min(memory) FROM waiting), (SELECT max(memory) FROM waiting)")[0]
    if first is None:
        return []
    middle = first + int((last - first) * start)
    sql = "SELECT memory FROM waiting WHERE has_entry AND memory >= :middle ORDER BY memory LIMIT :limit"
    keys = [key for (key,) in tx.rows(sql, middle=middle, limit=limit)]
    sql = "SELECT memory FROM waiting WHERE has_entry AND memory < :middle ORDER BY memory DESC LIMIT :limit"
    return keys + [key for (key,) in tx.rows(sql, middle=middle, limit=limit - len(keys))]


def fill(tx: Transaction, memory: Memory, vectors: Vectors) -> None:
    """Give a waiting memory its vectors, unless it was edited, erased or filled in the meantime."""
    sql = """
        SELECT 1 FROM waiting w, memories m
        WHERE w.memory = :key AND w.has_entry AND m.key = :key AND m.id = :id AND m.version = :version
    """
    if tx.value(sql, key=memory.key, id=memory.id, version=memory.version) and _put_vectors(tx, memory, vectors):
        tx.run("DELETE FROM waiting WHERE memory = :key", key=memory.key)
        changes.record(tx, memory, "indexed")


def queue_everything(tx: Transaction) -> None:
    """After the derived tables were emptied: every memory waits to be indexed again."""
    tx.run("INSERT INTO waiting (memory, has_entry) SELECT key, FALSE FROM memories")
    changes.start_epoch(tx)


def refresh_terms(tx: Transaction) -> None:
    """Bring the terms of an earlier format up to date, and keep the vectors. Only terms beyond ASCII have changed."""
    keys = [key for key, terms in tx.stream("SELECT memory, terms FROM entries") if not terms.isascii()]
    for start in range(0, len(keys), _REFRESHED_AT_ONCE):
        for memory in memories.by_key(tx, keys[start : start + _REFRESHED_AT_ONCE]).values():
            _refresh_terms_of(tx, memory)


def _refresh_terms_of(tx: Transaction, memory: Memory) -> None:
    ((shelf, spans, terms),) = tx.rows("SELECT shelf, spans, terms FROM entries WHERE memory = :key", key=memory.key)
    entry = Entry.of(memory)
    if entry.terms == terms:
        return
    old, new = Entry(spans, terms).frequencies(), entry.frequencies()
    _remove_postings(tx, memory, shelf, list(old))
    _add_postings(tx, memory, shelf, new, new.total())
    tx.run("UPDATE entries SET terms = :terms WHERE memory = :key", terms=entry.terms, key=memory.key)
    tx.run("UPDATE shelves SET terms = terms + :more WHERE shelf = :shelf", more=new.total() - old.total(), shelf=shelf)


def rebuild_entry(tx: Transaction, memory: Memory) -> None:
    set_labels(tx, memory)
    if is_searchable(tx, memory):
        add(tx, memory, Entry.of(memory), None)
    else:
        tx.run("DELETE FROM waiting WHERE memory = :key", key=memory.key)
