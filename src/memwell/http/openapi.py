"""The OpenAPI document, made from the endpoints' own signatures and return types."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from memwell import __version__
from memwell.http.endpoints import REST, Endpoint
from memwell.http.replies import STATUSES

Json = dict[str, Any]

_TEXTS = {"type": "array", "items": {"type": "string"}}
_ERROR = {
    "type": "object",
    "required": ["error", "code", "requestId"],
    "properties": {
        "error": {"type": "string", "description": "The cause, and what to do next"},
        "code": {"type": "string", "enum": list(STATUSES)},
        "requestId": {"type": "string"},
        "issues": {
            "type": "object",
            "properties": {"formErrors": _TEXTS, "fieldErrors": {"type": "object", "additionalProperties": _TEXTS}},
        },
        "retry_after_seconds": {"type": "integer", "minimum": 1},
    },
}


def result_schemas(endpoints: Sequence[Endpoint]) -> tuple[list[Json], dict[str, Json]]:
    """The schema of each endpoint's result, and the named shapes that those schemas refer to."""
    adapters = [TypeAdapter(endpoint.operation.result_type) for endpoint in endpoints]
    schemas, shared = TypeAdapter.json_schemas(
        [(place, "serialization", adapter) for place, adapter in enumerate(adapters)],
        ref_template="#/components/schemas/{model}",
    )
    return [schemas[place, "serialization"] for place in range(len(endpoints))], shared["$defs"]


@cache
def document() -> Json:
    paths: dict[str, Json] = {}
    results, shapes = result_schemas(REST)
    for endpoint, result_schema in zip(REST, results, strict=True):
        paths.setdefault(endpoint.path, {})[endpoint.method.lower()] = _operation(endpoint, result_schema)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Memwell", "version": __version__, "description": "Memories are created through /mcp."},
        "paths": paths,
        "security": [{"bearer": []}, {}],
        "components": {
            "schemas": {"Error": _ERROR, **shapes},
            "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}},
        },
    }


def _json(schema: Json) -> Json:
    return {"content": {"application/json": {"schema": schema}}}


def _operation(endpoint: Endpoint, result_schema: Json) -> Json:
    operation = endpoint.operation
    properties, required = operation.schema["properties"], operation.schema.get("required", [])
    in_path = [name for name in properties if f"{{{name}}}" in endpoint.path]
    others = {name: schema for name, schema in properties.items() if name not in in_path}
    parameters = [{"name": name, "in": "path", "required": True, "schema": properties[name]} for name in in_path]
    described: Json = {"operationId": operation.name, "summary": operation.description, "parameters": parameters}
    if endpoint.has_body:
        needed = [name for name in required if name in others]
        nullable = {
            name: schema if name in needed else {"anyOf": [schema, {"type": "null"}]} for name, schema in others.items()
        }
        body = {"type": "object", "properties": nullable, "required": needed}
        described["requestBody"] = {"required": bool(needed), **_json(body)}
    else:
        parameters += (
            {"name": name, "in": "query", "required": name in required, "schema": schema}
            for name, schema in others.items()
        )
    result = f"The result of the tool {endpoint.tool}" if endpoint.tool else "The result"
    described["responses"] = {
        "200": {"description": result, **_json(result_schema)},
        **{
            status: {"description": description, **_json({"$ref": "#/components/schemas/Error"})}
            for status, description in (("4XX", "The request was refused"), ("5XX", "The server cannot answer now"))
        },
    }
    return described
