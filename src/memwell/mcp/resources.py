"""Core memory and single memories, as resources that a user can attach to a conversation."""

from collections.abc import Callable
from urllib.parse import quote, unquote

from mcp import types

from memwell.errors import NotFound
from memwell.operations.core.results import Result

Call = Callable[[str, dict[str, object]], Result]

MARKDOWN = "text/markdown"

_CORE = "memwell://core"
_MEMORY = "memwell://memory/"
_LISTED = 50
_NAME = 80


def templates() -> list[types.ResourceTemplate]:
    description = "One memory in full, by its id or the first 8 characters of it."
    return [
        types.ResourceTemplate(
            uri_template=_MEMORY + "{id}", name="memory", description=description, mime_type=MARKDOWN
        )
    ]


def listing(call: Call) -> list[dict[str, str]]:
    """The fields of core memory and of the most important memories."""
    asked = {"sort": {"by": "importance_score"}, "fields": ["id", "title", "content"], "limit": _LISTED}
    items = call("memory_query_structured", asked)["items"]
    core = {"uri": _CORE, "name": "Core memory", "description": "What every session should start with."}
    return [core, *({"uri": _MEMORY + quote(item["id"], safe=""), "name": _name(item)} for item in items)]


def _name(memory: Result) -> str:
    """What a user picks it by. Most memories have no title."""
    return " ".join((memory["title"] or memory["content"])[:_NAME].split()) or str(memory["id"])


def read(call: Call, uri: str) -> str:
    if uri == _CORE:
        blocks = (call("core_memory_get", {"scope": scope})["content"] for scope in ("global", "user", "project"))
        return "\n\n".join(filter(None, blocks)) or "Core memory is empty."
    if not uri.startswith(_MEMORY):
        raise NotFound(f"There is no such resource. Ask for {_CORE} or {_MEMORY}<id>.")
    memory = call("memory_get", {"id": unquote(uri.removeprefix(_MEMORY))}).get("memory")
    if memory is None:
        raise NotFound
    facts = [f"Memory {memory['id']}", f"stored {memory['created_at'][:10]}"]
    if memory["valid_to"]:
        facts.append(f"retired {memory['valid_to'][:10]}")
    return "\n\n".join(
        filter(None, [memory["title"] and f"# {memory['title']}", memory["content"], f"({', '.join(facts)})"])
    )
