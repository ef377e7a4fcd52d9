"""API keys. Only a hash of each token is kept."""

import json
from typing import NamedTuple

from memwell.records import AccessLevel
from memwell.storage.engine import Row, Transaction, placeholders


class Key(NamedTuple):
    id: str
    principal: str
    namespaces: tuple[str, ...]
    max_access_level: AccessLevel
    created_at: int
    expires_at: int | None = None
    revoked_at: int | None = None
    last_used_at: int | None = None
    is_read_only: bool = False


_COLUMNS = ", ".join(Key._fields)


def _key(row: Row) -> Key:
    id, principal, namespaces, *rest, is_read_only = row
    return Key._make((id, principal, tuple(json.loads(namespaces)), *rest, bool(is_read_only)))


def add(tx: Transaction, key: Key, token_hash: str) -> None:
    sql = f"INSERT INTO api_keys ({_COLUMNS}, token_hash) VALUES ({placeholders(Key._fields)}, :token_hash)"
    tx.run(sql, token_hash=token_hash, **key._asdict() | {"namespaces": json.dumps(key.namespaces)})


def all_keys(tx: Transaction) -> list[Key]:
    return list(map(_key, tx.rows(f"SELECT {_COLUMNS} FROM api_keys ORDER BY created_at, id")))


def valid(tx: Transaction, token_hash: str) -> Key | None:
    sql = f"""
        SELECT {_COLUMNS} FROM api_keys
        WHERE token_hash = :token_hash AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > :now)
    """
    rows = tx.rows(sql, token_hash=token_hash, now=tx.now)
    return _key(rows[0]) if rows else None


def any_unrevoked(tx: Transaction) -> bool:
    return bool(tx.rows("SELECT 1 FROM api_keys WHERE revoked_at IS NULL LIMIT 1"))


def revoke(tx: Transaction, key: Key) -> None:
    tx.run("UPDATE api_keys SET revoked_at = :now WHERE id = :id", id=key.id, now=tx.now)


def note_use(tx: Transaction, key: Key) -> None:
    tx.run("UPDATE api_keys SET last_used_at = :now WHERE id = :id", id=key.id, now=tx.now)
