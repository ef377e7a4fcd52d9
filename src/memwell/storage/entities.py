"""Entities, which are worked out from the mentions that a caller may see."""

from collections.abc import Sequence
from typing import NamedTuple

from memwell.records import EVERYTHING, EntityType, Filter, Memory, Mention
from memwell.storage import changes, memories
from memwell.storage.engine import Transaction
from memwell.storage.filters import ANY_STATE, LIVE, where
from memwell.text.entities import GENERIC_TYPES, MOST_MENTIONS, mentions_in, possible_names

# This many of a memory's entities count as occurring together.
LEADING = 12

_KNOWN_CONFIDENCE = 0.7
# An entity takes its name and type from its best mention. A specific type counts most, then that an agent declared
# the mention, and then its age.
_BEST_FIRST = f"x.type IN {GENERIC_TYPES}, NOT x.is_declared, x.memory"


class Entity(NamedTuple):
    entity: str
    name: str
    type: EntityType
    mentions: int


def _of_passing_memory(tx: Transaction, wanted: Filter, table: str = "x") -> tuple[str, dict[str, object]]:
    """The condition that a row of `table` belongs to a memory which passes `wanted`."""
    if wanted == ANY_STATE and tx.view == EVERYTHING:
        return "TRUE", {}
    condition, parameters = where(tx.view, wanted)
    return f"EXISTS (SELECT 1 FROM memories m WHERE m.key = {table}.memory AND {condition})", parameters


def named_in(tx: Transaction, text: str) -> list[Mention]:
    """The entities of a text: those that the rules find, and those that the store knows by name or alias."""
    detected = mentions_in(text)
    known = resolve(tx, list({*(mention.entity for mention in detected), *possible_names(text)}))
    found: dict[str, Mention] = {}
    for mention in detected:
        resolved = known.get(mention.entity, mention)
        is_alias = resolved.entity != mention.entity
        found.setdefault(resolved.entity, resolved if is_alias else mention)
    for _, mention in sorted(known.items()):
        found.setdefault(mention.entity, mention)
    return sorted(found.values(), key=lambda mention: -mention.confidence)[:MOST_MENTIONS]


def resolve(tx: Transaction, names: Sequence[str]) -> dict[str, Mention]:
    """The entities that normalised names stand for. A real name wins over an alias."""
    seen, parameters = _of_passing_memory(tx, ANY_STATE)
    sql = f"""
        SELECT x.alias, x.entity FROM each(:names) AS n CROSS JOIN aliases x
        WHERE x.alias = n.value AND {seen} ORDER BY x.memory DESC
    """
    aliases: dict[str, str] = dict(tx.rows(sql, names=names, **parameters))
    sql = f"""
        SELECT * FROM (SELECT n.value, (
            SELECT x.type || ' ' || x.name FROM mentions x WHERE x.entity = n.value AND {seen}
            ORDER BY x.namespace, x.memory LIMIT 1
        ) AS first FROM each(:names) AS n) AS looked_up WHERE first IS NOT NULL
    """
    real = {}
    for entity, first in tx.rows(sql, names=[*names, *aliases.values()], **parameters):
        type, _, name = first.partition(" ")
        real[entity] = Mention(entity, name, type, _KNOWN_CONFIDENCE)
    resolved = {}
    for name in names:
        entity = name if name in real else aliases.get(name)
        if entity in real:
            resolved[name] = real[entity]
    return resolved


def add_detected(tx: Transaction, memory: Memory, found: Sequence[Mention]) -> None:
    sql = """
        INSERT INTO mentions VALUES (:entity, :namespace, :key, :name, :type, 1, FALSE, :is_leading)
        ON CONFLICT DO NOTHING
    """
    own = {"namespace": memory.namespace, "key": memory.key}
    tx.run_many(sql, (own | mention._asdict() | {"is_leading": n < LEADING} for n, mention in enumerate(found)))


def remove_detected(tx: Transaction, memory: Memory) -> None:
    tx.run("DELETE FROM mentions WHERE memory = :key AND NOT is_declared", key=memory.key)


