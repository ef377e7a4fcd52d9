"""What the write path derives from a memory's text: its mentions, and its links to other memories."""

from collections import Counter
from collections.abc import Sequence

from memwell.records import Filter, Memory
from memwell.storage import entities, links, memories
from memwell.storage.engine import Transaction
from memwell.storage.filters import TOP_LEVEL, deriving_for, where
from memwell.text.sameness import folded
from memwell.text.wikilinks import wikilink_targets

_MOST_CO_OCCURRING = 25

# The keys of the nearest memories, and their cosines.
Similar = Sequence[tuple[int, float]]


def connect(tx: Transaction, memory: Memory, similar: Similar | None) -> None:
    """Link a top-level memory. Without `similar`, it is queued until it has vectors."""
    with deriving_for(tx, memory):
        found = entities.named_in(tx, f"{memory.title or ''}\n{memory.content}")
        entities.add_detected(tx, memory, found)
        link_co_occurring(tx, memory, [mention.entity for mention in found])
    link_by_title(tx, memory)
    if similar is None:
        queue(tx, memory)
    else:
        links.add(tx, "similar_to", ((memory.key, key, cosine) for key, cosine in similar))


def queue(tx: Transaction, memory: Memory) -> None:
    tx.run("INSERT INTO unlinked (memory) VALUES (:key) ON CONFLICT DO NOTHING", key=memory.key)


def disconnect(tx: Transaction, memory: Memory, *, is_renamed: bool) -> None:
    """Drop what was derived from a text that has changed. What an agent declared stays."""
    entities.remove_detected(tx, memory)
    tx.run("DELETE FROM wikilinks WHERE memory = :key", key=memory.key)
    links.remove(tx, memory, "source", "similar_to", "co_occurs", "links_to")
    links.remove(tx, memory, "target", "similar_to", "co_occurs")
    if is_renamed:
        links.remove(tx, memory, "target", "links_to")


def drop_aliases(tx: Transaction, memory: Memory) -> None:
    """Drop the aliases of a memory that is about to be erased, and detect again the mentions that they led to.

    Otherwise those mentions would keep a name that only the erased memory contained.
    """
    sql = """
        SELECT DISTINCT x.memory FROM aliases a CROSS JOIN mentions x
        WHERE a.memory = :key AND x.entity = a.entity AND x.memory <> :key AND NOT x.is_declared
    """
    keys = [key for (key,) in tx.rows(sql, key=memory.key)]
    tx.run("DELETE FROM aliases WHERE memory = :key", key=memory.key)
    if not keys:
        return
    for other in memories.by_key(tx, keys).values():
        with deriving_for(tx, other):
            found = entities.named_in(tx, f"{other.title or ''}\n{other.content}")
        entities.remove_detected(tx, other)
        entities.add_detected(tx, other, found)


def link_co_occurring(tx: Transaction, memory: Memory, names: Sequence[str]) -> None:
    """Link to the newest memories of its namespace that share an entity, those with rare ones first."""
    sharing = Counter[tuple[int, str]]()
    for name in names[: entities.LEADING]:
        others = entities.mentioning(tx, name, _MOST_CO_OCCURRING + 1, TOP_LEVEL, memory.namespace)
        sharing.update({other: 1_000 // len(others) for other in others if other[0] != memory.key})
    pairs = []
    for (key, id), _ in sharing.most_common(_MOST_CO_OCCURRING):
        # The link has no direction, so it always starts at the lower id and is stored only once.
        source, target = (memory.key, key) if memory.id < id else (key, memory.key)
        pairs.append((source, target, 0.5))
    links.add(tx, "co_occurs", pairs)


def link_by_title(tx: Transaction, memory: Memory) -> None:
    """Link the memory to the titles that its wikilinks name, and link to it those that name its title."""
    partition = Filter(memory.scope, (memory.namespace,), top_level=True)
    if titles := list(dict.fromkeys(map(folded, wikilink_targets(memory.content)))):
        sql = "INSERT INTO wikilinks SELECT value, :key FROM each(:titles) WHERE TRUE ON CONFLICT DO NOTHING"
        tx.run(sql, key=memory.key, titles=titles)
        namesakes = [memories.titled(tx, title, partition) for title in titles]
        # Where several memories have the title, the link goes to the newest.
        links.add(tx, "links_to", [(memory.key, found[-1].key, 1.0) for found in namesakes if found])
    if memory.title:
        condition, parameters = where(tx.view, partition)
        sql = f"""
            SELECT w.memory FROM wikilinks w CROSS JOIN memories m
            WHERE w.title = :title AND m.key = w.memory AND {condition} AND NOT EXISTS (
                SELECT 1 FROM links l WHERE l.source = w.memory AND l.target = :key AND l.relation = 'links_to'
            )
        """
        sources = tx.rows(sql, title=folded(memory.title), key=memory.key, **parameters)
        links.add(tx, "links_to", ((source, memory.key, 1.0) for (source,) in sources))


def unlinked(tx: Transaction, limit: int) -> list[int]:
    """The keys of memories that wait for their similarity links, newest first."""
    return [key for (key,) in tx.rows("SELECT memory FROM unlinked ORDER BY memory DESC LIMIT :limit", limit=limit)]


def link_similar(tx: Transaction, memory: Memory, similar: Similar) -> None:
    """Take a memory off the queue, unless it was edited or linked in the meantime."""
    sql = """
        DELETE FROM unlinked WHERE memory = :key AND :version = (SELECT version FROM memories WHERE key = :key)
        RETURNING memory
    """
    if tx.rows(sql, key=memory.key, version=memory.version):
        links.add(tx, "similar_to", ((memory.key, key, cosine) for key, cosine in similar))
