"""Copies links, conflicts and entities. Memwell stores an entity's details with the memories that mention it."""

from functools import partial

from memwell.importers.memory_graph.rows import SourceRow, Transfer, UnusableRow
from memwell.importers.rows import id_for
from memwell.records import ACCESS_LEVELS, EntityType, Memory, Mention
from memwell.storage import entities as stored_entities
from memwell.storage import imported_rows, links, memories, writes
from memwell.storage.engine import Transaction
from memwell.storage.entities import LEADING
from memwell.text.entities import normalized

# The source's entities, by their ids in the source.
Entities = dict[str, Mention]


def copy_tables(transfer: Transfer) -> None:
    transfer.copy_table("links", "memory_links", _copy_link)
    transfer.copy_table("conflicts", "memory_conflicts", _copy_conflict)
    entities = {
        row.text("id"): Mention(normalized(name), name, row.label("type", EntityType) or "concept", 1)
        for row in map(SourceRow, transfer.source.rows("entities"))
        if (name := row.text("name").strip())
    }
    transfer.copy_table(
        "mentions", "memory_entities", partial(_copy_mention, entities), "ORDER BY confidence DESC, rowid"
    )
    transfer.copy_table("entities", "entities", _copy_entity)
    transfer.copy_table("aliases", "entity_aliases", partial(_copy_alias, entities))
    transfer.copy_table("relationships", "entity_relationships", partial(_copy_relationship, entities))


def _copy_link(tx: Transaction, row: SourceRow) -> bool:
    source, target = row.memory_key(tx, "source_memory_id"), row.memory_key(tx, "target_memory_id")
    # Our links last as long as both memories, so a link that was withdrawn between live memories is left out.
    is_withdrawn = row.text("valid_to") or row.text("tx_expired")
    if is_withdrawn and all(end.is_live for end in memories.by_key(tx, [source, target]).values()):
        return False
    created_at = row.time("created_at") or tx.now
    return imported_rows.insert_if_new(
        tx,
        "links",
        source=source,
        target=target,
        relation=row.required("relation"),
        confidence=row.text("confidence", "INFERRED"),
        confidence_score=row.number("confidence_score", 0.5),
        source_kind=row.text("source_kind", "typed"),
        evidence_count=row.count("evidence_count", 1),
        created_at=created_at,
        last_seen_at=row.time("last_seen_at") or created_at,
    )


def _copy_conflict(tx: Transaction, row: SourceRow) -> bool:
    keys = row.memory_key(tx, "old_memory_id"), row.memory_key(tx, "new_memory_id")
    found = memories.by_key(tx, keys)
    older, newer = found[keys[0]], found[keys[1]]
    # A superseded memory may have had other conflicts too.
    is_replacement = row.text("resolved_by") == "supersede" or row.text("conflict_type") == "superseded"
    replaced_at = older.superseded_at if is_replacement else None
    is_added = older != newer and imported_rows.insert_if_new(
        tx,
        "conflicts",
        older=older.key,
        newer=newer.key,
        id=row.required("id"),
        type="duplicate" if row.text("conflict_type") == "duplicate" else "contradicted",
        description=row.text("description"),
        created_at=newer.created_at,
        resolved_at=row.time("resolved_at", if_unreadable=newer.created_at) or replaced_at,
        resolved_by=row.text("resolved_by") or ("supersede" if replaced_at else None),
    )
    if is_added and replaced_at:
        links.add(tx, "supersedes", [(newer.key, older.key, 1.0)])
    return is_added


def _entity(entities: Entities, row: SourceRow, column: str = "entity_id") -> Mention:
    if row.text(column) not in entities:
        raise UnusableRow(f"its entity {row.text(column)} is gone")
    return entities[row.text(column)]


def _copy_mention(entities: Entities, tx: Transaction, row: SourceRow) -> bool:
    entity, key = _entity(entities, row), row.memory_key(tx)
    return imported_rows.insert_if_new(
        tx,
        "mentions",
        entity=entity.entity,
        namespace=memories.by_key(tx, [key])[key].namespace,
        memory=key,
        name=entity.name,
        type=entity.type,
        times=1,
        is_declared=row.text("extracted_by") == "llm",
        is_leading=imported_rows.leading_mentions(tx, key) < LEADING,
    )


def _copy_entity(tx: Transaction, row: SourceRow) -> bool:
    """An entity exists here only through memories, so one with a description, or without a mention, gets its own."""
    name, description = row.required("name").strip(), row.text("description").strip()
    mention = Mention(normalized(name), name, row.label("type", EntityType) or "concept", 1)
    others = memories.by_key(tx, imported_rows.memories_mentioning(tx, mention.entity)).values()
    id = id_for("mcp-memory-graph entity", row.text("id"))
    if (description or not others) and not memories.is_taken(tx, id):
        namespace = row.text("namespace")
        memory = Memory(
            id,
            f"{name}: {description or mention.type}",
            scope="project" if namespace else "global",
            namespace=namespace,
            document_type="entity",
            provenance="import",
            # The description may tell of any of the memories.
            access_level=max(("internal", *(one.access_level for one in others)), key=ACCESS_LEVELS.index),
            is_muted=not description,
            created_at=row.time("first_seen_at") or row.time("created_at") or 0,
        )
        stored_entities.declare(tx, writes.insert(tx, memory), [mention])
    return True


def _mentioning_memory(tx: Transaction, row: SourceRow, entity: Mention, other: Mention) -> int:
    if key := imported_rows.memory_for_entity(tx, entity.entity, other.entity, row.text("namespace")):
        return key
    raise UnusableRow(f"no memory mentions {entity.name}")


def _copy_alias(entities: Entities, tx: Transaction, row: SourceRow) -> bool:
    entity, alias = _entity(entities, row), normalized(row.required("alias"))
    return imported_rows.insert_if_new(
        tx, "aliases", alias=alias, memory=_mentioning_memory(tx, row, entity, entity), entity=entity.entity
    )


def _copy_relationship(entities: Entities, tx: Transaction, row: SourceRow) -> bool:
    # Memwell computes co-occurrence from the mentions, and does not store it.
    if row.required("type") == "co_occurs":
        return False
    source, target = _entity(entities, row, "source_entity_id"), _entity(entities, row, "target_entity_id")
    return imported_rows.insert_if_new(
        tx,
        "relationships",
        memory=_mentioning_memory(tx, row, source, target),
        source=source.entity,
        target=target.entity,
        type=row.text("type"),
        times=row.count("evidence_count") or 1,
    )
