"""Bringing in what other programs, or another Memwell, have remembered."""

import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from memwell.cli import output
from memwell.cli.session import Db, Json, Session, read_settings
from memwell.errors import InvalidInput
from memwell.importers.rows import Progress, Report
from memwell.operations.core.caller import Caller
from memwell.records import Scope, View
from memwell.settings import Settings, SettingsSource
from memwell.workspace import Workspace

if TYPE_CHECKING:
    from memwell.operations.core.context import Context


def load(
    path: Annotated[Path | None, Parameter(help="A file, database or folder. Its format is recognised.")] = None,
    /,
    *,
    claude: Annotated[bool, Parameter(help="Import Claude Code's auto memory, for every project.")] = False,
    transcripts: Annotated[bool, Parameter(help="With --claude, also learn from past transcripts.")] = False,
    namespace: Annotated[str | None, Parameter(help="For memories that have none.")] = None,
    scope: Annotated[Scope | None, Parameter(help="Default: project with --namespace, else global.")] = None,
    overwrite: Annotated[bool, Parameter(help="Edit memories that came in before, instead of skipping them.")] = False,
    keep_holds: Annotated[bool, Parameter(help="Set the holds of a Memwell export. Only for your own.")] = False,
    dry_run: Annotated[bool, Parameter(help="Report what would come in, and change nothing.")] = False,
    db: Db = None,
    json: Json = False,
) -> int:
    """Import from Memwell, Claude Code, mem0, basic-memory and other memory servers.

    It is safe to repeat, and fails if any row was bad, after storing the rest.
    """
    from memwell.operations.admin.imports import import_claude

    if claude == (path is not None) or (transcripts and not claude):
        raise InvalidInput("Give either a PATH, or --claude with or without --transcripts.")
    if claude and (namespace or scope):
        raise InvalidInput("--claude puts each memory in its project's namespace. Leave out --namespace and --scope.")
    with ExitStack() as stack:
        stores = _Stores(stack, path, dry_run=dry_run)
        with output.progress("Importing") as progress:
            if path:
                report = _import_path(
                    path, stores, read_settings(db), scope, namespace, overwrite, keep_holds, progress
                )
            else:
                report = import_claude(read_settings(db), db, stores.context, transcripts, overwrite, progress)
        _show(report, dry_run=dry_run, json=json)
        stores.finish()
    return 1 if report.failed else 0


class _Stores:
    """The stores that an import writes to, since a project may have its own. In a dry run they are copies."""

    def __init__(self, stack: ExitStack, source: Path | None, *, dry_run: bool) -> None:
        self._stack, self._source, self._dry_run = stack, source, dry_run
        self._sessions: dict[Path | str, Session] = {}
        self._contexts: list[tuple[Session, Context]] = []

    def context(self, settings: Settings, workspace: Workspace) -> "Context":
        if settings.database not in self._sessions:
            address = self._copy(settings.database) if self._dry_run else settings.database
            self._sessions[settings.database] = self._stack.enter_context(Session(str(address)))
        if self._dry_run:
            settings = settings._replace(vault=None, sign_memories=False, sends_webhooks=False)
        session, view = self._sessions[settings.database], View((settings.pin,) if settings.pin else None)
        context = replace(session.runtime.context(Caller(view, workspace=workspace)), settings=settings)
        self._contexts.append((session, context))
        return context

    def _copy(self, address: Path | str) -> Path:
        from memwell.operations.core import takeover
        from memwell.storage.copying import copy_to

        scratch = Path(self._stack.enter_context(TemporaryDirectory(prefix="memwell-")), "memory.db")
        copy_to(scratch, address, _now)
        if takeover.is_due(address) and not (self._source and self._source.samefile(address)):
            with output.progress("Reading") as progress:
                takeover.fill(scratch, address, _now, progress)
        return scratch

    def finish(self) -> None:
        for session, context in self._contexts:
            for warning in context.warnings:
                session.warn(warning)
        for session in () if self._dry_run else self._sessions.values():
            session.embed_waiting()


def _now() -> int:
    return round(time.time() * 1000)


def _import_path(
    path: Path,
    stores: _Stores,
    own: SettingsSource,
    scope: Scope | None,
    namespace: str | None,
    overwrite: bool,
    keep_holds: bool,
    progress: Progress,
) -> Report:
    from memwell.importers.formats import opened
    from memwell.importers.rows import Source
    from memwell.operations.admin.imports import Import
    from memwell.operations.core import takeover
    from memwell.operations.core.parameters import MAX_NAME
    from memwell.operations.vault.mirror import mirroring

    settings = own.current()
    if namespace and not (namespace.isprintable() and len(namespace) <= MAX_NAME):
        raise InvalidInput(f"--namespace takes a name of at most {MAX_NAME:,} printable characters.")
    with opened(path, takeover.product_of) as source:
        if isinstance(source, Source):
            context, run = (
                stores.context(settings, own.workspace()),
                Import(source.format, overwrite=overwrite, keep_holds=keep_holds),
            )
            run.add(
                context, source, context.place(scope or ("project" if namespace else "global"), namespace), progress
            )
            return run.finish()
        if scope or namespace or overwrite or settings.pin:
            raise InvalidInput(
                f"{path} is taken over whole, as it is. "
                "Leave out --namespace, --scope and --overwrite, and unset MCP_API_NAMESPACE."
            )
        context = stores.context(settings, own.workspace())
        with mirroring(context):
            return takeover.take(source, context.store.database, progress)


def _show(report: Report, *, dry_run: bool, json: bool) -> None:
    counts = {"imported": report.imported, "skipped": report.skipped, "failed": report.failed}
    if json:
        details = {"problems": [problem._asdict() for problem in report.problems], "notes": report.notes}
        output.say(output.as_json({"format": report.format, "dry_run": dry_run} | counts | details))
        return
    for place, reason in report.problems:
        output.note(f"Error: {place}: {reason}")
    if unlisted := report.failed.total() - len(report.problems):
        output.note(f"{unlisted:,} more failed.")
    kinds = dict.fromkeys(kind for counted in counts.values() for kind in counted)
    output.say(f"Source: {report.format}" + ("" if kinds else ", with nothing to import."))
    for kind in kinds:
        output.say(f"  {kind}: " + ", ".join(f"{counted[kind]:,} {word}" for word, counted in counts.items()))
    for note in report.notes:
        output.say(note)
    if dry_run:
        output.note("This was a dry run: nothing was changed.")
