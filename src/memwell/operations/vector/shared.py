"""Which memories the tools of this set cover, and how they show one."""

import hashlib
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from memwell.operations.context import Context
from memwell.operations.results import Result
from memwell.records import Filter, Memory, Scope
from memwell.settings.options import VECTOR_DATABASE
from memwell.storage import numbers
from memwell.storage.engine import Transaction
from memwell.storage.numbers import Holding
from memwell.storage.sqlite import beside
from memwell.text import categories

MOST_RESULTS = 50

_PREVIEW = 100
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_OWN_FILES = (VECTOR_DATABASE.name, beside(VECTOR_DATABASE).name)


def _has_own_database(context: Context) -> bool:
    return context.store.file is not None and context.store.file.name in _OWN_FILES


def current(context: Context) -> Filter:
    """What searches and listings cover: the same as the main search does."""
    return Filter(top_level=True, unexpired_at=context.now(), without_user_scope=True)


def place(context: Context, *, claim: bool) -> tuple[Scope, str]:
    """Where a new memory goes. A working directory's database is one project's, wherever the server starts."""
    tenant = context.view.namespaces[0] if context.view.namespaces else None
    return context.place("global" if _has_own_database(context) else None, tenant, claim=claim)


def holding(context: Context) -> Holding:
    """What the limit and the cleanup cover."""
    if _has_own_database(context):
        return Holding(Filter(top_level=True), only_vector=False)
    return Holding(Filter(namespaces=(place(context, claim=False)[1],), top_level=True), only_vector=True)


def limited(context: Context, limit: int) -> int:
    if limit > MOST_RESULTS:
        context.warn(f"`limit` was lowered to {MOST_RESULTS}.")
    return min(limit, MOST_RESULTS)


def preview(content: str) -> str:
    return content if len(content) <= _PREVIEW else f"{content[:_PREVIEW]}..."


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def time_of(millis: int, micros: int | None = None) -> str:
    """`micros` is an imported time, which holds for as long as `millis` has not moved."""
    exact = micros if micros is not None and micros // 1000 == millis else 1000 * millis
    return (_EPOCH + timedelta(microseconds=exact)).isoformat()


def records(tx: Transaction, batch: Sequence[Memory]) -> dict[int, Result]:
    """By key, in the order given."""
    numbered = numbers.of(tx, batch)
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