def declare(tx: Transaction, memory: Memory, mentions: Sequence[Mention]) -> None:
    """Record what an agent found in a memory. That is surer than any rule, so these count first among the LEADING."""
    sql = f"""
        INSERT INTO mentions VALUES (:entity, :namespace, :key, :name, :type, 1, TRUE, TRUE)
        ON CONFLICT (entity, namespace, memory) DO UPDATE SET times = mentions.times + 1, is_declared = TRUE,
            type = CASE WHEN excluded.type IN {GENERIC_TYPES} AND mentions.type NOT IN {GENERIC_TYPES}
                THEN mentions.type ELSE excluded.type END
    """
    tx.run_many(sql, ({"namespace": memory.namespace, "key": memory.key} | mention._asdict() for mention in mentions))
    sql = """
        UPDATE mentions SET is_leading = entity IN (
            SELECT entity FROM mentions WHERE memory = :key
            ORDER BY NOT is_declared, NOT is_leading, entity LIMIT :leading
        ) WHERE memory = :key
    """
    tx.run(sql, key=memory.key, leading=LEADING)
    if mentions:
        # This tells every process to learn its names anew.
        changes.record(tx, memory, "indexed")


def add_alias(tx: Transaction, memory: Memory, alias: str, entity: str) -> None:
    sql = "INSERT INTO aliases VALUES (:alias, :key, :entity) ON CONFLICT DO NOTHING"
    tx.run(sql, alias=alias, key=memory.key, entity=entity)


def relate(tx: Transaction, memory: Memory, source: str, target: str, type: str) -> None:
    sql = """
        INSERT INTO relationships VALUES (:key, :source, :target, :type, 1)
        ON CONFLICT (memory, source, target, type) DO UPDATE SET times = relationships.times + 1
    """
    tx.run(sql, key=memory.key, source=source, target=target, type=type)


def copy_declared(tx: Transaction, absorbed: Memory, keeper: Memory) -> None:
    """Give `keeper` what agents declared about `absorbed`."""
    for table, columns, condition in (
        ("mentions", "entity, namespace, name, type, times, is_declared, is_leading", "is_declared"),
        ("aliases", "alias, entity", "TRUE"),
        ("relationships", "source, target, type, times", "TRUE"),
    ):
        sql = f"""
            INSERT INTO {table} (memory, {columns})
            SELECT :keeper, {columns} FROM {table} WHERE memory = :absorbed AND {condition} ON CONFLICT DO NOTHING
        """
        tx.run(sql, absorbed=absorbed.key, keeper=keeper.key)


def of_memories(tx: Transaction, keys: Sequence[int]) -> list[tuple[int, str, str]]:
    """The key, entity and name of each mention by these memories."""
    sql = """
        SELECT x.memory, x.entity, x.name FROM each(:keys) AS k CROSS JOIN mentions x
        WHERE x.memory = k.value ORDER BY x.memory, x.entity
    """
    return tx.rows(sql, keys=keys)


def mentioning(
    tx: Transaction, entity: str, limit: int, wanted: Filter = LIVE, namespace: str | None = None
) -> list[tuple[int, str]]:
    """The key and id of the memories that mention an entity; within a namespace, the newest first."""
    condition, parameters = where(tx.view, wanted)
    within = "TRUE" if namespace is None else "x.namespace = :own"
    sql = f"""
        SELECT m.key, m.id FROM mentions x CROSS JOIN memories m
        WHERE x.entity = :entity AND {within} AND m.key = x.memory AND {condition}
        ORDER BY x.namespace DESC, x.memory DESC LIMIT :limit
    """
    return tx.rows(sql, entity=entity, own=namespace, limit=limit, **parameters)


def mentioned_by(tx: Transaction, keys: Sequence[int]) -> list[Entity]:
    """The entities of these memories, with names, types and counts taken from these memories alone."""
    sql = f"""
        SELECT x.entity, x.name, x.type, x.times FROM each(:keys) AS k CROSS JOIN mentions x
        WHERE x.memory = k.value ORDER BY {_BEST_FIRST}
    """
    found: dict[str, Entity] = {}
    for mention in map(Entity._make, tx.rows(sql, keys=keys)):
        first = found.get(mention.entity)
        found[mention.entity] = first._replace(mentions=first.mentions + mention.mentions) if first else mention
    return list(found.values())


