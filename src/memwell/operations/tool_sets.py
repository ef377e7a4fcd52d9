"""Which tools a server offers."""

from collections.abc import Collection
from typing import Any

from memwell.operations import OPERATIONS
from memwell.operations.core.registry import Operation
from memwell.settings.options import ToolSet

# What an agent needs daily, for clients that limit the number of tools.
CORE = (
    "memory_search",
    "memory_store",
    "memory_get",
    "memory_update",
    "memory_forget",
    "memory_restore",
    "memory_session_state",
    "memory_insights",
)


def offered(tool_sets: Collection[ToolSet]) -> dict[str, Operation[Any]]:
    """The core tools come first, so that a client which cuts the list keeps them."""
    names = [*(CORE if {"core", "full"} & set(tool_sets) else ()), *(OPERATIONS if "full" in tool_sets else ())]
    return {name: OPERATIONS[name] for name in names} | (_vector_tools() if "vector" in tool_sets else {})


def named(tool: str) -> Operation[Any] | None:
    return OPERATIONS.get(tool) or _vector_tools().get(tool)


def _vector_tools() -> dict[str, Operation[Any]]:
    # Imported only here, so that a server without them starts no slower.
    from memwell.operations.vector_memory import TOOLS

    return dict(TOOLS)
