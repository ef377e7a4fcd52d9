"""The projects, sessions and repositories that the archive has read."""

from memwell.storage.archive.records import ItemKind, Source
from memwell.storage.engine import Transaction
from memwell.workspace.projects import Project

_COLUMNS = ", ".join(Source._fields)


def add_project(tx: Transaction, project: Project | None) -> int:
    """The project's key, whether it is new or not."""
    key: int = tx.value(
        "INSERT INTO projects (path, origin) VALUES (:path, :origin) "
        "ON CONFLICT (path) DO UPDATE SET origin = coalesce(:origin, origin) RETURNING key",
        path=project.path if project else "",
        origin=project and project.origin,
    )
    return key


def keys_of(tx: Transaction, project: Project | None) -> tuple[int, ...]:
    """The keys under which this project is archived: its own, and those of other clones of its repository."""
    rows = tx.rows(
        "SELECT key FROM projects WHERE path = :path OR origin = :origin",
        path=project.path if project else "",
        origin=project and project.origin,
    )
    return tuple(key for (key,) in rows)


def all_sources(tx: Transaction, kind: ItemKind) -> list[Source]:
    return [Source(*row) for row in tx.rows(f"SELECT {_COLUMNS} FROM sources WHERE kind = :kind", kind=kind)]


def add(tx: Transaction, kind: ItemKind, agent: str, name: str, project: int) -> Source:
    """The source as it is stored, whether it is new or not."""
    (row,) = tx.rows(
        "INSERT INTO sources (kind, agent, name, project) VALUES (:kind, :agent, :name, :project) "
        f"ON CONFLICT (name, agent) DO UPDATE SET kind = kind RETURNING {_COLUMNS}",
        kind=kind,
        agent=agent,
        name=name,
        project=project,
    )
    return Source(*row)


def has_project(tx: Transaction, source: Source) -> bool:
    return bool(tx.value("SELECT path FROM projects WHERE key = :key", key=source.project))


def move(tx: Transaction, source: Source, project: int) -> Source:
    """Some transcripts tell their folder only after the first turns."""
    tx.run("UPDATE sources SET project = :project WHERE key = :key", project=project, key=source.key)
    tx.run("UPDATE items SET project = :project WHERE source = :key", project=project, key=source.key)
    return source._replace(project=project)


def save(tx: Transaction, source: Source) -> None:
    """Call it in the transaction that adds the items, so that a run that is killed goes on where it was."""
    tx.run(
        "UPDATE sources SET branch = :branch, position = :position, modified = :modified, size = :size, "
        "state = :state WHERE key = :key",
        **source._asdict(),
    )
