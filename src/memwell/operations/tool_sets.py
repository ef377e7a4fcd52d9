"""Which tools a server offers."""

from collections.abc import Collection
from typing import Any

from memwell.operations import OPERATIONS
from memwell.operations.registry import Operation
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
    names = [*CORE, *(OPERATIONS if "full" in tool_sets else ())]
    return {name: OPERATIONS[name] for name in names}
