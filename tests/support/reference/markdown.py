"""What the references share."""

import json
import re
from pathlib import Path

DOCS = Path(__file__).parents[3] / "docs"
MARKER = "<!-- `make docs` writes the rest of this page from the code. -->"


def anchor(heading):
    """The fragment that GitHub gives a heading."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def table(header, rows):
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def parameters(schema):
    """The table of a JSON schema's properties, if it has any."""
    if rows := list(_rows(schema)):
        yield table(["Parameter", "Type", "Default", "Notes"], rows)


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
