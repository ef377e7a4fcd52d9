"""Storing what a reader found, a batch to a transaction, so that an import can be stopped and run again."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Protocol

from typing_extensions import TypedDict

from memwell.errors import InvalidInput
from memwell.importers import claude_code
from memwell.importers.claude_code import ProjectFiles
from memwell.importers.formats import open_source
from memwell.importers.rows import (
    BadRow,
    CoreBlock,
    Edge,
    Format,
    Found,
    OmittedRow,
    Progress,
    Report,
    Resolved,
    Row,
    Source,
    id_for,
)
from memwell.operations.admin import rule_imports
from memwell.operations.archive.keeping import in_project
from memwell.operations.core import takeover
from memwell.operations.core.context import Context
from memwell.operations.core.parameters import MAX_NAME
from memwell.operations.core.registry import AnyOperation, Effect, local_operation
from memwell.operations.core.results import Reply
from memwell.operations.tools.export_import import HOLDS_LEFT_OUT, MAX_IMPORT_ITEMS
from memwell.operations.transfer import import_item
from memwell.operations.transfer.import_item import ImportItem, within_tenant
from memwell.operations.vault.mirror import mirroring
from memwell.operations.writing import changing, undo
from memwell.records import Link, Memory, Mention, Scope
from memwell.settings import Settings, SettingsSource
from memwell.storage import entities, imported_rows, links, memories
from memwell.storage.engine import Transaction
from memwell.text.entities import normalized
from memwell.text.learnings import confidence_of
from memwell.trust.redaction import find_secrets
from memwell.workspace import Workspace
from memwell.workspace.projects import Project

# We derive links of these names ourselves, and drop them when a text changes.
_RESERVED = {"similar_to": "resembles", "co_occurs": "occurs_with"}
_MOST_NOTES = 100
_THERE = "in the store already"


class ProblemRecord(TypedDict):
    place: str
    reason: str


class Imported(Reply):
    format: str
    # These count rows by their kind, such as "memories" or "links".
    imported: dict[str, int]
    skipped: dict[str, int]
    failed: dict[str, int]
    problems: list[ProblemRecord]
    notes: list[str]
    # Give this to `undo_action`. None if nothing came in.
    action: str | None


class Stores(Protocol):
    """Runs an operation on the database that a project's settings name."""

    def run(
        self, operation: AnyOperation, settings: Settings, workspace: Workspace, /, **arguments: object
    ) -> object: ...


class _Valid(NamedTuple):
    row: Row
    arrival: ImportItem


