"""The least that each tool must be given, on a store that holds `NOTES`."""

NOTES = [{"id": id, "content": "Łódź has a pool of 20"} for id in "abc"]

_BY_ID = ("get", "update", "related", "versions", "history", "restore", "unlinked_mentions")

REQUIRED = {
    **{f"memory_{verb}": {"id": "a"} for verb in _BY_ID},
    "memory_store": {"content": "A note"},
    "memory_ingest": {"content": "A document"},
    "memory_search": {"query": "pool"},
    "memory_query": {"query": "pool"},
    "memory_delete": {"id": "b"},
    "memory_forget": {"id": "c"},
    "memory_import": {"data": []},
    "memory_template": {"document_type": "lesson"},
    "memory_lesson": {"fields": {"what": "Pin every dependency"}},
    "memory_extract_learnings": {"transcript": "Hello"},
    "memory_version_diff": {"id": "a", "from": 1},
    "memory_version_restore": {"id": "a", "version": 1},
    "memory_condense": {"memories": [{"id": "a", "summary": "Pool of 20"}]},
    "memory_extract_entities": {"memory_id": "a", "entities": [{"name": "Łódź", "type": "concept"}]},
    "memory_session_note": {"session_id": "s", "text": "Started"},
    **{tool: {"vault_path": "~"} for tool in ("vault_sync", "vault_status", "memory_export_vault")},
    "vault_search": {"vault_path": "~", "query": "pool"},
    "core_memory_append": {"text": "Answer briefly"},
    "core_memory_replace": {"old_text": "briefly", "new_text": "in full"},
}
