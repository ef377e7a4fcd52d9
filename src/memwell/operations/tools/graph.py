"""The people, tools and other things that memories name, and how they relate."""

from collections import Counter
from typing import Annotated, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from memwell.errors import InvalidInput, NotFound
from memwell.operations.core.context import Context
from memwell.operations.core.finding import wait_for_indexing
from memwell.operations.core.parameters import MemoryId, Name, between, doc, top_level
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import Reply, entity_id, label_if_untitled
from memwell.operations.writing.declaring import (
    EntityName,
    NamedEntity,
    RecordedEntities,
    Relationship,
    record_entities,
)
from memwell.operations.writing.secrets import without_secrets
from memwell.records import EntityType
from memwell.storage import entities, memories
from memwell.storage.entities import Edit, Entity
from memwell.storage.filters import ANY_STATE

# Evidence for a relationship is counted in this many of an entity's memories.
_EVIDENCE_SAMPLE = 1_000
_MOST_MEMORIES = 50
_NOTES_OF_A_RELATIONSHIP = 5
_NOTES_OF_AN_EDIT = 200
_MEMBERS, _TYPICAL = 20, 3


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
    # The memories that say so.
    memory_ids: NotRequired[list[str]]


class GraphEntity(EntityRecord):
    type: EntityType
    depth: int
    relationships: list[RelationshipRecord]


class MentioningMemory(TypedDict):
    id: str
    title: str | None
    label: NotRequired[str]
    namespace: str | None


class EntityGraph(Reply):
    entities: list[GraphEntity]
    memories: list[MentioningMemory]
    total_entities: int
    total_relationships: int


@operation("memory_graph", Effect.READ, tool_set="full", command="entities")
def graph(
    context: Context,
    entity: Annotated[Name, doc("A name or alias. Default: the most mentioned entities")] | None = None,
    *,
    entity_type: EntityType | None = None,
    depth: Annotated[int, between(1, 3, 1)] = 1,
    include_memories: bool = True,
    limit: Annotated[int, between(1, 200, 20)] = 20,
) -> EntityGraph:
    """See what a part, person, team or file depends on, who looks after it, and which memories mention it."""
    from memwell.graph.entity_graph import idf_strength, strength

    with context.graph() as known:
        if entity:
            start = list(filter(None, [known.vocabulary.standing_for(known.find(entity) or "")]))
        else:
            start = known.most_mentioned(limit, entity_type)
        depths, ties = known.around(start, depth=depth if entity else 0, most=limit, sample=_EVIDENCE_SAMPLE)
        found = known.describe(list(depths))
        ties = [tie for tie in ties if tie.source in found and tie.target in found]
        nearest: dict[int, int] = {}
        for name in (name for name in depths if name in found and include_memories):
            nearest = dict.fromkeys(known.mentioning(name, _MOST_MEMORIES), depths[name]) | nearest
        notes = memories.by_key(
            known.tx, [*nearest, *(key for tie in ties for key in tie.notes[:_NOTES_OF_A_RELATIONSHIP])]
        )
    mentioning = sorted(
        map(notes.__getitem__, nearest), key=lambda one: (nearest[one.key], -one.importance_score, -one.key)
    )
    mentioning = mentioning[:_MOST_MEMORIES]
    if entity and not found:
        context.warn(
            "No entity has that name. A phrase becomes one when two notes use it; memory_search finds any text."
        )

    relationships: dict[str, list[RelationshipRecord]] = {name: [] for name in found}
    for tie in sorted(ties, key=lambda tie: tie.type == "co_occurs"):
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
                record["memory_ids"] = [notes[key].id for key in tie.notes[:_NOTES_OF_A_RELATIONSHIP]]
            relationships[own].append(record)
    return {
        "entities": [
            {**_record(one), "type": one.type, "depth": depths[one.entity], "relationships": relationships[one.entity]}
            for one in sorted(found.values(), key=lambda one: depths[one.entity])
        ],
        "memories": [
            {"id": one.id, "title": one.title, **label_if_untitled(one), "namespace": one.namespace or None}
            for one in mentioning
        ],
        "total_entities": len(found),
        "total_relationships": len(ties),
    }


