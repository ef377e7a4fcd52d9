"""The config file that init writes, and the questions that it asks to fill it in."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from string import Template
from typing import Any, NamedTuple, get_args

from memwell.agents.setup import claude, files, jsonc, selection, servers
from memwell.agents.setup.choices import Times, endpoint
from memwell.agents.setup.machine import Machine
from memwell.clients.core.installation import SERVER
from memwell.errors import InvalidInput
from memwell.records import Scope
from memwell.settings.kinds import SCHEDULE, Folders, Unusable, is_database_url, is_unset, look_up
from memwell.settings.options import VECTOR_DATABASE
from memwell.settings.stores import name_of_store
from memwell.workspace.projects import CONFIG_FILE

DB_PATH = "MCP_MEMORY_DB_PATH"
DATABASE_URL = "MCP_MEMORY_DATABASE_URL"
CONFIG_PATH = "MCP_MEMORY_CONFIG_PATH"

_POSTGRES_STORE = "hooks.postgres_store"
_DEFAULTS: dict[str, Any] = {
    "sharing.mode": "solo",
    "defaults.scope": "project",
    "defaults.namespace": "auto",
    "storage.db_path": "~/.mcp-memory/memory.db",
    "vault.path": None,
    "sharing.commit_graph": False,
    "sharing.remote_endpoint": None,
    "capture.auto_capture": True,
    "hooks.review_on_stop": True,
    _POSTGRES_STORE: None,
    "consolidation.schedule": [{"hour": 3, "minute": 0}],
    "extraction.categories": ["decision", "pattern", "error_fix", "convention"],
}


class Config:
    """`values` holds the settings by dotted key: init's defaults, overridden by the file, then by flags and answers."""

    def __init__(self, machine: Machine, in_project: bool, db: str | None = None, *, has_team: bool = False) -> None:
        self._machine = machine
        named = None if in_project else machine.source.environ.get(CONFIG_PATH)
        folder = machine.root if in_project else machine.home
        self.path = self.located(named) if named else folder / CONFIG_FILE
        self.existing = _read(self.path)
        # A relative path moves with its project.
        own_database = {"storage.db_path": ".mcp-memory/memory.db"} if in_project else {}
        if in_project and (working_dir := machine.source.store_at_hand()):
            own_database = {"storage.db_path": Path(os.path.relpath(working_dir / VECTOR_DATABASE, folder)).as_posix()}
        if in_project and has_team:
            # Only personal notes stay on this machine, and those are the same in every project.
            own_database = {"storage.db_path": str(machine.source.current().db_path)}
        self.values = _DEFAULTS | own_database | self.existing
        # Hooks do not see the server's environment or arguments, so only the config can lead both to one database.
        given = (db or "").strip() or self._database_in_environment() or self._registered_database(in_project)
        self.database_url = given if given and is_database_url(given) else None
        if given and not self.database_url:
            self.values["storage.db_path"] = str(self.located(given))
        if self.database_url:
            self.values[_POSTGRES_STORE] = name_of_store(self.database_url)
        elif given and self.values[_POSTGRES_STORE]:
            self.values[_POSTGRES_STORE] = ""

    def located(self, path: str) -> Path:
        return Folders(self._machine.home, self._machine.source.start).locate(path)

    def _database_in_environment(self) -> str:
        environ = self._machine.source.environ
        return environ.get(DATABASE_URL, "").strip() or environ.get(DB_PATH, "").strip()

    def _registered_database(self, in_project: bool) -> str | None:
        listed = claude.server_list(self._machine, in_project)
        launch = listed.launch()
        given = servers.flag_of(launch, "--db") or launch.env.get(DATABASE_URL) or launch.env.get(DB_PATH)
        expanded = Template(str(given or "")).safe_substitute(self._machine.source.environ)
        if "${" in expanded:
            raise InvalidInput(
                f"The registered {SERVER} names its database as {given}, which is not set here. Set it, or give --db."
            )
        return expanded or self._url_of_other_clients(in_project)

    def _url_of_other_clients(self, in_project: bool) -> str | None:
        lists = servers.lists_of(selection.registered(self._machine, in_project), self._machine, in_project)
        return next(filter(is_database_url, (str(one.launch().env.get(DATABASE_URL)) for one in lists)), None)

    @property
    def reviewer(self) -> object:
        """The agent that is to review every session, if the config names one."""
        return files.member(files.read_object(self.path), "hooks").get("review_with")

    @property
    def times(self) -> Times:
        try:
            times: Any = SCHEDULE.parse(self.values["consolidation.schedule"], Folders(self.path, self.path))
        except Unusable:
            raise InvalidInput(
                f"In {self.path}, consolidation.schedule must be {SCHEDULE.accepts}. Fix it, or give --schedule."
            ) from None
        return tuple(times)

    def written(self, text: str) -> str:
        for key, value in self.values.items():
            if value is not None:
                text = jsonc.put(text, key.split("."), value)
        return text


