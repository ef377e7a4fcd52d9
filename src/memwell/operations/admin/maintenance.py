"""Looking after the database itself. These are for its owner, so none of them is a tool."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from memwell.errors import InvalidInput, ModelError, StorageError
from memwell.inference import models
from memwell.inference.files import DEFAULT_EMBEDDER, DEFAULT_NLI, DEFAULT_RERANKER
from memwell.operations.core.context import Context
from memwell.operations.core.registry import Effect, local_operation
from memwell.operations.core.results import Reply
from memwell.records import EVERYTHING
from memwell.retrieval.indexer import Progress, check_dimensions
from memwell.storage import FORMAT_VERSION, checks, copying, index, memories, outside_copies
from memwell.storage.opening import open_database
from memwell.storage.sqlite import backups, own_file_beside
from memwell.storage.sqlite.location import locate


class Backup(Reply):
    path: Path


class Restored(Reply):
    # Where the state that the backup replaced was kept.
    kept: Path | None


class Copied(Reply):
    to: str
    # The number of rows in each table.
    rows: dict[str, int]


class Migrated(Reply):
    path: str
    format_found: int
    notices: list[str]
    dropped: list[str]
    copies: list[str]


class Indexed(Reply):
    count: int


class ModelInUse(Reply):
    model: str


class Downloaded(Reply):
    models: list[str]


class Waiting(Reply):
    is_waiting: bool


@local_operation("back_up", Effect.READ, command="backup", manages_store=True)
def back_up(context: Context, out: Path | None = None) -> Backup:
    path = locate(_file(context)).path
    return {"path": backups.back_up(path, context.now(), context.settings.max_backups, out)}


@local_operation("restore_backup", Effect.DESTRUCTIVE, command="restore", manages_store=True)
def restore(context: Context, snapshot: Path) -> Restored:
    configured = _file(context)
    try:
        path = locate(configured).path
    except StorageError:
        # A damaged file cannot say whose it is. Another program's readable file is refused again below.
        path = own_file_beside(configured) if own_file_beside(configured).exists() else configured
    return {"kept": backups.restore(path, snapshot, context.now)}


def _file(context: Context) -> Path:
    address = context.settings.database
    if isinstance(address, str):
        raise InvalidInput("This command is for SQLite files. For PostgreSQL, use pg_dump or `memwell copy --to FILE`.")
    return address


@local_operation("copy", Effect.READ, command="copy", manages_store=True)
def copy(context: Context, to: Path | str, progress: Progress = lambda *_: None) -> Copied:
    """Copy the whole store into an empty one."""
    configured = context.settings.database
    if isinstance(configured, Path) and not locate(configured).path.exists():
        raise InvalidInput(f"There is no database at {configured}, so there is nothing to copy.")
    # Opening it would upgrade it, and so shut out the servers that use it.
    if 0 < checks.format_at(to) < FORMAT_VERSION:
        raise InvalidInput(
            "The target is a store of an older Memwell. Copy into an empty database; nothing was changed."
        )
    source = context.store.database
    target = open_database(to, context.now)
    with closing(target):
        return {"to": target.name, "rows": copying.copy(source, target, progress)}


@local_operation("migrate", Effect.WRITE, command="migrate", manages_store=True)
def migrate(context: Context, save_copy: Path | None = None, drop_copy: bool = False) -> Migrated:
    """Open the store, which upgrades it, and save or drop the copy from before the upgrade."""
    store = context.store
    if save_copy:
        outside_copies.save_upgrade_copy(store.database, save_copy)
    dropped = outside_copies.drop_upgrade_copies(store.database) if drop_copy else []
    with store.database.read(EVERYTHING) as tx:
        copies = outside_copies.kept_by_upgrades(tx, store.configured)
    return {
        "path": store.database.name,
        "format_found": store.database.format_found,
        "notices": store.take_notices(),
        "dropped": dropped,
        "copies": copies,
    }


@local_operation("reindex", Effect.WRITE, command="reindex", manages_store=True)
def reindex(context: Context, progress: Progress | None = None) -> Indexed:
    """Rebuild every index from the rows, and count the memories."""
    store = context.store
    # Settings that name the wrong model are refused while the old vectors still exist.
    store.indexer.slot()
    with store.database.write(EVERYTHING) as tx:
        store.database.drop_indexes(tx)
        index.queue_everything(tx)
    store.database.compact()
    try:
        return {"count": store.indexer.catch_up(progress)}
    except ModelError as error:
        raise ModelError(
            f"{error} The keyword index was rebuilt, so keyword search works; "
            "search by meaning follows once the model is available."
        ) from error


@local_operation("switch_model", Effect.WRITE, command="reembed", manages_store=True)
def switch_model(context: Context, *, force: bool = False) -> ModelInUse:
    """Make the model that the settings name the store's own. Its vectors are still to come.

    The model is loaded first, so one that does not work changes nothing. With none named, or the
    present one, nothing is thrown away, which is how an interrupted switch is resumed. `force` is
    for a model that was replaced under its name.
    """
    settings, database = context.settings, context.store.database
    with database.read(EVERYTHING) as tx:
        name = settings.model or index.space(tx).model or DEFAULT_EMBEDDER
    embedder = models.embedder(name, settings.ollama_host).get(wait_for_download=True)
    check_dimensions(settings, embedder)
    with database.write(EVERYTHING) as tx:
        space = index.space(tx)
        if force or (space.model, space.dimensions) != (name, embedder.dimensions):
            index.switch_space(tx, name, embedder.dimensions)
    return {"model": name}


@local_operation("embed_waiting", Effect.WRITE, command="reembed", manages_store=True)
def embed_waiting(context: Context, progress: Progress | None = None) -> Indexed:
    return {"count": context.store.indexer.catch_up(progress)}


@local_operation("check_embedding", Effect.READ, manages_store=True)
def check_embedding(context: Context, ids: Sequence[str]) -> Waiting:
    """Whether one of these memories, or any chunk of a document, still waits to be embedded."""
    with context.snapshot() as tx:
        for id in ids:
            memory = memories.require(tx, id)
            if any(index.vectors_of(tx, part) is None for part in memories.chunks(tx, memory) or [memory]):
                return {"is_waiting": True}
    return {"is_waiting": False}


@local_operation("download_models", Effect.READ, command="download", manages_store=True)
def download_models(context: Context) -> Downloaded:
    settings = context.settings
    embedder = context.store.indexer.embedder(wait_for_download=True)
    for_tags = context.store.indexer.tag_embedder(wait_for_download=True)
    cross_encoders = [settings.reranker_model or DEFAULT_RERANKER]
    if not settings.nli_disabled:
        cross_encoders.append(settings.nli_model or DEFAULT_NLI)
    for name in cross_encoders:
        models.cross_encoder(name).get(wait_for_download=True)
    return {"models": list(dict.fromkeys([embedder.name, *cross_encoders, for_tags.name]))}
