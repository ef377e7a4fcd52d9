"""The database of vector-memory-mcp: memories with their integer ids, canonical tags and tag snapshots."""

import json
import re
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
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
from memwell.text.times import to_millis
from memwell.text.traits import derive_volatility, initial_importance

Row = dict[str, Any]
Read = TypeVar("Read")

_KINDS = {"memory_metadata": "memories", "canonical_tags": "tags", "tag_snapshots": "snapshots"}
_ROWS_AT_ONCE = 200
_IDS = uuid.UUID("7b0e5c1d-3f48-4a92-b6d7-58c1e9a04f23")
_BELOW_MILLISECONDS = re.compile(r"[.,]\d{3}(\d{1,3})")
_WITHOUT_NAMESPACE = Filter(namespaces=("",), top_level=True)


def take(source: ForeignDatabase, target: Database, report: Report, progress: Progress) -> None:
    """Rows that came before are skipped, so an interrupted run can be repeated."""
    importer = _Importer(source, target, report, progress)
    importer.take_tags(importer.take_memories())
    importer.take_snapshots()


class _Importer:
    def __init__(self, source: ForeignDatabase, target: Database, report: Report, progress: Progress) -> None:
        self._source, self._target, self._report, self._progress = source, target, report, progress
        self._done, self._total = 0, sum(map(source.count, _KINDS))

    def take_memories(self) -> Counter[str]:
        """Returns how many of them have each canonical tag."""
        with self._target.read(EVERYTHING) as tx:
            used = integer_ids.highest(tx)
        # Those whose ids are free go first, or the others would be given these.
        uses = self._take_memories(f"WHERE id > {used}")
        for row in self._source.rows("sqlite_sequence", "WHERE name = ?", "memory_metadata"):
            if isinstance(row["seq"], int) and row["seq"] < integer_ids.LARGEST:
                with self._target.write(EVERYTHING) as tx:
                    integer_ids.use_up(tx, row["seq"])
        kept = self._report.imported["memories"]
        uses += self._take_memories(f"WHERE id <= {used}")
        if renumbered := self._report.imported["memories"] - kept:
            self._report.notes.append(f"Memories with a new integer id, since theirs was taken: {renumbered}.")
        return uses

    def _take_memories(self, clause: str) -> Counter[str]:
        canonical, uses = {row.get("tag") for row in self._source.rows("canonical_tags")}, Counter[str]()
        for batch in self._batches("memory_metadata", _memory, clause):
            with self._target.write(EVERYTHING) as tx:
                for prepared, numbering in batch:
                    tags = [tag for tag in prepared.memory.tags if tag in canonical]
                    uses.update(tags)
                    is_first = imported_rows.note(tx, "memory_metadata", numbering.number, numbering.created_micros)
                    if self._count("memories", is_new=is_first and _present(tx, prepared.memory.content) is None):
                        memory = writes.insert(tx, prepared.memory, prepared, numbering=numbering)
                        tagging.count_uses(tx, memory, tags)
        return uses

    def take_tags(self, uses: Counter[str]) -> None:
        for batch in self._batches("canonical_tags", lambda row: (_text(row, "tag"), _whole(row, "frequency", 1))):
            with self._target.write(EVERYTHING) as tx:
                for tag, frequency in batch:
                    is_first = imported_rows.note(tx, "canonical_tags", tag)
                    self._count("tags", is_new=is_first and tagging.inherit(tx, tag, frequency - uses[tag]))

    def take_snapshots(self) -> None:
        for batch in self._batches("tag_snapshots", _snapshot, size=1):
            for snapshot, tags_by_id in batch:
                with self._target.write(EVERYTHING) as tx:
                    if self._count("snapshots", is_new=tagging.find(tx, snapshot.id) is None):
                        tagging.save(tx, snapshot, list(self._entries(tx, tags_by_id)))

    def _entries(self, tx: Transaction, tags_by_id: dict[str, tuple[str, ...]]) -> Iterator[Saved]:
        for id, tags in tags_by_id.items():
            for row in self._source.rows("memory_metadata", "WHERE id = ?", id):
                if isinstance(content := row.get("content"), str) and (memory := _present(tx, content)):
                    yield Saved(memory.key, tags)

    def _batches(
        self, table: str, read: Callable[[Row], Read], clause: str = "", size: int = _ROWS_AT_ONCE
    ) -> Iterator[list[Read]]:
        rows = self._source.rows(table, f"{clause} ORDER BY rowid")
        while batch := list(islice(rows, size)):
            readable = []
            for row in batch:
                try:
                    readable.append(read(row))
                except ValueError as error:
                    self._report.fail(_KINDS[table], f"{table} row {row.get('id', row.get('rowid'))}", str(error))
            yield readable
            self._done += len(batch)
            self._progress(self._done, self._total)

    def _count(self, kind: str, *, is_new: bool) -> bool:
        (self._report.imported if is_new else self._report.skipped)[kind] += 1
        return is_new