class Import:
    """One report on any number of sources."""

    def __init__(self, format: str, *, overwrite: bool, keep_holds: bool = False) -> None:
        self._report = Report(format)
        self._overwrite = overwrite
        self._keep_holds = keep_holds
        self._remarks = Counter[str]()
        # Keys rise, so this tells the present source's memories from earlier ones.
        self._first_key: int | None = None
        self._action = undo.new_id()
        self._new_ids: dict[str, str] = {}
        # Of rule files: the ids of all rules, and those that are new.
        self._rules: set[str] = set()
        self._new_rules: list[Memory] = []

    def fail(self, kind: str, place: str, reason: str) -> None:
        self._report.fail(kind, place, reason)

    def finish(self) -> Report:
        self._report.notes += (remark.replace("{}", f"{count:,}") for remark, count in self._remarks.items() if count)
        if self._report.imported:
            self._report.action = self._action
        return self._report

    def add(self, context: Context, source: Source, place: tuple[Scope, str], progress: Progress) -> None:
        """`place` is for the memories that name neither a scope nor a namespace."""
        with undo.recording(context, f"Imported from {source.format}", self._action):
            self._add(context, source, place, progress)
            if source.covers:
                self._retire_missing(context, place[1], source.covers)

    def _retire_missing(self, context: Context, namespace: str, covers: Callable[[str], bool]) -> None:
        # The rules of a file that could not be read are not gone.
        unread = {problem.place for problem in self._report.problems}
        with mirroring(context):
            counts = rule_imports.retire_missing(
                context, namespace, lambda name: covers(name) and name not in unread, self._rules, self._new_rules
            )
        self._remarks["Rules that were reworded, and replace their earlier text: {}."] += counts["reworded"]
        self._remarks["Rules that are no longer in their file, and were retired: {}."] += counts["gone"]
        if counts["gone"]:
            self._report.action = self._action

    def _add(self, context: Context, source: Source, place: tuple[Scope, str], progress: Progress) -> None:
        self._report.notes += source.notes
        self._first_key = None
        found = _flattened(source, progress)
        while batch := list(islice(found, MAX_IMPORT_ITEMS)):
            checked = [self._checked(one, source, place) if isinstance(one, Row) else one for one in batch]
            with mirroring(context), context.write() as tx:
                for one in checked:
                    match one:
                        case _Valid():
                            self._store(context, tx, one, source)
                        case Edge():
                            self._link(context, tx, one)
                        case Resolved() if one.source not in self._new_ids:
                            _unlink_others(tx, one)
                        case CoreBlock():
                            self._core_memory(tx, one)
                        case BadRow():
                            self.fail(one.kind, one.place, one.reason)
                        case OmittedRow():
                            self._omit(*one)

    def _omit(self, kind: str, why: str) -> None:
        self._report.skipped[kind] += 1
        self._remarks[f"Skipped {kind}, {why}: {{}}."] += 1

    def _checked(self, row: Row, source: Source, place: tuple[Scope, str]) -> _Valid | BadRow:
        try:
            arrival = import_item.read(row.item, has_local_times=source.has_local_times)
        except InvalidInput as error:
            return BadRow(row.place, f"{error}.", row.kind)
        memory = arrival.memory
        if not arrival.fields.keys() & {"scope", "namespace"}:
            memory = memory._replace(scope=place[0], namespace=place[1])
        if row.superseded_at:
            ended = max(row.superseded_at, memory.created_at)
            memory = memory._replace(valid_to=ended, superseded_at=ended)
        if source.covers:
            memory = rule_imports.in_its_project(memory)
        return _Valid(row, arrival._replace(memory=memory))

    def _store(self, context: Context, tx: Transaction, valid: _Valid, source: Source) -> None:
        row, memory = valid.row, within_tenant(tx, valid.arrival.memory)
        old = memories.with_id(tx, memory.id)
        is_namesake = old and old.namespace and memory.namespace not in ("", old.namespace)
        if old and is_namesake and old.content != memory.content and not source.is_backup:
            # Two projects may each have a `notes/todo.md`, and one must not overwrite the other.
            self._new_ids[valid.arrival.memory.id] = id_for(memory.namespace, memory.id)
            memory = memory._replace(id=self._new_ids[valid.arrival.memory.id])
            old = memories.with_id(tx, memory.id)
        if source.covers:
            self._rules.add(memory.id)
            if old and not self._overwrite:
                if rule_imports.follow(context, tx, old, memory):
                    self._report.imported[row.kind] += 1
                else:
                    self._omit(row.kind, _THERE)
                return
        # A hook may have learned the same from the same session.
        repeat = row.kind == "learnings" and memories.repeat_of(tx, memory._replace(title=None))
        if repeat or (old and not self._overwrite):
            differs = old and old.content != memory.content
            self._omit(row.kind, "in the store with another text, which --overwrite replaces" if differs else _THERE)
            if old:
                self._settle_holds(context, tx, old, valid.arrival)
            return
        if not (source.is_backup or imported_rows.mark_imported(tx, memory.id) or old or self._overwrite):
            self._omit(row.kind, "erased here since an earlier import, which --overwrite undoes")
            return
        stored = import_item.put(context, tx, old, memory, valid.arrival, keep_holds=self._keep_holds)
        self._settle_holds(context, tx, stored, valid.arrival)
        if old and stored.version == old.version:
            self._omit(row.kind, _THERE)
            return
        self._report.imported[row.kind] += 1
        if not old:
            self._first_key = self._first_key or stored.key
            _declare(tx, stored, row)
            self._new_rules += [stored] if source.covers else []
            if row.is_archived:
                changing.retire(context, tx, stored, seen=None)
                self._remarks["Archived in the source, so stored as forgotten: {}. Searches leave them out."] += 1
        if context.settings.redact_mode != "off" and find_secrets(memory.content):
            self._remarks["Memories that seem to hold secrets, and were kept as they are: {}."] += 1
        unreadable = valid.arrival.unreadable
        if unreadable and len(self._report.notes) < _MOST_NOTES:
            self._report.notes.append(f"{row.place}: {', '.join(unreadable)} is no time; see its metadata.")
        elif unreadable:
            self._remarks["More rows with a time that cannot be read: {}."] += 1

    def _settle_holds(self, context: Context, tx: Transaction, stored: Memory, arrival: ImportItem) -> None:
        if lost := import_item.settle_holds(context, tx, stored, arrival, keep_holds=self._keep_holds):
            self._remarks[HOLDS_LEFT_OUT.format(count="{}", option="--keep-holds")] += lost

    def _core_memory(self, tx: Transaction, block: CoreBlock) -> None:
        try:
            if import_item.put_core_memory(tx, block.item):
                self._report.imported["core memory"] += 1
            else:
                self._omit("core memory", _THERE)
        except InvalidInput as error:
            self.fail("core memory", block.place, f"{error}.")

    def _link(self, context: Context, tx: Transaction, edge: Edge) -> None:
        ends = (self._new_ids.get(id) or within_tenant(tx, Memory(id, "")).id for id in edge[:2])
        source, target = (memories.with_id(tx, id) for id in ends)
        if not (source and target) or source.key == target.key:
            self._omit("links", "without two different memories at their ends")
            return
        relation = _RESERVED.get(edge.relation, edge.relation)
        is_first = imported_rows.mark_imported(tx, source.id, target.id, relation)
        if (is_first or self._overwrite) and not links.exists(tx, source, target, relation):
            kind = "wikilink" if relation == "links_to" else "typed"
            link = Link(*edge[:2], relation, "EXTRACTED", edge.score, kind, 1, tx.now, tx.now, *source.partition)
            if edge.retires_target:
                changing.supersede(context, tx, source, [target], stated_ties=["hold"])
            links.put_back(tx, source, target, link)
        # Storing a memory makes the links that its text names by title, so those are new if one of their ends is.
        elif relation != "links_to" or not self._first_key or max(source.key, target.key) < self._first_key:
            self._omit("links", _THERE if is_first else "brought by an earlier import")
            return
        self._report.imported["links"] += 1


