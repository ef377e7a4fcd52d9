"""How a tool of this set is defined, and how it refuses.

    @tool("get_by_memory_id", Effect.READ, failure="Retrieval failed")
    def get(context: Context, memory_id: int) -> FoundMemory:
        if memory_id < 1:
            raise Refusal("Invalid parameter", "`memory_id` must be 1 or more.")
        return {"memory": ..., "message": "Found."}

The envelope adds `success`. Only arguments that do not fit the schema are errors to MCP.
"""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, Concatenate

from typing_extensions import TypedDict

from memwell.errors import InvalidInput, MemwellError
from memwell.operations.core.context import Context
from memwell.operations.core.registry import Effect, Offer, Operation, Parameters
from memwell.operations.core.results import Reply
from memwell.operations.core.schemas import coerce
from memwell.records import Filter, Memory, Scope
from memwell.settings.working_dirs import is_own_database
from memwell.storage import integer_ids
from memwell.storage.engine import Transaction
from memwell.storage.integer_ids import CountedMemories
from memwell.text import categories

MOST_RESULTS = 50

_PREVIEW = 100
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class NumberedMemory(TypedDict):
    id: int
    content: str
    category: str
    tags: list[str]
    created_at: str
    updated_at: str
    access_count: int
    content_hash: str


class Refusal(MemwellError):
    """`label` is a fixed string that clients compare. `fields` are added to the answer."""

    def __init__(self, label: str, message: str, **fields: object) -> None:
        super().__init__(message)
        self.label = label
        self.fields = fields


class Tool(Operation[Parameters, Mapping[str, object]]):
    def __init__(
        self, name: str, effect: Effect, function: Callable[Concatenate[Context, Parameters], Reply], failure: str
    ) -> None:
        super().__init__(name, effect, function, Offer("vector"))
        self._failure = failure
        self.output_schema = {"type": "object", "additionalProperties": True}

    def validate(self, arguments: Mapping[str, object]) -> tuple[dict[str, Any], list[str]]:
        for name, value in arguments.items():
            schema = self.schema["properties"].get(name, {})
            # The main tools take any other text for a list of one, which would make "a,b" a tag.
            if schema.get("type") == "array" and isinstance(value, str) and coerce(schema, value, []) == [value]:
                raise InvalidInput(f'`{name}` must be a list, such as ["a", "b"].')
        return super().validate(arguments)

    def answer(self, work: Callable[[], Mapping[str, object]]) -> Mapping[str, object]:
        try:
            return {"success": True, **work()}
        except Refusal as refusal:
            return {"success": False, "error": refusal.label, "message": str(refusal), **refusal.fields}
        except MemwellError as error:
            return {"success": False, "error": self._failure, "message": str(error)}


TOOLS: dict[str, Tool[...]] = {}


def tool(
    name: str, effect: Effect, *, failure: str
) -> Callable[[Callable[Concatenate[Context, Parameters], Reply]], Tool[Parameters]]:
    """`failure` labels any of Memwell's errors that is not a `Refusal`."""

    def register(function: Callable[Concatenate[Context, Parameters], Reply]) -> Tool[Parameters]:
        TOOLS[name] = defined = Tool(name, effect, function, failure)
        return defined

    return register


def _has_own_database(context: Context) -> bool:
    return is_own_database(context.store.file)


def current(context: Context) -> Filter:
    """What searches and listings cover: the same as the main search does."""
    return Filter(top_level=True, unexpired_at=context.now(), without_user_scope=True)


def place(context: Context, *, claim: bool) -> tuple[Scope, str]:
    """Where a new memory goes. A working directory's database is one project's, wherever the server starts."""
    tenant = context.view.namespaces[0] if context.view.namespaces else None
    return context.place("global" if _has_own_database(context) else None, tenant, claim=claim)


def holding(context: Context) -> CountedMemories:
    """What the limit and the cleanup cover."""
    if _has_own_database(context):
        return CountedMemories(Filter(top_level=True), only_vector=False)
    return CountedMemories(Filter(namespaces=(place(context, claim=False)[1],), top_level=True), only_vector=True)


def limited(context: Context, limit: int) -> int:
    if limit > MOST_RESULTS:
        context.warn(f"`limit` was lowered to {MOST_RESULTS}.")
    return min(limit, MOST_RESULTS)


def preview(content: str) -> str:
    return content if len(content) <= _PREVIEW else f"{content[:_PREVIEW]}..."


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def time_of(millis: int, micros: int | None = None) -> str:
    """`micros` is the more exact time of an imported memory. It is used as long as it agrees with `millis`."""
    exact = micros if micros is not None and micros // 1000 == millis else 1000 * millis
    return (_EPOCH + timedelta(microseconds=exact)).isoformat()


def records(tx: Transaction, batch: Sequence[Memory]) -> dict[int, NumberedMemory]:
    """The record of each memory, by its key and in the order given."""
    numbered = integer_ids.numberings(tx, batch)
    return {
        memory.key: {
            "id": numbering.number,
            "content": memory.content,
            "category": categories.of_type(memory.document_type),
            "tags": list(memory.tags),
            "created_at": time_of(memory.created_at, numbering.created_micros),
            "updated_at": time_of(max(memory.updated_at, memory.last_accessed_at or 0), numbering.updated_micros),
            "access_count": memory.access_count,
            "content_hash": digest(memory.content),
        }
        for memory in batch
        if (numbering := numbered.get(memory.key))
    }
