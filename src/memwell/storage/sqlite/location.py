"""Deciding which file is ours, without writing to one that is not."""

from pathlib import Path
from typing import NamedTuple

import apsw

from memwell.errors import StorageError
from memwell.storage.sqlite import APPLICATION_ID, own_file_beside
from memwell.storage.sqlite.connection import inspecting

OURS = "Memwell"
MEMORY_GRAPH = "mcp-memory-graph"

# Products whose file may lie at our configured path, and the tables by which each is recognised.
_PREDECESSORS = {
    MEMORY_GRAPH: {"memories", "memory_versions", "schema_meta"},
    "vector-memory-mcp": {"memory_metadata", "memory_vectors"},
}


class Location(NamedTuple):
    path: Path
    # The product whose file lies at the configured path, when ours is beside it.
    predecessor: str | None = None


def locate(configured: Path) -> Location:
    """Our file for a configured path. It need not exist yet."""
    if _exists(configured) and configured.is_dir():
        raise StorageError(f"The database {configured} is a folder. Set MCP_MEMORY_DB_PATH to a file.")
    if _exists(own_file_beside(configured)):
        is_ours(own_file_beside(configured))
        return Location(own_file_beside(configured))
    owner = owner_of(configured)
    return Location(configured) if owner in (None, OURS) else Location(own_file_beside(configured), owner)


def is_ours(path: Path) -> bool:
    """False if the file is missing or empty. Any other product's is refused."""
    owner = owner_of(path)
    if owner not in (None, OURS):
        raise _foreign_file_error(path)
    return owner == OURS


def owner_of(path: Path) -> str | None:
    """The product that wrote the file, or None if it is missing or empty. An unknown one is refused."""
    if not _exists(path):
        return None
    try:
        with inspecting(path) as connection:
            application, version = connection.pragma("application_id"), connection.pragma("user_version")
            tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_schema")}
    except StorageError as error:
        if isinstance(error.__cause__, apsw.CorruptError) and not _has_our_application_id(path):
            raise StorageError(
                f"The database {path} is cut short or damaged, and is not Memwell's, so it was left untouched. "
                "Put one of its own backups in its place, or set MCP_MEMORY_DB_PATH to another file."
            ) from error
        raise
    if application == APPLICATION_ID:
        return OURS
    if not (application or version or tables):
        return None
    if product := predecessor_with(tables):
        return product
    raise _foreign_file_error(path)


def _has_our_application_id(path: Path) -> bool:
    # SQLite cannot open a damaged file, so the id is read from its place in the header.
    with path.open("rb") as file:
        return int.from_bytes(file.read(72)[68:]) == APPLICATION_ID


def predecessor_with(tables: set[str]) -> str | None:
    return next((product for product, own_tables in _PREDECESSORS.items() if own_tables <= tables), None)


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError as error:
        raise StorageError(
            f"The database {path} cannot be reached: {error.strerror}. "
            "Check its folder, or set MCP_MEMORY_DB_PATH elsewhere."
        ) from error


def _foreign_file_error(path: Path) -> StorageError:
    return StorageError(
        f"The database {path} belongs to another program, so it was left untouched. "
        "Set MCP_MEMORY_DB_PATH to another file."
    )
