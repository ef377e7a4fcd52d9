"""Recording the entities and relationships that an agent sees in a memory."""

from typing import Annotated, NotRequired

from pydantic import Field, StringConstraints
from typing_extensions import TypedDict

from memwell.operations.core.context import Context
from memwell.operations.core.results import Reply
from memwell.records import EntityType, Mention, RelationshipType
from memwell.storage import derived_links, entities, memories
from memwell.storage.engine import Transaction
from memwell.storage.filters import deriving_for
from memwell.text.entities import GENERIC_TYPES, normalized

EntityName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]

_DECLARED_CONFIDENCE = 0.9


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


def record_entities(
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
