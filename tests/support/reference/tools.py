"""The MCP tools."""

from memwell.operations import OPERATIONS, SUBJECTS
from memwell.operations.core.registry import Effect
from memwell.operations.tool_sets import CORE
from memwell.operations.vector_memory import TOOLS
from tests.support.reference.markdown import parameters, table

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
    for name in sorted(TOOLS):
        yield from _entry(TOOLS[name])


def _defined_in(modules):
    return [
        tool
        for module in modules
        for tool in OPERATIONS.values()
        if tool.function.__module__ == f"memwell.operations.{module}"
    ]


def _entry(tool):
    yield f"### {tool.name}"
    yield f"*{_EFFECTS[tool.effect]}{', core' if tool.name in CORE else ''}.* {tool.description}"
    yield from parameters(tool.schema)
