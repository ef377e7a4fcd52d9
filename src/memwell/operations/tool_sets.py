"""Which tools a server offers."""

from collections.abc import Collection

from memwell.operations.core.registry import AnyOperation
from memwell.operations.core.schemas import Schema
from memwell.operations.tools import TOOLS
from memwell.settings.options import ToolSet


def offered(tool_sets: Collection[ToolSet]) -> dict[str, AnyOperation]:
    """The core tools are what an agent needs daily. They come first, in case a client cuts the list."""
    tools: dict[str, AnyOperation] = {}
    if "core" in tool_sets or "full" in tool_sets:
        tools |= {name: TOOLS[name] for name in ("memory_search", "memory_store")}
        tools |= {name: tool for name, tool in TOOLS.items() if tool.offer.tool_set == "core"}
    if "full" in tool_sets:
        tools |= TOOLS
    if "vector" in tool_sets:
        tools |= _vector_tools()
    return tools


def named(tool: str) -> AnyOperation | None:
    return TOOLS.get(tool) or _vector_tools().get(tool)


def _vector_tools() -> dict[str, AnyOperation]:
    # Imported only here, so that a server without them starts no slower.
    from memwell.operations import vector_memory

    return dict(vector_memory.TOOLS)


def listed_schema(tool: AnyOperation, tools: Collection[str]) -> Schema:
    """The parameters that feed the graph cost tokens, so they are listed only beside the graph's tools."""
    if tool.name != "memory_store" or "memory_graph" in tools:
        return tool.schema
    listed = {name: one for name, one in tool.schema["properties"].items() if name not in ("entities", "relationships")}
    return tool.schema | {"properties": listed}
