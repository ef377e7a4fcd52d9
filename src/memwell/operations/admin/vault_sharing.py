"""Sharing a vault through git. These are for the owner of the database, so none of them is a tool."""

import json
from contextlib import suppress

from memwell.errors import InvalidInput
from memwell.operations.core.context import Context
from memwell.operations.core.finding import let_linking_finish
from memwell.operations.core.parameters import Line, top_level
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import Result
from memwell.operations.tools.vaults import report
from memwell.operations.vault import exporting
from memwell.operations.vault.reader import Intake
from memwell.operations.vault.writer import policy_for
from memwell.records import Link, Memory, Scope
from memwell.storage import links, memories, vault_files
from memwell.storage.engine import Transaction
from memwell.storage.filters import TOP_LEVEL
from memwell.text.times import to_iso
from memwell.trust import integrity
from memwell.vault import graph_file
from memwell.vault.folder import Folder
from memwell.vault.graph_file import IN_VAULT, Record
from memwell.vault.policy import Policy


def _folder(context: Context, given: str | None, *, create: bool = False) -> Folder:
    path = given or context.settings.vault
    if path is None:
        raise InvalidInput("No vault is set. Give --vault, or set MCP_VAULT_PATH or vault.path.")
    return Folder(path, create=create)


def _graph_in(folder: Folder) -> Record | None:
    try:
        found = folder.read(IN_VAULT)
    except OSError as error:
        raise InvalidInput(f"{folder.root / IN_VAULT} cannot be read: {error.strerror}.") from error
    return graph_file.decode(found[0], folder.root / IN_VAULT) if found else None


@operation("sync", Effect.WRITE, command="sync")
def sync(context: Context, *, vault: Line | None = None, force: bool = False) -> Result:
    folder = _folder(context, vault, create=True)
    let_linking_finish(context)
    with context.snapshot() as tx:
        policy = policy_for(context, tx, folder)
    export = exporting.export_notes(context, folder, policy, TOP_LEVEL, force=force)
    _write_graph(context, folder, policy)
    return {"vault_path": folder.key} | vars(export) | {"namespaces": sorted(export.namespaces)}


def _write_graph(context: Context, folder: Folder, policy: Policy) -> None:
    with context.snapshot() as tx:
        graph = exporting.graph_of(tx, policy, TOP_LEVEL, folder)
    # A file that cannot be read, as after a merge without the driver, is simply replaced.
    with suppress(InvalidInput):
        if earlier := _graph_in(folder):
            graph = graph_file.in_step_with(graph, earlier)
    exporting.write_file(folder, IN_VAULT, graph_file.encode(graph))


def _memories_in(folder: Folder) -> list[Memory]:
    return exporting.stated_in(folder, folder.list().stamps)


def held_namespaces(context: Context, vault: str | None) -> tuple[Folder, list[str]]:
    """The vault, and the namespaces that it holds already together with the current project's."""
    folder = _folder(context, vault, create=True)
    own = context.place(None, None)[1] if context.workspace.project else ""
    held = {own, *(context.settings.vault_namespaces or ()), *(memory.namespace for memory in _memories_in(folder))}
    return folder, sorted(held - {""})


def write_sidecars(context: Context, folder: Folder, namespaces: list[str]) -> None:
    """In a fresh clone, the graph file is the team's and must stay."""
    if not folder.read(IN_VAULT):
        _write_graph(context, folder, Policy(context.settings, frozenset(namespaces), is_shared=True))
    exporting.write_manifest(folder, list(map(integrity.leaf, _memories_in(folder))), context.now())


@operation("rebuild", Effect.WRITE, command="rebuild")
def rebuild(context: Context, *, vault: Line | None = None, force: bool = False) -> Result:
    folder = _folder(context, vault)
    intake = Intake(context, folder, force=force, is_rebuild=True)
    intake.look()
    _check_manifest(intake)
    intake.check_losses()
    graph = None
    try:
        graph = _graph_in(folder)
    except InvalidInput as error:
        intake.errors.append(str(error))
    with context.write() as tx:
        intake.take_notes(tx, intake.read)
        intake.take_the_rest(tx)
        restored = _restore_links(tx, folder, graph["links"]) if graph else 0
    return {"vault_path": folder.key, "links_in_graph": restored} | report(intake)


def _check_manifest(intake: Intake) -> None:
    try:
        expected = json.loads((intake.folder.read(exporting.MANIFEST) or (b"", ""))[0])["memories_merkle_root"]
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return
    if expected == integrity.root(map(integrity.leaf, _memories_in(intake.folder))):
        return
    known = intake.known | intake.moved
    added = sum(found.path not in known for found in intake.read)
    changed = sum(found.path in known and known[found.path].hash != found.hash for found in intake.read)
    raise InvalidInput(
        f"VaultIntegrityError: the notes differ from the last full export ({added} added, {changed} changed, "
        f"{len(intake.gone)} removed and {len(intake.errors)} corrupt since they were last read or written). "
        f"Nothing was changed. Deleting {exporting.MANIFEST} accepts the files as they are."
    )


def _restore_links(tx: Transaction, folder: Folder, records: list[Record]) -> int:
    """Only among this vault's memories."""
    held = memories.by_id(tx, [file.memory_id for file in vault_files.in_vault(tx, folder.key)])
    restored = 0
    for record in records:
        source, target = held.get(record["source"]), held.get(record["target"])
        if source and target and source.key != target.key:
            seen = graph_file.moment(record.get("last_seen_at")) or tx.now
            score = min(1.0, max(0.0, graph_file.number(record.get("confidence_score"))))
            count = int(min(2**30, max(1, graph_file.number(record.get("evidence_count")))))
            labels = (
                str(record.get("confidence", "INFERRED"))[:100],
                score,
                str(record.get("source_kind", "typed"))[:100],
            )
            link = Link(source.id, target.id, record["relation"][:100], *labels, count, seen, seen, *source.partition)
            links.put_back(tx, source, target, link)
            restored += 1
    return restored


def graph(context: Context, scope: Scope | None, namespace: str | None, *, everything: bool) -> Record:
    """It is meant to be committed, so it holds one project unless told otherwise, and `user` scope only if asked."""
    settings = context.settings
    namespace = (
        settings.pin or namespace or (None if everything else settings.default_namespace or context.project_namespace())
    )
    if not (namespace or everything):
        raise InvalidInput("There is no project here. Give --namespace, or --all for every one.")
    let_linking_finish(context)
    with context.snapshot() as tx:
        found = exporting.graph_of(tx, Policy(settings, is_shared=scope != "user"), top_level(scope, namespace))
    return found | {"exported_at": to_iso(tx.now)}
