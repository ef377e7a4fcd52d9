"""The people, tools and other things that memories name, and how they relate."""

from typing import Annotated, Literal, NotRequired

from pydantic import Field, StringConstraints
from typing_extensions import TypedDict

from memwell.graph.communities import communities as find_communities
from memwell.graph.walk import around, idf_strength, strength
from memwell.operations.core.context import Context
from memwell.operations.core.parameters import MemoryId, Name, between, doc
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import Reply, entity_id
from memwell.operations.writing.secrets import without_secrets
from memwell.records import EntityType, Mention
from memwell.storage import derived_links, entities, memories
from memwell.storage.engine import Transaction
from memwell.storage.entities import Entity
from memwell.storage.filters import LIVE, TOP_LEVEL, deriving_for
from memwell.text.entities import GENERIC_TYPES, normalized

RelationshipType = Literal[
    "uses",
    "created_by",
    "depends_on",
    "related_to",
    "part_of",
    "works_with",
    "manages",
    "reports_to",
    "member_of",
    "works_on",
    "owns",
    "follows",
]
EntityName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]

# Evidence for a relationship is counted in this many of an entity's memories.
_EVIDENCE_SAMPLE = 1_000
_MOST_MEMORIES = 50
_DECLARED_CONFIDENCE = 0.9


class EntityRecord(TypedDict):
    id: str
    name: str
    mention_count: int


class RelationshipRecord(TypedDict):
    target_entity: str
    type: str
    strength: float
    evidence_count: int
    idf_strength: float
    direction: NotRequired[Literal["out", "in"]]


class GraphEntity(EntityRecord):
    type: EntityType
    depth: int
    relationships: list[RelationshipRecord]


class MentioningMemory(TypedDict):
    id: str
    title: str | None
    namespace: str | None


class EntityGraph(Reply):
    entities: list[GraphEntity]
    memories: list[MentioningMemory]
    total_entities: int
    total_relationships: int


@operation("memory_graph", Effect.READ, tool_set="full")
def graph(
    context: Context,
    entity: Annotated[Name, doc("A name or alias. Default: the most mentioned entities")] | None = None,
    *,
    entity_type: EntityType | None = None,
    depth: Annotated[int, between(1, 3, 1)] = 1,
    include_memories: bool = True,
    limit: Annotated[int, between(1, 200, 20)] = 20,
) -> EntityGraph:
    """See what a person, service, tool, file or ticket is connected to, and which memories mention it."""
    with context.snapshot() as tx:
        if entity:
            start = [known.entity for known in entities.resolve(tx, [normalized(entity)]).values()]
        elif entity_type:
            start = [found.entity for found in entities.describe(tx, type=entity_type)[:limit]]
        else:
            start = entities.most_mentioned(tx, limit)
        depths, ties = around(tx, start, LIVE, depth=depth if entity else 0, most=limit, sample=_EVIDENCE_SAMPLE)
        found = {one.entity: one for one in entities.describe(tx, list(depths))}
        mentioning = entities.mentioned_in(tx, list(found), _MOST_MEMORIES) if include_memories else []

    relationships: dict[str, list[RelationshipRecord]] = {name: [] for name in found}
    ties = [tie for tie in ties if tie.source in found and tie.target in found]
    for tie in ties:
        for own, other in ((tie.source, tie.target), (tie.target, tie.source)):
            record: RelationshipRecord = {
                "target_entity": found[other].name,
                "type": tie.type,
                "strength": round(strength(tie.evidence), 4),
                "evidence_count": tie.evidence,
                "idf_strength": round(idf_strength(tie.evidence, found[own].mentions, found[other].mentions), 4),
            }
            if tie.type != "co_occurs":
                record["direction"] = "out" if own == tie.source else "in"
            relationships[own].append(record)
    return {
        "entities": [
            {**_record(one), "type": one.type, "depth": depths[one.entity], "relationships": relationships[one.entity]}
            for one in sorted(found.values(), key=lambda one: depths[one.entity])
        ],
        "memories": [{"id": one.id, "title": one.title, "namespace": one.namespace or None} for one in mentioning],
        "total_entities": len(found),
        "total_relationships": len(ties),
    }


def _record(entity: Entity) -> EntityRecord:
    return {"id": entity_id(entity.entity), "name": entity.name, "mention_count": entity.mentions}


class NamedEntity(TypedDict):
    name: EntityName
    type: EntityType
    aliases: NotRequired[Annotated[list[EntityName], Field(max_length=50)]]


class Relationship(TypedDict):
    source: EntityName
    target: EntityName
    type: RelationshipType


class RecordedEntities(Reply):
    entities_created: int
    entities_updated: int
    relationships_created: int
    aliases_added: int


