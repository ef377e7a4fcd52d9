"""The tools that read and write folders of Markdown."""

import time
import unicodedata
from itertools import islice
from typing import Annotated, Any, NotRequired

from pydantic import Field

from memwell.errors import InvalidInput
from memwell.operations.core.context import Context
from memwell.operations.core.finding import find, wait_for_links
from memwell.operations.core.parameters import Content, Line, Name, Offset, Share, Tags, between, doc, top_level
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import HitRecord, Reply, hit_record, link_id, time_or_none
from memwell.operations.vault import exporting
from memwell.operations.vault.note_memories import NOTE_KINDS
from memwell.operations.vault.reader import VaultSync
from memwell.operations.vault.writer import policy_for
from memwell.records import EVERYTHING, Filter, Scope, SearchMode
from memwell.retrieval.search import Options
from memwell.storage import links, memories, vault_files
from memwell.storage.documents import Chunking
from memwell.text.sanitize import sanitize_all
from memwell.vault import graph_file
from memwell.vault.canvas import canvas as draw
from memwell.vault.folder import Folder, digest, located, slug
from memwell.vault.policy import Policy
from memwell.workspace.code import matches
from memwell.workspace.projects import real_path

VaultPath = Annotated[Line, doc("A folder of Markdown notes")]
UsualVault = Annotated[Line, doc("A folder of Markdown notes. Default: the configured vault")]
Globs = Annotated[list[Name], Field(max_length=100), doc("Globs on the path within the vault")]

_MOST_ERRORS = 200


class SyncCounts(Reply):
    files_added: int
    files_updated: int
    files_deleted: int
    files_unchanged: int
    files_errored: int
    files_not_markdown: int
    conflicted: int
    cases_opened: int
    total_memories: int
    errors: list[str]


class SyncResult(SyncCounts):
    vault_path: str
    vault_name: str
    duration_ms: int


class VaultStatus(Reply):
    vault_path: str
    vault_name: str
    total_files: int
    synced_files: int
    pending_files: int
    changed_files: int
    deleted_files: int
    memory_count: int
    last_synced_at: str | None


class VaultSearchResult(Reply):
    results: list[HitRecord]
    total: int
    truncated: bool
    no_good_match: NotRequired[bool]


class VaultExportResult(Reply):
    vault_path: str
    files_written: int
    files: list[str]


class CanvasResult(Reply):
    canvas: dict[str, Any]
    file: NotRequired[str]


def _folder(context: Context, path: str | None, *, create: bool = False) -> Folder:
    vault = context.settings.vault
    if path is None:
        raise InvalidInput("Give `vault_path`, or set vault.path in the config file.")
    if context.caller.is_remote and not (
        vault
        and context.view.ceiling == EVERYTHING.ceiling
        and real_path(located(path)).is_relative_to(real_path(vault))
    ):
        raise InvalidInput("Over HTTP, only the server's own vault can be used, and only with access to every level.")
    return Folder(path, create=create)


@operation("vault_sync", Effect.WRITE, tool_set="full")
def sync(
    context: Context,
    vault_path: UsualVault | None = None,
    *,
    chunk_size: Annotated[int, between(100, 4096, 1024, "Characters")] = 1024,
    chunk_overlap: Annotated[int, between(0, 500, 50)] = 50,
    force: Annotated[bool, doc("Read every file again, and accept that most are gone")] = False,
    include_patterns: Globs | None = None,
    exclude_patterns: Globs | None = None,
) -> SyncResult:
    """Read an Obsidian vault or any folder of Markdown into memory. Only what has changed is read again.

    A changed note is merged with its memory. A note that is gone retires its memory; one that was moved keeps it.
    """

    def is_wanted(path: str) -> bool:
        is_included = not include_patterns or any(matches(glob.strip("/"), path) for glob in include_patterns)
        return is_included and not any(matches(glob.strip("/"), path) for glob in exclude_patterns or ())

    started, folder = time.monotonic(), _folder(context, vault_path)
    vault_sync = VaultSync(context, folder, Chunking("markdown", chunk_size, chunk_overlap), force, is_wanted)
    vault_sync.scan()
    vault_sync.check_losses()
    vault_sync.apply_in_batches()
    return {
        "vault_path": folder.key,
        "vault_name": folder.name,
        **report(vault_sync),
        "duration_ms": round(1000 * (time.monotonic() - started)),
    }


def report(vault_sync: VaultSync) -> SyncCounts:
    counts, errors = vault_sync.counts, vault_sync.errors
    if len(errors) > _MOST_ERRORS:
        errors = [*errors[:_MOST_ERRORS], f"And {len(errors) - _MOST_ERRORS} more."]
    return {
        "files_added": counts["added"],
        "files_updated": counts["updated"],
        "files_deleted": counts["deleted"],
        "files_unchanged": counts["unchanged"],
        "files_errored": counts["errored"],
        "files_not_markdown": counts["not_markdown"],
        "conflicted": counts["conflicted"],
        "cases_opened": len(vault_sync.merger.cases),
        "total_memories": counts["rows"],
        "errors": errors,
    }


