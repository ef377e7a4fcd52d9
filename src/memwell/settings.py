"""Settings from flags, the environment and the config file, in that order of precedence.

No other module reads the environment. A new setting is a field of `Settings` and an entry in
`VARIABLES`, in `CONFIG_KEYS` or in both.
"""

import json
import os
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from memwell.errors import InvalidInput
from memwell.log import LEVELS, Level, log, set_level
from memwell.projects import (
    CONFIG_FILE,
    Project,
    ProjectEntry,
    deciding_files,
    find_project,
    find_repository,
    real_path,
)


class Settings(NamedTuple):
    config_path: Path | None  # None when there is no config file
    db_path: Path
    max_backups: int
    model: str | None
    dimensions: int | None
    reranker_model: str | None
    ollama_host: str
    governor_mode: Literal["off", "warn", "throttle", "block"]
    governor_capacity: int
    governor_refill: float
    shorten_queries: bool
    agent_id: str | None
    redact_mode: Literal["off", "scrub", "block"]
    log_level: Level
    default_scope: str | None
    default_namespace: str | None
    project: Project | None
    problems: tuple[str, ...]  # what is wrong with the config file; never quotes its values


class _Folders(NamedTuple):
    """Where the paths in a setting start."""

    home: Path
    base: Path

    def locate(self, text: str) -> Path:
        path = Path(text)
        if path.parts[:1] == ("~",):
            return self.home.joinpath(*path.parts[1:])
        return self.base / path


class _Unusable(Exception):
    """A value is not of its setting's kind. `salvage` is the part of it that can be used, if any."""

    def __init__(self, salvage: object = None) -> None:
        self.salvage = salvage


class Kind(NamedTuple):
    accepts: str  # completes "must be ..."
    parse: Callable[[object, _Folders], object]


class Option(NamedTuple):
    name: str
    field: str
    default: object  # as a user would write it
    kind: Kind
    help: str


def _text(value: object) -> str:
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise _Unusable
    return value.strip()


