"""Databases of mcp-memory-graph, built from the description of its format. That product did not write them."""

import hashlib
import json
from contextlib import closing

import apsw

# Each table's columns, by the schema version that added them.
LAYOUT = {
    "schema_meta": {1: "key value"},
    "memories": {
        1: "id scope namespace title content document_type source author department access_level language tags "
        "metadata parent_id chunk_index version created_at updated_at expires_at",
        3: "access_count last_accessed_at importance_score confidence_score",
        4: "superseded_at condensation_level condensed_at provenance provenance_detail",
        6: "valid_from valid_to tx_expired",
        7: "stability",
        9: "agent_id",
        10: "content_hash signature pubkey signed_at",
        11: "revalidation_status embedding_model embedding_dim",
        19: "volatility verification_tier verification_detail",
    },
    "memory_versions": {1: "id memory_id version content title metadata changed_by changed_at"},
    "vault_sync_meta": {2: "vault_path file_path mtime_ms memory_id synced_at", 10: "content_hash"},
    "memory_access_log": {3: "id memory_id access_type query_text result_rank score accessed_at"},
    "ingest_source_tracking": {
        3: "id source_path source_hash content_length memory_id chunk_ids ingested_at last_checked_at status",
        18: "namespace",
    },
    "memory_originals": {4: "memory_id original_content original_title preserved_at"},
    "memory_conflicts": {
        4: "id old_memory_id new_memory_id conflict_type description resolved_at resolved_by",
        14: "scope namespace",
    },
    "entities": {
        4: "id name normalized_name type description metadata mention_count first_seen_at last_seen_at",
        14: "scope namespace",
    },
    "entity_aliases": {4: "id entity_id alias normalized_alias source", 14: "scope namespace"},
    "entity_relationships": {
        4: "id source_entity_id target_entity_id type strength evidence_count first_seen_at last_seen_at metadata",
        14: "scope namespace",
    },
    "memory_entities": {4: "memory_id entity_id role extracted_by confidence"},
    "memory_links": {
        5: "id source_memory_id target_memory_id relation confidence confidence_score source_kind evidence_count "
        "created_at last_seen_at metadata",
        6: "valid_from valid_to tx_expired",
        14: "scope namespace",
    },
    "core_memory": {8: "scope namespace content char_limit updated_at"},
    "webhook_targets": {
        11: "id url secret events scope namespace active failure_count circuit_open_until created_at last_delivery_at"
    },
    "webhook_deliveries": {
        11: "id target_id event_type payload status attempts next_attempt_at last_error created_at delivered_at"
    },
    "search_log": {15: "id query results_count top_confidence scope namespace cwd created_at"},
    "api_keys": {
        16: "id principal token_hash namespaces max_access_level expires_at created_at revoked_at last_used_at"
    },
}

FEBRUARY, MARCH = "2026-02-03T09:15:00.000Z", "2026-03-01 08:00:00"
TOKEN = "mcpm_" + "A" * 43
NOTE = "The kiln is fired on Fridays."
REFUNDS = "Refunds above 500 € need a second approver."
PUBLIC_KEY = """\
-----BEGIN PUBLIC KEY-----
MCowBQYDK2VwAyEAA6EHv/POEL4dcN0Y50vAmWfk1jCbpQ1fHdyGZBJVMbg=
-----END PUBLIC KEY-----
"""
SIGNED = {
    "namespace": "café",
    "content_hash": hashlib.sha256(REFUNDS.encode()).hexdigest(),
    "signature": "ocPAZdKcvIK9ACN2as/r90Bjm+2GBqGLQsiAsAdsx6qTYG0L/lxoiMdVSdO0CTiLabl746es8uU+KVTgZKMJCA==",
    "pubkey": PUBLIC_KEY,
    "signed_at": FEBRUARY,
    "valid_from": FEBRUARY,
}


def memory(id, content, **fields):
    usual = {"scope": "project", "namespace": "shop", "access_level": "internal", "version": 1}
    return {"id": id, "content": content, "created_at": FEBRUARY, "updated_at": FEBRUARY} | usual | fields


