"""Records as callers see them. Field names are a contract."""

import json
import uuid
from collections.abc import Iterable
from itertools import islice
from typing import Any, Generic, Literal, NotRequired, TypeVar

from typing_extensions import TypedDict

from memwell.records import (
    EDITABLE,
    AccessLevel,
    Link,
    Memory,
    Provenance,
    Scope,
    SearchMode,
    VerificationTier,
    Version,
    Volatility,
)
from memwell.text.sanitize import sanitize_all
from memwell.text.times import to_iso
from memwell.trust.scores import age_days, freshness_warning, groundedness

# The result of a tool that was called by its name, so that its shape is not known beforehand.
Result = dict[str, Any]


class Reply(TypedDict):
    """What the shape of every operation's result extends. The runtime adds the warnings."""

    warnings: NotRequired[list[str]]


class CodeLabels(TypedDict, total=False):
    """The fields of `workspace.code.CodeLabels`. The hooks use that one, and must not import `typing_extensions`."""

    code_status: Literal["unchanged", "changed", "gone"]
    code_files: list[str]
    branch: str


Item = TypeVar("Item")
Level = Literal["high", "medium", "low"]
FieldChange = TypedDict("FieldChange", {"from": Any, "to": Any})


class MemoryRecord(TypedDict):
    id: str
    scope: Scope
    namespace: str | None
    title: str | None
    content: str
    document_type: str | None
    source: str | None
    author: str | None
    department: str | None
    tags: list[str]
    access_level: AccessLevel
    language: str
    metadata: dict[str, Any] | None
    parent_id: str | None
    chunk_index: int | None
    version: int
    created_at: str
    updated_at: str
    expires_at: str | None
    valid_from: str
    valid_to: str | None
    superseded_at: str | None
    access_count: int
    last_accessed_at: str | None
    importance_score: float
    confidence_score: float
    provenance: Provenance
    agent_id: str | None
    volatility: Volatility
    verification_tier: VerificationTier | None
    verification_detail: str | None
    recall_when: NotRequired[list[str]]
    files: NotRequired[list[str]]
    trigger: NotRequired[str]
    hold: NotRequired[bool]
    pinned: NotRequired[bool]


class HitRecord(TypedDict):
    memory: MemoryRecord
    score: float
    confidence: float
    confidence_level: Level
    groundedness: float
    groundedness_level: Level
    match_type: SearchMode
    age_days: int
    freshness_warning: str | None


class VersionRecord(TypedDict):
    id: str
    memory_id: str
    version: int
    content: str
    title: str | None
    metadata: str | None
    changed_by: str | None
    # The editor that the call named, where `changed_by` is the name on its key instead.
    given_editor: NotRequired[str]
    changed_at: str
    changed_fields: list[str]
    # These are absent from a version of which only the text, title and metadata were kept.
    tags: NotRequired[list[str]]
    recall_when: NotRequired[list[str]]
    expires_at: NotRequired[str | None]
    files: NotRequired[list[str]]
    trigger: NotRequired[str | None]
    hold: NotRequired[bool]
    importance_score: NotRequired[float]
    importance_is_fixed: NotRequired[bool]
    confidence_score: NotRequired[float]
    volatility: NotRequired[Volatility]
    verification_tier: NotRequired[VerificationTier | None]
    verification_detail: NotRequired[str | None]
    document_type: NotRequired[str | None]
    source: NotRequired[str | None]
    author: NotRequired[str | None]
    department: NotRequired[str | None]
    language: NotRequired[str]
    agent_id: NotRequired[str | None]
    provenance: NotRequired[Provenance]
    scope: NotRequired[Scope]
    namespace: NotRequired[str | None]
    access_level: NotRequired[AccessLevel]


class LinkRecord(TypedDict):
    id: str
    source_memory_id: str
    target_memory_id: str
    relation: str
    confidence: str
    confidence_score: float
    source_kind: str
    evidence_count: int
    created_at: str
    last_seen_at: str
    metadata: None
    valid_from: str
    valid_to: None
    tx_expired: None
    scope: Scope
    namespace: str


class Page(Reply, Generic[Item]):
    items: list[Item]
    total: int
    limit: int
    offset: int
    has_more: bool


CHARACTERS_PER_TOKEN = 3.4

_PAGE_CHARACTERS = 200_000
_DERIVED_IDS = uuid.UUID("0c1d7a9e-52b4-4f6a-8e37-b9a4d2f05c68")


def time_or_none(millis: int | None) -> str | None:
    return None if millis is None else to_iso(millis)


def _shown(metadata: dict[str, Any] | None) -> dict[str, Any] | None:
    """What was derived from a vault note is shown beside the user's own keys, and gives way to them."""
    own = {key: value for key, value in (metadata or {}).items() if key not in ("_location", "_file_sha256")}
    derived = own.pop("_vault", None)
    shown = (
        {key: derived[key] for key in ("links", "frontmatter") if key in derived} if isinstance(derived, dict) else {}
    )
    return own | {key: value for key, value in shown.items() if key not in own} or None


class Label(TypedDict, total=False):
    label: str


def label_if_untitled(memory: Memory) -> Label:
    return {} if memory.title else {"label": memory.line}