@operation("memory_extract_entities", Effect.WRITE, tool_set="full")
def extract_entities(
    context: Context,
    memory_id: MemoryId,
    *,
    entities: Annotated[list[NamedEntity], Field(min_length=1, max_length=500)],
    relationships: Annotated[list[Relationship], Field(max_length=1_000), doc("Between names in entities")]
    | None = None,
) -> RecordedEntities:
    """Record the people, teams, tools and other things that you see in a memory, and how they relate.

    Later memories that name them, or an alias, are linked by themselves.
    """
    named, related = without_secrets(context, (entities, relationships or []))
    with context.write() as tx:
        return _record_entities(context, tx, memory_id, named, related)


def _record_entities(
    context: Context, tx: Transaction, id: str, named: list[NamedEntity], related: list[Relationship]
) -> RecordedEntities:
    memory = memories.require(tx, id)
    memory = memories.require(tx, memory.parent_id) if memory.parent_id else memory
    keys = {normalized(name) for item in named for name in (item["name"], *item.get("aliases", ()))}
    with deriving_for(tx, memory):
        known = entities.resolve(tx, list(keys))
        aliased = [found.entity for key, found in known.items() if found.entity != key]
        types = {found.entity: found.type for found in entities.describe(tx, aliased)}
        mentions = {}
        for item in named:
            key = normalized(item["name"])
            if key in known and known[key].entity != key and _types_conflict(item["type"], types[known[key].entity]):
                # It is spelt like an alias, but is another kind of thing, and a real name wins.
                del known[key]
            entity, name = key, item["name"]
            if key in known and known[key].entity != key:
                entity, name, *_ = known[key]
            mentions[key] = Mention(entity, name, item["type"], _DECLARED_CONFIDENCE)
        earlier = {entity for _, entity, _ in entities.of_memories(tx, [memory.key])}
        entities.declare(tx, memory, list(mentions.values()))
        derived_links.link_co_occurring(
            tx, memory, [one.entity for one in mentions.values() if one.entity not in earlier]
        )

    aliases: dict[str, str] = {}
    for item in named:
        for alias in map(normalized, item.get("aliases", ())):
            if alias not in known and alias not in mentions and alias not in aliases:
                aliases[alias] = mentions[normalized(item["name"])].entity
                entities.add_alias(tx, memory, alias, aliases[alias])
    names = {key: mention.entity for key, mention in mentions.items()} | aliases
    triples = {
        (names.get(normalized(one["source"])), names.get(normalized(one["target"])), one["type"]) for one in related
    }
    counted = 0
    for source, target, type in triples:
        if source and target and source != target:
            entities.relate(tx, memory, source, target, type)
            counted += 1
        else:
            context.warn("A relationship was left out: its ends must be two different names from `entities`.")
    return {
        "entities_created": len(mentions.keys() - known.keys()),
        "entities_updated": len(mentions.keys() & known.keys()),
        "relationships_created": counted,
        "aliases_added": len(aliases),
    }


def _types_conflict(one: EntityType, other: EntityType) -> bool:
    return one != other and one not in GENERIC_TYPES and other not in GENERIC_TYPES


class Community(TypedDict):
    community_id: int
    size: int
    top_entities: list[EntityRecord]
    member_memory_ids: list[str]


class Communities(Reply):
    communities: list[Community]
    total_communities: int
    returned: int
    instruction: str


@operation("memory_communities", Effect.READ, tool_set="full")
def communities(
    context: Context,
    *,
    limit: Annotated[int, between(1, 200, 20)] = 20,
    min_size: Annotated[int, between(1, 1000, 1)] = 1,
) -> Communities:
    """Get an overview of a store: its entities clustered into themes, the largest first."""
    with context.snapshot() as tx:
        found = {one.entity: one for one in entities.describe(tx)}
        groups = find_communities(list(found), entities.all_relationships(tx))
        shown: list[Community] = [
            {
                "community_id": number,
                "size": len(group),
                "top_entities": [_record(found[name]) for name in group[:5]],
                "member_memory_ids": _member_memory_ids(tx, group, 20),
            }
            for number, group in enumerate(groups[:limit])
            if len(group) >= min_size
        ]
    return {
        "communities": shown,
        "total_communities": len(groups),
        "returned": len(shown),
        "instruction": "Read a few members of each community with memory_get, and name its theme in a few words.",
    }


def _member_memory_ids(tx: Transaction, group: list[str], limit: int) -> list[str]:
    ids: dict[str, None] = {}
    for name in group[:limit]:
        ids |= dict.fromkeys(id for _, id in entities.mentioning(tx, name, limit, TOP_LEVEL))
    return list(ids)[:limit]
