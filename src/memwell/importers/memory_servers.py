"""Reads what other memory servers save: mem0, server-memory and mcp-memory-service."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, get_args

from memwell.errors import InvalidInput
from memwell.importers.dates import read_time
from memwell.importers.json_file import Item, JsonFile
from memwell.importers.rows import BadRow, Edge, Found, OmittedRow, Row, Source, extra_metadata, id_for, unless_deleted
from memwell.records import EntityType
from memwell.storage.sqlite.foreign import ForeignDatabase
from memwell.text.hashtags import listed_tags

_MEM0_PAGE_SIZE = 20
_MEM0_FIELDS = {
    "memory": "content",
    "user_id": "author",
    "agent_id": "agent_id",
    "created_at": "created_at",
    "updated_at": "updated_at",
    "expiration_date": "expires_at",
}
_SERVER_MEMORY = "server-memory"
_ENTITY_TYPES: dict[str, EntityType] = {
    **{name: name for name in get_args(EntityType)},
    "company": "organization",
    "organisation": "organization",
    "user": "person",
    "library": "package",
}
_LONGEST_NAME = 1_000
_SERVICE = "mcp-memory-service"
_SERVICE_TIMES = ("created_at", "updated_at")
_SERVICE_FIELDS = (
    "content",
    "tags",
    "memory_type",
    "embedding",
    "last_accessed",
    *_SERVICE_TIMES,
    *(f"{name}_iso" for name in _SERVICE_TIMES),
)


def read_mem0(file: JsonFile) -> Source:
    """The saved output of mem0's `get_all`."""
    notes = []
    if file.wrapper.get("next"):
        notes.append("This is one page of several. Save the others, and import them too.")
    elif file.count == _MEM0_PAGE_SIZE:
        notes.append("There are exactly 20 rows, where `get_all` stops by default. Raise `top_k` to get them all.")
    steps = ([_mem0_memory(item) if isinstance(item, Item) else item] for item in file)
    return Source("mem0", file.count, steps, tuple(notes))


def _mem0_memory(item: Item) -> Found:
    data = item.data
    if not data.get("memory"):
        return BadRow(item.place, "`memory` is required.")
    fields = {ours: data.get(theirs) for theirs, ours in _MEM0_FIELDS.items()} | {
        "id": id_for("mem0", data.get("id") or (data.get("user_id"), data["memory"])),
        "source": "mem0",
        "tags": listed_tags(data.get("categories")),
        "metadata": extra_metadata(data, *_MEM0_FIELDS, "categories"),
    }
    return unless_deleted(Row(item.place, fields), data)


def read_server_memory(file: JsonFile) -> Source:
    """The file of @modelcontextprotocol/server-memory.

    Our graph is built from memories, so each observation and each relation becomes a memory.
    """
    steps = (_server_memory_rows(item) if isinstance(item, Item) else [item] for item in file)
    return Source(_SERVER_MEMORY, file.count, steps)


def _server_memory_rows(item: Item) -> Iterator[Found]:
    data = item.data
    # What `read_graph` returns, and what some versions save, has no `type`.
    kind = str(data.get("type")).lower()
    if kind == "entity" or (kind != "relation" and data.keys() & {"entityType", "observations"}):
        yield from _entity_rows(item)
    elif kind != "relation" and "relationType" not in data:
        yield BadRow(item.place, "It has the keys of neither an entity nor a relation.")
    elif not all(_is_name(data.get(key)) for key in ("from", "to", "relationType")):
        yield BadRow(item.place, "A relation needs `from`, `to` and `relationType`, each a name.", "relations")
    else:
        source, target, type = data["from"], data["to"], data["relationType"]
        fields = {
            "id": id_for(_SERVER_MEMORY, "relation", source, type, target),
            "content": f"{source} {type.replace('_', ' ')} {target}",
            "source": _SERVER_MEMORY,
            "metadata": extra_metadata(data, "type"),
        }
        ends: tuple[tuple[str, EntityType], ...] = (source, "concept"), (target, "concept")
        yield Row(item.place, fields, "relations", ends, "_".join(type.lower().split()))


