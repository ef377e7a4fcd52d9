"""An operation is one typed function. Its declaration says what effect it has and where it is offered.

    @operation("memory_get", Effect.READ, tool_set="core", rest="GET /api/memories/{id}", command="show")
    def get(context: Context, id: MemoryId) -> MemoryWithLinks:
        ...

The signature gives the schema and the validation, the docstring is what an agent reads, and the return type is the
shape of the result. What only a command on this machine does is declared with `@local_operation`.
"""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from memwell.errors import InvalidInput
from memwell.operations.core.context import Context
from memwell.operations.core.schemas import Schema, coerce, portable
from memwell.settings.options import ToolSet

# The default of a parameter for which null means "clear it".
KEEP = "keep"

Parameters = ParamSpec("Parameters")
Shape = TypeVar("Shape", bound=Mapping[str, object])


class Effect(Enum):
    READ = "read"
    WRITE = "write"
    DESTRUCTIVE = "destructive"


@dataclass(frozen=True)
class Route:
    """An HTTP route of an operation, and the ways in which its parameters differ from the function's."""

    # Such as "GET /api/memories/{id}".
    address: str
    # The operationId in the OpenAPI document. The default is the function's name.
    name: str | None = None
    # The name that a parameter has in a request.
    renamed: Mapping[str, str] = field(default_factory=dict)
    defaults: Mapping[str, object] = field(default_factory=dict)
    # The highest value of a number, where it is not the function's.
    highest: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Offer:
    """Where an operation is offered. Python callers reach every tool."""

    # The smallest set of MCP tools that has it: "core" is part of "full".
    tool_set: ToolSet | None = None
    rest: Route | None = None
    dashboard: Route | None = None
    # The `memwell` command that is built on it.
    command: str | None = None


class Operation(Generic[Parameters, Shape]):
    # If there is an output schema, MCP sends the result as structured content too.
    output_schema: Schema | None = None
    # If set, the runtime does not open the store, mirror to the vault or index in the background for this operation.
    manages_store = False
    # For an operation with the parameters of a route: the declared one, and the route, such as "GET /api/search".
    wraps: "AnyOperation | None" = None
    address: str | None = None

    def __init__(
        self,
        name: str,
        effect: Effect,
        function: Callable[Concatenate[Context, Parameters], Shape],
        offer: Offer | None = None,
        *,
        is_open_world: bool = False,
    ) -> None:
        self.name = name
        self.effect = effect
        self.function = function
        self.offer = offer or Offer()
        self.is_open_world = is_open_world
        self.title = name.replace("_", " ").title()
        self.description = " ".join((function.__doc__ or "").split())

    def __call__(self, context: Context, /, *args: Parameters.args, **kwargs: Parameters.kwargs) -> Shape:
        """For one operation that builds on another. Everyone else calls `Runtime.run`."""
        return self.function(context, *args, **kwargs)

    @property
    def result_type(self) -> Any:
        return get_type_hints(self.function, include_extras=True)["return"]

    @cached_property
    def parameters(self) -> dict[str, inspect.Parameter]:
        """All but the context, under the names that callers use: `from_` is `from`."""
        _, *parameters = inspect.signature(self.function).parameters.values()
        return {parameter.name.rstrip("_"): parameter for parameter in parameters}

    @cached_property
    def _model(self) -> type[BaseModel]:
        fields: dict[str, Any] = {
            name: (parameter.annotation, _published_default(parameter)) for name, parameter in self.parameters.items()
        }
        return create_model(self.name, __config__=ConfigDict(allow_inf_nan=False, defer_build=False), **fields)

    @cached_property
    def schema(self) -> Schema:
        return portable(self._model.model_json_schema())

    @property
    def method_signature(self) -> inspect.Signature:
        own = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
        return inspect.signature(self.function).replace(parameters=[own, *self.parameters.values()])

    def bind(self, positional: tuple[object, ...], named: dict[str, object]) -> dict[str, object]:
        """The arguments of a Python call, by name."""
        leading = [name for name, parameter in self.parameters.items() if parameter.kind != parameter.KEYWORD_ONLY]
        if len(positional) > len(leading) or named.keys() & leading[: len(positional)]:
            raise TypeError(f"{self.name} takes only {leading} by position, and each argument once")
        return dict(zip(leading, positional, strict=False)) | named

    def validate(self, arguments: Mapping[str, object]) -> tuple[dict[str, Any], list[str]]:
        """The function's keyword arguments, and warnings about what was ignored."""
        unknown: list[str] = []
        given = coerce(self.schema, dict(arguments), unknown)
        # Null means "not given", except where the operation can tell the two apart.
        given |= {name: None for name in self._clearable if name in arguments and arguments[name] is None}
        ignored = [f"Unknown parameter `{name[:60]}`" for name in unknown[:10]]
        if ignored and self.effect is Effect.DESTRUCTIVE:
            raise InvalidInput(f"{'. '.join(ignored)}. Nothing was changed; check the spelling.")
        try:
            valid = self._model.model_validate(given)
        except ValidationError as error:
            raise InvalidInput(". ".join([*problems(error), *ignored]) + ".", _by_field(error)) from None
        keywords = {self.parameters[name].name: getattr(valid, name) for name in valid.model_fields_set}
        return keywords, [f"{text} was ignored." for text in ignored]

    def answer(self, work: Callable[[], Shape]) -> Shape:
        """What the caller is told of a valid call. A tool set with an envelope of its own overrides this."""
        return work()

    @cached_property
    def _clearable(self) -> list[str]:
        return [name for name, parameter in self.parameters.items() if parameter.default == KEEP]


