"""A store that holds every kind of record."""

from memwell.operations.admin import api_keys
from memwell.records import EVERYTHING

TEXT = "The database pool size is 20"
AWKWARD = "nul\0 mark\uffff both\uffff\0 zero\uffff0 \\ \" ' {a,b} :name $1 %s"


def fill(runtime):
    """Put rows into every table, if signing and webhooks are on. Returns a note's id and a key's token."""

    def call(tool, **arguments):
        return runtime.call(tool, arguments)

    database = runtime.store().database
    with database.write(EVERYTHING) as tx:
        tx.run("INSERT INTO projects VALUES ('/shop', 'shop', NULL, NULL)")
        tx.run("""
            INSERT INTO webhook_targets (id, url, events, ceiling, created_at, active, failure_count)
            VALUES ('target', 'https://receiver.invalid', '*', 'restricted', 0, TRUE, 0)
        """)
    pool = call("memory_store", content=f"{TEXT} [[Runbook]]", tags=["db"], metadata={"a": 0.1})["memory"]["id"]
    other = call("memory_store", content=AWKWARD)["memory"]["id"]
    call("memory_update", id=pool, coexists_with=[other])
    call("memory_update", id=other, recall_when=[])
    call("memory_forget", id=other)
    call("memory_restore", id=other)
    call("memory_ingest", content="Drain the queue first. " * 60, title="Runbook", source="wiki")
    call("memory_condense", memories=[{"id": pool, "summary": "The pool size is 20 [[Runbook]]"}])
    entities = [{"name": "Platform", "type": "team", "aliases": ["Infra"]}, {"name": "Pool", "type": "tool"}]
    ties = [{"source": "Platform", "target": "Pool", "type": "owns"}]
    call("memory_extract_entities", memory_id=pool, entities=entities, relationships=ties)
    call("memory_entity_edit", action="rename", entity="Platform", to="Platform team")
    call("memory_store", content="Mail is caught outside production", recall_when=["no email arrives"])
    call("core_memory_append", text="Answer briefly")
    call("memory_search", query="pool")
    call("store_memory", content="Backups run nightly", tags=["ops"])
    call("snapshot_create")
    with database.write(EVERYTHING) as tx:
        tx.run("INSERT INTO inherited_tags VALUES ('ops', 2)")
        tx.run("INSERT INTO taken_over VALUES ('/old/memory.db')")
        tx.run("INSERT INTO reads SELECT min(key), 1, 1 FROM memories WHERE TRUE ON CONFLICT DO NOTHING")
        tx.run("""
            INSERT INTO cases (id, kind, memory, description, created_at, resolved_at)
            SELECT 'case', 'earlier_merge', min(key), 'Looked at', 0, 0 FROM memories
        """)
        tx.run("INSERT INTO actions (id, actor, description, created_at) VALUES ('action', '', 'Tidied', 0)")
        tx.run("INSERT INTO action_memories SELECT min(a.number), min(m.key), NULL, '[]' FROM actions a, memories m")
        tx.run("INSERT INTO action_steps (action, kind, detail) SELECT min(number), 'stale', '{}' FROM actions")
        tx.run("INSERT INTO unhelpful SELECT '', 'prompt', min(key), '1f' FROM memories")
        tx.run("INSERT INTO carried VALUES (-9000000000000000000)")
        tx.run(
            "INSERT INTO vault_states (memory, vault, was_written, version, fields) "
            "SELECT min(key), '/vault', TRUE, 1, '{}' FROM memories"
        )
        tx.run("INSERT INTO mirrors VALUES ('/vault', 0)")
        tx.run("INSERT INTO vault_files VALUES ('/vault', 'a.md', 'a', '', 'own', FALSE, '', '', '', 0)")
        tx.run(
            "INSERT INTO recalls (id, at, hook, session, namespace, tokens, reason) VALUES ('r', 0, '', '', '', 1, '')"
        )
        tx.run("INSERT INTO cues SELECT 'file', '', 'pool.py', min(key) FROM memories")
    call("memory_import", data=[{"id": "waits", "content": "Invoices go out monthly"}])
    runtime.store().usage.flush(wait=True)
    return pool, api_keys.create_key(database, "on-call", ["shop"], "internal")[1]
