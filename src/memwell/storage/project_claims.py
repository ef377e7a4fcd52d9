"""Which repository each project namespace belongs to."""

from memwell.storage.engine import Transaction
from memwell.workspace.projects import Claim


def all_claims(tx: Transaction) -> list[Claim]:
    return [Claim._make(row) for row in tx.rows(f"SELECT {', '.join(Claim._fields)} FROM projects ORDER BY path")]


def save(tx: Transaction, claim: Claim) -> None:
    tx.run(
        """
        INSERT INTO projects (path, namespace, origin, root_commit)
        VALUES (:path, :namespace, :origin, :root_commit)
        ON CONFLICT (path) DO UPDATE SET
            namespace = excluded.namespace, origin = excluded.origin, root_commit = excluded.root_commit
        """,
        **claim._asdict(),
    )
