"""Finding what the user wants removed, and removing it."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from memwell.storage.archive import items, upkeep
from memwell.storage.engine import Transaction

_ITEMS_PER_STATEMENT = 2_000
_SELECT = "SELECT key, id, kind, source, time FROM items"


class Chosen(NamedTuple):
    key: int
    id: str
    kind: str
    source: int
    time: int


def project_paths(tx: Transaction) -> dict[int, str]:
    return {row[0]: row[1] for row in tx.rows("SELECT key, path FROM projects")}


def with_id(tx: Transaction, id: str) -> list[Chosen]:
    return [Chosen(*row) for row in tx.rows(f"{_SELECT} WHERE id = :id", id=id)]


def of_sources(tx: Transaction, sources: Sequence[int]) -> list[Chosen]:
    rows = tx.rows(f"{_SELECT} WHERE source IN (SELECT value FROM each(:sources))", sources=list(sources))
    return [Chosen(*row) for row in rows]


def of_projects(tx: Transaction, projects: Sequence[int], since: int | None, until: int | None) -> list[Chosen]:
    """An item has several turns, and is chosen if any of them is from that time."""
    within = "BETWEEN coalesce(:since, -1e18) AND coalesce(:until, 1e18)"
    rows = tx.rows(
        f"{_SELECT} WHERE project IN (SELECT value FROM each(:projects)) "
        f"AND (time {within} OR EXISTS (SELECT 1 FROM each(steps) step WHERE step.value ->> 2 {within}))",
        projects=list(projects),
        since=since,
        until=until,
    )
    return [Chosen(*row) for row in rows]


def remove(tx: Transaction, chosen: Sequence[Chosen], sources: Sequence[int], projects: Sequence[int]) -> None:
    """The sources and projects go too, so all their items must be among the chosen."""
    keys = (one.key for one in chosen)
    while batch := list(islice(keys, _ITEMS_PER_STATEMENT)):
        items.remove(tx, batch)
    tx.run(
        "DELETE FROM sources WHERE key IN (SELECT value FROM each(:sources)) "
        "OR project IN (SELECT value FROM each(:projects))",
        sources=list(sources),
        projects=list(projects),
    )
    tx.run("DELETE FROM projects WHERE key IN (SELECT value FROM each(:projects))", projects=list(projects))
    upkeep.note_traces(tx)
