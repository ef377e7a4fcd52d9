"""Every name that a program may rely on, a line each. `make docs` adds new ones to names.txt, and removes none."""

import inspect
import json
from pathlib import Path

import memwell
from memwell.cli.app import COMMANDS, _create_app
from memwell.clients import claude
from memwell.http.endpoints import REST
from memwell.http.replies import STATUSES
from memwell.http.server import create_app
from memwell.operations.runtime import Runtime
from memwell.operations.tool_sets import offered
from memwell.settings import SettingsSource
from memwell.settings.options import CONFIG_KEYS, HTTP_VARIABLES, VARIABLES

FILE = Path(__file__).with_suffix(".txt")


def promised():
    return set(FILE.read_text(encoding="utf-8").splitlines())


def present():
    return {*_tools(), *_routes(), *_commands(), *_settings(), *_python()}


def is_relaxed(line, present):
    """Requiring less than was promised breaks nobody."""
    subject, found, before = line.partition(" requires ")
    now = (other.removeprefix(subject + found) for other in present if other.startswith(subject + found))
    return bool(found) and any(set(json.loads(names)) <= set(json.loads(before)) for names in now)


def _parameters(prefix, schema):
    """That a parameter is optional is a promise. So is that none but these are required."""
    if "properties" in schema:
        yield f"{prefix} requires {json.dumps(sorted(schema.get('required', [])))}"
    for name, inner in schema.get("properties", {}).items():
        default = f" = {json.dumps(inner['default'])}" if "default" in inner else ""
        yield f"{prefix} {name}: {inner['type']}{default}"
        yield from _parameters(f"{prefix} {name}", inner)
    yield from (f"{prefix} takes {value}" for value in schema.get("enum", ()))
    if "items" in schema:
        yield f"{prefix}[]: {schema['items']['type']}"
        yield from _parameters(f"{prefix}[]", schema["items"])


def _tools():
    for tool_set in ("full", "core", "vector"):
        for name, tool in offered([tool_set]).items():
            yield f"tool {name} is in {tool_set}"
            yield from _parameters(f"tool {name}", tool["schema"])


def _routes():
    for endpoint in REST:
        yield from _parameters(f"route {endpoint.method} {endpoint.path}", endpoint.operation.schema)
    source = SettingsSource(environ={})
    paths = (route.path for route in create_app(Runtime(source), source.http())._router.routes)
    yield from (f"route {path}" for path in paths if not path.startswith(("/api/", "/assets/")))
    yield from (f"error {code} has status {status}" for code, status in STATUSES.items())


def _commands():
    app = _create_app()
    for name in (name for commands in COMMANDS.values() for name in commands):
        command = app
        for word in name.split():
            command = command[word]
        yield f"command {name}"
        arguments = command.assemble_argument_collection()
        yield f"command {name} requires {json.dumps([argument.name for argument in arguments if argument.required])}"
        for argument in arguments:
            yield from (f"command {name} {flag}" for flag in argument.names)


def _settings():
    yield from (f"setting {option.name}" for option in (*VARIABLES, *HTTP_VARIABLES, *CONFIG_KEYS))
    yield from (f"hook {event}" for event in claude.CLIENT.events)


def _python():
    for name in memwell.__all__:
        yield from (f"python {name} is a {base.__name__}" for base in getattr(memwell, name).__mro__[:-1])
    for name, method in vars(memwell.Memwell).items():
        if name == "__init__" or not name.startswith("_"):
            yield f"python Memwell.{name}"
            parameters = list(inspect.signature(method).parameters.values())[1:]
            named = (one for one in parameters if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD))
            required = [one.name for one in named if one.default is one.empty]
            yield f"python Memwell.{name} requires {json.dumps(required)}"
            for place, parameter in enumerate(parameters):
                position = f" at {place}" if parameter.kind == parameter.POSITIONAL_OR_KEYWORD else ""
                yield f"python Memwell.{name} {parameter.name}{position}"


if __name__ == "__main__":
    FILE.write_text("".join(f"{line}\n" for line in sorted(promised() | present())), encoding="utf-8", newline="\n")
