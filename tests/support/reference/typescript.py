"""The dashboard's TypeScript types, written from the declared results of its routes."""

import json
import re

from memwell.http.endpoints import DASHBOARD
from memwell.http.openapi import result_schemas
from tests.support.reference.markdown import DOCS

FILE = DOCS.parent / "web" / "src" / "lib" / "results.ts"

_HEADER = "// `make docs` writes this file from the operations' return types. Do not edit it."
_SIMPLE_TYPES = {"string": "string", "integer": "number", "number": "number", "boolean": "boolean", "null": "null"}


def current():
    """The file as it should be."""
    _, shapes = result_schemas(DASHBOARD)
    return "\n\n".join([_HEADER, *(_interface(name, shape) for name, shape in sorted(shapes.items()))]) + "\n"


def _interface(name, shape):
    lines = [f"export interface {_identifier(name)} {{"]
    for key, schema in shape["properties"].items():
        optional = "" if key in shape.get("required", []) else "?"
        lines.append(f"  {key}{optional}: {_type(schema)};")
    return "\n".join([*lines, "}"])


def _identifier(name):
    """Pydantic calls `Page[Card]` "Page_Card_", which becomes "PageCard"."""
    return re.sub(r"[\W_]", "", name)


def _type(schema):
    if "$ref" in schema:
        return _identifier(schema["$ref"].rpartition("/")[2])
    if "anyOf" in schema:
        return " | ".join(map(_type, schema["anyOf"]))
    if "enum" in schema:
        return " | ".join(map(json.dumps, schema["enum"]))
    if "const" in schema:
        return json.dumps(schema["const"])
    if "prefixItems" in schema:
        return f"[{', '.join(map(_type, schema['prefixItems']))}]"
    if "type" not in schema:
        return "unknown"
    if schema["type"] == "array":
        item = _type(schema["items"])
        return f"({item})[]" if " | " in item else f"{item}[]"
    if schema["type"] == "object":
        values = schema["additionalProperties"]
        return f"Record<string, {'unknown' if values is True else _type(values)}>"
    return _SIMPLE_TYPES[schema["type"]]
