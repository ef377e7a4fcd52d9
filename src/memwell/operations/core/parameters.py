"""Parameter types that several operations share, with their limits."""

import json
from typing import Annotated, Any

from pydantic import AfterValidator, Field
from pydantic.fields import FieldInfo

from memwell.records import Filter, Scope
from memwell.text.cues import beyond_limits, tidied
from memwell.text.times import to_millis

MAX_CONTENT = 1_000_000
MAX_LINE = 10_000
MAX_NAME = 1_000
MAX_TAGS = 1_000
MAX_METADATA_BYTES = 1_000_000
MAX_METADATA_DEPTH = 32


def doc(description: str) -> FieldInfo:
    described: FieldInfo = Field(description=description)
    return described


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text


def _readable_time(text: str) -> str:
    to_millis(text)
    return text


def _distinct(tags: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, tags))))


def _usable_cues(given: list[str]) -> list[str]:
    cues = tidied(given)
    if problem := beyond_limits(cues):
        raise ValueError(problem)
    return list(cues)


def _storable(metadata: dict[str, Any]) -> dict[str, Any]:
    level: list[Any] = [metadata]
    for _ in range(MAX_METADATA_DEPTH):
        inner = (item for value in level for item in (value.values() if isinstance(value, dict) else value))
        level = [item for item in inner if isinstance(item, dict | list | tuple)]
    if level:
        raise ValueError(f"must be nested at most {MAX_METADATA_DEPTH} deep")
    try:
        encoded = json.dumps(metadata, ensure_ascii=False, allow_nan=False).encode()
    except (TypeError, ValueError) as error:
        raise ValueError(f"must be plain JSON ({error})") from None
    if len(encoded) > MAX_METADATA_BYTES:
        raise ValueError(f"must be at most {MAX_METADATA_BYTES} bytes as JSON")
    plain: dict[str, Any] = json.loads(encoded)
    return plain


LongText = Annotated[str, Field(max_length=MAX_CONTENT)]
Content = Annotated[LongText, AfterValidator(_not_blank)]
Line = Annotated[str, Field(max_length=MAX_LINE)]
Name = Annotated[str, Field(max_length=MAX_NAME)]
FilledName = Annotated[Name, AfterValidator(_not_blank)]
MemoryId = Annotated[FilledName, doc("Id, or its first 8 characters")]
ExpectedVersion = Annotated[int, Field(ge=1, description="Fail if edited since")]
Ids = Annotated[list[FilledName], Field(max_length=500)]
Tags = Annotated[list[Name], Field(max_length=MAX_TAGS), AfterValidator(_distinct)]
Cues = Annotated[list[str], AfterValidator(_usable_cues)]
RecallWhen = Annotated[Cues, doc("2-5 situations that call for this, in the words of someone who doesn't know it yet")]
Metadata = Annotated[dict[str, Any], AfterValidator(_storable)]
Share = Annotated[float, Field(ge=0, le=1, description="0..1")]
NotesOnly = Annotated[bool, doc("Leave out chunks and expired memories")]
Offset = Annotated[int, Field(ge=0, le=2**31)]
Time = Annotated[str, Field(max_length=100, description="ISO date or instant"), AfterValidator(_readable_time)]
AsOf = Annotated[Time, doc("ISO date or instant: what was valid then")]


def between(least: int, most: int, default: int | None = None, what: str = "") -> FieldInfo:
    """Bounds, repeated in the description because some clients show the model nothing else."""
    bounds = f"{least}..{most}" + (f", default {default}" if default is not None else "")
    bounded: FieldInfo = Field(ge=least, le=most, description=f"{what}, {bounds}" if what else bounds)
    return bounded


def start_of(time: str | None) -> int | None:
    return None if time is None else to_millis(time)


def end_of(time: str | None) -> int | None:
    """A bare date lasts to its end."""
    return None if time is None else to_millis(time, end_of_day=True)


def only(namespace: str | None) -> tuple[str, ...] | None:
    """A `namespace` argument as a filter. Clients that must fill every field send an empty one."""
    return (namespace,) if namespace else None


def top_level(scope: Scope | None, namespace: str | None) -> Filter:
    """The live memories, without chunks, that `scope` and `namespace` arguments select."""
    return Filter(scope, only(namespace), top_level=True)