def _id_of(content: str) -> str:
    return str(uuid.uuid5(_IDS, content))


def _present(tx: Transaction, content: str) -> Memory | None:
    """What an earlier import made of this text, even if it was edited since, or else a memory that says the same."""
    return memories.with_id(tx, _id_of(content)) or integer_ids.with_text(tx, content, _WITHOUT_NAMESPACE)


def _memory(row: Row) -> tuple[Prepared, Numbering]:
    content, accesses = _text(row, "content"), _whole(row, "access_count", 0)
    created, updated = _micros(row, "created_at"), _micros(row, "updated_at")
    document_type = categories.as_type(row.get("category", ""))
    memory = Memory(
        id=_id_of(content),
        content=content,
        document_type=document_type,
        tags=_tags(_decoded(row, "tags")),
        created_at=created // 1000,
        # There, every search that returns a memory moves this time.
        updated_at=(created if accesses else updated) // 1000,
        last_accessed_at=updated // 1000 if accesses else None,
        access_count=accesses,
        importance_score=initial_importance(content),
        volatility=derive_volatility(content, document_type),
        provenance="import",
    )
    return Prepared(memory, Entry.of(memory)), Numbering(_whole(row, "id", 0), True, created, updated)


def _snapshot(row: Row) -> tuple[Snapshot, dict[str, tuple[str, ...]]]:
    data = _decoded(row, "tag_data")
    if not isinstance(data, dict):
        raise ValueError("`tag_data` is not a JSON object.")
    id, created_at = _text(row, "snapshot_id"), _micros(row, "created_at") // 1000
    snapshot = Snapshot(id, str(row.get("description") or ""), _whole(row, "memory_count", len(data)), created_at)
    return snapshot, {id: _tags(tags) for id, tags in data.items()}


def _text(row: Row, column: str) -> str:
    if not (isinstance(value := row.get(column), str) and value.strip()):
        raise ValueError(f"`{column}` is empty, or not text.")
    return value


def _whole(row: Row, column: str, default: int) -> int:
    if (value := row.get(column)) is None:
        return default
    if not (isinstance(value, int) and 0 <= value < integer_ids.LARGEST):
        raise ValueError(f"`{column}` is not a whole number in range.")
    return value


def _micros(row: Row, column: str) -> int:
    text = _text(row, column)
    finer = _BELOW_MILLISECONDS.search(text)
    return 1000 * to_millis(text) + (int(finer[1].ljust(3, "0")) if finer else 0)


def _decoded(row: Row, column: str) -> object:
    try:
        value = json.loads(_text(row, column))
        # An escape can spell half a character, which no database takes.
        json.dumps(value, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        raise ValueError(f"`{column}` is not valid JSON.") from None
    return value


def _tags(value: object) -> tuple[str, ...]:
    if not (isinstance(value, list) and all(isinstance(tag, str) for tag in value)):
        raise ValueError("The tags are not a list of strings.")
    return tuple(dict.fromkeys(value))
