"""Copies the remaining tables: core memory, vault state, keys, webhooks and logs."""

import json

from memwell.errors import InvalidInput
from memwell.importers.memory_graph.rows import SourceRow, Transfer, UnusableRow
from memwell.records import EVERYTHING, AccessLevel, Scope
from memwell.storage import imported_rows, memories, search_log, vault_files, webhooks
from memwell.storage.core_memory import CHAR_LIMIT
from memwell.storage.engine import Transaction
from memwell.storage.vault_files import VaultFile
from memwell.text.unicode import normalize
from memwell.vault.folder import is_named_by_id, located
from memwell.workspace.projects import real_path


def copy_tables(transfer: Transfer) -> None:
    transfer.copy_table("core memory blocks", "core_memory", _copy_core_block)
    transfer.copy_table("vault files", "vault_sync_meta", _copy_vault_file)
    transfer.copy_table("API keys", "api_keys", _copy_api_key)
    transfer.copy_table("webhook targets", "webhook_targets", _copy_webhook_target)
    transfer.copy_table("webhook deliveries", "webhook_deliveries", _copy_delivery, "ORDER BY rowid")
    transfer.copy_table("accesses", "memory_access_log", _copy_access, "ORDER BY rowid")
    transfer.copy_table("searches", "search_log", _copy_search, "ORDER BY rowid")


def _copy_core_block(tx: Transaction, row: SourceRow) -> bool:
    return imported_rows.insert_if_new(
        tx,
        "core_memory",
        scope=row.label("scope", Scope) or "global",
        namespace=row.text("namespace"),
        char_limit=row.count("char_limit") or CHAR_LIMIT,
        updated_at=row.time("updated_at") or tx.now,
        content=row.text("content"),
    )


def _copy_vault_file(tx: Transaction, row: SourceRow) -> bool:
    try:
        vault = str(real_path(located(row.required("vault_path"))))
    except InvalidInput:
        raise UnusableRow("it has no vault_path") from None
    path, id = normalize("NFC", row.required("file_path")), row.required("memory_id")
    memory = memories.with_id(tx, id)
    file = VaultFile(vault, path, id, memory.namespace if memory else "", "read" if is_named_by_id(path) else "own")
    state = vault_files.state_of(memory) if memory and file.kind == "own" else ""
    file = file._replace(hash=row.text("content_hash"), state=state, synced_at=row.time("synced_at") or tx.now)
    return imported_rows.insert_if_new(tx, "vault_files", **file._asdict())


def _copy_api_key(tx: Transaction, row: SourceRow) -> bool:
    """A value that cannot be read must never give the key more rights."""
    namespaces = [name for name in row.parsed("namespaces", []) if name and isinstance(name, str)]
    if not namespaces:
        raise UnusableRow("its namespaces cannot be read")
    level = row.label("max_access_level", AccessLevel) or ("public" if row.text("max_access_level") else "internal")
    return imported_rows.insert_if_new(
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


def _copy_webhook_target(tx: Transaction, row: SourceRow) -> bool:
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
    return imported_rows.insert_if_new(tx, "webhook_targets", **target._asdict())


def _copy_delivery(tx: Transaction, row: SourceRow) -> bool:
    if all(target.id != row.text("target_id") for target in webhooks.targets(tx)):
        raise UnusableRow(f"its target {row.text('target_id')} is gone")
    return imported_rows.insert_if_new(
        tx,
        "webhook_deliveries",
        id=row.required("id"),
        target=row.text("target_id"),
        event=row.required("event_type"),
        payload=row.required("payload"),
        status=row.label("status", webhooks.Status) or "dead",
        attempts=row.count("attempts"),
        due_at=row.time("delivered_at") or row.time("next_attempt_at") or tx.now,
        last_error=row.text_or_none("last_error"),
    )


def _copy_access(tx: Transaction, row: SourceRow) -> bool:
    """The source keeps the accesses of deleted memories too. Those are skipped."""
    key = imported_rows.key_of(tx, row.text("memory_id"))
    kind, at = row.text("access_type", "get"), row.time("accessed_at")
    return bool(key and at) and imported_rows.insert_if_new(tx, "accesses", memory=key, kind=kind, at=at)


def _copy_search(tx: Transaction, row: SourceRow) -> bool:
    query, total, at = row.text("query"), row.count("results_count"), row.time("created_at")
    if not (query and at):
        return False
    scope, namespace = row.label("scope", Scope), row.text("namespace")
    search_log.save(tx, [search_log.Search(query, scope, namespace, EVERYTHING.ceiling, total, total > 0, at)])
    return True
