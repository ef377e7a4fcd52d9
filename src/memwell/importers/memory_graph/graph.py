"""Links, conflicts and entities. Here, what is known of an entity belongs to the memories that mention it."""

from functools import partial

from memwell.importers.memory_graph.rows import Row, Transfer, Unusable
from memwell.records import EntityType, Mention
from memwell.storage import imported_rows, links, memories
from memwell.storage.engine import Transaction
from memwell.storage.entities import LEADING
from memwell.text.entities import normalized

# By the source's own ids.
Entities = dict[str, Mention]


def carry(transfer: Transfer) -> None:
    transfer.carry("links", "memory_links", _link)
    transfer.carry("conflicts", "memory_conflicts", _conflict)
    entities = {
        row.text("id"): Mention(normalized(name), name, row.label("type", EntityType) or "concept", 1)
        for row in map(Row, transfer.source.rows("entities"))
        if (name := row.text("name").strip())
    }
    transfer.carry("mentions", "memory_entities", partial(_mention, entities), "ORDER BY confidence DESC, rowid")
    transfer.carry("entities", "entities", _is_mentioned)
    transfer.carry("aliases", "entity_aliases", partial(_alias, entities))
    transfer.carry("relationships", "entity_relationships", partial(_relationship, entities))


def _link(tx: Transaction, row: Row) -> bool:
    source, target = row.memory(tx, "source_memory_id"), row.memory(tx, "target_memory_id")
    # Our links last as long as their ends, so one that was withdrawn between live memories is left out.
    is_withdrawn = row.text("valid_to") or row.text("tx_expired")
    if is_withdrawn and all(end.is_live for end in memories.by_key(tx, [source, target]).values()):
        return False
    created_at = row.time("created_at") or tx.now
    return imported_rows.put(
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


def _conflict(tx: Transaction, row: Row) -> bool:
    keys = row.memory(tx, "old_memory_id"), row.memory(tx, "new_memory_id")
    older, newer = map(memories.by_key(tx, keys).__getitem__, keys)
    # A superseded memory may have had other conflicts too.
    is_replacement = row.text("resolved_by") == "supersede" or row.text("conflict_type") == "superseded"
    replaced_at = older.superseded_at if is_replacement else None
    is_added = older != newer and imported_rows.put(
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


def _entity(entities: Entities, row: Row, column: str = "entity_id") -> Mention:
    if row.text(column) not in entities:
        raise Unusable(f"its entity {row.text(column)} is gone")
    return entities[row.text(column)]


def _mention(entities: Entities, tx: Transaction, row: Row) -> bool:
    entity, key = _entity(entities, row), row.memory(tx)
    return imported_rows.put(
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


def _is_mentioned(tx: Transaction, row: Row) -> bool:
    """An entity came in with its mentions, if it has any."""
    entity = normalized(row.required("name").strip())
    return bool(imported_rows.holder(tx, entity, entity, ""))


def _holder(tx: Transaction, row: Row, entity: Mention, other: Mention) -> int:
    if key := imported_rows.holder(tx, entity.entity, other.entity, row.text("namespace")):
        return key
    raise Unusable(f"no memory mentions {entity.name}")


def _alias(entities: Entities, tx: Transaction, row: Row) -> bool:
    entity, alias = _entity(entities, row), normalized(row.required("alias"))
    return imported_rows.put(tx, "aliases", alias=alias, memory=_holder(tx, row, entity, entity), entity=entity.entity)


def _relationship(entities: Entities, tx: Transaction, row: Row) -> bool:
    # These are worked out from the mentions.
    if row.required("type") == "co_occurs":
        return False
    source, target = _entity(entities, row, "source_entity_id"), _entity(entities, row, "target_entity_id")
    return imported_rows.put(
        tx,
        "relationships",
        memory=_holder(tx, row, source, target),
        source=source.entity,
        target=target.entity,
        type=row.text("type"),
        times=row.count("evidence_count") or 1,
    )