def compact_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def memory_record(memory: Memory) -> MemoryRecord:
    created_at = to_iso(memory.created_at)
    record: MemoryRecord = {
        "id": memory.id,
        "scope": memory.scope,
        "namespace": memory.namespace or None,
        "title": memory.title,
        "content": memory.content,
        "document_type": memory.document_type,
        "source": memory.source,
        "author": memory.author,
        "department": memory.department,
        "tags": list(memory.tags),
        "access_level": memory.access_level,
        "language": memory.language,
        "metadata": _shown(memory.metadata),
        "parent_id": memory.parent_id,
        "chunk_index": memory.chunk_index,
        "version": memory.version,
        "created_at": created_at,
        "updated_at": to_iso(memory.updated_at),
        "expires_at": time_or_none(memory.expires_at),
        "valid_from": created_at,
        "valid_to": time_or_none(memory.valid_to),
        "superseded_at": time_or_none(memory.superseded_at),
        "access_count": memory.access_count,
        "last_accessed_at": time_or_none(memory.last_accessed_at),
        "importance_score": round(memory.importance_score, 10),
        "confidence_score": memory.confidence_score,
        "provenance": memory.provenance,
        "agent_id": memory.agent_id,
        "volatility": memory.volatility,
        "verification_tier": memory.verification_tier,
        "verification_detail": memory.verification_detail,
    }
    if memory.recall_when:
        record["recall_when"] = list(memory.recall_when)
    if memory.files:
        record["files"] = list(memory.files)
    if memory.trigger:
        record["trigger"] = memory.trigger
    if memory.hold:
        record["hold"] = True
    if memory.is_pinned:
        record["pinned"] = True
    return record


def level(share: float) -> Level:
    if share >= 0.7:
        return "high"
    if share >= 0.4:
        return "medium"
    return "low"


def hit_record(memory: Memory, score: float, confidence: float, match_type: SearchMode, now: int) -> HitRecord:
    grounded = round(groundedness(memory), 4)
    return {
        "memory": memory_record(memory),
        "score": round(score, 4),
        "confidence": round(confidence, 4),
        "confidence_level": level(confidence),
        "groundedness": grounded,
        "groundedness_level": level(grounded),
        "match_type": match_type,
        "age_days": age_days(memory, now),
        "freshness_warning": freshness_warning(memory, now),
    }


def _editable_values(memory: Memory) -> dict[str, Any]:
    values = {**memory_record(memory), "files": list(memory.files), "trigger": memory.trigger, "hold": memory.hold}
    values["recall_when"] = list(memory.recall_when)
    return {name: values[name] if name in values else bool(getattr(memory, name)) for name in EDITABLE}


def field_changes(old: Memory, new: Memory) -> dict[str, FieldChange]:
    """Each editable field that differs, with its value in both."""
    before, after = _editable_values(old), _editable_values(new)
    return {name: {"from": before[name], "to": after[name]} for name in EDITABLE if before[name] != after[name]}


def version_record(version: Version) -> VersionRecord:
    state = version.state
    shown = memory_record(state)
    # Once encoded, an escape character is plain text that the output filter no longer sees.
    metadata = sanitize_all(shown["metadata"])
    record: VersionRecord = {
        "id": f"{state.id}_v{state.version}",
        "memory_id": state.id,
        "version": state.version,
        "content": state.content,
        "title": state.title,
        "metadata": compact_json(metadata) if metadata else None,
        "changed_by": version.changed_by,
        "changed_at": to_iso(version.changed_at),
        "changed_fields": list(version.changed),
    }
    if version.given_editor:
        record["given_editor"] = version.given_editor
    if version.is_partial:
        return record
    return {
        **record,
        "tags": shown["tags"],
        "recall_when": list(state.recall_when),
        "expires_at": shown["expires_at"],
        "files": list(state.files),
        "trigger": state.trigger,
        "hold": state.hold,
        "importance_score": shown["importance_score"],
        "importance_is_fixed": bool(state.importance_is_fixed),
        "confidence_score": shown["confidence_score"],
        "volatility": shown["volatility"],
        "verification_tier": shown["verification_tier"],
        "verification_detail": shown["verification_detail"],
        "document_type": shown["document_type"],
        "source": shown["source"],
        "author": shown["author"],
        "department": shown["department"],
        "language": shown["language"],
        "agent_id": shown["agent_id"],
        "provenance": shown["provenance"],
        "scope": shown["scope"],
        "namespace": shown["namespace"],
        "access_level": shown["access_level"],
    }


def version_records(versions: Iterable[Version], limit: int) -> list[VersionRecord]:
    """The first `limit` versions, or fewer if they are long, but at least one."""
    records: list[VersionRecord] = []
    size = 0
    for version in islice(versions, limit):
        record = version_record(version)
        size += len(record["content"]) + len(record["metadata"] or "")
        if records and size > _PAGE_CHARACTERS:
            break
        records.append(record)
    return records


def link_id(link: Link) -> str:
    return str(uuid.uuid5(_DERIVED_IDS, compact_json([link.source_id, link.target_id, link.relation])))


def entity_id(entity: str) -> str:
    return str(uuid.uuid5(_DERIVED_IDS, entity))


def opening(memory: Memory) -> str:
    return memory.content[:200]


def link_record(link: Link) -> LinkRecord:
    created_at = to_iso(link.created_at)
    return {
        "id": link_id(link),
        "source_memory_id": link.source_id,
        "target_memory_id": link.target_id,
        "relation": link.relation,
        "confidence": link.confidence,
        "confidence_score": link.confidence_score,
        "source_kind": link.source_kind,
        "evidence_count": link.evidence_count,
        "created_at": created_at,
        "last_seen_at": to_iso(link.last_seen_at),
        "metadata": None,
        "valid_from": created_at,
        "valid_to": None,
        "tx_expired": None,
        "scope": link.scope,
        "namespace": link.namespace,
    }


def page_record(items: list[Item], total: int, limit: int, offset: int) -> Page[Item]:
    return {
        "items": items,
        "total": total,
        "limit": limit,
        "offset": offset,
        "has_more": offset + len(items) < total,
    }
