"""The least that each tool must be given, on a store that holds `NOTES`."""

from memwell.operations.all_tools import TOOLS

NOTES = [{"id": id, "content": f"Łódź has a pool of 20 in hall {id}"} for id in "abc"]

# By the name of the parameter.
_USUAL = {"id": "a", "content": "A note", "query": "pool", "vault_path": "~"}
_PARTICULAR = {
    "memory_ingest": {"content": "A document"},
    **{name: {"vault_path": "~"} for name in ("vault_sync", "vault_status", "memory_export_vault")},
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
    "memory_entity_edit": {"action": "rename", "entity": "Łódź", "to": "Lodz"},
    "memory_session_note": {"session_id": "s", "text": "Started"},
    "core_memory_append": {"text": "Answer briefly"},
    "core_memory_replace": {"old_text": "briefly", "new_text": "in full"},
}


def required(tool):
    return _PARTICULAR.get(tool) or {name: _USUAL[name] for name in TOOLS[tool].schema.get("required", ())}