def _flattened(source: Source, progress: Progress) -> Iterator[Found]:
    for done, step in enumerate(source.steps, 1):
        yield from step
        progress(min(done, source.total), source.total)


def _unlink_others(tx: Transaction, resolved: Resolved) -> None:
    """Storing a note links it by title, which may be another file's than the one that its link means."""
    if source := memories.with_id(tx, resolved.source):
        named = (link.target_id for link in links.at(tx, source, "source") if link.relation == "links_to")
        wrong = memories.by_id(tx, [id for id in named if id in resolved.among and id not in resolved.targets])
        links.unlink(tx, "links_to", [(source.key, target.key) for target in wrong.values()])


def _declare(tx: Transaction, memory: Memory, row: Row) -> None:
    mentions = {normalized(name): Mention(normalized(name), name, type, 1.0) for name, type in row.entities}
    if mentions:
        entities.declare(tx, memory, list(mentions.values()))
    if row.relationship and len(mentions) == 2:
        source, target = mentions
        entities.relate(tx, memory, source, target, row.relationship)


def _result_of(report: Report) -> Imported:
    return {
        "format": report.format,
        "imported": dict(report.imported),
        "skipped": dict(report.skipped),
        "failed": dict(report.failed),
        "problems": [{"place": place, "reason": reason} for place, reason in report.problems],
        "notes": report.notes,
        "action": report.action,
    }


