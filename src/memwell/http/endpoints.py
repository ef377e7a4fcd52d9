"""The endpoints of the REST API and of the dashboard, made from the operations that declare a route."""

import inspect
from collections.abc import Mapping
from importlib import import_module
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator

from memwell.operations.core.context import Context
from memwell.operations.core.parameters import MAX_TAGS, Line, between, doc
from memwell.operations.core.registry import DECLARED, AnyOperation, Operation, Route

_DASHBOARD = "/api/dashboard"
# Importing one declares its operations.
for module in (
    "all_tools",
    "archive.forgetting",
    "views.dashboard",
    "views.graph",
    "views.note_form",
    "archive.reading",
    "views.rest_only",
    "views.review",
    "archive.keeping",
    "admin.learnings",
    "upkeep.tag_merging",
    "upkeep.undoing",
    "archive.proposals",
):
    import_module(f"memwell.operations.{module}")


class Endpoint(NamedTuple):
    method: str
    path: str
    # The declared operation, with the parameters that a request gives.
    operation: AnyOperation
    # The MCP tool whose result it gives, if there is one.
    tool: str | None
    # A parameter that the route has renamed is also taken under the name that it has in the tool.
    renamed: Mapping[str, str]

    @property
    def has_body(self) -> bool:
        return self.method in ("POST", "PATCH")


def _endpoint(declared: AnyOperation, route: Route, prefix: str = "") -> Endpoint:
    method, path = route.address.split()
    in_request = {name: _in_request(declared, route, name) for name in declared.parameters}
    own_names = {parameter.name: declared.parameters[name].name for name, parameter in in_request.items()}

    def function(context: Context, /, **arguments: object) -> Mapping[str, object]:
        given = {own_names[name]: value for name, value in arguments.items()}
        result: Mapping[str, object] = declared(context, **{**route.defaults, **given})
        return result

    first = inspect.Parameter("context", inspect.Parameter.POSITIONAL_ONLY)
    function.__signature__ = inspect.Signature([first, *in_request.values()])  # type: ignore[attr-defined]
    function.__doc__ = declared.function.__doc__
    function.__annotations__ = {"return": declared.result_type}
    name = route.name or declared.function.__name__
    tool = declared.name if declared.offer.tool_set else None
    wrapper = Operation(name, declared.effect, function)
    wrapper.wraps, wrapper.address = declared, f"{method} {prefix}{path}"
    return Endpoint(method, prefix + path, wrapper, tool, route.renamed)


def _in_request(declared: AnyOperation, route: Route, name: str) -> inspect.Parameter:
    """A parameter of the function as the route takes it."""
    parameter, schema = declared.parameters[name], declared.schema["properties"][name]
    annotation = parameter.annotation
    default: Any = route.defaults.get(name, parameter.default)
    if schema["type"] == "integer" and (name in route.defaults or name in route.highest):
        annotation = Annotated[int, between(schema["minimum"], route.highest.get(name, schema["maximum"]), default)]
    if schema["type"] == "array" and route.address.startswith("GET "):
        description = f"Comma-separated. {schema.get('description', '')}".strip()
        annotation, default = Annotated[Line, doc(description), AfterValidator(_split_at_commas)], ""
    renamed = route.renamed.get(name, parameter.name)
    return parameter.replace(name=renamed, kind=parameter.KEYWORD_ONLY, annotation=annotation, default=default)


def _split_at_commas(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()][:MAX_TAGS]


# The order must not depend on which module happened to be imported first.
_OPERATIONS = sorted(DECLARED, key=lambda one: one.function.__module__)
REST = [_endpoint(one, one.offer.rest) for one in _OPERATIONS if one.offer.rest]
DASHBOARD = [_endpoint(one, one.offer.dashboard, _DASHBOARD) for one in _OPERATIONS if one.offer.dashboard]
