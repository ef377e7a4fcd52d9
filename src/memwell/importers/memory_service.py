"""The export and the database of mcp-memory-service. A memory has the same id from either."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from memwell.errors import InvalidInput
from memwell.importers.dates import read_time
from memwell.importers.json_file import Item, JsonFile
from memwell.importers.rows import Bad, Edge, Found, Omitted, Row, Source, id_for, leftovers, tags_in
from memwell.storage.sqlite.foreign import ForeignDatabase

_PRODUCT = "mcp-memory-service"
_TIMES = ("created_at", "updated_at")
_USED = ("content", "tags", "memory_type", "embedding", "last_accessed", *_TIMES, *(f"{name}_iso" for name in _TIMES))
_REPLACED = "WHERE superseded_by <> ''"


def read_export(file: JsonFile) -> Source:
    steps = ([_memory(*item) if isinstance(item, Item) else item] for item in file)
    return Source(f"{_PRODUCT} export", file.count, steps)


def is_its_database(database: ForeignDatabase) -> bool:
    first = next(database.rows("memories", "LIMIT 1"), None)
    return {"content_hash", "created_at_iso"} <= first.keys() if first else "memory_graph" in database.tables


def read_database(database: ForeignDatabase) -> Source:
    total = database.count("memories") + database.count("memory_graph")
    return Source(f"{_PRODUCT} database", total, _steps(database))


def _memory(place: str, data: dict[str, Any]) -> Row:
    fields = {name: data.get(name) or data.get(f"{name}_iso") for name in _TIMES} | {
        "id": id_for(_PRODUCT, data.get("content_hash") or data.get("content")),
        "content": data.get("content"),
        "source": _PRODUCT,
        "document_type": data.get("memory_type"),
        "tags": tags_in(data.get("tags")),
        "last_accessed_at": data.get("last_accessed") or None,
        "metadata": leftovers(data, *_USED),
    }
    return Row(place, fields)


def _steps(database: ForeignDatabase) -> Iterator[Iterator[Found] | list[Found]]:
    any_replaced = False
    for row in database.rows("memories", "ORDER BY rowid"):
        any_replaced |= bool(row.get("superseded_by"))
        yield [_stored(database, row)]
    for row in database.rows("memory_graph", "ORDER BY rowid"):
        yield [_edge(row)]
    if any_replaced:
        yield (
            Edge(id_for(_PRODUCT, old["superseded_by"]), id_for(_PRODUCT, old["content_hash"]), "supersedes", 1.0, True)
            for old in database.rows("memories", _REPLACED)
        )


def _stored(database: ForeignDatabase, row: dict[str, Any]) -> Found:
    if row.get("deleted_at"):
        return Omitted("memories", "deleted in the source")
    place = f"memories row {row.pop('rowid')}"
    # Metadata that is not JSON is kept as the text that it is.
    with suppress(TypeError, ValueError, RecursionError):
        row["metadata"] = json.loads(row.get("metadata") or "{}")
    memory = _memory(place, {name: value for name, value in row.items() if name != "id"})
    if not row.get("superseded_by"):
        return memory
    successor = next(database.rows("memories", "WHERE content_hash = ?", row["superseded_by"]), row)
    with suppress(ValueError, InvalidInput):
        return memory._replace(superseded_at=read_time(successor.get("created_at")))
    return memory


def _edge(row: dict[str, Any]) -> Found:
    ends, score = (row.get("source_hash"), row.get("target_hash")), row.get("similarity")
    if not all(ends):
        return Bad(f"memory_graph row {row['rowid']}", "An edge needs `source_hash` and `target_hash`.", "links")
    relation = str(row.get("relationship_type") or "related")
    score = min(max(score, 0.0), 1.0) if isinstance(score, int | float) else 1.0
    return Edge(id_for(_PRODUCT, ends[0]), id_for(_PRODUCT, ends[1]), relation, score)
