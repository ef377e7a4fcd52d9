"""Applying the redaction mode to text that an agent supplies."""

from collections.abc import Iterable
from typing import Any, TypeVar

from memwell.errors import InvalidInput
from memwell.operations.core.context import Context
from memwell.records import Memory
from memwell.text.cues import fitted
from memwell.trust.redaction import find_secrets, scrub_all, scrub_new_lines

Value = TypeVar("Value")

TEXT_FIELDS = (
    "content",
    "title",
    "tags",
    "recall_when",
    "metadata",
    "source",
    "author",
    "department",
    "document_type",
    "agent_id",
    "verification_detail",
    "trigger",
)


def redacted(context: Context, memory: Memory, fields: Iterable[str] = TEXT_FIELDS) -> Memory:
    """`memory` without the secrets in its `fields`, and with a count of them in its metadata."""
    clean, found = _scrubbed(context, {name: getattr(memory, name) for name in fields if name in TEXT_FIELDS})
    if not found:
        return memory
    memory = memory._replace(**clean)
    # A mark can be longer than the secret that it replaces.
    memory = memory._replace(recall_when=fitted(memory.recall_when))
    noted = {"redactions": len(found), "redaction_kinds": sorted(set(found))}
    return memory._replace(tags=tuple(dict.fromkeys(memory.tags)), metadata=(memory.metadata or {}) | noted)


def redacted_edit(context: Context, old: Memory, changes: dict[str, Any]) -> Memory:
    """`old` with the changes, without the secrets that they bring.

    What the memory holds already stays, so that an edit never rewrites an untouched line of the user's own file.
    """
    fields = [name for name, value in changes.items() if value != getattr(old, name)]
    new = old._replace(**changes)
    if "content" not in fields or context.settings.redact_mode == "off" or not find_secrets(old.content):
        return redacted(context, new, fields)
    content, found = scrub_new_lines(new.content, old.content)
    _refuse_or_warn(context, found)
    return redacted(context, new._replace(content=content), [name for name in fields if name != "content"])


def without_secrets(context: Context, value: Value) -> Value:
    """Any text that an agent supplies and that is not a memory, at any depth."""
    return _scrubbed(context, value)[0]


def _scrubbed(context: Context, value: Value) -> tuple[Value, list[str]]:
    if context.settings.redact_mode == "off":
        return value, []
    clean, found = scrub_all(value)
    _refuse_or_warn(context, found)
    return clean, found


def _refuse_or_warn(context: Context, found: list[str]) -> None:
    kinds = ", ".join(sorted(set(found)))
    if found and context.settings.redact_mode == "block":
        raise InvalidInput(f"Nothing was stored, because the text holds secrets ({kinds}). Remove them and try again.")
    if found:
        context.warn(f"Secrets were replaced with [REDACTED] before storing: {kinds}.")


def report_secrets(context: Context, texts: Iterable[str]) -> int:
    """Count the secrets in a user's own files, which are kept as they are."""
    if context.settings.redact_mode == "off":
        return 0
    count = sum(len(find_secrets(text)) for text in texts)
    if count:
        context.warn(f"Secrets seen and kept as they are: {count}. Edit or delete those memories.")
    return count