def describe(tx: Transaction, names: Sequence[str] | None = None, type: EntityType | None = None) -> list[Entity]:
    """These entities, or all, the most mentioned first."""
    seen, parameters = _of_passing_memory(tx, ANY_STATE)
    chosen = "TRUE" if names is None else "x.entity IN (SELECT value FROM each(:names))"
    sql = f"""
        SELECT entity, name, type, total FROM (
            SELECT x.entity, x.name, x.type, sum(x.times) OVER (PARTITION BY x.entity) AS total,
                   row_number() OVER (PARTITION BY x.entity ORDER BY {_BEST_FIRST}) AS place
            FROM mentions x WHERE {chosen} AND {seen}
        ) AS ranked WHERE place = 1 AND {"type = :type" if type else "TRUE"} ORDER BY total DESC, entity
    """
    return [Entity._make(row) for row in tx.rows(sql, names=names, type=type, **parameters)]


def most_mentioned(tx: Transaction, limit: int) -> list[str]:
    seen, parameters = _of_passing_memory(tx, ANY_STATE)
    sql = f"""
        SELECT x.entity FROM mentions x WHERE {seen} GROUP BY x.entity ORDER BY sum(x.times) DESC, x.entity
        LIMIT :limit
    """
    return [entity for (entity,) in tx.rows(sql, limit=limit, **parameters)]


def leading(tx: Transaction, keys: Sequence[int]) -> list[tuple[int, str]]:
    """The key and entity of each mention that counts as occurring together with the others of its memory."""
    sql = """
        SELECT x.memory, x.entity FROM each(:keys) AS k CROSS JOIN mentions x
        WHERE x.memory = k.value AND x.is_leading ORDER BY x.memory, x.entity
    """
    return tx.rows(sql, keys=keys)


def declared_relationships(tx: Transaction, keys: Sequence[int]) -> list[tuple[int, str, str, str, int]]:
    """The key, source, target, type and count of what agents declared about these memories."""
    sql = """
        SELECT r.memory, r.source, r.target, r.type, r.times FROM each(:keys) AS k CROSS JOIN relationships r
        WHERE r.memory = k.value ORDER BY r.memory, r.source, r.target, r.type
    """
    return tx.rows(sql, keys=keys)


def aliases(tx: Transaction) -> dict[str, str]:
    seen, parameters = _of_passing_memory(tx, ANY_STATE)
    return dict(tx.rows(f"SELECT x.alias, x.entity FROM aliases x WHERE {seen} ORDER BY x.memory DESC", **parameters))


class Edit(NamedTuple):
    # The entity that it was merged into, itself if it was renamed, or empty if it was dismissed.
    target: str
    name: str


def edits(tx: Transaction) -> dict[str, Edit]:
    seen, parameters = _of_passing_memory(tx, ANY_STATE)
    sql = f"SELECT x.entity, x.target, x.name FROM entity_edits x WHERE {seen} ORDER BY x.entity, x.memory"
    return {entity: Edit(target, name) for entity, target, name in tx.rows(sql, **parameters)}


def save_edit(tx: Transaction, entity: str, edit: Edit | None, keys: Sequence[int] = ()) -> None:
    """Replace what was decided about the entity. `keys` are those of the memories that mention it."""
    seen, parameters = _of_passing_memory(tx, ANY_STATE, "entity_edits")
    sql = f"DELETE FROM entity_edits WHERE entity = :entity AND {seen} RETURNING memory"
    earlier = [key for (key,) in tx.rows(sql, entity=entity, **parameters)]
    if edit:
        rows = ({"entity": entity, "key": key} | edit._asdict() for key in {*keys, *earlier})
        tx.run_many("INSERT INTO entity_edits VALUES (:entity, :key, :target, :name)", rows)
    for memory in memories.by_key(tx, [*keys, *earlier][:1]).values():
        changes.record(tx, memory, "indexed")


def openings(tx: Transaction, wanted: Filter, limit: int, characters: int) -> list[tuple[int, str, str]]:
    """The key, namespace, and title with the start of the text, of the newest memories."""
    condition, parameters = where(tx.view, wanted)
    sql = f"""
        SELECT m.key, m.namespace, m.title, substr(m.content, 1, CAST(:characters AS INTEGER)) FROM memories m
        WHERE {condition} ORDER BY m.key DESC LIMIT :limit
    """
    rows = tx.rows(sql, limit=limit, characters=characters, **parameters)
    return [(key, namespace, f"{title}\n\n{text}" if title else text) for key, namespace, title, text in rows]


def texts(tx: Transaction, keys: Sequence[int], characters: int) -> dict[int, str]:
    return {key: text for key, _, text in openings(tx, Filter(among=tuple(keys)), len(keys), characters)}
