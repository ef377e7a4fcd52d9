"""The memories that could still be given cues."""

from memwell.records import Filter, Memory
from memwell.storage import memories
from memwell.storage.engine import Transaction

# An agent's running notes are looked up by name, and the user's own files are not for an agent to edit in bulk.
_LACKS_CUES = """
    m.recall_when IS NULL AND NOT m.is_muted
    AND coalesce(m.document_type, '') NOT IN ('session', 'session-state', 'expertise')
    AND NOT EXISTS (SELECT 1 FROM cues_declined d WHERE d.memory = m.key)
    AND m.id NOT IN (SELECT f.memory_id FROM vault_files f WHERE f.kind = 'own')
"""


def most_used(tx: Transaction, wanted: Filter, limit: int) -> list[Memory]:
    ending = "ORDER BY m.access_count DESC, m.importance_score DESC, m.key DESC LIMIT :limit"
    return memories.select(tx, wanted._replace(unexpired_at=tx.now), _LACKS_CUES, ending=ending, limit=limit)


def decline(tx: Transaction, memory: Memory) -> None:
    tx.run("INSERT INTO cues_declined VALUES (:key) ON CONFLICT DO NOTHING", key=memory.key)