@operation("vault_status", Effect.READ, tool_set="full")
def status(context: Context, vault_path: UsualVault | None = None) -> VaultStatus:
    """Compare a vault with its last sync: how many notes are new, changed or gone."""
    folder = _folder(context, vault_path)
    stamps = folder.list().stamps
    with context.snapshot() as tx:
        files = [file for file in vault_files.in_vault(tx, folder.key) if file.kind in NOTE_KINDS]
        live = [one for one in memories.by_id(tx, [file.memory_id for file in files]).values() if one.is_live]
        count = sum(1 + len(memories.chunks(tx, memory)) for memory in live)
    known = {file.path: file for file in files if not file.is_missing}
    touched = (file for path, file in known.items() if stamps.get(path, file.stamp) != file.stamp)
    changed = sum(_hash_of(folder, file.path) != file.hash for file in touched)
    return {
        "vault_path": folder.key,
        "vault_name": folder.name,
        "total_files": len(stamps),
        "synced_files": len(stamps.keys() & known.keys()) - changed,
        "pending_files": len(stamps.keys() - known.keys()),
        "changed_files": changed,
        "deleted_files": len(known.keys() - stamps.keys()),
        "memory_count": count,
        "last_synced_at": time_or_none(max((file.synced_at for file in files), default=None)),
    }


def _hash_of(folder: Folder, path: str) -> str | None:
    try:
        return digest((folder.read(path) or (b"", ""))[0])
    except OSError:
        return None


@operation("vault_search", Effect.READ, tool_set="full")
def search(
    context: Context,
    vault_path: VaultPath,
    query: Content,
    *,
    scope: Scope = "project",
    namespace: Annotated[Name, doc("Default: the folder's name")] | None = None,
    limit: Annotated[int, between(1, 100, 10)] = 10,
    offset: Offset = 0,
    search_mode: SearchMode = "hybrid",
    tags: Tags | None = None,
    min_confidence: Share | None = None,
) -> VaultSearchResult:
    """Search the notes of one vault, after vault_sync. Notes that name another scope or namespace need it given."""
    namespace = namespace or unicodedata.normalize("NFC", located(vault_path).name)
    wanted = Filter(scope, (namespace,), tags=tuple(tags or ()), unexpired_at=context.now())
    found = find(
        context, query, wanted, Options(search_mode, limit, offset, rerank=False, min_confidence=min_confidence or 0)
    )
    results = [
        hit_record(hit.memory, hit.ranked.score, hit.confidence, hit.ranked.match_type, context.now())
        for hit in found.hits
    ]
    answer: VaultSearchResult = {
        "results": results,
        "total": found.total,
        "truncated": offset + len(results) < found.total,
    }
    if not found.has_good_match:
        answer["no_good_match"] = True
    return answer


@operation("memory_export_vault", Effect.WRITE, tool_set="full")
def export_vault(
    context: Context, vault_path: UsualVault | None = None, *, scope: Scope | None = None, namespace: Name | None = None
) -> VaultExportResult:
    """Write the live memories into a folder as Markdown notes. A note that was edited by hand is kept."""
    folder = _folder(context, vault_path, create=True)
    with context.snapshot() as tx:
        policy = policy_for(context, tx, folder, namespace)
    export = exporting.export_notes(context, folder, policy, top_level(scope, namespace))
    for problem in (
        *(f"{path} was edited by hand and is kept; vault_sync reads it." for path in export.kept),
        *export.errors,
    )[:20]:
        context.warn(problem)
    if policy.namespaces is not None and not namespace:
        context.warn(f"This vault receives only these namespaces: {', '.join(sorted(policy.namespaces)) or 'none'}.")
    return {"vault_path": folder.key, "files_written": len(export.files), "files": export.files}


@operation("memory_canvas", Effect.WRITE, tool_set="full")
def canvas(
    context: Context,
    *,
    scope: Scope | None = None,
    namespace: Name | None = None,
    limit: Annotated[int, between(1, 500, 50)] = 50,
    vault_path: Annotated[Line, doc("Also write it into this vault")] | None = None,
    name: Name = "memory-graph",
) -> CanvasResult:
    """Draw memories and their links as a JSON Canvas, which Obsidian opens."""
    folder = _folder(context, vault_path, create=True) if vault_path else None
    wait_for_links(context)
    with context.snapshot() as tx:
        policy = policy_for(context, tx, folder, namespace) if folder else Policy(context.settings)
        nodes = list(islice(exporting.admitted(tx, policy, top_level(scope, namespace)), limit))
        drawn = sanitize_all(
            draw(nodes, {link_id(link): link for link in links.among(tx, [node.key for node in nodes])})
        )
    if folder is None:
        return {"canvas": drawn}
    file = f"{slug(name) or 'memory-canvas'}.canvas"
    exporting.write_file(folder, file, graph_file.encode(drawn))
    return {"canvas": drawn, "file": str(folder.root / file)}
