"""Sharing a vault through git. These are for the owner of the database, so none of them is a tool."""

import json
from contextlib import suppress
from pathlib import Path

from memwell.errors import InvalidInput
from memwell.journal import write_private
from memwell.operations.core.context import Context
from memwell.operations.core.finding import wait_for_links
from memwell.operations.core.parameters import Line, top_level
from memwell.operations.core.registry import Effect, local_operation, operation
from memwell.operations.core.results import Reply
from memwell.operations.tools.vaults import SyncCounts, report
from memwell.operations.vault import exporting
from memwell.operations.vault.reader import VaultSync
from memwell.operations.vault.writer import policy_for
from memwell.records import Link, Memory, Scope
from memwell.storage import links, memories, vault_files
from memwell.storage.engine import Transaction
from memwell.storage.filters import TOP_LEVEL
from memwell.text.times import to_iso
from memwell.trust import integrity
from memwell.vault import git, graph_file
from memwell.vault.folder import Folder
from memwell.vault.graph_file import IN_VAULT, Record
from memwell.vault.policy import Policy


class Synced(Reply):
    vault_path: str
    files: list[str]
    kept: list[str]
    errors: list[str]
    namespaces: list[str]


class Rebuilt(SyncCounts):
    vault_path: str
    links_in_graph: int


class VaultReady(Reply):
    vault_path: str
    namespaces: list[str]
    config: str


class GraphWritten(Reply):
    memories: int
    links: int
    entities: int


def _folder(context: Context, given: str | None, *, create: bool = False) -> Folder:
    path = given or context.settings.vault or _clone_at_hand()
    if path is None:
        raise InvalidInput("No vault is set. Give --vault, or set MCP_VAULT_PATH or vault.path.")
    return Folder(path, create=create)


def _clone_at_hand() -> Path | None:
    """The shared vault that the present folder lies in."""
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / IN_VAULT).is_file()), None)


def _graph_in(folder: Folder) -> Record | None:
    try:
        found = folder.read(IN_VAULT)
    except OSError as error:
        raise InvalidInput(f"{folder.root / IN_VAULT} cannot be read: {error.strerror}.") from error
    return graph_file.decode(found[0], folder.root / IN_VAULT) if found else None


@operation("sync", Effect.WRITE, command="sync")
def sync(context: Context, *, vault: Line | None = None, force: bool = False) -> Synced:
    folder = _folder(context, vault, create=True)
    wait_for_links(context)
    with context.snapshot() as tx:
        policy = policy_for(context, tx, folder)
    export = exporting.export_notes(context, folder, policy, TOP_LEVEL, force=force)
    _write_graph(context, folder, policy)
    return {
        "vault_path": folder.key,
        "files": export.files,
        "kept": export.kept,
        "errors": export.errors,
        "namespaces": sorted(export.namespaces),
    }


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


@local_operation("init_vault", Effect.WRITE, command="vault-init", manages_store=True)
def init_vault(context: Context, vault: str | None, namespaces: list[str] | None, config: Path) -> VaultReady:
    """Make the vault a git repository, and note in the file `config` which namespaces it shares."""
    context.settings.check_vault()
    folder = _folder(context, vault, create=True)
    if namespaces is None:
        namespaces = _usual_namespaces(context, folder)
    if not namespaces:
        raise InvalidInput(
            "No project is at hand, so the vault would never get a note. Run this in a project, "
            "or name what to share with --namespaces. `memwell list` shows each memory's namespace."
        )
    _save_namespaces(config, namespaces)
    for warning in git.set_up_vault(folder, context.store.file):
        context.warn(warning)
    # In a fresh clone, the graph file is the team's and must stay.
    if not folder.read(IN_VAULT):
        _write_graph(context, folder, Policy(context.settings, frozenset(namespaces), is_shared=True))
    exporting.write_manifest(folder, list(map(integrity.memory_hash, _memories_in(folder))), context.now())
    return {"vault_path": folder.key, "namespaces": namespaces, "config": str(config)}


def _usual_namespaces(context: Context, folder: Folder) -> list[str]:
    """Those that the vault holds already, together with the current project's."""
    own = context.place(None, None)[1] if context.workspace.project else ""
    held = {own, *(context.settings.vault_namespaces or ()), *(memory.namespace for memory in _memories_in(folder))}
    return sorted(held - {""})


def _save_namespaces(path: Path, namespaces: list[str]) -> None:
    try:
        config = json.loads(path.read_bytes()) if path.exists() else {}
        config["vault"] = (config.get("vault") or {}) | {"namespaces": namespaces}
    except (ValueError, TypeError, AttributeError):
        raise InvalidInput(f"The config file {path} cannot be read, so nothing was changed. Mend it first.") from None
    write_private(path, json.dumps(config, ensure_ascii=False, indent=2) + "\n")


@operation("rebuild", Effect.WRITE, command="rebuild")
def rebuild(context: Context, *, vault: Line | None = None, force: bool = False) -> Rebuilt:
    folder = _folder(context, vault)
    # This fails, with advice, if another model is asked for than the store has.
    context.store.indexer.slot()
    vault_sync = VaultSync(context, folder, force=force, is_rebuild=True)
    vault_sync.scan()
    _check_manifest(vault_sync)
    vault_sync.check_losses()
    graph = None
    try:
        graph = _graph_in(folder)
    except InvalidInput as error:
        vault_sync.errors.append(str(error))
    with context.write() as tx:
        vault_sync.apply_notes(tx, vault_sync.read)
        vault_sync.apply_removals_and_links(tx)
        restored = _restore_links(tx, folder, graph["links"]) if graph else 0
    return {"vault_path": folder.key, "links_in_graph": restored, **report(vault_sync)}


def _check_manifest(vault_sync: VaultSync) -> None:
    try:
        manifest = vault_sync.folder.read(exporting.MANIFEST)
        if manifest is None:
            return
        expected = json.loads(manifest[0])["memories_merkle_root"]
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return
    if expected == integrity.combined_hash(map(integrity.memory_hash, _memories_in(vault_sync.folder))):
        return
    known = vault_sync.known | vault_sync.moved
    added = sum(found.path not in known for found in vault_sync.read)
    changed = sum(found.path in known and known[found.path].hash != found.hash for found in vault_sync.read)
    raise InvalidInput(
        f"VaultIntegrityError: the notes differ from the last full export ({added} added, {changed} changed, "
        f"{len(vault_sync.gone)} removed and {len(vault_sync.errors)} corrupt since they were last read or written). "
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


@local_operation("export_graph", Effect.READ, command="export-graph")
def export_graph(
    context: Context, out: Path, scope: Scope | None = None, namespace: str | None = None, everything: bool = False
) -> GraphWritten:
    """The file is meant to be committed, so it holds one project by default, and `user` scope only if asked."""
    settings = context.settings
    settings.check_vault()
    if not (namespace or everything):
        namespace = settings.default_namespace or context.project_namespace()
        if not namespace:
            raise InvalidInput("There is no project here. Give --namespace, or --all for every one.")
    wait_for_links(context)
    with context.snapshot() as tx:
        graph = exporting.graph_of(tx, Policy(settings, is_shared=scope != "user"), top_level(scope, namespace or None))
    encoded = graph_file.encode(graph | {"exported_at": to_iso(tx.now)})
    exporting.write_file(Folder(out.absolute().parent.resolve()), out.name, encoded)
    return {"memories": len(graph["memories"]), "links": len(graph["links"]), "entities": len(graph["entities"])}
