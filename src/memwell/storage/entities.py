"""Entities, which are worked out from the mentions that a caller may see."""

from collections.abc import Sequence
from typing import NamedTuple

from memwell.records import EVERYTHING, EntityType, Filter, Memory, Mention
from memwell.storage import memories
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


class Relationship(NamedTuple):
    """A relationship between two entities."""

    source: str
    target: str
    type: str
    evidence: int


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


def mentioned_in(tx: Transaction, names: Sequence[str], limit: int) -> list[Memory]:
    """The most important live memories that mention any of these entities."""
    source = """(
        SELECT DISTINCT x.memory FROM each(:names) AS n CROSS JOIN mentions x WHERE x.entity = n.value
    ) AS mentioning CROSS JOIN memories m"""
    ending = "ORDER BY m.importance_score DESC, m.key DESC LIMIT :limit"
    return memories.select(
        tx, LIVE, "m.key = mentioning.memory", source=source, ending=ending, names=names, limit=limit
    )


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


def count_mentions(tx: Transaction, names: Sequence[str], at_most: int) -> dict[str, int]:
    seen, parameters = _of_passing_memory(tx, ANY_STATE)
    sql = f"""
        SELECT n.value, (SELECT coalesce(sum(times), 0) FROM (
            SELECT x.times FROM mentions x WHERE x.entity = n.value AND {seen} LIMIT :at_most
        ) AS counted) FROM each(:names) AS n
    """
    return {name: int(count) for name, count in tx.rows(sql, names=names, at_most=at_most, **parameters)}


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


def relationships(tx: Transaction, entity: str, sample: int, wanted: Filter = LIVE) -> list[Relationship]:
    """An entity's relationships, by the evidence of at most `sample` of the memories that mention it."""
    keys = [key for key, _ in mentioning(tx, entity, sample, wanted)]
    # The empty concatenation keeps the planner from reading all of the entity's mentions for each memory.
    sql = """
        SELECT a.entity, b.entity, 'co_occurs', count(*)
        FROM each(:keys) AS k CROSS JOIN mentions a CROSS JOIN mentions b
        WHERE a.memory = k.value AND a.entity || '' = :entity AND a.is_leading
          AND b.memory = k.value AND b.is_leading AND b.entity <> :entity
        GROUP BY a.entity, b.entity
        UNION ALL
        SELECT r.source, r.target, r.type, sum(r.times) FROM each(:keys) AS k CROSS JOIN relationships r
        WHERE r.memory = k.value AND :entity IN (r.source, r.target) GROUP BY r.source, r.target, r.type
    """
    return sorted(map(Relationship._make, tx.rows(sql, keys=keys, entity=entity)))


def all_relationships(tx: Transaction) -> list[Relationship]:
    """Every relationship that a live memory supports, once."""
    mentioned, parameters = _of_passing_memory(tx, LIVE, "a")
    declared, _ = _of_passing_memory(tx, LIVE, "r")
    sql = f"""
        SELECT a.entity, b.entity, 'co_occurs', count(*) FROM mentions a CROSS JOIN mentions b
        WHERE a.is_leading AND b.memory = a.memory AND b.is_leading AND b.entity > a.entity AND {mentioned}
        GROUP BY a.entity, b.entity
        UNION ALL
        SELECT r.source, r.target, r.type, sum(r.times) FROM relationships r WHERE {declared}
        GROUP BY r.source, r.target, r.type
    """
    return [Relationship._make(row) for row in tx.rows(sql, **parameters)]


def neglected(tx: Transaction, wanted: Filter, limit: int) -> list[tuple[str, int, int]]:
    """Entities with three or more mentions and at most one live memory: the name and those two counts."""
    condition, parameters = where(tx.view, wanted._replace(with_retired=True))
    live = "sum(CASE WHEN m.valid_to IS NULL THEN 1 ELSE 0 END)"
    sql = f"""
        SELECT min(x.name), sum(x.times), {live} FROM mentions x CROSS JOIN memories m
        WHERE m.key = x.memory AND {condition} GROUP BY x.entity HAVING sum(x.times) >= 3 AND {live} <= 1
        ORDER BY sum(x.times) DESC, x.entity LIMIT :limit
    """
    return tx.rows(sql, limit=limit, **parameters)
