"""The MCP tools."""

from memwell.operations import vector_memory
from memwell.operations.all_tools import TOOLS
from memwell.operations.core.registry import Effect
from tests.support.reference.markdown import parameters, table

SUBJECTS = {
    "Writing": ("store", "update", "ingest", "lessons", "forget"),
    "Reading": ("search", "query", "get", "listing", "stats"),
    "History": ("history", "condense"),
    "The graph": ("graph", "linking"),
    "Agent state": ("core_memory", "sessions", "expertise", "reflect"),
    "Upkeep and trust": ("consolidate", "reports", "revalidate", "review", "verify", "webhook"),
    "Import, export and vaults": ("export_import", "export_dataset", "vaults"),
}
_EFFECTS = {Effect.READ: "Read-only", Effect.WRITE: "Writes", Effect.DESTRUCTIVE: "Destructive"}


def blocks():
    subjects = {heading: _defined_in(modules) for heading, modules in SUBJECTS.items()}
    index = [
        [heading, ", ".join(f"[{tool.name}](#{tool.name})" for tool in tools)] for heading, tools in subjects.items()
    ]
    yield "## All tools"
    yield table(["Subject", "Tools"], index)
    for heading, tools in subjects.items():
        yield f"## {heading}"
        for tool in tools:
            yield from _entry(tool)


def vector_blocks():
    yield "## All tools"
    for name in sorted(vector_memory.TOOLS):
        yield from _entry(vector_memory.TOOLS[name])


def _defined_in(modules):
    return [
        tool
        for module in modules
        for tool in TOOLS.values()
        if tool.function.__module__ == f"memwell.operations.tools.{module}"
    ]


def _entry(tool):
    yield f"### {tool.name}"
    yield f"*{_EFFECTS[tool.effect]}{', core' if tool.offer.tool_set == 'core' else ''}.* {tool.description}"
    yield from parameters(tool.schema)
