"""What an item of an export holds beyond a memory's record, and how that is written and read."""

import hashlib
from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any, NotRequired

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from memwell.errors import InvalidInput
from memwell.operations.core.parameters import Content, FilledName, Line, Name, Share
from memwell.operations.core.registry import problems
from memwell.operations.core.results import memory_record
from memwell.operations.core.schemas import Schema, coerce, portable
from memwell.operations.writing import document_chunks
from memwell.records import ConflictType, EntityType, Memory
from memwell.storage import export_rows, memories
from memwell.storage.engine import Transaction
from memwell.text.chunks import ContentType
from memwell.text.sanitize import sanitize

# The key of an item under which all of this is kept, apart from the fields of other programs.
DETAILS = "_memwell"

_Count = Annotated[int, Field(ge=1, le=2**30)]
_Millis = Annotated[int, Field(ge=-62_135_596_800_000, le=253_402_300_799_999)]
_Micros = Annotated[int, Field(ge=0, le=253_402_300_799_999_999)]


class _Entity(TypedDict):
    entity: FilledName
    name: FilledName
    type: EntityType
    times: _Count


class _Alias(TypedDict):
    alias: FilledName
    entity: FilledName


class _Relationship(TypedDict):
    source: FilledName
    target: FilledName
    type: FilledName
    times: _Count


class _Tag(TypedDict):
    tag: FilledName


class _Document(TypedDict):
    content_type: ContentType
    chunk_size: Annotated[int, Field(ge=100, le=4096)]
    chunk_overlap: Annotated[int, Field(ge=0, le=500)]
    source: NotRequired[Line]
    checksum: NotRequired[Name]


class _Original(TypedDict):
    level: FilledName
    content: Content


class _Signature(TypedDict):
    content_hash: Name
    signature: Name
    pubkey: Name
    spellings: NotRequired[Line]


class _Reads(TypedDict):
    by_number: Annotated[int, Field(ge=0, le=2**53)]
    by_chance: Annotated[int, Field(ge=0, le=2**53)]


class _Number(TypedDict):
    number: Annotated[int, Field(ge=1, le=2**52)]
    is_vector: bool
    created_micros: NotRequired[_Micros]
    updated_micros: NotRequired[_Micros]


class _Link(TypedDict):
    """It names its other end, as `source` or as `target`."""

    source: NotRequired[FilledName]
    target: NotRequired[FilledName]
    relation: FilledName
    confidence: FilledName
    confidence_score: float
    source_kind: FilledName
    evidence_count: _Count
    created_at: _Millis
    last_seen_at: _Millis


class _Conflict(TypedDict):
    """It names its other side, as `older` or as `newer`. With `resolved_at`, someone said that both are true."""

    older: NotRequired[FilledName]
    newer: NotRequired[FilledName]
    type: ConflictType
    description: Line
    created_at: _Millis
    resolved_at: NotRequired[_Millis]


class _Code(TypedDict, total=False):
    project: Name
    branch: Name
    commit: Name
    checksums: dict[str, Name]


@with_config(ConfigDict(allow_inf_nan=False))
class _Details(TypedDict, total=False):
    version: _Count
    asserted_at: _Millis
    importance_is_fixed: bool
    first_importance: Share
    stability: Annotated[float, Field(gt=0)]
    is_stale: bool
    is_muted: bool
    is_author_verified: bool
    hold: bool
    code: _Code
    entities: list[_Entity]
    aliases: list[_Alias]
    relationships: list[_Relationship]
    canonical_tags: list[_Tag]
    original: _Original
    signature: _Signature
    number: _Number
    reads: _Reads
    links: list[_Link]
    conflicts: list[_Conflict]
    document: _Document
    file_digest: Name
    # A hash of the exported text, which shows whether someone has edited it since.
    text_digest: Name
    # Items that give only the fields in which they differ from their document.
    chunks: list[dict[str, Any]]
    location: Line
    is_forgotten: bool


def items_of(tx: Transaction, page: Sequence[Memory]) -> list[dict[str, Any]]:
    owned = export_rows.details_of(tx, [memory.key for memory in page])
    items = []
    for memory in page:
        details = _own_details(memory) | owned[memory.key]
        if details.keys() & {"document", "original", "signature"}:
            details["text_digest"] = text_digest(memory.content)
        record: dict[str, Any] = dict(memory_record(memory._replace(hold=False)))
        if "document" in details:
            details["chunks"] = [
                _fields_that_differ(chunk, record) for chunk in items_of(tx, memories.chunks(tx, memory))
            ]
        if details:
            record[DETAILS] = details
        items.append(record)
    return items


def text_digest(text: str) -> str:
    return hashlib.sha256(sanitize(text).encode()).hexdigest()


def _own_details(memory: Memory) -> dict[str, Any]:
    """The details that differ from what an import assumes."""
    details = {
        "version": memory.version if memory.version > 1 else None,
        "asserted_at": memory.asserted_at if memory.asserted_at != memory.updated_at else None,
        "importance_is_fixed": bool(memory.importance_is_fixed),
        "stability": memory.stability if memory.stability != 1 else None,
        "is_stale": memory.is_stale,
        "is_author_verified": memory.is_author_verified,
        "is_muted": memory.is_muted,
        "hold": memory.hold,
        "code": memory.code,
        "file_digest": (memory.metadata or {}).get(document_chunks.FILE_DIGEST),
        "location": document_chunks.location_of(memory),
        "is_forgotten": not memory.is_live,
    }
    details = {name: value for name, value in details.items() if value}
    first = memory.first_importance
    if first is not None and round(first, 10) != round(memory.importance_score, 10):
        details["first_importance"] = first
    return details


def _fields_that_differ(chunk: dict[str, Any], document: dict[str, Any]) -> dict[str, Any]:
    chunk = {"recall_when": None, "files": None, "trigger": None} | chunk
    implied = ("parent_id", "chunk_index", "valid_from", "valid_to")
    return {name: value for name, value in chunk.items() if name not in implied and value != document.get(name)}


@cache
def _validator() -> tuple[TypeAdapter[_Details], Schema]:
    adapter = TypeAdapter(_Details)
    return adapter, portable(adapter.json_schema())


def read_details(item: dict[str, Any]) -> dict[str, Any]:
    if not (given := item.get(DETAILS)):
        return {}
    if not isinstance(given, dict):
        raise InvalidInput(f"`{DETAILS}` must be an object, as an export gives it")
    adapter, schema = _validator()
    try:
        return dict(adapter.validate_python(coerce(schema, given, unknown=[])))
    except ValidationError as error:
        raise InvalidInput(f"In `{DETAILS}`, {'. '.join(problems(error))}") from None
