"""Tracking what a user knows."""

from typing import Annotated, Literal, NotRequired, get_args

from typing_extensions import TypedDict

from memwell.errors import InvalidInput
from memwell.operations.core.context import Context
from memwell.operations.core.parameters import Name, between, doc, only
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import Reply
from memwell.operations.writing.drafts import draft
from memwell.operations.writing.secrets import without_secrets
from memwell.records import Filter, Memory, Scope
from memwell.storage import memories, writes
from memwell.storage.engine import Transaction
from memwell.text.times import to_iso

_SCOPES: dict[str, Scope] = {scope: scope for scope in get_args(Scope)}


class TopicExpertise(TypedDict):
    topic: str
    level: float
    evidence_count: int
    last_seen: str
    memory_id: str


class Expertise(Reply):
    action: Literal["observe", "get"]
    observed: NotRequired[TopicExpertise]
    profile: NotRequired[list[TopicExpertise]]


@operation("memory_expertise", Effect.WRITE, tool_set="full")
def expertise(
    context: Context,
    action: Literal["observe", "get"] = "get",
    *,
    topic: Annotated[Name, doc("Required to observe")] | None = None,
    weight: Annotated[int, between(1, 100, 1)] = 1,
    scope: Annotated[Name, doc("A scope, or any other name for a profile of its own")] = "user",
    namespace: Name | None = None,
) -> Expertise:
    """Note that the user has shown knowledge of a topic, or get their profile, to pitch explanations right."""
    topic, scope = without_secrets(context, ((topic or "").strip(), scope))
    named = scope.strip().lower() or "user"
    place = _SCOPES.get(named, "user")
    profile = None if named in _SCOPES else named
    wanted = Filter(place, only(namespace), document_type="expertise", top_level=True)
    if action == "observe":
        if not topic:
            raise InvalidInput("`topic` is required to observe.")
        return {"action": action, "observed": _observe(context, topic, weight, place, namespace or "", profile)}
    with context.snapshot() as tx:
        found = _known(tx, wanted, profile, topic)
    entries = sorted(map(_entry, found), key=lambda entry: (-entry["level"], entry["topic"]))
    return {"action": action, "profile": entries}


def _known(tx: Transaction, wanted: Filter, profile: str | None, topic: str) -> list[Memory]:
    found = memories.titled(tx, topic, wanted) if topic else memories.select(tx, wanted)
    return [memory for memory in found if (memory.metadata or {}).get("profile") == profile]


def _observe(
    context: Context, topic: str, weight: int, scope: Scope, namespace: str, profile: str | None
) -> TopicExpertise:
    metadata = {"profile": profile} if profile else None
    fields = {"title": topic, "document_type": "expertise", "metadata": metadata}
    new = draft(context, f"Expertise: {topic}", "user", namespace, **fields)
    (prepared,) = context.prepare([new._replace(scope=scope)])
    with context.write() as tx:
        known = _known(tx, Filter(scope, (namespace,), document_type="expertise"), profile, topic)
        old = known[0] if known else None
        memory = old or prepared.memory
        count = _evidence(memory) + weight
        noted = {"topic": memory.title, "level": _level(count), "evidence_count": count, "last_seen": to_iso(tx.now)}
        memory = memory._replace(
            metadata=(memory.metadata or {}) | noted,
            importance_score=_level(count),
            importance_is_fixed=True,
            updated_at=tx.now,
        )
        return _entry(writes.amend(tx, old, memory) if old else writes.insert(tx, memory, prepared))


def _level(evidence: int) -> float:
    return 1 - 1 / (1 + evidence)


def _evidence(memory: Memory) -> int:
    count = (memory.metadata or {}).get("evidence_count")
    return max(0, count) if isinstance(count, int) else 0


def _entry(memory: Memory) -> TopicExpertise:
    return {
        "topic": memory.label,
        "level": _level(_evidence(memory)),
        "evidence_count": _evidence(memory),
        "last_seen": (memory.metadata or {}).get("last_seen") or to_iso(memory.updated_at),
        "memory_id": memory.id,
    }
