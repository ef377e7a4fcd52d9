"""Turning one item of an export into a memory."""

import json
import uuid
from functools import cache
from typing import Annotated, Any, Required, get_args

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from memwell.errors import InvalidInput
from memwell.importers.dates import read_time
from memwell.importers.rows import extra_metadata
from memwell.operations.core.parameters import Content, Cues, FilledName, Line, Metadata, Name, Share, Tags
from memwell.operations.core.registry import problems
from memwell.operations.core.schemas import Schema, coerce, portable
from memwell.records import AccessLevel, Memory, Provenance, Scope, VerificationTier, Volatility
from memwell.text.initial_scores import derive_volatility, initial_importance
from memwell.workspace.code import within

_IDS_FROM_CONTENT = uuid.UUID("6b0f3a52-7d1e-4c59-9a43-2f8e5d6c1b70")
# An unknown value in one of these fields is dropped, so that the memory can still be imported.
_LABELS = {"provenance": Provenance, "volatility": Volatility, "verification_tier": VerificationTier}
_TIMES = ("created_at", "updated_at", "expires_at", "last_accessed_at")
# Any other field is kept in the metadata. Vectors are made afresh.
_KNOWN = (*Memory._fields, "valid_from", "embedding", "pinned")


@with_config(ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False))
class _Item(TypedDict, total=False):
    content: Required[Content]
    id: FilledName
    scope: Scope
    namespace: Name
    title: Line
    document_type: Name
    source: Line
    author: Name
    department: Name
    agent_id: Name
    language: Name
    tags: Tags
    recall_when: Cues
    metadata: Metadata
    access_level: AccessLevel
    importance_score: Share
    confidence_score: Share
    access_count: Annotated[int, Field(ge=0, le=2**53)]
    verification_detail: Line
    # More and longer than one call may give, since paths in the text and repeats add to them.
    files: Annotated[list[Line], Field(max_length=10_000)]
    trigger: Name


@cache
def _validator() -> tuple[TypeAdapter[_Item], Schema]:
    adapter = TypeAdapter(_Item)
    return adapter, portable(adapter.json_schema())


def read_item(item: dict[str, Any], *, has_local_times: bool = False) -> tuple[dict[str, Any], list[str]]:
    """The fields of Memory that the item gives, and the names of its times that cannot be read."""
    adapter, schema = _validator()
    unknown = {key: value for key, value in item.items() if str(key).strip().lower() not in _KNOWN}
    item = {str(key).strip().lower(): value for key, value in item.items() if value not in (None, "")}
    given = coerce(schema, item, unknown=[])
    times, unreadable = {}, []
    for name in _TIMES:
        if name not in item:
            continue
        try:
            times[name] = read_time(item[name], is_local=has_local_times, end_of_day=name == "expires_at")
        except ValueError:
            unreadable.append(name)
        except InvalidInput as error:
            raise InvalidInput(f"`{name}`: {error}") from None
    if kept := unknown | {name: item[name] for name in unreadable}:
        given["metadata"] = extra_metadata(kept | {"metadata": given.get("metadata")})
    if given.get("access_level") == "private":
        given["access_level"] = "restricted"
    try:
        fields: dict[str, Any] = dict(adapter.validate_python(given))
    except ValidationError as error:
        raise InvalidInput(". ".join(problems(error))) from None
    for name in fields.keys() & {"tags", "recall_when"}:
        fields[name] = tuple(fields[name])
    if "files" in fields:
        fields["files"] = tuple(dict.fromkeys(filter(None, (within(None, file) for file in fields["files"]))))
    for name, labels in _LABELS.items():
        if (label := str(item.get(name)).strip().lower()) in get_args(labels):
            fields[name] = label
    fields |= times
    # The same item gets the same id, so importing a file twice adds nothing.
    fields.setdefault("id", str(uuid.uuid5(_IDS_FROM_CONTENT, json.dumps(fields, sort_keys=True))))
    return fields, unreadable


def new_memory(fields: dict[str, Any]) -> Memory:
    memory = Memory(id="", content="", confidence_score=0.5, provenance="import")._replace(**fields)
    if "importance_score" not in fields:
        memory = memory._replace(importance_score=initial_importance(memory.content))
    if "volatility" not in fields:
        memory = memory._replace(volatility=derive_volatility(memory.content, memory.document_type))
    return memory
