"""A command's use of the database."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Self

from cyclopts import Parameter

from memwell import records
from memwell.cli import output
from memwell.errors import ModelError
from memwell.inference.models import BEFORE_WAITING
from memwell.log import set_level
from memwell.operations.core.caller import OWNER, Caller
from memwell.settings import SettingsSource

if TYPE_CHECKING:
    from memwell.operations.core.registry import Operation, Shape

_ID_ARGUMENTS = {"id", "ids", "supersedes", "coexists_with"}


def read_settings(db: str | None, model: str | None = None) -> SettingsSource:
    settings = SettingsSource(db_path=db, model=model)
    # What a server would log reaches a person as plain warnings, so the log is kept for debugging.
    set_level("error")
    if settings.current().log_level == "debug":
        set_level("debug")
    return settings


class Session:
    def __init__(self, db: str | None, model: str | None = None) -> None:
        from memwell.operations.runtime import Runtime  # Brings numpy and pydantic, which `--help` does without.

        self.runtime = Runtime(read_settings(db, model))
        self._said: set[str] = set()
        self.team = self.runtime.team
        self._take_over()
        for problem in self.runtime.settings.current().problems:
            self.warn(problem)

    def _take_over(self) -> None:
        """Opening the store would do this too, but with no sign of progress, and not every command opens it."""
        from memwell.operations.core import takeover

        if takeover.is_due(address := self.runtime.settings.current().database):
            output.note(f"Taking over {address}; this happens once.")
            with output.progress("Reading") as progress:
                summary = takeover.on_first_start(address, self.runtime.now, progress)
            if summary:
                output.note(summary)

    def __enter__(self) -> Self:
        self._announcing = BEFORE_WAITING.set(lambda model: self._say_once(download_notice(model)))
        return self

    def __exit__(self, *exception: object) -> None:
        BEFORE_WAITING.reset(self._announcing)
        self.runtime.close()

    def run(self, operation: "Operation[..., Shape]", caller: Caller = OWNER, /, **arguments: object) -> "Shape":
        """Run an operation and pass on its warnings. An argument that is None counts as not given."""
        for name in arguments.keys() & _ID_ARGUMENTS:
            given = arguments[name]
            arguments[name] = list(map(self._id_for, given)) if isinstance(given, list) else self._id_for(given)
        return self._run(operation, caller, **arguments)

    def _id_for(self, given: object) -> object:
        """The vector-memory tools name a memory by a number, which is shorter than any shortened id."""
        if self.team or not (isinstance(given, str) and re.fullmatch("#?[0-9]{1,7}", given)):
            return given
        from memwell.operations.admin.numbers import find_numbered

        return self._run(find_numbered, id=given)["id"]

    def numbers_of(self, ids: list[str]) -> dict[str, int]:
        from memwell.operations.admin.numbers import numbers_of

        return {} if self.team else self._run(numbers_of, ids=ids)["numbers"]

    def _run(self, operation: "Operation[..., Shape]", caller: Caller = OWNER, /, **arguments: object) -> "Shape":
        self.pass_on_warnings(result := self.runtime.run(operation, arguments, caller))
        return result

    def pass_on_warnings(self, result: Mapping[str, object]) -> None:
        if isinstance(warnings := result.get("warnings"), list):
            for warning in warnings:
                # That advice is for agents. `add` gives its own.
                if "`coexists_with`" not in warning:
                    self.warn(warning)

    def place_of(self, result: Mapping[str, object]) -> str:
        """Words for the end of a sentence, which name the server if the result is the team's."""
        return f" on {self.team.url}" if self.team and result.get("from") == "team" else ""

    def warn(self, text: str) -> None:
        self._say_once(f"Warning: {text}")

    def finish_embedding(self, *ids: str) -> None:
        """Embed what waits if these memories are among it, so that a small write is not held up by others' backlog."""
        from memwell.operations.admin import maintenance

        # A team's server embeds its own notes.
        if not ids or (self.team and not self.runtime.has_personal_store):
            return
        if self.runtime.run_locally(maintenance.check_embedding, {"ids": ids})["is_waiting"]:
            self.embed_waiting()

    def embed_waiting(self) -> None:
        from memwell.operations.admin import maintenance

        # Reopening ends the background indexer, whose share of the work the bar would not count.
        self.runtime.close()
        try:
            with output.progress("Embedding") as progress:
                self.pass_on_warnings(self.runtime.run_locally(maintenance.embed_waiting, {"progress": progress}))
        except ModelError as error:
            if not any(str(error) in line for line in self._said):
                self.warn(f"{error} The memories are stored; until the model is ready, only keywords find them.")

    def _say_once(self, line: str) -> None:
        if line not in self._said:
            self._said.add(line)
            output.note(line)


def download_notice(model: str) -> str:
    return f"Downloading the model {model}; this happens once."


Db = Annotated[str | None, Parameter(help="The database file, or a PostgreSQL URL. Default: from the settings.")]
Json = Annotated[bool, Parameter(help="Print the result as JSON.")]
Title = Annotated[str | None, Parameter(help="A short name.")]
Tags = Annotated[list[str] | None, Parameter(name="--tag", help="A tag; repeat it for several.")]
DocumentType = Annotated[str | None, Parameter(name="--type", help="Such as decision, incident or convention.")]
Id = Annotated[str, Parameter(help="The memory's id, its first 8 characters, or its number.")]
Expires = Annotated[str | None, Parameter(help="The ISO date or instant after which searches leave it out.")]
Limit = Annotated[int, Parameter(alias="-n", help="The most to show, up to 100.")]
Offset = Annotated[int, Parameter(help="How many to skip.")]
AsOf = Annotated[str | None, Parameter(help="Show what was valid at this ISO date or instant.")]

NewScope = Annotated[records.Scope | None, Parameter(help="Where it holds. Default: this project, else global.")]
NewNamespace = Annotated[str | None, Parameter(help="Default: this project's.")]
OnlyScope = Annotated[records.Scope | None, Parameter(help="Only this scope.")]
OnlyNamespace = Annotated[str | None, Parameter(help="Only this namespace.")]
