"""The rows that belong to a memory and cannot be worked out again from its text, for exports and imports."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from memwell.records import EVERYTHING, Memory
from memwell.storage import imported_rows
from memwell.storage.engine import Transaction
from memwell.storage.filters import LIVE, where

Values = dict[str, Any]

# By the name in an export: the table, its columns, and which rows count.
_MANY_PER_MEMORY = {
    "entities": ("mentions", "entity name type times", "x.is_declared"),
    "aliases": ("aliases", "alias entity", "TRUE"),
    "relationships": ("relationships", "source target type times", "TRUE"),
    "canonical_tags": ("canonical_tags", "tag", "TRUE"),
}
_ONE_PER_MEMORY = {
    "document": ("documents", "content_type chunk_size chunk_overlap source checksum", "TRUE"),
    "original": ("originals", "level content", "TRUE"),
    "signature": ("signatures", "content_hash signature pubkey spellings", "TRUE"),
    "reads": ("reads", "by_number by_chance", "TRUE"),
}
# Only those who use the vector-memory tools ever see a memory's number.
_NUMBER = ("numbers", "number is_vector created_micros updated_micros", "TRUE")
# Rows between two memories: the columns of the two ends, the other columns, and which rows count.
_PAIRS = {
    "links": (
        ("source", "target"),
        "relation confidence confidence_score source_kind evidence_count created_at last_seen_at",
        "x.relation NOT IN ('similar_to', 'co_occurs')",
    ),
    "conflicts": (
        ("older", "newer"),
        "type description created_at resolved_at",
        "(x.resolved_at IS NULL OR x.resolved_by = 'coexists')",
    ),
}


def details_of(tx: Transaction, keys: Sequence[int]) -> defaultdict[int, Values]:
    """What belongs to each of these memories. A row between two memories is listed with both."""
    found: defaultdict[int, Values] = defaultdict(dict)
    singles = dict(_ONE_PER_MEMORY)
    if tx.view == EVERYTHING and tx.rows("SELECT 1 FROM numbers WHERE is_vector LIMIT 1"):
        singles["number"] = _NUMBER
    for name, source in singles.items():
        for key, values in _rows(tx, keys, *source):
            found[key][name] = values
    for name, source in _MANY_PER_MEMORY.items():
        for key, values in _rows(tx, keys, *source):
            found[key].setdefault(name, []).append(values)
    is_live, parameters = where(tx.view, LIVE)
    for table, (ends, columns, condition) in _PAIRS.items():
        for own, other in (ends, ends[::-1]):
            sql = f"""
                SELECT x.{own}, m.id, {_qualified(columns)} FROM each(:keys) AS k CROSS JOIN {table} x
                CROSS JOIN memories m WHERE x.{own} = k.value AND m.key = x.{other} AND {condition} AND {is_live}
                ORDER BY 1, 2, 3
            """
            for key, *row in tx.rows(sql, keys=keys, **parameters):
                found[key].setdefault(table, []).append(_by_column([other, *columns.split()], row))
    return found


def _rows(tx: Transaction, keys: Sequence[int], table: str, columns: str, condition: str) -> list[tuple[int, Values]]:
    sql = f"""
        SELECT x.memory, {_qualified(columns)} FROM each(:keys) AS k CROSS JOIN {table} x
        WHERE x.memory = k.value AND {condition} ORDER BY x.memory, {_qualified(columns)}
    """
    return [(key, _by_column(columns.split(), row)) for key, *row in tx.rows(sql, keys=keys)]


def _qualified(columns: str) -> str:
    return ", ".join(f"x.{name}" for name in columns.split())


def _by_column(names: Sequence[str], row: Sequence[object]) -> Values:
    values = {name: value for name, value in zip(names, row, strict=True) if value is not None}
    # SQLite gives a boolean as a number.
    return {name: bool(value) if name.startswith("is_") else value for name, value in values.items()}


def restore(tx: Transaction, memory: Memory, given: Mapping[str, Any]) -> None:
    """Add the rows that belong to this memory alone. Those that are here already stay."""
    for entity in given.get("entities", ()):
        sql = """
            INSERT INTO mentions VALUES (:entity, :namespace, :key, :name, :type, :times, TRUE, FALSE)
            ON CONFLICT (entity, namespace, memory) DO UPDATE
            SET name = excluded.name, type = excluded.type, times = excluded.times, is_declared = TRUE
        """
        tx.run(sql, key=memory.key, namespace=memory.namespace, **entity)
    for name in ("aliases", "relationships", "canonical_tags"):
        for values in given.get(name, ()):
            imported_rows.insert_if_new(tx, name, memory=memory.key, **values)
    for name in ("original", "signature", "reads"):
        if name in given:
            imported_rows.insert_if_new(tx, _ONE_PER_MEMORY[name][0], memory=memory.key, **given[name])


def renumber(tx: Transaction, memory: Memory, given: Mapping[str, Any]) -> None:
    """Give a memory that was added in this transaction its earlier number, if no other has had that."""
    sql = """
        UPDATE numbers SET is_vector = :is_vector, created_micros = :created_micros, updated_micros = :updated_micros,
            number = CASE WHEN EXISTS (SELECT 1 FROM numbers n WHERE n.number = :number) THEN number ELSE :number END
        WHERE memory = :key
    """
    tx.run(sql, key=memory.key, **{"created_micros": None, "updated_micros": None, **given})


def put_back_conflict(tx: Transaction, older: Memory, newer: Memory, given: Mapping[str, Any]) -> None:
    """An open conflict or, with a time of resolution, the verdict that both are true. What is known here stays."""
    ends = {"older": older.key, "newer": newer.key}
    if not tx.rows("SELECT 1 FROM conflicts WHERE older IN (:older, :newer) AND newer IN (:older, :newer)", **ends):
        verdict = {"resolved_by": "coexists"} if "resolved_at" in given else {}
        imported_rows.insert_if_new(tx, "conflicts", id=os.urandom(16).hex(), **ends, **given, **verdict)
