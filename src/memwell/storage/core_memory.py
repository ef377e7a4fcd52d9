"""Core memory: one short block of text for each scope and namespace."""

from typing import NamedTuple

from memwell.errors import NotPermitted
from memwell.records import Scope
from memwell.storage.engine import Transaction

CHAR_LIMIT = 2_000


class Block(NamedTuple):
    scope: Scope
    namespace: str
    content: str = ""
    char_limit: int = CHAR_LIMIT


def blocks(tx: Transaction, namespace: str | None = None) -> list[Block]:
    """The blocks that were written, in one namespace or in all."""
    within = "TRUE" if namespace is None else "namespace = :namespace"
    sql = f"SELECT {', '.join(Block._fields)} FROM core_memory WHERE {within} ORDER BY namespace, scope"
    found = map(Block._make, tx.rows(sql, namespace=namespace))
    return [block for block in found if _is_visible(tx, block)]


def _is_visible(tx: Transaction, block: Block) -> bool:
    if tx.view.with_user_scope and block.scope == "user":
        return True
    return tx.view.namespaces is None or block.namespace in tx.view.namespaces


def block(tx: Transaction, scope: Scope, namespace: str) -> Block:
    return next((block for block in blocks(tx, namespace) if block.scope == scope), Block(scope, namespace))


def save(tx: Transaction, block: Block) -> None:
    # A hidden block reads as empty, so saving would wipe it.
    if not _is_visible(tx, block):
        raise NotPermitted("Namespace not permitted")
    sql = """
        INSERT INTO core_memory VALUES (:scope, :namespace, :char_limit, :now, :content)
        ON CONFLICT (scope, namespace) DO UPDATE SET content = excluded.content, updated_at = excluded.updated_at
    """
    tx.run(sql, now=tx.now, **block._asdict())


def move(tx: Transaction, scope: Scope, origin: str, target: str) -> bool:
    """False, and nothing moves, if the target has a block of that scope."""
    sql = """
        UPDATE core_memory SET namespace = :target WHERE scope = :scope AND namespace = :origin
        AND NOT EXISTS (SELECT 1 FROM core_memory WHERE scope = :scope AND namespace = :target) RETURNING scope
    """
    return bool(tx.rows(sql, scope=scope, origin=origin, target=target))