class LocalOperation(Operation[Parameters, Shape]):
    """It is never offered to a client, so it has no schema, and takes Python objects such as paths and callbacks."""

    def validate(self, arguments: Mapping[str, object]) -> tuple[dict[str, Any], list[str]]:
        return dict(arguments), []


AnyOperation = Operation[..., Any]

# Every operation that has been declared, and those that are tools of the main set, by name.
DECLARED: list[AnyOperation] = []
TOOLS: dict[str, AnyOperation] = {}


def operation(
    name: str,
    effect: Effect,
    *,
    tool_set: ToolSet | None = None,
    rest: Route | str | None = None,
    dashboard: Route | str | None = None,
    command: str | None = None,
    is_open_world: bool = False,
) -> Callable[[Callable[Concatenate[Context, Parameters], Shape]], Operation[Parameters, Shape]]:
    """Declare an operation. A route whose parameters are simply the function's is given by its address."""
    offer = Offer(tool_set, _as_route(rest), _as_route(dashboard), command)

    def declare(function: Callable[Concatenate[Context, Parameters], Shape]) -> Operation[Parameters, Shape]:
        declared = Operation(name, effect, function, offer, is_open_world=is_open_world)
        DECLARED.append(declared)
        if tool_set:
            TOOLS[name] = declared
        return declared

    return declare


def local_operation(
    name: str, effect: Effect, *, command: str | None = None, manages_store: bool = False
) -> Callable[[Callable[Concatenate[Context, Parameters], Shape]], Operation[Parameters, Shape]]:
    """Declare an operation for the owner's commands and workers. It checks its own arguments."""

    def declare(function: Callable[Concatenate[Context, Parameters], Shape]) -> Operation[Parameters, Shape]:
        declared = LocalOperation(name, effect, function, Offer(command=command))
        declared.manages_store = manages_store
        DECLARED.append(declared)
        return declared

    return declare


def _as_route(route: Route | str | None) -> Route | None:
    return Route(route) if isinstance(route, str) else route


def takes_parameters_of(
    other: Operation[Parameters, Any],
) -> Callable[[Callable[..., Shape]], Callable[Concatenate[Context, Parameters], Shape]]:
    """For a function that passes its `**arguments` on to another operation."""

    def decorate(function: Callable[..., Shape]) -> Callable[Concatenate[Context, Parameters], Shape]:
        function.__signature__ = inspect.signature(other.function)  # type: ignore[attr-defined]
        return function

    return decorate


def _published_default(parameter: inspect.Parameter) -> object:
    if parameter.default is parameter.empty:
        return ...
    return None if parameter.default == KEEP else parameter.default


def problems(error: ValidationError) -> list[str]:
    found = []
    for problem in error.errors(include_url=False, include_input=False)[:5]:
        field = ".".join(map(str, problem["loc"]))
        reason = problem["msg"].removeprefix("Value error, ").rstrip(".")
        found.append(f"`{field}` is required" if problem["type"] == "missing" else f"`{field}`: {reason}")
    return found


def _by_field(error: ValidationError) -> dict[str, list[str]]:
    fields: dict[str, list[str]] = {}
    for problem in error.errors(include_url=False, include_input=False)[:20]:
        fields.setdefault(str(problem["loc"][0]), []).append(problem["msg"].removeprefix("Value error, "))
    return fields