def _record(entity: Entity) -> EntityRecord:
    return {"id": entity_id(entity.entity), "name": entity.name, "mention_count": entity.mentions}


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

    Other memories that name them, or an alias, are linked by themselves.
    """
    named, related = without_secrets(context, (entities, relationships or []))
    with context.write() as tx:
        return record_entities(context, tx, memory_id, named, related)


class EditedEntity(Reply):
    message: str


@operation("memory_entity_edit", Effect.WRITE, tool_set="full", command="entities")
def edit_entity(
    context: Context,
    action: Annotated[Literal["merge", "rename", "dismiss", "restore"], doc("restore takes back the other three")],
    entity: EntityName,
    to: Annotated[EntityName, doc("The entity to merge it into, or its new name")] | None = None,
) -> EditedEntity:
    """Correct the graph: join two names of one thing, rename an entity, or dismiss one that is no real name."""
    if (action in ("merge", "rename")) != bool(to):
        raise InvalidInput("Give `to` for merge and rename, and only for those.")
    to = without_secrets(context, to)
    with context.graph() as known:
        source, target = known.find(entity), known.find(to) if to else None
        if source is None or (action == "merge" and target is None):
            raise NotFound(f"No entity is called {to if source else entity}. memory_graph lists the entities.")
        standing = known.vocabulary.standing_for(target or "")
        if action == "merge" and standing in (source, ""):
            raise InvalidInput(f"{to} is the same entity already, or was dismissed.")
        if action == "rename" and target and standing != source:
            raise InvalidInput(f"{to} is another entity. To make the two one, merge them.")
        keys = known.mentioning(source, _NOTES_OF_AN_EDIT, ANY_STATE)
        name = known.vocabulary.by_entity[source].name if source in known.vocabulary.by_entity else entity
    edit, message = {
        "merge": (Edit(standing, name), f"{name} now counts as {to}."),
        "rename": (Edit(source, to or ""), f"{name} is now called {to}."),
        "dismiss": (Edit("", name), f"{name} is no longer an entity."),
        "restore": (None, f"{name} is an entity of its own again."),
    }[action]
    with context.write() as tx:
        entities.save_edit(tx, source, edit, list(memories.by_key(tx, keys)))
    return {"message": message}


class TypicalMemory(TypedDict):
    id: str
    label: str


class Community(TypedDict):
    community_id: int
    name: str
    # The number of its memories.
    size: int
    top_entities: list[EntityRecord]
    # The most typical first.
    member_memory_ids: list[str]
    typical: list[TypicalMemory]


class Communities(Reply):
    communities: list[Community]
    total_communities: int
    returned: int
    instruction: str


@operation("memory_communities", Effect.READ, tool_set="full", command="themes")
def communities(
    context: Context,
    *,
    limit: Annotated[int, between(1, 200, 20)] = 20,
    min_size: Annotated[int, between(1, 1000, 1)] = 1,
    namespace: Name | None = None,
) -> Communities:
    """Get an overview of a store: its memories grouped into named themes, the largest first."""
    from memwell.graph.themes import find_themes  # Its library is slow to import.

    wait_for_indexing(context, by_meaning=context.embedder is not None)
    with context.graph() as known:
        keys = memories.keys(known.tx, top_level(None, namespace)._replace(unexpired_at=context.now()))
        themes = find_themes(known.tx, keys, known.vocabulary.of_note)
        shown: list[Community] = []
        for number, theme in enumerate(theme for theme in themes[:limit] if len(theme.members) >= min_size):
            notes = memories.by_key(known.tx, theme.members[:_MEMBERS])
            members = [notes[key] for key in theme.members[:_MEMBERS]]
            named = Counter(name for some in known.of_notes(theme.members[:200]).values() for name in some)
            top = [name for name, _ in named.most_common(5)]
            described = known.describe(top)
            shown.append(
                {
                    "community_id": number,
                    "name": theme.name,
                    "size": len(theme.members),
                    "top_entities": [_record(described[name]) for name in top if name in described],
                    "member_memory_ids": [one.id for one in members],
                    "typical": [{"id": one.id, "label": one.line} for one in members[:_TYPICAL]],
                }
            )
    return {
        "communities": shown,
        "total_communities": len(themes),
        "returned": len(shown),
        "instruction": "To learn about a theme, read its first members with memory_get."
        if any(len(theme.members) > 1 for theme in themes)
        else "There are too few related memories to form a theme.",
    }
