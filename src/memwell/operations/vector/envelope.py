"""How a tool of this set is defined, and how it refuses.

    @tool("get_by_memory_id", Effect.READ, failure="Retrieval failed")
    def get(context: Context, memory_id: int) -> Result:
        if memory_id < 1:
            raise Refusal("Invalid parameter", "`memory_id` must be 1 or more.")
        return {"memory": ...}

The envelope adds `success`. Only arguments that do not fit the schema are errors to MCP.
"""

from collections.abc import Callable
from typing import Any

from memwell.errors import InvalidInput, MemwellError
from memwell.operations.registry import Effect, Function, Function_co, Operation
from memwell.operations.results import Result
from memwell.operations.schemas import coerce


class Refusal(MemwellError):
    """`label` is a fixed string that clients compare. `fields` join it in the answer."""

    def __init__(self, label: str, message: str, **fields: object) -> None:
        super().__init__(message)
        self.label = label
        self.fields = fields


class Tool(Operation[Function_co]):
    def __init__(self, name: str, effect: Effect, function: Function_co, failure: str) -> None:
        super().__init__(name, effect, function)
        self._failure = failure
        self.output_schema = {"type": "object", "additionalProperties": True}

    def validate(self, arguments: dict[str, object]) -> tuple[dict[str, Any], list[str]]:
        for name, value in arguments.items():
            schema = self.schema["properties"].get(name, {})
            # The main tools take any other text for a list of one, which would make "a,b" a tag.
            if schema.get("type") == "array" and isinstance(value, str) and coerce(schema, value, []) == [value]:
                raise InvalidInput(f'`{name}` must be a list, such as ["a", "b"].')
        return super().validate(arguments)

    def answer(self, work: Callable[[], Result]) -> Result:
        try:
            return {"success": True} | work()
        except Refusal as refusal:
            return {"success": False, "error": refusal.label, "message": str(refusal), **refusal.fields}
        except MemwellError as error:
            return {"success": False, "error": self._failure, "message": str(error)}


TOOLS: dict[str, Tool[Any]] = {}


def tool(name: str, effect: Effect, *, failure: str) -> Callable[[Function], Tool[Function]]:
    """`failure` labels any of Memwell's errors that is not a `Refusal`."""

    def register(function: Function) -> Tool[Function]:
        TOOLS[name] = defined = Tool(name, effect, function, failure)
        return defined

    return register
