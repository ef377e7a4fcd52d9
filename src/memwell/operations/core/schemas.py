"""Tool schemas that every model provider accepts, and arguments as clients really send them."""

import json
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from pathlib import PurePath
from typing import Any

from memwell.text.unicode import replace_lone_surrogates

Schema = dict[str, Any]

# Providers refuse whole requests over references, unions, null types and large `maxItems`.
_KEPT = ("type", "description", "enum", "default", "minimum", "maximum", "exclusiveMinimum", "required")


def portable(schema: Schema, definitions: Mapping[str, Schema] | None = None) -> Schema:
    """pydantic's schema with one plain type for each property. Optional means absent from `required`."""
    definitions = definitions or schema.get("$defs", {})
    while "anyOf" in schema or "$ref" in schema:
        schema = dict(schema)
        inner = schema.pop("anyOf")[0] if "anyOf" in schema else definitions[schema.pop("$ref").split("/")[-1]]
        schema = inner | schema
    plain = {key: schema[key] for key in _KEPT if schema.get(key) is not None}
    if plain["type"] == "array":
        plain["items"] = portable(schema["items"], definitions)
    elif plain["type"] == "object":
        properties = schema.get("properties", {})
        plain["properties"] = {name: portable(inner, definitions) for name, inner in properties.items()}
        if schema.get("additionalProperties"):
            plain["additionalProperties"] = True
    return plain


def coerce(schema: Schema, value: object, unknown: list[str], path: str = "") -> Any:
    """Bring `value` to its declared type where the meaning is plain, and note unknown keys.

    Numbers and booleans given as text are left to validation, which converts them.
    """
    match schema["type"], value:
        case "string", str():
            return value.strip().lower() if "enum" in schema else replace_lone_surrogates(value)
        case "string", date():
            return value.isoformat()
        case "string", PurePath():
            return str(value)
        case "integer" | "number", bool():
            # Validation would take it for 0 or 1; as a word it is refused under the field's name.
            return str(value)
        case "array", "":
            return []
        case "array", str():
            decoded = _decoded(value)
            return coerce(schema, decoded if isinstance(decoded, list) else [value], unknown, path)
        case "array", list() | tuple():
            return [coerce(schema["items"], item, unknown, path) for item in value]
        case "object", str() if isinstance(decoded := _decoded(value), dict):
            return coerce(schema, decoded, unknown, path)
        case "object", dict() if not schema.get("additionalProperties"):
            properties = schema["properties"]
            unknown += (f"{path}{name}" for name in value if name not in properties)
            return {
                name: coerce(properties[name], inner, unknown, f"{path}{name}.")
                for name, inner in value.items()
                if name in properties and inner is not None
            }
        case "object", dict():
            # Validation refuses what is nested this deeply, and names the limit.
            with suppress(RecursionError):
                return _all_mended(value)
    return value


def _all_mended(value: object) -> object:
    match value:
        case str():
            return replace_lone_surrogates(value)
        case dict():
            return {_all_mended(name): _all_mended(inner) for name, inner in value.items()}
        case list():
            return [_all_mended(item) for item in value]
        case tuple():
            return tuple(_all_mended(item) for item in value)
    return value


def _decoded(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
