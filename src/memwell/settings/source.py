"""Reading the settings, and reading them again when a file changes."""

import _thread
import os
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from memwell.errors import InvalidInput
from memwell.log import log, set_level
from memwell.settings import working_dirs
from memwell.settings.config_file import Config, is_there, read_config
from memwell.settings.kinds import Folders, Unusable, is_database_url, is_unset, model_name
from memwell.settings.options import (
    CONFIG_KEYS,
    GUARDED_FIELDS,
    HTTP_VARIABLES,
    VARIABLES,
    VAULT_FIELDS,
    VECTOR_DATABASE,
    HttpSettings,
    Option,
    Settings,
)
from memwell.settings.team import team_for, teams_path
from memwell.workspace import Workspace
from memwell.workspace.projects import CONFIG_FILE, Project, deciding_files, find_project, find_repository, real_path

_SHORT_CALL_SECONDS = 0.1


class SettingsSource:
    """The settings of one process. The environment is read once, and files again whenever they change.

    `db_path` may be a PostgreSQL URL. `flags` gives values by the names of the variables that they override.

    Making one also sets the log level, since reading the config file may already log.
    """

    def __init__(
        self,
        *,
        db_path: Path | str | None = None,
        model: str | None = None,
        flags: Mapping[str, object] | None = None,
        environ: Mapping[str, str] | None = None,
        cwd: Path | None = None,
    ) -> None:
        environ = os.environ if environ is None else environ
        home = Path(environ.get("USERPROFILE" if os.name == "nt" else "HOME") or Path.home())
        self.home = home
        given_flags = {name: str(value) for name, value in (flags or {}).items() if value is not None}
        self.environ = {**environ, **given_flags}
        self._db_path, self._model = db_path, model
        self._lock = _thread.allocate_lock()  # `threading.Lock`, without the import that hooks would pay for
        self._settings: Settings | None = None
        self._project: Project | None = None
        # For this long after a look at the files, they are taken to be unchanged.
        self.recheck_seconds = 0.0
        self._in_call = threading.local()

        folders = Folders(home, cwd.absolute() if cwd else _working_directory(home))
        # A caller that names the folder in a flag knows better than a variable that it may have inherited.
        named = "" if given_flags.get("CLAUDE_PROJECT_DIR") else self.environ.get("MCP_MEMORY_PROJECT_DIR", "").strip()
        # An editor that has no folder open passes its placeholder on as it is.
        self.named_folder = real_path(folders.locate(named)) if named and "${" not in named else None
        self._begin_in(self.named_folder or folders.base, is_named=self.named_folder is not None)
        set_level((self._defaults | self._overrides)["log_level"])

    def move_to(self, folder: Path) -> None:
        """From now on, give the settings and the project of a process that was started in `folder`."""
        with self._lock:
            self._begin_in(folder, is_named=True)

    def is_project(self, folder: Path) -> bool:
        return find_project(real_path(folder), real_path(self.home), self.current().projects) is not None

    def _begin_in(self, folder: Path, *, is_named: bool) -> None:
        self._folders = folders = Folders(self.home, folder)
        self._defaults = _defaults((*VARIABLES, *CONFIG_KEYS), folders)
        self._overrides = _read_variables(VARIABLES, self.environ, folders)
        db_path = self._db_path
        if isinstance(db_path, str) and is_database_url(db_path):
            self._overrides["database_url"] = db_path.strip()
        elif isinstance(db_path, str) and (is_unset(db_path) or "://" in db_path):
            raise InvalidInput("Give the database as the path of a file, or as a URL that begins with postgresql://.")
        elif db_path is not None:
            self._overrides |= {"db_path": folders.locate(str(db_path)), "database_url": None}
        if "db_path" in self._overrides:
            self._overrides["named_postgres_store"] = None
        if self._model and self._model.strip():
            self._overrides["model"] = model_name(self._model, folders)
        self.start = real_path(folder if is_named else self._overrides.get("start", folder))
        self._watcher = _FileWatcher()
        self._next_look = 0.0
        self._configured: dict[str, Any] = {}
        self._never_read = GUARDED_FIELDS

    def current(self) -> Settings:
        """The settings now: the same object as last time, unless one of them has changed."""
        with self._lock:
            next_look = max(self._next_look, getattr(self._in_call, "until", 0.0))
            if self._settings is not None and time.monotonic() < next_look:
                return self._settings
            self._next_look = time.monotonic() + self.recheck_seconds
            if not self._watcher.changed() and self._settings is not None:
                return self._settings
            settings = self._load()
            if self._settings is None or settings != self._settings:
                self._log_new_problems(settings)
                self._settings = settings
            return self._settings

    @contextmanager
    def for_one_call(self) -> Iterator[None]:
        """A call asks for the settings many times, and looking at their files each time would be a twentieth of it."""
        self.current()
        self._in_call.until = time.monotonic() + _SHORT_CALL_SECONDS
        try:
            yield
        finally:
            self._in_call.until = 0.0

    def workspace(self) -> Workspace:
        """The workspace of the folder in which this process was started."""
        return self.current_with_workspace()[1]

    def current_with_workspace(self) -> tuple[Settings, Workspace]:
        return self.current(), Workspace(self._project)

    @property
    def claude_folder(self) -> Path:
        """Where Claude Code keeps the user's settings and transcripts."""
        return self._folders.locate(self.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")

    def http(self) -> HttpSettings:
        values = _read_variables(HTTP_VARIABLES, self.environ, self._folders)
        return HttpSettings(**_defaults(HTTP_VARIABLES, self._folders) | values)

    def _load(self) -> Settings:
        home = real_path(self.home)
        candidates = self._config_candidates(home)
        self._watcher.paths = [*candidates, *deciding_files(self.start, home), teams_path(self.home)]
        self._watcher.paths.append(working_dirs.list_path(self.home))
        path = next(filter(is_there, candidates), None)
        config = read_config(path, self.home, self._configured) if path else Config({}, frozenset(), ())
        self._configured, broken, problems = config
        values = self._defaults | self._configured | self._overrides
        self._project = project = find_project(self.start, home, values["projects"])
        self._never_read &= broken
        # A database that was named for this run, or in the project's own config file, comes first.
        if "db_path" not in self._overrides and not ("db_path" in self._configured and path != self.home / CONFIG_FILE):
            try:
                if folder := self._working_dir(home):
                    values |= {"db_path": folder / VECTOR_DATABASE, "named_postgres_store": None}
            except ValueError:
                problems += (f"{working_dirs.list_path(self.home)} is broken. Delete it, and start your agents again.",)
        # A broken setting keeps its last good value, if it had one. That is not enough for the vault's settings,
        # because the broken edit may have been meant to add a limit.
        unknown_fields = (self._never_read | (broken & VAULT_FIELDS)) - self._overrides.keys()
        if values["database_url"]:
            unknown_fields -= {"db_path"}
        if project and project.namespace:
            unknown_fields -= {"projects"}
        if unknown_fields & VAULT_FIELDS:
            values["writes_through"] = False
            if values["vault"]:
                problems += ("Nothing is written to the vault until the config file is fixed.",)
        try:
            # A database that was named for this very run is meant to be used.
            values["team"] = None if self._db_path else team_for(self.home, project, self.environ)
        except ValueError:
            values["team"], unknown_fields = None, unknown_fields | {"db_path"}
            problems += (f"{teams_path(self.home)} is broken. Delete it, and run `memwell init --remote URL` again.",)
        values.update(config_path=path, home=self.home, problems=problems, unknown_fields=unknown_fields)
        return Settings._make(values[field] for field in Settings._fields)

    def _working_dir(self, real_home: Path) -> Path | None:
        accepted = working_dirs.accepted(self.home)
        folders = working_dirs.candidates(self.start, self._project, real_home) if accepted else []
        return next((folder for folder in folders if str(folder) in accepted and working_dirs.has_store(folder)), None)

    def store_at_hand(self) -> Path | None:
        """The folder of a `--working-dir` store that lies here, whether or not it has been accepted."""
        folders = working_dirs.candidates(self.start, self.workspace().project, real_path(self.home))
        return next(filter(working_dirs.has_store, folders), None)

    def _config_candidates(self, real_home: Path) -> list[Path]:
        if named := self._overrides.get("config_path"):
            return [named]
        repository = find_repository(self.start, real_home)
        worktrees = (repository.root, repository.main_worktree) if repository else ()
        return [folder / CONFIG_FILE for folder in (self.start, *worktrees, self.home)]

    def _log_new_problems(self, settings: Settings) -> None:
        for problem in settings.problems:
            if self._settings is None or problem not in self._settings.problems:
                log("warn", "config_problem", problem=problem)


def _working_directory(home: Path) -> Path:
    try:
        return Path.cwd()
    except OSError:  # An agent may have deleted the worktree that is its working directory.
        return home


def _defaults(options: Sequence[Option], folders: Folders) -> dict[str, Any]:
    return {
        option.field: None if option.default is None else option.kind.parse(option.default, folders)
        for option in options
    }


def _read_variables(options: Sequence[Option], environ: Mapping[str, object], folders: Folders) -> dict[str, Any]:
    values = {}
    for option in options:
        value = environ.get(option.name)
        if is_unset(value):
            continue
        try:
            values[option.field] = option.kind.parse(value, folders)
        except Unusable:
            name = f"{option.name} (or {option.flag})" if option.flag else option.name
            raise InvalidInput(f"{name} must be {option.kind.accepts}. Change or unset it.") from None
    return values


class _Stamp(NamedTuple):
    inode: int
    size: int
    modified: float
    # On Windows this is the time of creation, so there an edit shows only in the two above.
    changed: float


class _FileWatcher:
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
