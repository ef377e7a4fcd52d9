"""PostgreSQL's vector index: pgvector's HNSW, with an exact scan where a filter would leave it too few results."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from memwell.records import Vectors
from memwell.storage.engine import Row, Transaction

TABLE = """
    CREATE TABLE passages (memory BIGINT NOT NULL, shelf BIGINT NOT NULL, embedding halfvec NOT NULL);
    ALTER TABLE passages ALTER embedding SET STORAGE MAIN;
    CREATE INDEX passages_by_memory ON passages (memory);
    CREATE INDEX passages_by_shelf ON passages (shelf);
"""

# Up to this many passages, an exact scan is as quick as the index.
_SCANNED_EXACTLY = 5_000
# pgvector's own limits.
_MOST_INDEXED_DIMENSIONS = 4_000
_WIDEST_SEARCH = 1_000


class HnswIndex:
    overfetch = 2

    def add(self, tx: Transaction, memory: int, shelf: int, vectors: Vectors) -> None:
        sql = """
            INSERT INTO passages SELECT :key, :shelf, CAST(value AS halfvec) FROM each(:rows)
            RETURNING to_regclass(quote_ident(current_schema()) || '.passages_nearest') IS NULL
        """
        lacks_index = tx.value(sql, key=memory, shelf=shelf, rows=list(_literals(vectors)))
        if lacks_index:
            _create_index(tx, vectors.dimensions)

    def add_all(self, tx: Transaction, entries: Iterable[tuple[int, int, Vectors]]) -> None:
        remaining = iter(entries)
        if first := next(remaining, None):
            every = chain([first], remaining)
            rows: Iterator[Row] = ((key, shelf, row) for key, shelf, vectors in every for row in _literals(vectors))
            tx.load("passages", rows)
            # Building the graph in memory is many times faster than adding to it.
            tx.run("SET LOCAL maintenance_work_mem = '512MB'")
            _create_index(tx, first[2].dimensions)

    def remove(self, tx: Transaction, memory: int) -> None:
        tx.run("DELETE FROM passages WHERE memory = :key", key=memory)

    def clear(self, tx: Transaction) -> None:
        # The next model may have another dimension.
        tx.run("DROP TABLE passages")
        for statement in TABLE.split(";")[:-1]:
            tx.run(statement)

    def nearest(
        self, tx: Transaction, vector: bytes, shelves: Sequence[int], count: int, among: Sequence[int] | None = None
    ) -> list[int]:
        values = memoryview(vector).cast("f").tolist()
        query = json.dumps([round(value, 4) for value in values])
        on_shelves = "shelf IN (SELECT value FROM each(:shelves))"
        sql = f"SELECT coalesce(sum(passages), 0), coalesce(sum(memories), 0) FROM shelves WHERE {on_shelves}"
        ((passages, memories),) = tx.rows(sql, shelves=shelves)
        if among is None and passages > _SCANNED_EXACTLY and len(values) <= _MOST_INDEXED_DIMENSIONS:
            passage_count = round(count * (0.5 + 0.6 * passages / memories)) + 10
            keys = _by_index(tx, query, len(values), shelves, passage_count)[:count]
            # The index scan stops at a limit. With a narrow filter or long memories, it may have found too few by then.
            if len(keys) == count:
                return keys
        chosen = "TRUE" if among is None else "memory IN (SELECT k.value FROM each(:keys) AS k)"
        sql = f"""
            SELECT memory FROM passages WHERE {on_shelves} AND {chosen}
            GROUP BY memory ORDER BY min(embedding <=> (SELECT CAST(:query AS halfvec))), memory LIMIT :count
        """
        return [key for (key,) in tx.rows(sql, query=query, shelves=shelves, keys=among, count=count)]


def _by_index(tx: Transaction, query: str, dimensions: int, shelves: Sequence[int], passage_count: int) -> list[int]:
    """The memories of the nearest passages. The scan goes on until `passage_count` of them have passed the filter."""
    sql = "SELECT set_config('hnsw.ef_search', :width, TRUE), set_config('hnsw.iterative_scan', 'relaxed_order', TRUE)"
    tx.run(sql, width=str(min(_WIDEST_SEARCH, max(100, passage_count))))
    # The addition keeps the planner from preferring the index on shelves.
    sql = f"""
        SELECT memory FROM (
            SELECT memory, embedding::halfvec({dimensions}) <=> CAST(:query AS halfvec({dimensions})) AS distance
            FROM passages WHERE shelf + 0 IN (SELECT value FROM each(:shelves))
            ORDER BY distance LIMIT {passage_count}
        ) AS near GROUP BY memory ORDER BY min(distance), memory
    """
    return [key for (key,) in tx.rows(sql, query=query, shelves=shelves)]


def _literals(vectors: Vectors) -> Iterator[str]:
    """Half precision holds every int8 exactly, and a cosine needs no scale."""
    return (str(memoryview(row).cast("b").tolist()) for row in vectors.rows())


def _create_index(tx: Transaction, dimensions: int) -> None:
    if dimensions <= _MOST_INDEXED_DIMENSIONS:
        tx.run(f"""
            CREATE INDEX passages_nearest ON passages USING hnsw ((embedding::halfvec({dimensions})) halfvec_cosine_ops)
        """)