def _is_unset(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _choice(*words: str) -> Kind:
    return _meaning({word: word for word in words})


def _meaning(meanings: Mapping[str, object]) -> Kind:
    def parse(value: object, _: _Folders) -> object:
        word = _text(value).lower()
        if word not in meanings:
            raise _Unusable
        return meanings[word]

    return Kind(f"one of {', '.join(meanings)}", parse)


def _whole_number(least: int) -> Kind:
    def parse(value: object, _: _Folders) -> int:
        try:
            number = int(str(value))
        except ValueError:
            raise _Unusable from None
        if number < least:
            raise _Unusable
        return number

    return Kind(f"a whole number, {least} or more", parse)


def _positive_number(value: object, _: _Folders) -> float:
    try:
        number = float(str(value))
    except ValueError:
        raise _Unusable from None
    if not 0 < number < float("inf"):
        raise _Unusable
    return number


def _ollama_host(value: object, _: _Folders) -> str:
    """Ollama's own variable, which may leave out the scheme and then the port."""
    host = _text(value).rstrip("/")
    if "://" in host:
        return host
    has_port = host.rpartition(":")[2].isdigit() and ":" in host
    return f"http://{'127.0.0.1' if host.startswith(':') else ''}{host}{'' if has_port else ':11434'}"


def _model(value: object, folders: _Folders) -> str:
    name = _text(value)
    # A store records its model, so a folder's name must mean the same from every working directory.
    folder = folders.locate(name)
    return str(real_path(folder)) if name.startswith(("~", ".")) or folder.is_dir() else name


def _namespace(value: object) -> str | None:
    return None if _is_unset(value) or _text(value).lower() == "auto" else _text(value)


def _project_entries(value: object, folders: _Folders) -> tuple[ProjectEntry, ...]:
    if not isinstance(value, list):
        raise _Unusable
    entries = []
    for item in value:
        try:
            root = real_path(folders.locate(_text(_look_up(item, "path"))))
            entries.append(ProjectEntry(root, _namespace(_look_up(item, "namespace"))))
        except _Unusable:
            continue
    if len(entries) < len(value):
        # One bad entry must not send the other projects' memories elsewhere.
        raise _Unusable(salvage=tuple(entries))
    return tuple(entries)


def _look_up(document: object, dotted_key: str) -> object:
    for key in dotted_key.split("."):
        if document is None:
            break
        if not isinstance(document, dict):
            raise _Unusable
        document = document.get(key)
    return document


_TEXT = Kind("text", lambda value, _: _text(value))
_PATH = Kind("a path", lambda value, folders: folders.locate(_text(value)))
_SWITCH = _meaning({"on": True, "off": False, "true": True, "false": False, "1": True, "0": False})
_MODEL = Kind("a model's name or folder", _model)
_HOST = Kind("a host or a URL", _ollama_host)
_RATE = Kind("a number above 0", _positive_number)
_GOVERNOR_MODE = _choice("off", "warn", "throttle", "block")
_NAMESPACE = Kind("a name, or auto", lambda value, _: _namespace(value))
_SCOPE = _choice("global", "project", "user", "team", "department")
_REDACT_MODE = _choice("off", "scrub", "block")
_PROJECTS = Kind("a list of objects, each with a path and optionally a namespace", _project_entries)

_DEFAULT_DB = "~/.mcp-memory/memory.db"

VARIABLES = (
    Option("MCP_MEMORY_DB_PATH", "db_path", _DEFAULT_DB, _PATH, "The database file."),
    Option("MCP_MEMORY_CONFIG_PATH", "config_path", None, _PATH, "The config file."),
    Option("MCP_MEMORY_MAX_BACKUPS", "max_backups", 10, _whole_number(0), "Backups to keep; 0 keeps all."),
    Option("MCP_MEMORY_MODEL", "model", None, _MODEL, "The embedding model."),
    Option("MCP_MEMORY_DIMENSIONS", "dimensions", None, _whole_number(1), "Checked against the model."),
    Option("MCP_MEMORY_RERANKER_MODEL", "reranker_model", None, _MODEL, "The cross-encoder that reranks."),
    Option("OLLAMA_HOST", "ollama_host", "127.0.0.1:11434", _HOST, "Where an `ollama:` model is served."),
    Option("MCP_COMPUTE_GOVERNOR_MODE", "governor_mode", "off", _GOVERNOR_MODE, "What happens over budget."),
    Option("MCP_COMPUTE_GOVERNOR_CAPACITY", "governor_capacity", 600, _whole_number(1), "The budget for models."),
    Option("MCP_COMPUTE_GOVERNOR_REFILL_PER_SEC", "governor_refill", 60, _RATE, "How fast the budget returns."),
    Option("MCP_QUERY_SANITIZER", "shorten_queries", "on", _SWITCH, "Whether long queries are shortened."),
    Option("MCP_AGENT_ID", "agent_id", None, _TEXT, "The agent_id of new memories that name none."),
    Option("MCP_REDACT_MODE", "redact_mode", "scrub", _REDACT_MODE, "What happens to secrets in a write."),
    Option("MCP_LOG_LEVEL", "log_level", "info", _choice(*LEVELS), "The lowest level that is logged."),
    Option("CLAUDE_PROJECT_DIR", "start", None, _PATH, "Stands in for the working directory."),
)

CONFIG_KEYS = (
    Option("storage.db_path", "db_path", _DEFAULT_DB, _PATH, "The database file."),
    Option("defaults.scope", "default_scope", None, _SCOPE, "The scope of new memories."),
    Option("defaults.namespace", "default_namespace", "auto", _NAMESPACE, "The namespace of new memories."),
    Option("projects", "projects", [], _PROJECTS, "Folders that are projects, and their namespaces."),
)


class SettingsSource:
    """The settings of one process. The environment is read once, and files again whenever they change.

    Making one also sets the log level, since reading the config file may already log.
    """

    def __init__(
        self,
        *,
        db_path: Path | None = None,
        model: str | None = None,
        environ: Mapping[str, str] | None = None,
        cwd: Path | None = None,
    ) -> None:
        environ = os.environ if environ is None else environ
        home = Path(environ.get("USERPROFILE" if os.name == "nt" else "HOME") or Path.home())
        folders = _Folders(home, cwd.absolute() if cwd else _working_directory(home))
        self._home = home
        self._defaults = _defaults(folders)
        self._overrides = _read_variables(environ, folders)
        if db_path is not None:
            self._overrides["db_path"] = folders.locate(str(db_path))
        if model and model.strip():
            self._overrides["model"] = _model(model, folders)
        self._start = real_path(self._overrides.get("start", folders.base))
        set_level((self._defaults | self._overrides)["log_level"])

        self._lock = threading.Lock()
        self._watch = _Watch()
        self._configured: dict[str, Any] = {}
        self._settings: Settings | None = None

    def current(self) -> Settings:
        """The settings now: the same object as last time, unless one of them has changed."""
        with self._lock:
            if not self._watch.changed() and self._settings is not None:
                return self._settings
            settings = self._load()
            if self._settings is None or settings != self._settings:
                self._log_new_problems(settings)
                self._settings = settings
            return self._settings

    def _load(self) -> Settings:
        home = real_path(self._home)
        candidates = self._config_candidates(home)
        self._watch.paths = [*candidates, *deciding_files(self._start, home)]
        path = next((path for path in candidates if os.access(path, os.F_OK)), None)
        self._configured, problems = _read_config(path, self._home, self._configured) if path else ({}, ())
        values = self._defaults | self._configured | self._overrides
        project = find_project(self._start, home, values["projects"])
        values.update(config_path=path, project=project, problems=problems)
        return Settings._make(values[field] for field in Settings._fields)

    def _config_candidates(self, real_home: Path) -> list[Path]:
        if named := self._overrides.get("config_path"):
            return [named]
        repository = find_repository(self._start, real_home)
        worktrees = (repository.root, repository.main_worktree) if repository else ()
        return [folder / CONFIG_FILE for folder in (self._start, *worktrees, self._home)]

    def _log_new_problems(self, settings: Settings) -> None:
        for problem in settings.problems:
            if self._settings is None or problem not in self._settings.problems:
                log("warn", "config_problem", problem=problem)


def _working_directory(home: Path) -> Path:
    try:
        return Path.cwd()
    except OSError:  # An agent may delete the worktree that it stands in.
        return home


def _defaults(folders: _Folders) -> dict[str, Any]:
    return {
        option.field: None if option.default is None else option.kind.parse(option.default, folders)
        for option in (*VARIABLES, *CONFIG_KEYS)
    }


def _read_variables(environ: Mapping[str, str], folders: _Folders) -> dict[str, Any]:
    values = {}
    for option in VARIABLES:
        if _is_unset(value := environ.get(option.name)):
            continue
        try:
            values[option.field] = option.kind.parse(value, folders)
        except _Unusable:
            raise InvalidInput(f"{option.name} must be {option.kind.accepts}. Change or unset it.") from None
    return values


def _read_config(path: Path, home: Path, last_good: dict[str, Any]) -> tuple[dict[str, Any], tuple[str, ...]]:
    """The file's values and its problems. Whatever is broken keeps its value from `last_good`."""
    try:
        document = _read_json_object(path)
    except InvalidInput as error:
        return last_good, (f"The config file {path} {error}. It is ignored until that is fixed.",)
    in_project = path.parent.name == CONFIG_FILE.parent.name
    folders = _Folders(home, path.parent.parent if in_project else path.parent)
    values, problems = {}, []
    for option in CONFIG_KEYS:
        try:
            if not _is_unset(value := _look_up(document, option.name)):
                values[option.field] = option.kind.parse(value, folders)
        except _Unusable as error:
            problems.append(f"In the config file {path}, {option.name} must be {option.kind.accepts}.")
            if (fallback := last_good.get(option.field, error.salvage)) is not None:
                values[option.field] = fallback
    return values, tuple(problems)


def _read_json_object(path: Path) -> dict[str, Any]:
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise InvalidInput(f"cannot be read ({error.strerror})") from None
    except json.JSONDecodeError as error:
        raise InvalidInput(f"is not valid JSON (line {error.lineno}, column {error.colno})") from None
    except (ValueError, RecursionError):
        raise InvalidInput("is not readable as JSON in UTF-8") from None
    if not isinstance(document, dict):
        raise InvalidInput("must hold a JSON object")
    return document


class _Stamp(NamedTuple):
    inode: int
    size: int
    modified: float
    changed: float


class _Watch:
    """Tells, by one stat call each, whether any of `paths` may have changed since the last look."""

    # File times advance in ticks, so a file this fresh could be written again and keep its stamp.
    _TICK_SECONDS = 0.05

    def __init__(self) -> None:
        self.paths: list[Path] = []
        self._stamps: dict[Path, _Stamp | None] | None = None

    def changed(self) -> bool:
        now = time.time()
        stamps = {path: _stamp(path) for path in dict.fromkeys(self.paths)}
        if stamps == self._stamps:
            return False
        fresh = any(stamp and abs(now - stamp.modified) < self._TICK_SECONDS for stamp in stamps.values())
        self._stamps = None if fresh else stamps
        return True


def _stamp(path: Path) -> _Stamp | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return _Stamp(status.st_ino, status.st_size, status.st_mtime, status.st_ctime)
