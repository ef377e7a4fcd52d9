"""Which tools a server offers.

`tool_list.json` describes them, so that a server can list its tools without importing any. `make docs` writes it.
"""

import json
from collections.abc import Collection
from functools import cache
from importlib import import_module
from pathlib import Path

from typing_extensions import TypedDict

from memwell.operations.core.registry import TOOLS, AnyOperation
from memwell.operations.core.schemas import Schema
from memwell.settings.options import ToolSet

FILE = Path(__file__).with_name("tool_list.json")

_FIRST = ("memory_search", "memory_store")
_FOR_THE_GRAPH = ("entities", "relationships")


class Listed(TypedDict):
    module: str
    tool_set: ToolSet | None
    title: str
    description: str
    effect: str
    is_open_world: bool
    schema: Schema
    output_schema: Schema | None


def described(tool: AnyOperation) -> Listed:
    return {
        "module": tool.function.__module__,
        "tool_set": tool.offer.tool_set,
        "title": tool.title,
        "description": tool.description,
        "effect": tool.effect.value,
        "is_open_world": tool.is_open_world,
        "schema": tool.schema,
        "output_schema": tool.output_schema,
    }


@cache
def main_tools() -> dict[str, Listed]:
    return dict(json.loads(FILE.read_bytes()))


def offered(tool_sets: Collection[ToolSet]) -> dict[str, Listed]:
    """The core tools are what an agent needs daily. They come first, in case a client cuts the list."""
    tools: dict[str, Listed] = {}
    if "core" in tool_sets or "full" in tool_sets:
        tools |= {name: main_tools()[name] for name in _FIRST}
        tools |= {name: tool for name, tool in main_tools().items() if tool["tool_set"] == "core"}
        # These parameters cost tokens, so they are listed only beside the graph's tools.
        store = tools["memory_store"]
        properties = {name: one for name, one in store["schema"]["properties"].items() if name not in _FOR_THE_GRAPH}
        tools["memory_store"] = {**store, "schema": store["schema"] | {"properties": properties}}
    if "full" in tool_sets:
        tools |= main_tools()
    if "vector" in tool_sets:
        tools |= {name: described(tool) for name, tool in _vector_tools().items()}
    return tools


def named(tool: str) -> AnyOperation | None:
    if tool not in main_tools():
        return _vector_tools().get(tool)
    import_module(main_tools()[tool]["module"])
    return TOOLS[tool]


def _vector_tools() -> dict[str, AnyOperation]:
    # Imported only here, so that a server without them starts no slower.
    from memwell.operations import vector_memory

    return dict(vector_memory.TOOLS)
