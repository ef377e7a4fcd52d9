"""What the archive holds, in numbers."""

from collections.abc import Sequence

from typing_extensions import TypedDict

from memwell.storage.engine import Transaction


class ProjectContents(TypedDict):
    # Empty for the sessions outside any project.
    path: str
    sessions: int
    commits: int


def sessions_by_agent(tx: Transaction) -> dict[str, int]:
    rows = tx.rows(
        "SELECT agent, count(*) FROM sources s WHERE kind = 'session' "
        "AND EXISTS (SELECT 1 FROM items WHERE source = s.key) GROUP BY agent ORDER BY 2 DESC"
    )
    return {row[0]: row[1] for row in rows}


def by_project(tx: Transaction) -> list[ProjectContents]:
    rows = tx.rows(
        """
        SELECT p.path, sum(s.kind = 'session'), sum(iif(s.kind = 'commit', held.items, 0))
        FROM (SELECT source, count(*) AS items FROM items GROUP BY source) held
        CROSS JOIN sources s ON s.key = held.source CROSS JOIN projects p ON p.key = s.project
        GROUP BY p.key ORDER BY 2 DESC, 3 DESC, 1
        """
    )
    return [{"path": path, "sessions": sessions, "commits": commits} for path, sessions, commits in rows]


def time_span(tx: Transaction) -> tuple[int | None, int | None]:
    return tx.value("SELECT min(time) FROM items"), tx.value("SELECT max(time) FROM items")


def newest(tx: Transaction, projects: Sequence[int] | None, limit: int) -> list[int]:
    rows = tx.rows(
        "SELECT key FROM items WHERE :projects IS NULL OR project IN (SELECT value FROM each(:projects)) "
        "ORDER BY time DESC LIMIT :limit",
        projects=projects,
        limit=limit,
    )
    return [key for (key,) in rows]
