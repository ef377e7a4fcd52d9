"""Imports the database of vector-memory-mcp: memories with their integer ids, canonical tags and tag snapshots."""

import json
import re
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from memwell.importers.rows import Progress, Report
from memwell.records import EVERYTHING, Filter, Memory
from memwell.storage import imported_rows, integer_ids, memories, tagging, writes
from memwell.storage.engine import Database, Transaction
from memwell.storage.integer_ids import Numbering
from memwell.storage.sqlite.foreign import ForeignDatabase
from memwell.storage.tagging import Saved, Snapshot
from memwell.storage.writes import Prepared
from memwell.text import categories
from memwell.text.entries import Entry
from memwell.text.initial_scores import derive_volatility, initial_importance
from memwell.text.times import to_millis
from memwell.workspace.code import files_named

Row = dict[str, Any]
Parsed = TypeVar("Parsed")

_KIND_OF_TABLE = {"memory_metadata": "memories", "canonical_tags": "tags", "tag_snapshots": "snapshots"}
_ROWS_AT_ONCE = 200
_ID_NAMESPACE = uuid.UUID("7b0e5c1d-3f48-4a92-b6d7-58c1e9a04f23")
_BELOW_MILLISECONDS = re.compile(r"[.,]\d{3}(\d{1,3})")
_WITHOUT_NAMESPACE = Filter(namespaces=("",), top_level=True)


def take(source: ForeignDatabase, target: Database, report: Report, progress: Progress) -> None:
    """Import the whole database. Rows that were imported earlier are skipped, so an interrupted run can be repeated."""
    importer = _Importer(source, target, report, progress)
    importer.import_tags(importer.import_memories())
    importer.import_snapshots()


class _Importer:
    def __init__(self, source: ForeignDatabase, target: Database, report: Report, progress: Progress) -> None:
        self._source, self._target, self._report, self._progress = source, target, report, progress
        self._done, self._total = 0, sum(map(source.count, _KIND_OF_TABLE))

    def import_memories(self) -> Counter[str]:
        """Returns how many memories have each canonical tag."""
        with self._target.read(EVERYTHING) as tx:
            used = integer_ids.highest(tx)
        # Memories whose ids are free go first. Otherwise those that need a new id could be given one of theirs.
        uses = self._import_memories_where(f"WHERE id > {used}")
        for row in self._source.rows("sqlite_sequence", "WHERE name = ?", "memory_metadata"):
            if isinstance(row["seq"], int) and row["seq"] < integer_ids.LARGEST:
                with self._target.write(EVERYTHING) as tx:
                    integer_ids.reserve_up_to(tx, row["seq"])
        kept = self._report.imported["memories"]
        uses += self._import_memories_where(f"WHERE id <= {used}")
        if renumbered := self._report.imported["memories"] - kept:
            self._report.notes.append(f"Memories with a new integer id, since theirs was taken: {renumbered}.")
        return uses

    def _import_memories_where(self, clause: str) -> Counter[str]:
        canonical = {row.get("tag") for row in self._source.rows("canonical_tags")}
        uses = Counter[str]()
        for batch in self._batches("memory_metadata", _parse_memory, clause):
            with self._target.write(EVERYTHING) as tx:
                for prepared, numbering in batch:
                    tags = [tag for tag in prepared.memory.tags if tag in canonical]
                    uses.update(tags)
                    is_first = imported_rows.mark_imported(
                        tx, "memory_metadata", numbering.number, numbering.created_micros
                    )
                    is_new = is_first and _existing_memory(tx, prepared.memory.content) is None
                    self._count("memories", is_new=is_new)
                    if is_new:
                        memory = writes.insert(tx, self._with_ties(prepared.memory), prepared, numbering=numbering)
                        tagging.count_uses(tx, memory, tags)
        return uses

    def _with_ties(self, memory: Memory) -> Memory:
        """Only in the working directory's own store. In the main one, a tie would hold in every project."""
        folder = self._source.path.absolute().parent
        if Path(self._target.name).absolute().parent != folder:
            return memory
        return memory._replace(files=tuple(files_named(folder.parent, memory.content)))

    def import_tags(self, uses: Counter[str]) -> None:
        for batch in self._batches("canonical_tags", _parse_tag):
            with self._target.write(EVERYTHING) as tx:
                for tag, frequency in batch:
                    is_first = imported_rows.mark_imported(tx, "canonical_tags", tag)
                    self._count("tags", is_new=is_first and tagging.inherit(tx, tag, frequency - uses[tag]))

    def import_snapshots(self) -> None:
        for batch in self._batches("tag_snapshots", _parse_snapshot, size=1):
            for snapshot, tags_by_id in batch:
                with self._target.write(EVERYTHING) as tx:
                    is_new = tagging.find(tx, snapshot.id) is None
                    self._count("snapshots", is_new=is_new)
                    if is_new:
                        tagging.save(tx, snapshot, list(self._snapshot_entries(tx, tags_by_id)))

    def _snapshot_entries(self, tx: Transaction, tags_by_id: dict[str, tuple[str, ...]]) -> Iterator[Saved]:
        for id, tags in tags_by_id.items():
            for row in self._source.rows("memory_metadata", "WHERE id = ?", id):
                content = row.get("content")
                if isinstance(content, str) and (memory := _existing_memory(tx, content)):
                    yield Saved(memory.key, tags)

    def _batches(
        self, table: str, read: Callable[[Row], Parsed], clause: str = "", size: int = _ROWS_AT_ONCE
    ) -> Iterator[list[Parsed]]:
        rows = self._source.rows(table, f"{clause} ORDER BY rowid")
        while batch := list(islice(rows, size)):
            readable = []
            for row in batch:
                try:
                    readable.append(read(row))
                except ValueError as error:
                    self._report.fail(
                        _KIND_OF_TABLE[table], f"{table} row {row.get('id', row.get('rowid'))}", str(error)
                    )
            yield readable
            self._done += len(batch)
            self._progress(self._done, self._total)

    def _count(self, kind: str, *, is_new: bool) -> None:
        counts = self._report.imported if is_new else self._report.skipped
        counts[kind] += 1


