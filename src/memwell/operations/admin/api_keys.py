"""API keys. Managing them is for the owner of the database, so none of this is a tool."""

import hashlib
import secrets
import unicodedata
import uuid
from collections.abc import Sequence

from typing_extensions import TypedDict

from memwell.errors import InvalidInput
from memwell.operations.core.context import Context
from memwell.operations.core.parameters import MAX_NAME
from memwell.operations.core.registry import Effect, local_operation
from memwell.operations.core.results import Reply
from memwell.records import EVERYTHING, AccessLevel
from memwell.storage import api_keys
from memwell.storage.api_keys import Key
from memwell.storage.engine import Database
from memwell.storage.memories import SHORTEST_ID
from memwell.text.times import to_iso

TOKEN_PREFIX = "mcpm_"

_NOTE_USE_EVERY = 60_000


class KeyRecord(TypedDict):
    id: str
    principal: str
    namespaces: list[str]
    max_access_level: AccessLevel
    created_at: str
    expires_at: str | None
    revoked_at: str | None
    last_used_at: str | None
    read_only: bool


class NewKey(Reply):
    key: KeyRecord
    token: str


class KeyList(Reply):
    keys: list[KeyRecord]


class RevokedKey(Reply):
    key: KeyRecord
    was_last: bool


@local_operation("create_key", Effect.WRITE, command="keys create", manages_store=True)
def create(
    context: Context,
    principal: str,
    namespaces: Sequence[str],
    ceiling: AccessLevel,
    expires_at: int | None = None,
    *,
    read_only: bool = False,
) -> NewKey:
    key, token = create_key(context.store.database, principal, namespaces, ceiling, expires_at, read_only=read_only)
    return {"key": _record(key), "token": token}


@local_operation("list_keys", Effect.READ, command="keys list", manages_store=True)
def list_all(context: Context) -> KeyList:
    return {"keys": [_record(key) for key in list_keys(context.store.database)]}


@local_operation("revoke_key", Effect.WRITE, command="keys revoke", manages_store=True)
def revoke(context: Context, id: str) -> RevokedKey:
    key, was_last = revoke_key(context.store.database, id)
    return {"key": _record(key), "was_last": was_last}


def _record(key: Key) -> KeyRecord:
    return {
        "id": key.id,
        "principal": key.principal,
        "namespaces": list(key.namespaces),
        "max_access_level": key.max_access_level,
        "created_at": to_iso(key.created_at),
        "expires_at": None if key.expires_at is None else to_iso(key.expires_at),
        "revoked_at": None if key.revoked_at is None else to_iso(key.revoked_at),
        "last_used_at": None if key.last_used_at is None else to_iso(key.last_used_at),
        "read_only": key.is_read_only,
    }


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def create_key(
    database: Database,
    principal: str,
    namespaces: Sequence[str],
    ceiling: AccessLevel,
    expires_at: int | None = None,
    *,
    read_only: bool = False,
) -> tuple[Key, str]:
    """The key and its token, which cannot be had again."""
    held = tuple(dict.fromkeys(filter(None, map(str.strip, namespaces))))
    if not held or not all(0 < len(name) <= MAX_NAME for name in (principal.strip(), *held)):
        raise InvalidInput(f"A key needs a principal and at least one namespace, each of 1 to {MAX_NAME} characters.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for name in (principal, *held) for character in name):
        raise InvalidInput("A key's principal and namespaces must be UTF-8 text without control characters.")
    token = TOKEN_PREFIX + secrets.token_urlsafe(32)
    with database.write(EVERYTHING) as tx:
        if expires_at is not None and expires_at <= tx.now:
            raise InvalidInput("That expiry has passed already. Give one in the future.")
        key = Key(str(uuid.uuid4()), principal.strip(), held, ceiling, tx.now, expires_at, is_read_only=read_only)
        api_keys.add(tx, key, _hash(token))
    return key, token


def list_keys(database: Database) -> list[Key]:
    with database.read(EVERYTHING) as tx:
        return api_keys.all_keys(tx)


def revoke_key(database: Database, id: str) -> tuple[Key, bool]:
    """The key, and whether it was the last one."""
    with database.write(EVERYTHING) as tx:
        found = [
            key for key in api_keys.all_keys(tx) if key.id == id or (len(id) >= SHORTEST_ID and key.id.startswith(id))
        ]
        if len(found) != 1:
            raise InvalidInput("No single key has this id. See `memwell keys list`.")
        if found[0].revoked_at is not None:
            raise InvalidInput("This key is revoked already.")
        api_keys.revoke(tx, found[0])
        return found[0], not api_keys.any_unrevoked(tx)


def look_up(database: Database, token: str | None) -> tuple[Key | None, bool]:
    """The token's key if it is valid, and whether the store has any key that is not revoked."""
    with database.read(EVERYTHING) as tx:
        key = api_keys.valid(tx, _hash(token)) if token else None
        if key is None:
            return None, api_keys.any_unrevoked(tx)
    if key.last_used_at is None or tx.now - key.last_used_at >= _NOTE_USE_EVERY:
        with database.write_if_free(EVERYTHING) as writing:
            if writing:
                api_keys.note_use(writing, key)
    return key, True
