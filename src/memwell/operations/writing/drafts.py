"""New memories, with the defaults that every tool shares."""

import uuid
from typing import Any, TypeVar

from memwell.operations.core.context import Context
from memwell.operations.writing.secrets import redacted
from memwell.records import Memory, Scope
from memwell.text.initial_scores import derive_volatility, initial_importance

Value = TypeVar("Value")


def draft(context: Context, content: str, scope: Scope | None, namespace: str | None, **fields: Any) -> Memory:
    """A memory that is not stored yet. Fields that are None or empty count as not given."""
    given = {name: value for name, value in fields.items() if value not in (None, "", {})}
    given["tags"] = tuple(dict.fromkeys(given.get("tags", ())))
    given["recall_when"] = tuple(given.get("recall_when", ()))
    if context.settings.session_id and not context.caller.is_remote:
        given.setdefault("source", f"session-{context.settings.session_id}")
    scope, namespace = context.place(scope, namespace)
    return Memory(
        id=str(uuid.uuid4()),
        content=content,
        scope=scope,
        namespace=namespace,
        agent_id=context.settings.agent_id,
        importance_score=initial_importance(content),
        importance_is_fixed="importance_score" in given,
        volatility=derive_volatility(content, given.get("document_type")),
    )._replace(**given)


def scrubbed(context: Context, value: Value) -> tuple[Value, dict[str, Any]]:
    """What a memory will be made of, without its secrets, and the metadata that records their removal.

    A title is cut from the text only after this, since half a secret would no longer be recognised.
    """
    noted = redacted(context, Memory(id="", content="", metadata={"value": value}), ["metadata"]).metadata or {}
    return noted.pop("value"), noted