def _id_of(content: str) -> str:
    return str(uuid.uuid5(_ID_NAMESPACE, content))


def _existing_memory(tx: Transaction, content: str) -> Memory | None:
    """The memory that was imported from this text, even if it was edited since, or else one with the same text."""
    return memories.with_id(tx, _id_of(content)) or integer_ids.with_text(tx, content, _WITHOUT_NAMESPACE)


def _parse_memory(row: Row) -> tuple[Prepared, Numbering]:
    content, accesses = _text(row, "content"), _integer(row, "access_count", 0)
    created, updated = _micros(row, "created_at"), _micros(row, "updated_at")
    document_type = categories.as_type(row.get("category", ""))
    memory = Memory(
        id=_id_of(content),
        content=content,
        document_type=document_type,
        tags=_tags(_json_column(row, "tags")),
        created_at=created // 1000,
        # vector-memory-mcp sets `updated_at` whenever a search returns the memory, so it is really the last access.
        updated_at=(created if accesses else updated) // 1000,
        last_accessed_at=updated // 1000 if accesses else None,
        access_count=accesses,
        importance_score=initial_importance(content),
        volatility=derive_volatility(content, document_type),
        provenance="import",
    )
    return Prepared(memory, Entry.of(memory)), Numbering(_integer(row, "id", 0), True, created, updated)


def _parse_tag(row: Row) -> tuple[str, int]:
    return _text(row, "tag"), _integer(row, "frequency", 1)


def _parse_snapshot(row: Row) -> tuple[Snapshot, dict[str, tuple[str, ...]]]:
    data = _json_column(row, "tag_data")
    if not isinstance(data, dict):
        raise ValueError("`tag_data` is not a JSON object.")
    id, created_at = _text(row, "snapshot_id"), _micros(row, "created_at") // 1000
    snapshot = Snapshot(id, str(row.get("description") or ""), _integer(row, "memory_count", len(data)), created_at)
    return snapshot, {id: _tags(tags) for id, tags in data.items()}


def _text(row: Row, column: str) -> str:
    value = row.get(column)
    if not (isinstance(value, str) and value.strip()):
        raise ValueError(f"`{column}` is empty, or not text.")
    return value


def _integer(row: Row, column: str, default: int) -> int:
    if (value := row.get(column)) is None:
        return default
    if not (isinstance(value, int) and 0 <= value < integer_ids.LARGEST):
        raise ValueError(f"`{column}` is not a whole number in range.")
    return value


def _micros(row: Row, column: str) -> int:
    text = _text(row, column)
    finer = _BELOW_MILLISECONDS.search(text)
    return 1000 * to_millis(text) + (int(finer[1].ljust(3, "0")) if finer else 0)


def _json_column(row: Row, column: str) -> object:
    try:
        value = json.loads(_text(row, column))
        # JSON can hold half a surrogate pair, which no database accepts. Encoding it raises an error.
        json.dumps(value, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        raise ValueError(f"`{column}` is not valid JSON.") from None
    return value


def _tags(value: object) -> tuple[str, ...]:
    if not (isinstance(value, list) and all(isinstance(tag, str) for tag in value)):
        raise ValueError("The tags are not a list of strings.")
    return tuple(dict.fromkeys(value))
