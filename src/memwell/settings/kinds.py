"""The kinds of value that a setting can have, and how each is read."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from memwell.records import ACCESS_LEVELS
from memwell.workspace.projects import ProjectEntry, real_path

_UNIT_BYTES = {"": 1, "k": 1024, "m": 1024**2, "g": 1024**3}


class Folders(NamedTuple):
    """The folders that `~` and a relative path in a setting refer to."""

    home: Path
    base: Path

    def locate(self, text: str) -> Path:
        path = Path(text)
        if path.parts[:1] == ("~",):
            return self.home.joinpath(*path.parts[1:])
        return self.base / path


class Unusable(Exception):
    """A value is not of its setting's kind. `fallback` is a value to use in its place, if there is one."""

    def __init__(self, fallback: object = None) -> None:
        self.fallback = fallback


class Kind(NamedTuple):
    accepts: str  # completes "must be ..."
    parse: Callable[[object, Folders], object]


def _as_text(value: object) -> str:
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise Unusable
    return value.strip()


def is_unset(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def choice(*words: str) -> Kind:
    return _word_for({word: word for word in words})


def _word_for(meanings: Mapping[str, object]) -> Kind:
    def parse(value: object, _: Folders) -> object:
        word = _as_text(value).lower()
        if word not in meanings:
            raise Unusable
        return meanings[word]

    return Kind(f"one of {', '.join(meanings)}", parse)


def whole_number(least: int, most: int | None = None) -> Kind:
    def parse(value: object, _: Folders) -> int:
        try:
            number = int(str(value))
        except ValueError:
            raise Unusable from None
        if number < least or (most is not None and number > most):
            raise Unusable
        return number

    return Kind(f"a whole number, {least} or more" if most is None else f"a whole number from {least} to {most}", parse)


def _as_number(value: object) -> float:
    try:
        return float(str(value))
    except ValueError:
        raise Unusable from None


def _positive_number(value: object, _: Folders) -> float:
    number = _as_number(value)
    if not 0 < number < float("inf"):
        raise Unusable
    return number


def number_between(least: float, most: float) -> Kind:
    def parse(value: object, _: Folders) -> float:
        number = _as_number(value)
        if not least <= number <= most:
            raise Unusable
        return number

    return Kind(f"a number from {least} to {most}", parse)


def several(kind: Kind, separator: str = ",") -> Kind:
    """A list, or a text that holds one. `separator` is a regular expression."""

    def parse(value: object, folders: Folders) -> tuple[object, ...]:
        parts = value if isinstance(value, list) else re.split(separator, _as_text(value))
        return tuple(kind.parse(part, folders) for part in parts if not is_unset(part))

    return Kind(f"a comma-separated list, each part {kind.accepts}", parse)


def by_group(what: str, kind: Kind) -> Kind:
    """A list such as `developers=shop,support=help`."""

    def parse(value: object, folders: Folders) -> tuple[str, object]:
        group, _, given = _as_text(value).rpartition("=")
        return _as_text(group), kind.parse(given, folders)

    return several(Kind(f"a group, `=` and {what}", parse))


def fail_closed(kind: Kind, strictest: object) -> Kind:
    """For a setting that limits what is shared. A mistyped value falls back to the strictest one."""

    def parse(value: object, folders: Folders) -> object:
        try:
            return kind.parse(value, folders)
        except Unusable:
            raise Unusable(fallback=strictest) from None

    return Kind(kind.accepts, parse)


def _schedule(value: object, folders: Folders) -> tuple[object, ...]:
    hour, minute = whole_number(0, 23).parse, whole_number(0, 59).parse
    entries = value if isinstance(value, list) else [value]
    return tuple((hour(look_up(one, "hour"), folders), minute(look_up(one, "minute") or 0, folders)) for one in entries)


def is_database_url(text: str) -> bool:
    return text.strip().startswith(("postgresql://", "postgres://"))


def _store_name(value: object, _: Folders) -> str:
    if not re.fullmatch("[0-9a-f]{8}", _as_text(value)):
        raise Unusable
    return _as_text(value)


def _database_url(value: object, _: Folders) -> str:
    if not is_database_url(_as_text(value)):
        raise Unusable
    return _as_text(value)


def _database_file(value: object, folders: Folders) -> Path:
    """A URL is refused. Read as a path, it would create an empty store in folders named after its password."""
    if "://" in _as_text(value):
        raise Unusable
    return folders.locate(_as_text(value))


def _size(value: object, _: Folders) -> int:
    match = re.fullmatch(r"(\d{1,12}(?:\.\d+)?) ?([kmg]?)i?b?", _as_text(value).lower())
    if not (match and float(match[1])):
        raise Unusable
    return int(float(match[1]) * _UNIT_BYTES[match[2]])


def _origin(value: object, _: Folders) -> str:
    origin = _as_text(value).rstrip("/").lower()
    if not re.fullmatch(r"[a-z][a-z0-9+.-]*://[\w.:\[\]-]+", origin, re.ASCII):
        raise Unusable
    return origin


def _csp_source(value: object, _: Folders) -> str:
    """The value goes into the Content-Security-Policy header, so it must not be able to end its directive."""
    if not re.fullmatch(r"[\w.:/*\[\]-]+", _as_text(value), re.ASCII):
        raise Unusable
    return _as_text(value)


def _oauth_scope(value: object, _: Folders) -> str:
    """The characters that RFC 6749 allows, none of which can end the quotes in a WWW-Authenticate header."""
    if not re.fullmatch(r"[!#-\[\]-~]+", _as_text(value)):
        raise Unusable
    return _as_text(value)


def _switch(value: object, folders: Folders) -> object:
    return _SWITCH_WORDS.parse(str(value), folders)


def _level_or_public(value: object, _: Folders) -> str:
    """A misspelt level counts as public, so that a typing error never shares more than was meant."""
    word = _as_text(value).lower()
    return word if word in ACCESS_LEVELS else "public"


def _ollama_host(value: object, _: Folders) -> str:
    """Ollama's own variable, which may leave out the scheme and then the port."""
    # Ollama's server reads it too, and takes 0.0.0.0 to mean every address. Windows cannot connect to 0.0.0.0.
    host = re.sub(r"(^|//)0\.0\.0\.0(?=:|$)", r"\g<1>127.0.0.1", _as_text(value).rstrip("/"))
    if "://" in host:
        return host
    has_port = host.rpartition(":")[2].isdigit() and ":" in host
    if host.startswith(":"):
        host = f"127.0.0.1{host}"
    return f"http://{host}" if has_port else f"http://{host}:11434"


def model_name(value: object, folders: Folders) -> str:
    name = _as_text(value)
    # A store records its model, so a folder's name must mean the same from every working directory.
    folder = folders.locate(name)
    return str(real_path(folder)) if name.startswith(("~", ".")) or folder.is_dir() else name


def _namespace(value: object) -> str | None:
    return None if is_unset(value) or _as_text(value).lower() == "auto" else _as_text(value)


def _project_entries(value: object, folders: Folders) -> tuple[ProjectEntry, ...]:
    if not isinstance(value, list):
        raise Unusable
    entries = []
    for item in value:
        try:
            root = real_path(folders.locate(_as_text(look_up(item, "path"))))
            watch = look_up(item, "watch") or []
            patterns = tuple(map(_as_text, watch if isinstance(watch, list) else [watch]))
            entries.append(ProjectEntry(root, _namespace(look_up(item, "namespace")), patterns))
        except Unusable:
            continue
    if len(entries) < len(value):
        # One bad entry must not send the other projects' memories elsewhere.
        raise Unusable(fallback=tuple(entries))
    return tuple(entries)


def look_up(document: object, dotted_key: str) -> object:
    for key in dotted_key.split("."):
        if document is None:
            break
        if not isinstance(document, dict):
            raise Unusable
        document = document.get(key)
    return document


TEXT = Kind("text", lambda value, _: _as_text(value))
PATH = Kind("a path", lambda value, folders: folders.locate(_as_text(value)))
_SWITCH_WORDS = _word_for({"on": True, "off": False, "true": True, "false": False, "1": True, "0": False})
SWITCH = Kind(_SWITCH_WORDS.accepts, _switch)
# The colon of a Windows drive separates nothing.
PATHS = several(PATH, r",|:(?!\\)")

MODEL = Kind("a model's name or folder", model_name)
HOST = Kind("a host or a URL", _ollama_host)
RATE = Kind("a number above 0", _positive_number)
NAMESPACE = Kind("a name, or auto", lambda value, _: _namespace(value))
PROJECTS = Kind("a list of objects, each with a path and optionally a namespace and watch", _project_entries)
DATABASE_FILE = Kind("the path of a file (a URL goes in MCP_MEMORY_DATABASE_URL)", _database_file)
STORE_NAME = Kind("the name that `memwell init` wrote", _store_name)
DATABASE_URL = Kind("a URL that begins with postgresql://", _database_url)
SIZE = Kind("a size such as 512kb or 8mb", _size)
ORIGINS = several(Kind("an origin such as https://app.example.com", _origin))
SOURCES = Kind("origins, separated by spaces", several(Kind("", _csp_source), r"[\s,]").parse)
OAUTH_SCOPES = Kind("scopes, separated by spaces", several(Kind("", _oauth_scope), r"[\s,]").parse)
SCHEDULE = Kind("a list of objects, each with an hour and a minute", _schedule)
LEVEL_OR_PUBLIC = Kind("an access level", _level_or_public)