def _read(path: Path) -> dict[str, Any]:
    document = files.read_object(path, _loads_without_comments)
    values = {}
    for key in _DEFAULTS:
        try:
            values[key] = look_up(document, key)
        except Unusable:
            raise InvalidInput(f"In {path}, {key.partition('.')[0]} must be an object. Fix it and try again.") from None
    return {key: value for key, value in values.items() if not is_unset(value)}


def _loads_without_comments(text: str) -> dict[str, Any]:
    """The server reads no comments, so init must not accept a file that it would ignore."""
    document = jsonc.loads(text)
    json.loads(text.strip() or "{}")
    return document


_YES_OR_NO = {"y": True, "yes": True, "true": True, "n": False, "no": False, "false": False}


class Question(NamedTuple):
    key: str
    text: str
    parse: Callable[[str], object]  # raises ValueError or KeyError
    accepts: str


def interview(config: Config, ask: Callable[[str], str], complain: Callable[[str], None] | None = None) -> None:
    """An invalid answer is reported to `complain` and the question is asked again. Without `complain`, it raises."""
    values = config.values
    for question in _questions(config):
        is_team = values["sharing.mode"] == "team"
        if question.key == "sharing.remote_endpoint" and not is_team:
            continue
        if question.key == "sharing.commit_graph" and values["sharing.mode"] != config.existing.get("sharing.mode"):
            values[question.key] = is_team
        while answer := ask(f"{question.text} [{shown(values[question.key])}]: ").strip():
            try:
                values[question.key] = question.parse(answer)
                break
            except (ValueError, KeyError):
                message = f'The answer to "{question.text}" must be {question.accepts}.'
                if complain is None:
                    raise InvalidInput(f"{message} Nothing was changed; --yes takes the defaults.") from None
                complain(message)


def shown(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value is None else str(value)


def _questions(config: Config) -> list[Question]:
    def choice(key: str, text: str, meanings: dict[str, Any], accepts: str) -> Question:
        return Question(key, text, lambda answer: meanings[answer.lower()], accepts)

    def path(answer: str) -> str:
        # A URL may hold a password, and the config has no key for one.
        if "://" in answer or "\0" in answer:
            raise ValueError(answer)
        return str(config.located(answer))

    scopes = {scope: scope for scope in get_args(Scope)}
    return [
        choice("sharing.mode", "Solo or team", {"solo": "solo", "team": "team"}, "solo or team"),
        choice("defaults.scope", "Default scope of new memories", scopes, f"one of {', '.join(scopes)}"),
        Question("defaults.namespace", "Namespace (auto is each project's own)", str, "a name"),
        Question("storage.db_path", "Database file", path, "a path (for PostgreSQL, give --db URL)"),
        Question("vault.path", "Vault folder", path, "a path"),
        choice("sharing.commit_graph", "Commit the graph to git", _YES_OR_NO, "yes or no"),
        Question("sharing.remote_endpoint", "The team's server", endpoint, "an http or https URL"),
        choice("capture.auto_capture", "Learn from sessions automatically", _YES_OR_NO, "yes or no"),
    ]