def sample(vault="/nowhere"):
    """Rows of every kind, by table."""

    def entity(id, name, type):
        return {"id": id, "name": name, "type": type, "namespace": ""}

    def mention(memory, entity):
        return {"memory_id": memory, "entity_id": entity, "extracted_by": "llm", "confidence": 0.9}

    synced = json.dumps({"vault_path": str(vault), "file_path": "Kiln.md", "links": ["Glaze"]})
    pair = {"source_entity_id": "team", "target_entity_id": "ledger", "evidence_count": 3}
    return {
        "memories": [
            memory("part", "Drain the pool before a restart.", parent_id="runbook", chunk_index=0),
            memory("runbook", "Drain the pool before a restart. Then wait.", source="runbook.md"),
            memory("old", "Orders are kept in MongoDB.", superseded_at=MARCH),
            memory("new", "Orders are kept in PostgreSQL.", created_at=MARCH, updated_at=MARCH, tags='["db"]'),
            memory("edited", "The pool holds 50.", version=2, updated_at=MARCH, condensation_level="one_liner"),
            memory("signed", REFUNDS, **SIGNED),
            memory("open", "The shop opens at nine.", access_level="public", namespace=None, scope="global"),
            memory("odd", "Odd values", tags="[broken", metadata="{", access_level="secret", scope="galaxy"),
            memory("kiln", NOTE, title="Kiln", provenance="vault_sync", metadata=synced, access_count=7),
        ],
        "memory_versions": [
            {"memory_id": "edited", "version": 1, "content": "The pool holds 20.", "changed_at": MARCH}
        ],
        "memory_originals": [{"memory_id": "edited", "original_content": "The pool holds 50 connections at most."}],
        "ingest_source_tracking": [{"source_path": "docs/runbook.md", "memory_id": "runbook", "status": "current"}],
        "memory_links": [
            {
                "source_memory_id": "new",
                "target_memory_id": "edited",
                "relation": "derived_from",
                "confidence": "EXTRACTED",
                "evidence_count": 4,
            }
        ],
        "memory_conflicts": [
            {"id": "c", "old_memory_id": "old", "new_memory_id": "new", "conflict_type": "superseded"}
        ],
        "entities": [entity("team", "Payments", "team"), entity("ledger", "Ledger", "project")],
        "memory_entities": [mention("new", "team"), mention("new", "ledger"), mention("edited", "ledger")],
        "entity_aliases": [{"entity_id": "ledger", "alias": "Books"}],
        "entity_relationships": [pair | {"type": "owns"}],
        "core_memory": [{"scope": "project", "namespace": "shop", "content": "Answer briefly.", "char_limit": 2000}],
        "vault_sync_meta": [
            {
                "vault_path": str(vault),
                "file_path": "Kiln.md",
                "memory_id": "kiln",
                "content_hash": hashlib.sha256(NOTE.encode()).hexdigest(),
            }
        ],
        "api_keys": [
            {
                "id": "k",
                "principal": "till",
                "namespaces": '["shop"]',
                "token_hash": hashlib.sha256(TOKEN.encode()).hexdigest(),
            }
        ],
        "webhook_targets": [{"id": "t", "url": "https://receiver.example.org/", "events": "*", "active": 1}],
        "webhook_deliveries": [
            {"id": "d", "target_id": "t", "event_type": "memory.created", "payload": "{}", "status": "pending"}
        ],
        "memory_access_log": [{"memory_id": "kiln", "access_type": "get", "accessed_at": MARCH}],
        "search_log": [{"query": "zebra", "results_count": 0, "created_at": at} for at in (FEBRUARY, MARCH)],
    }


def build(path, rows, version=19, *, leave_in_log=False):
    """Write the rows that the version has a table for, and return how many that is."""
    written = 0
    with closing(apsw.Connection(str(path))) as connection:
        connection.pragma("journal_mode", "WAL")
        connection.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, leave_in_log)
        with connection:
            for table, added in LAYOUT.items():
                columns = [name for since, names in added.items() if since <= version for name in names.split()]
                if not columns:
                    continue
                connection.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
                values = [[row.get(name) for name in columns] for row in rows.get(table, ())]
                connection.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})", values)
                written += len(values)
            connection.execute("INSERT INTO schema_meta VALUES ('schema_version', ?)", (str(version),))
            connection.execute("CREATE VIRTUAL TABLE memories_fts USING fts5(title, content)")
            # As in a real file, the module that this table needs is not there.
            connection.pragma("writable_schema", "ON")
            definition = "CREATE VIRTUAL TABLE memories_vec USING vec0(embedding float[384])"
            connection.execute(
                "INSERT INTO sqlite_schema VALUES ('table', ?1, ?1, 0, ?2)", ("memories_vec", definition)
            )
    return written