@local_operation("import_path", Effect.WRITE, command="import", manages_store=True)
def import_path(
    context: Context,
    path: Path,
    *,
    default_scope: Scope | None = None,
    default_namespace: str | None = None,
    overwrite: bool = False,
    keep_holds: bool = False,
    format: Format | None = None,
    progress: Progress = lambda *_: None,
) -> Imported:
    """Import a file, database or folder. The defaults are for memories that name no place of their own."""
    if default_namespace and not (default_namespace.isprintable() and len(default_namespace) <= MAX_NAME):
        raise InvalidInput(f"--namespace takes a name of at most {MAX_NAME:,} printable characters.")
    context.settings.check_vault()
    with open_source(path, takeover.product_of, format, context.settings.home) as source:
        if isinstance(source, Source):
            if source.project and not (default_scope or default_namespace):
                default_namespace = in_project(context, str(source.project)).place("project", None)[1]
            scope = default_scope or ("project" if default_namespace else "global")
            run = Import(source.format, overwrite=overwrite, keep_holds=keep_holds)
            run.add(context, source, context.place(scope, default_namespace), progress)
            return _result_of(run.finish())
        if default_scope or default_namespace or overwrite or context.settings.pin:
            raise InvalidInput(
                f"{path} is taken over whole, as it is. "
                "Leave out --namespace, --scope and --overwrite, and unset MCP_API_NAMESPACE."
            )
        with mirroring(context), undo.recording(context, f"Imported from {takeover.product_of(source)}") as action:
            report = takeover.take(source, undo.recorded_database(context), progress)
        if report.imported:
            report.action = action
        if report.imported.keys() - {"memories", "chunks", "versions", "links", "conflicts", "mentions", "entities"}:
            report.notes.append("An undo takes back the memories, but not keys, webhooks, core memory, tags or logs.")
        return _result_of(report)


@local_operation("import_claude_project", Effect.WRITE, command="import", manages_store=True)
def import_claude_project(context: Context, holding: ProjectFiles, run: Import, progress: Progress) -> Reply:
    """Import what Claude Code has kept for one project, and count it in `run`."""
    settings = context.settings
    settings.check_vault()
    categories = [one for one in settings.extraction_categories if confidence_of(one) >= settings.extraction_floor]
    place = context.place(None if holding.path else "global", None)
    run.add(context, claude_code.read(holding, categories), place, progress)
    return {}


def import_claude(
    own: SettingsSource,
    db: str | None,
    stores: Stores,
    transcripts: bool,
    overwrite: bool,
    progress: Progress,
) -> Imported:
    """Import project by project, since each may have its own settings and database."""
    run = Import(claude_code.FORMAT, overwrite=overwrite)
    held = [one if transcripts else one._replace(transcripts=[]) for one in claude_code.find_projects(own)]
    sizes = [len(one.notes) + len(one.transcripts) for one in held]

    def advance(before: int, done: int, _: int) -> None:
        progress(before + done, sum(sizes))

    for number, holding in enumerate(held):
        if not sizes[number]:
            continue
        settings, workspace = _settings(own, db, holding)
        if obstacle := _obstacle(own, holding, settings):
            for kind, files in (("memories", holding.notes), ("learnings", holding.transcripts)):
                for file in files:
                    run.fail(kind, str(file), obstacle)
            continue
        own_progress = partial(advance, sum(sizes[:number]))
        stores.run(import_claude_project, settings, workspace, holding=holding, run=run, progress=own_progress)
    report = run.finish()
    if not held:
        report.notes.append(f"Claude Code has kept nothing in {own.claude_folder}.")
    return _result_of(report)


def _settings(own: SettingsSource, db: str | None, holding: ProjectFiles) -> tuple[Settings, Workspace]:
    path = holding.path or own.home
    flags = {"CLAUDE_PROJECT_DIR": path, "MCP_LOG_LEVEL": "error"}
    settings, workspace = SettingsSource(db_path=db, flags=flags).current_with_workspace()
    if workspace.project or path.exists():
        return settings, workspace
    # A project that is gone keeps a namespace, or else what it taught would be shown in every other.
    return settings, Workspace(Project(path, path.name, None, str(path), None))


def _obstacle(own: SettingsSource, holding: ProjectFiles, settings: Settings) -> str | None:
    if holding.name and not holding.path:
        folder = own.claude_folder / "projects" / holding.name / "memory"
        return f"Its project is not known. Run this in the project, or `memwell import {folder} --namespace NAME`."
    # What cannot be read may be the very line that names the project's namespace or database.
    return settings.problems[0] if settings.problems else None
