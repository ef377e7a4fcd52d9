"""Deciding which file is ours, without writing to one that is not."""

from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from memwell.errors import StorageError
from memwell.storage.sqlite.connection import connect, reporting_errors
from memwell.storage.sqlite.schema import APPLICATION_ID

OURS = "Memwell"

# Products whose default path is also ours, known by their tables.
_PREDECESSORS = {"mcp-memory-graph": {"memories", "memory_versions", "schema_meta"}}


class Location(NamedTuple):
    path: Path
    # The product whose file lies at the configured path, when ours is beside it.
    predecessor: str | None = None


def beside(configured: Path) -> Path:
    return configured.with_name(f"{configured.stem}.memwell.db")


def locate(configured: Path) -> Location:
    """Our file for a configured path. It need not exist yet."""
    if beside(configured).exists():
        owner_of(beside(configured))
        return Location(beside(configured))
    owner = owner_of(configured)
    return Location(configured) if owner in (None, OURS) else Location(beside(configured), owner)


def owner_of(path: Path) -> str | None:
    """The product that wrote the file, or None if it is missing or empty. An unknown one is refused."""
    if not path.exists():
        return None
    with reporting_errors(path), closing(connect(path, read_only=True)) as connection, connection:
        application = connection.pragma("application_id")
        tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_schema")}
    if application == APPLICATION_ID:
        return OURS
    if not application and not tables:
        return None
    for product, signs in _PREDECESSORS.items():
        if signs <= tables:
            return product
    raise StorageError(
        f"The database {path} belongs to another program, so it was left untouched. "
        "Set MCP_MEMORY_DB_PATH to another file."
    )
