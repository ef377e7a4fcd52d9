"""An operation is one typed function. Its signature and docstring are all that the ways in need."""

import inspect
from collections.abc import Callable
from enum import Enum
from functools import cached_property
from typing import Any, Generic, TypeVar, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from memwell.errors import InvalidInput
from memwell.operations.core.schemas import Schema, coerce, portable

Function = TypeVar("Function", bound=Callable[..., Any])
Function_co = TypeVar("Function_co", bound=Callable[..., Any], covariant=True)


class Effect(Enum):
    READ = "read"
    WRITE = "write"
    DESTRUCTIVE = "destructive"


class Operation(Generic[Function_co]):
    # With one, MCP sends the result as structured content too.
    output_schema: Schema | None = None

    def __init__(self, name: str, effect: Effect, function: Function_co, *, is_open_world: bool = False) -> None:
        self.name = name
        self.effect = effect
        self.is_open_world = is_open_world
        self.function = function
        self.title = name.replace("_", " ").title()
        self.description = " ".join((function.__doc__ or "").split())

    @cached_property
    def _parameters(self) -> dict[str, inspect.Parameter]:
        """All but the context, under the names that callers use: `from_` is `from`."""
        _, *parameters = inspect.signature(self.function).parameters.values()
        return {parameter.name.rstrip("_"): parameter for parameter in parameters}

    @cached_property
    def _model(self) -> type[BaseModel]:
        hints = get_type_hints(self.function, include_extras=True)
        fields: dict[str, Any] = {
            name: (hints[parameter.name], _published_default(parameter)) for name, parameter in self._parameters.items()
        }
        return create_model(self.name, __config__=ConfigDict(allow_inf_nan=False, defer_build=False), **fields)

    @cached_property
    def schema(self) -> Schema:
        return portable(self._model.model_json_schema())

    @property
    def method_signature(self) -> inspect.Signature:
        own = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
        return inspect.signature(self.function).replace(parameters=[own, *self._parameters.values()])

    def bind(self, positional: tuple[object, ...], named: dict[str, object]) -> dict[str, object]:
        """The arguments of a Python call, by name."""
        leading = [name for name, parameter in self._parameters.items() if parameter.kind != parameter.KEYWORD_ONLY]
        if len(positional) > len(leading) or named.keys() & leading[: len(positional)]:
            raise TypeError(f"{self.name} takes only {leading} by position, and each argument once")
        return dict(zip(leading, positional, strict=False)) | named

    def validate(self, arguments: dict[str, object]) -> tuple[dict[str, Any], list[str]]:
        """The function's keyword arguments, and warnings about what was ignored."""
        unknown: list[str] = []
        given = coerce(self.schema, arguments, unknown)
        # Null means "not given", except where the operation can tell the two apart.
        given |= {name: None for name in self._clearable if name in arguments and arguments[name] is None}
        ignored = [f"Unknown parameter `{name[:60]}`" for name in unknown[:10]]
        if ignored and self.effect is Effect.DESTRUCTIVE:
            raise InvalidInput(f"{'. '.join(ignored)}. Nothing was changed; check the spelling.")
        try:
            valid = self._model.model_validate(given)
        except ValidationError as error:
            raise InvalidInput(". ".join([*problems(error), *ignored]) + ".", _by_field(error)) from None
        keywords = {self._parameters[name].name: getattr(valid, name) for name in valid.model_fields_set}
        return keywords, [f"{text} was ignored." for text in ignored]

    def answer(self, work: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        """What the caller is told of a valid call. A tool set with an envelope of its own overrides this."""
        return work()

    @cached_property
    def _clearable(self) -> list[str]:
        return [name for name, parameter in self._parameters.items() if parameter.default == KEEP]


# The default of a parameter for which null means "clear it".
KEEP = "keep"

OPERATIONS: dict[str, Operation[Any]] = {}


def operation(name: str, effect: Effect, *, is_open_world: bool = False) -> Callable[[Function], Operation[Function]]:
    def register(function: Function) -> Operation[Function]:
        OPERATIONS[name] = defined = Operation(name, effect, function, is_open_world=is_open_world)
        return defined

    return register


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
