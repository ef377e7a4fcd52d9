"""Bringing in what other programs, or another Memwell, have remembered."""

import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from memwell.cli import output
from memwell.cli.session import Db, Json, Session, read_settings
from memwell.cli.team_import import import_for_team
from memwell.errors import InvalidInput
from memwell.importers.rows import Format
from memwell.operations.core.caller import Caller
from memwell.records import Scope
from memwell.settings import Settings
from memwell.settings.options import VECTOR_DATABASE
from memwell.storage.sqlite import own_file_beside
from memwell.workspace import Workspace

if TYPE_CHECKING:
    from memwell.operations.admin.imports import Imported
    from memwell.operations.core.registry import Operation, Shape


def load(
    path: Annotated[Path | None, Parameter(help="A file, database or folder. Its format is recognised.")] = None,
    /,
    *,
    claude: Annotated[bool, Parameter(help="Import Claude Code's auto memory, for every project.")] = False,
    transcripts: Annotated[bool, Parameter(help="With --claude, also learn from past transcripts.")] = False,
    format: Annotated[Format | None, Parameter(help="Needed only where it cannot be recognised.")] = None,
    namespace: Annotated[str | None, Parameter(help="For memories that have none.")] = None,
    scope: Annotated[Scope | None, Parameter(help="Default: project with --namespace, else global.")] = None,
    overwrite: Annotated[bool, Parameter(help="Edit memories that came in before, instead of skipping them.")] = False,
    keep_holds: Annotated[bool, Parameter(help="Set the holds of a Memwell export. Only for your own.")] = False,
    dry_run: Annotated[bool, Parameter(help="Report what would come in, and change nothing.")] = False,
    db: Db = None,
    json: Json = False,
) -> int:
    """Import from Memwell, Claude Code, mem0, basic-memory, other memory servers, and rule files such as AGENTS.md.

    It is safe to repeat, and fails if any row was bad, after storing the rest.
    In a team, a PATH goes to the team's server, and --claude to your personal notes.
    """
    from memwell.operations.admin.imports import import_claude, import_path

    if claude == (path is not None) or (transcripts and not claude):
        raise InvalidInput("Give either a PATH, or --claude with or without --transcripts.")
    if claude and (namespace or scope):
        raise InvalidInput("--claude puts each memory in its project's namespace. Leave out --namespace and --scope.")
    own = read_settings(db or _store_beside(path))
    if (team := own.current().team) and path:
        choices = {"overwrite": overwrite, "keep_holds": keep_holds, "dry_run": dry_run}
        result = import_for_team(path, format, scope=scope, namespace=namespace, **choices)
        _show(result, dry_run=dry_run, json=json)
        return 1 if result["failed"] else 0
    with ExitStack() as stack:
        stores = _Stores(stack, path, dry_run=dry_run)
        with output.progress("Importing") as progress:
            if path:
                result = stores.run(
                    import_path,
                    own.current(),
                    own.workspace(),
                    path=path,
                    default_scope=scope,
                    default_namespace=namespace,
                    overwrite=overwrite,
                    keep_holds=keep_holds,
                    format=format,
                    progress=progress,
                )
            else:
                result = import_claude(own, db, stores, transcripts, overwrite, progress)
        if team:
            result["notes"].append(
                "Claude Code's notes are your own, from all of your projects, so they stay on this machine. "
                "`memwell share ID` gives one to the team."
            )
        _show(result, dry_run=dry_run, json=json)
        if not dry_run:
            stores.embed_waiting()
    return 1 if result["failed"] else 0


def _store_beside(path: Path | None) -> str | None:
    """The file of vector-memory-mcp belongs to the store that has taken it over, unless a database is named."""
    if path and path.name == VECTOR_DATABASE.name and own_file_beside(path).is_file():
        output.note(f"Importing into the store that took this file over, {own_file_beside(path)}. --db names another.")
        return str(path)
    return None


class _Stores:
    """The stores that an import writes to, since a project may have its own. In a dry run they are copies."""

    def __init__(self, stack: ExitStack, source: Path | None, *, dry_run: bool) -> None:
        self._stack, self._source, self._dry_run = stack, source, dry_run
        self._sessions: dict[Path | str, Session] = {}

    def run(
        self, operation: "Operation[..., Shape]", settings: Settings, workspace: Workspace, /, **arguments: object
    ) -> "Shape":
        if settings.database not in self._sessions:
            address = self._copy(settings.database) if self._dry_run else settings.database
            self._sessions[settings.database] = self._stack.enter_context(Session(str(address)))
        if self._dry_run:
            settings = settings._replace(vault=None, sign_memories=False, sends_webhooks=False)
        caller = Caller(workspace=workspace, settings=settings)
        return self._sessions[settings.database].run(operation, caller, **arguments)

    def _copy(self, address: Path | str) -> Path:
        from memwell.operations.core import takeover
        from memwell.storage.copying import copy_to

        scratch = Path(self._stack.enter_context(TemporaryDirectory(prefix="memwell-")), "memory.db")
        copy_to(scratch, address, _now)
        if takeover.is_due(address) and not (self._source and self._source.exists() and self._source.samefile(address)):
            with output.progress("Reading") as progress:
                takeover.fill(scratch, address, _now, progress)
        return scratch

    def embed_waiting(self) -> None:
        for session in self._sessions.values():
            session.embed_waiting()


def _now() -> int:
    return round(time.time() * 1000)


def _show(result: "Imported", *, dry_run: bool, json: bool) -> None:
    counts = {"imported": result["imported"], "skipped": result["skipped"], "failed": result["failed"]}
    action = None if dry_run else result["action"]
    if json:
        details = {"problems": result["problems"], "notes": result["notes"], "action": action}
        output.say(output.as_json({"format": result["format"], "dry_run": dry_run} | counts | details))
        return
    for problem in result["problems"]:
        output.note(f"Error: {problem['place']}: {problem['reason']}")
    if unlisted := sum(result["failed"].values()) - len(result["problems"]):
        output.note(f"{unlisted:,} more failed.")
    kinds = dict.fromkeys(kind for counted in counts.values() for kind in counted)
    output.say(f"Source: {result['format']}" + ("" if kinds else ", with nothing to import."))
    for kind in kinds:
        output.say(f"  {kind}: " + ", ".join(f"{counted.get(kind, 0):,} {word}" for word, counted in counts.items()))
    for note in result["notes"]:
        output.say(note)
    if action:
        output.note(f"`memwell undo {action}` takes this import back.")
    if dry_run:
        output.note("This was a dry run: nothing was changed.")
