"""Looking after the database itself. These are for its owner, so none of them is a tool."""

from contextlib import closing
from pathlib import Path

from memwell.errors import InvalidInput, ModelError, StorageError
from memwell.inference import models
from memwell.inference.files import DEFAULT_EMBEDDER
from memwell.operations.core.open_store import Store
from memwell.operations.runtime import Runtime
from memwell.records import EVERYTHING
from memwell.retrieval.indexer import Progress, check_dimensions
from memwell.storage import FORMAT_VERSION, checks, copying, index, memories
from memwell.storage.opening import open_database
from memwell.storage.sqlite import backups, own_file_beside
from memwell.storage.sqlite.location import locate


def back_up(runtime: Runtime, out: Path | None = None) -> Path:
    """Write a snapshot, and return its path."""
    return backups.back_up(locate(_file(runtime)).path, runtime.now(), runtime.settings.current().max_backups, out)


def restore(runtime: Runtime, snapshot: Path) -> Path | None:
    """Put a snapshot back, and return where the state that it replaced was kept."""
    configured = _file(runtime)
    try:
        path = locate(configured).path
    except StorageError:
        # A damaged file cannot say whose it is. Another program's readable file is refused again below.
        path = own_file_beside(configured) if own_file_beside(configured).exists() else configured
    return backups.restore(path, snapshot, runtime.now)


def _file(runtime: Runtime) -> Path:
    address = runtime.settings.current().database
    if isinstance(address, str):
        raise InvalidInput("This command is for SQLite files. For PostgreSQL, use pg_dump or `memwell copy --to FILE`.")
    return address


def copy(runtime: Runtime, to: Path | str, progress: Progress) -> tuple[str, dict[str, int]]:
    """Copy the whole store into an empty one. Returns that one's name, and the rows of each table."""
    configured = runtime.settings.current().database
    if isinstance(configured, Path) and not locate(configured).path.exists():
        raise InvalidInput(f"There is no database at {configured}, so there is nothing to copy.")
    # Opening it would upgrade it, and so shut out the servers that use it.
    if 0 < checks.format_at(to) < FORMAT_VERSION:
        raise InvalidInput(
            "The target is a store of an older Memwell. Copy into an empty database; nothing was changed."
        )
    source = runtime.store().database
    target = open_database(to, runtime.now)
    with closing(target):
        return target.name, copying.copy(source, target, progress)


def reindex(store: Store, progress: Progress | None = None) -> int:
    """Rebuild every index from the rows, and return how many memories there are."""
    # Settings that name the wrong model are refused while the old vectors still exist.
    store.indexer.slot()
    with store.database.write(EVERYTHING) as tx:
        store.database.drop_indexes(tx)
        index.queue_everything(tx)
    store.database.compact()
    try:
        return store.indexer.catch_up(progress)
    except ModelError as error:
        raise ModelError(
            f"{error} The keyword index was rebuilt, so keyword search works; "
            "search by meaning follows once the model is available."
        ) from error


def switch_model(runtime: Runtime, *, force: bool = False) -> str:
    """Make the model that the settings name the store's own, and return its name. Its vectors are still to come.

    The model is loaded first, so one that does not work changes nothing. With none named, or the
    present one, nothing is thrown away, which is how an interrupted switch is resumed. `force` is
    for a model that was replaced under its name.
    """
    settings, database = runtime.settings.current(), runtime.store().database
    with database.read(EVERYTHING) as tx:
        name = settings.model or index.space(tx).model or DEFAULT_EMBEDDER
    embedder = models.embedder(name, settings.ollama_host).get(wait_for_download=True)
    check_dimensions(settings, embedder)
    with database.write(EVERYTHING) as tx:
        space = index.space(tx)
        if force or (space.model, space.dimensions) != (name, embedder.dimensions):
            index.switch_space(tx, name, embedder.dimensions)
    return name


def lacks_vectors(store: Store, id: str) -> bool:
    """Whether a memory, or any chunk of a document, still waits to be embedded."""
    with store.database.read(EVERYTHING) as tx:
        memory = memories.require(tx, id)
        return any(index.vectors_of(tx, part) is None for part in memories.chunks(tx, memory) or [memory])