def _entity_rows(item: Item) -> Iterator[Found]:
    data = item.data
    observations = data.get("observations") or []
    if not (_is_name(data.get("name")) and isinstance(observations, list)):
        yield BadRow(item.place, "An entity needs a `name`, and its `observations` in a list.")
        return
    name, type = data["name"], str(data.get("entityType") or "").strip()
    # An entity exists only while a memory mentions it, so one without observations gets a memory of its type.
    for text in observations or [type or "entity"]:
        if not (isinstance(text, str) and text.strip()):
            yield BadRow(item.place, "An observation must be text.")
            continue
        fields = {
            "id": id_for(_SERVER_MEMORY, "observation", name, text),
            "content": f"{name}: {text}",
            "source": _SERVER_MEMORY,
            "tags": [type],
            "metadata": extra_metadata(data, "type", "observations"),
        }
        yield Row(item.place, fields, entities=((name, _ENTITY_TYPES.get(type.lower(), "concept")),))


def _is_name(value: object) -> bool:
    return isinstance(value, str) and 0 < len(value.strip()) <= _LONGEST_NAME


def read_service_export(file: JsonFile) -> Source:
    """The export of mcp-memory-service. A memory gets the same id from this as from its database."""
    steps = ([unless_deleted(_service_memory(*item), item.data) if isinstance(item, Item) else item] for item in file)
    return Source(f"{_SERVICE} export", file.count, steps)


def is_service_database(database: ForeignDatabase) -> bool:
    first = next(database.rows("memories", "LIMIT 1"), None)
    return {"content_hash", "created_at_iso"} <= first.keys() if first else "memory_graph" in database.tables


def read_service_database(database: ForeignDatabase) -> Source:
    total = database.count("memories") + database.count("memory_graph")
    return Source(f"{_SERVICE} database", total, _service_steps(database))


def _service_memory(place: str, data: dict[str, Any]) -> Row:
    fields = {name: data.get(name) or data.get(f"{name}_iso") for name in _SERVICE_TIMES} | {
        "id": id_for(_SERVICE, data.get("content_hash") or data.get("content")),
        "content": data.get("content"),
        "source": _SERVICE,
        "document_type": data.get("memory_type"),
        "tags": listed_tags(data.get("tags")),
        "last_accessed_at": data.get("last_accessed") or None,
        "metadata": extra_metadata(data, *_SERVICE_FIELDS),
    }
    return Row(place, fields)


def _service_steps(database: ForeignDatabase) -> Iterator[Iterator[Found] | list[Found]]:
    any_superseded = False
    for row in database.rows("memories", "ORDER BY rowid"):
        if row.get("superseded_by"):
            any_superseded = True
        yield [_service_database_row(database, row)]
    for row in database.rows("memory_graph", "ORDER BY rowid"):
        yield [_service_edge(row)]
    if any_superseded:
        yield (
            Edge(
                id_for(_SERVICE, old["superseded_by"]),
                id_for(_SERVICE, old["content_hash"]),
                "supersedes",
                retires_target=True,
            )
            for old in database.rows("memories", "WHERE superseded_by <> ''")
        )


def _service_database_row(database: ForeignDatabase, row: dict[str, Any]) -> Found:
    if row.get("deleted_at"):
        return OmittedRow("memories", "deleted in the source")
    place = f"memories row {row.pop('rowid')}"
    # Metadata that is not JSON is kept as the text that it is.
    with suppress(TypeError, ValueError, RecursionError):
        row["metadata"] = json.loads(row.get("metadata") or "{}")
    memory = _service_memory(place, {name: value for name, value in row.items() if name != "id"})
    if not row.get("superseded_by"):
        return memory
    successor = next(database.rows("memories", "WHERE content_hash = ?", row["superseded_by"]), row)
    with suppress(ValueError, InvalidInput):
        return memory._replace(superseded_at=read_time(successor.get("created_at")))
    return memory


def _service_edge(row: dict[str, Any]) -> Found:
    ends, score = (row.get("source_hash"), row.get("target_hash")), row.get("similarity")
    if not all(ends):
        return BadRow(f"memory_graph row {row['rowid']}", "An edge needs `source_hash` and `target_hash`.", "links")
    relation = str(row.get("relationship_type") or "related")
    score = min(max(score, 0.0), 1.0) if isinstance(score, int | float) else 1.0
    return Edge(id_for(_SERVICE, ends[0]), id_for(_SERVICE, ends[1]), relation, score)
