"""Writes the reference in docs/tools.md from the operations. The text above the marker is kept. Run `make docs`."""

import json
from pathlib import Path

from memwell.operations import OPERATIONS, SUBJECTS
from memwell.operations.registry import Effect
from memwell.operations.tool_sets import CORE
from memwell.operations.vector import TOOLS

PAGE = Path(__file__).parents[2] / "docs" / "tools.md"
VECTOR_PAGE = PAGE.with_name("vector-tools.md")
MARKER = "<!-- `make docs` writes the rest of this page from the code. -->"

_EFFECTS = {Effect.READ: "Read-only", Effect.WRITE: "Writes", Effect.DESTRUCTIVE: "Destructive"}


def page():
    opening, marker, _ = PAGE.read_text(encoding="utf-8").partition(MARKER)
    assert marker, f"{PAGE} has lost the line {MARKER}"
    subjects = {heading: _defined_in(modules) for heading, modules in SUBJECTS.items()}
    index = [
        [heading, ", ".join(f"[{tool.name}](#{tool.name})" for tool in tools)] for heading, tools in subjects.items()
    ]
    blocks = [opening + marker, "## All tools", _table(["Subject", "Tools"], index)]
    for heading, tools in subjects.items():
        blocks += [f"## {heading}", *(block for tool in tools for block in _entry(tool))]
    return "\n\n".join(blocks) + "\n"


def vector_page():
    opening = "What `--tools vector` offers. [Switching](from-vector-memory.md) explains the answers and the rules."
    entries = (block for name in sorted(TOOLS) for block in _entry(TOOLS[name]))
    return "\n\n".join(["# The vector-memory tools", opening, MARKER, "## All tools", *entries]) + "\n"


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
    if rows := list(_rows(tool.schema)):
        yield _table(["Parameter", "Type", "Default", "Notes"], rows)


def _rows(schema, path=""):
    for name, inner in schema.get("properties", {}).items():
        default = f"`{json.dumps(inner['default'])}`" if "default" in inner else ""
        notes = inner.get("description", "").removesuffix(f", default {inner.get('default')}")
        yield [f"`{path}{name}`", _type(inner), "required" if name in schema.get("required", ()) else default, notes]
        yield from _rows(inner["items"], f"{path}{name}[].") if "items" in inner else _rows(inner, f"{path}{name}.")


def _type(schema):
    if "items" in schema:
        return f"list of {_type(schema['items'])}"
    return ", ".join(f"`{value}`" for value in schema.get("enum", ())) or schema["type"]


def _table(header, rows):
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
    VECTOR_PAGE.write_text(vector_page(), encoding="utf-8", newline="\n")
