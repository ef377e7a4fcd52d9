"""What lies around the memories: core memory, vault state, keys, webhooks and logs."""

import json

from memwell.errors import InvalidInput
from memwell.importers.memory_graph.rows import Row, Transfer, Unusable
from memwell.records import EVERYTHING, AccessLevel, Scope
from memwell.storage import imported_rows, memories, search_log, vault_files, webhooks
from memwell.storage.core_memory import CHAR_LIMIT
from memwell.storage.engine import Transaction
from memwell.storage.vault_files import VaultFile
from memwell.text.unicode import normal
from memwell.vault.folder import is_named_by_id, located
from memwell.workspace.projects import real_path


def carry(transfer: Transfer) -> None:
    transfer.carry("core memory blocks", "core_memory", _block)
    transfer.carry("vault files", "vault_sync_meta", _vault_file)
    transfer.carry("API keys", "api_keys", _key)
    transfer.carry("webhook targets", "webhook_targets", _target)
    transfer.carry("webhook deliveries", "webhook_deliveries", _delivery, "ORDER BY rowid")
    transfer.carry("accesses", "memory_access_log", _access, "ORDER BY rowid")
    transfer.carry("searches", "search_log", _search, "ORDER BY rowid")


def _block(tx: Transaction, row: Row) -> bool:
    return imported_rows.put(
        tx,
        "core_memory",
        scope=row.label("scope", Scope) or "global",
        namespace=row.text("namespace"),
        char_limit=row.count("char_limit") or CHAR_LIMIT,
        updated_at=row.time("updated_at") or tx.now,
        content=row.text("content"),
    )


def _vault_file(tx: Transaction, row: Row) -> bool:
    try:
        vault = str(real_path(located(row.required("vault_path"))))
    except InvalidInput:
        raise Unusable("it has no vault_path") from None
    path, id = normal("NFC", row.required("file_path")), row.required("memory_id")
    memory = memories.with_id(tx, id)
    file = VaultFile(vault, path, id, memory.namespace if memory else "", "read" if is_named_by_id(path) else "own")
    state = vault_files.state_of(memory) if memory and file.kind == "own" else ""
    file = file._replace(hash=row.text("content_hash"), state=state, synced_at=row.time("synced_at") or tx.now)
    return imported_rows.put(tx, "vault_files", **file._asdict())


def _key(tx: Transaction, row: Row) -> bool:
    """What cannot be read never widens what a key may do."""
    namespaces = [name for name in row.parsed("namespaces", []) if name and isinstance(name, str)]
    if not namespaces:
        raise Unusable("its namespaces cannot be read")
    level = row.label("max_access_level", AccessLevel) or ("public" if row.text("max_access_level") else "internal")
    return imported_rows.put(
        tx,
        "api_keys",
        id=row.required("id"),
        principal=row.text("principal"),
        namespaces=json.dumps(namespaces),
        max_access_level=level,
        created_at=row.time("created_at") or tx.now,
        expires_at=row.time("expires_at", if_unreadable=tx.now),
        revoked_at=row.time("revoked_at", if_unreadable=tx.now),
        last_used_at=row.time("last_used_at"),
        token_hash=row.required("token_hash"),
    )


def _target(tx: Transaction, row: Row) -> bool:
    target = webhooks.Target(
        id=row.required("id"),
        url=row.required("url"),
        secret=row.text("secret") or None,
        events="".join(row.text("events", "*").split()),
        scope=row.text("scope") or None,
        namespace=row.text("namespace") or None,
        ceiling=EVERYTHING.ceiling,
        created_at=row.time("created_at") or tx.now,
        active=bool(row.count("active", 1)),
        failure_count=row.count("failure_count"),
        circuit_open_until=row.time("circuit_open_until"),
        last_delivery_at=row.time("last_delivery_at"),
    )
    return imported_rows.put(tx, "webhook_targets", **target._asdict())


def _delivery(tx: Transaction, row: Row) -> bool:
    if all(target.id != row.text("target_id") for target in webhooks.targets(tx)):
        raise Unusable(f"its target {row.text('target_id')} is gone")
    return imported_rows.put(
        tx,
        "webhook_deliveries",
        id=row.required("id"),
        target=row.text("target_id"),
        event=row.required("event_type"),
        payload=row.required("payload"),
        status=row.label("status", webhooks.Status) or "dead",
        attempts=row.count("attempts"),
        due_at=row.time("delivered_at") or row.time("next_attempt_at") or tx.now,
        last_error=row.spelling("last_error"),
    )


def _access(tx: Transaction, row: Row) -> bool:
    """The log outlives deleted memories, and then says nothing."""
    key, kind, at = (
        imported_rows.key_of(tx, row.text("memory_id")),
        row.text("access_type", "get"),
        row.time("accessed_at"),
    )
    return bool(key and at) and imported_rows.put(tx, "accesses", memory=key, kind=kind, at=at)


def _search(tx: Transaction, row: Row) -> bool:
    query, total, at = row.text("query"), row.count("results_count"), row.time("created_at")
    if not (query and at):
        return False
    scope, namespace = row.label("scope", Scope), row.text("namespace")
    search_log.save(tx, [search_log.Search(query, scope, namespace, EVERYTHING.ceiling, total, total > 0, at)])
    return True
