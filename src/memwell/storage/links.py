"""Links from one memory to another."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from memwell.records import Filter, Link, Memory
from memwell.storage import actions
from memwell.storage.engine import Transaction
from memwell.storage.filters import ANY_STATE, LIVE, TOP_LEVEL, where

Relation = Literal["similar_to", "co_occurs", "links_to", "derived_from", "supersedes"]
End = Literal["source", "target"]

_SOURCE_KINDS: dict[Relation, str] = {
    "similar_to": "similarity",
    "co_occurs": "co_occurrence",
    "links_to": "wikilink",
    "derived_from": "typed",
    "supersedes": "typed",
}
# Below this cosine, a similarity link is labelled ambiguous.
_LEAST_INFERRED_COSINE = 0.68
_MOST_DEPENDANT_HOPS = 5
_MOST_DEPENDANTS = 1_000

_FIELDS = """s.id, t.id, l.relation, l.confidence, l.confidence_score, l.source_kind, l.evidence_count,
    l.created_at, l.last_seen_at, s.scope, s.namespace"""
_STRONGEST_FIRST = "l.confidence_score DESC, l.evidence_count DESC, l.source, l.target, l.relation"


class Edge(NamedTuple):
    key: int
    other: int
    relation: str


def add(tx: Transaction, relation: Relation, links: Iterable[tuple[int, int, float]]) -> None:
    """Each link is two keys and a score. One that exists gains evidence; one to an erased memory is dropped."""
    if _SOURCE_KINDS[relation] == "typed":
        links = list(links)
        for source, target, _ in links:
            actions.note_link(tx, source, target, relation)
    tx.run_many(
        """
        INSERT INTO links (source, target, relation, confidence, confidence_score, source_kind,
                           evidence_count, created_at, last_seen_at)
        SELECT s.key, t.key, :relation, :confidence, :score, :source_kind, 1, :now, :now
        FROM memories s, memories t WHERE s.key = :source AND t.key = :target
        ON CONFLICT (source, target, relation)
        DO UPDATE SET evidence_count = links.evidence_count + 1, last_seen_at = excluded.last_seen_at
        """,
        (
            {
                "source": source,
                "target": target,
                "relation": relation,
                "confidence": _confidence(relation, score),
                "score": round(score, 4),
                "source_kind": _SOURCE_KINDS[relation],
                "now": tx.now,
            }
            for source, target, score in links
            if source != target
        ),
    )


def _confidence(relation: Relation, score: float) -> str:
    if relation == "similar_to":
        return "INFERRED" if score >= _LEAST_INFERRED_COSINE else "AMBIGUOUS"
    return "INFERRED" if relation == "co_occurs" else "EXTRACTED"


def put_back(tx: Transaction, source: Memory, target: Memory, link: Link) -> None:
    """Add a link that was made elsewhere, unless it is here already."""
    actions.note_link(tx, source.key, target.key, link.relation)
    sql = """
        INSERT INTO links VALUES (:source, :target, :relation, :confidence, :confidence_score, :source_kind,
                                  :evidence_count, :created_at, :last_seen_at)
        ON CONFLICT DO NOTHING
    """
    tx.run(sql, source=source.key, target=target.key, **link._asdict())


def exists(tx: Transaction, source: Memory, target: Memory, relation: str) -> bool:
    sql = "SELECT 1 FROM links WHERE source = :source AND target = :target AND relation = :relation"
    return bool(tx.rows(sql, source=source.key, target=target.key, relation=relation))


def remove(tx: Transaction, memory: Memory, end: End, *relations: Relation) -> None:
    sql = f"DELETE FROM links WHERE {end} = :key AND relation IN (SELECT value FROM each(:relations))"
    tx.run(sql, key=memory.key, relations=relations)


def unlink(tx: Transaction, relation: Relation, pairs: Iterable[tuple[int, int]]) -> None:
    sql = "DELETE FROM links WHERE source = :source AND target = :target AND relation = :relation"
    tx.run_many(sql, ({"source": source, "target": target, "relation": relation} for source, target in pairs))


def copy(tx: Transaction, absorbed: Memory, keeper: Memory) -> None:
    """Give `keeper` the links that `absorbed` has with others."""
    rest = "relation, confidence, confidence_score, source_kind, evidence_count, created_at, last_seen_at"
    for end, other in (("source", "target"), ("target", "source")):
        sql = f"""
            INSERT INTO links ({end}, {other}, {rest})
            SELECT :keeper, {other}, {rest} FROM links WHERE {end} = :absorbed AND {other} <> :keeper
            ON CONFLICT DO NOTHING
        """
        tx.run(sql, absorbed=absorbed.key, keeper=keeper.key)


def _select(
    tx: Transaction, wanted: Filter, condition: str, ending: str, lead: str = "", **parameters: object
) -> list[Link]:
    """The links whose two ends pass `wanted`."""
    sources, filters = where(tx.view, wanted, "s")
    targets, _ = where(tx.view, wanted, "t")
    sql = f"""
        SELECT {_FIELDS} FROM {lead} links l CROSS JOIN memories s CROSS JOIN memories t
        WHERE {condition} AND s.key = l.source AND t.key = l.target AND {sources} AND {targets} {ending}
    """
    return [Link._make(row) for row in tx.rows(sql, **filters, **parameters)]


def at(tx: Transaction, memory: Memory, end: End, limit: int = 2**31, wanted: Filter = ANY_STATE) -> list[Link]:
    """The links that have `memory` at one `end`, strongest first."""
    ending = f"ORDER BY {_STRONGEST_FIRST} LIMIT :limit"
    return _select(tx, wanted, f"l.{end} = :key", ending, key=memory.key, limit=limit)


def among(tx: Transaction, keys: Sequence[int]) -> list[Link]:
    condition = "l.source = k.value AND +l.target IN (SELECT value FROM each(:keys))"
    return _select(tx, ANY_STATE, condition, f"ORDER BY {_STRONGEST_FIRST}", "each(:keys) AS k CROSS JOIN", keys=keys)


def stated_among(tx: Transaction, keys: Sequence[int]) -> list[Link]:
    """The links among these memories, without those that every store works out for itself from the texts."""
    condition = """
        l.source = k.value AND l.source_kind NOT IN ('similarity', 'co_occurrence')
        AND +l.target IN (SELECT value FROM each(:keys))
    """
    return _select(tx, ANY_STATE, condition, "", "each(:keys) AS k CROSS JOIN", keys=keys)


def close_pairs(tx: Transaction, wanted: Filter, cosine: float, limit: int) -> list[Link]:
    """Similarity links of at least `cosine`, closest first. A pair may be there in both directions."""
    condition = "l.relation = 'similar_to' AND l.confidence_score >= :cosine"
    if cosine >= 0.8:
        # This repeats the condition of the index by similarity.
        condition += " AND l.confidence_score >= 0.8"
    return _select(tx, wanted, condition, f"ORDER BY {_STRONGEST_FIRST} LIMIT :limit", cosine=cosine, limit=limit)


def edges(tx: Transaction, keys: Sequence[int], wanted: Filter = LIVE) -> list[Edge]:
    """The links of these memories, in either direction, to others that pass `wanted`. Strongest first."""
    condition, parameters = where(tx.view, wanted)
    directions = (
        f"""
        SELECT l.{end} AS own, l.{other} AS other, l.relation, l.confidence_score
        FROM each(:keys) AS k CROSS JOIN links l CROSS JOIN memories m
        WHERE l.{end} = k.value AND m.key = l.{other} AND {condition}
        """
        for end, other in (("source", "target"), ("target", "source"))
    )
    sql = f"""
        SELECT own, other, relation FROM ({" UNION ALL ".join(directions)}) AS edges
        ORDER BY confidence_score DESC, other, own, relation
    """
    return [Edge._make(row) for row in tx.rows(sql, keys=keys, **parameters)]


def degrees(tx: Transaction, keys: Sequence[int], wanted: Filter) -> dict[int, int]:
    """With how many memories that pass `wanted` each of these is linked."""
    condition, parameters = where(tx.view, wanted)
    directions = (
        f"SELECT l.{end} AS own, l.{other} AS other FROM each(:keys) AS k CROSS JOIN links l WHERE l.{end} = k.value"
        for end, other in (("source", "target"), ("target", "source"))
    )
    sql = f"""
        SELECT e.own, count(*) FROM ({" UNION ".join(directions)}) AS e CROSS JOIN memories m
        WHERE m.key = e.other AND {condition} GROUP BY e.own
    """
    return dict(tx.rows(sql, keys=keys, **parameters))


def newer_similar(tx: Transaction, keys: Sequence[int], wanted: Filter) -> list[tuple[int, int, float]]:
    """Each of these keys with that of a similar memory that was said later, and their cosine. Closest first."""
    condition, parameters = where(tx.view, wanted)
    directions = (
        f"""
        SELECT l.{end} AS own, l.{other} AS other, l.confidence_score AS cosine
        FROM each(:keys) AS k CROSS JOIN links l CROSS JOIN memories o CROSS JOIN memories m
        WHERE l.{end} = k.value AND l.relation = 'similar_to' AND o.key = l.{end} AND m.key = l.{other}
          AND (m.asserted_at, m.key) > (o.asserted_at, o.key) AND {condition}
        """
        for end, other in (("source", "target"), ("target", "source"))
    )
    sql = f"SELECT own, other, cosine FROM ({' UNION '.join(directions)}) AS pairs ORDER BY cosine DESC, own, other"
    return tx.rows(sql, keys=keys, **parameters)


def dependants(tx: Transaction, memory: Memory) -> dict[int, int]:
    """The keys of the live memories that reach `memory` through `derived_from` links, and in how many hops."""
    condition, parameters = where(tx.view, TOP_LEVEL)
    sql = f"""
        SELECT DISTINCT l.source FROM each(:keys) AS k CROSS JOIN links l CROSS JOIN memories m
        WHERE l.target = k.value AND l.relation = 'derived_from' AND m.key = l.source AND {condition}
        ORDER BY l.source
    """
    hops: dict[int, int] = {}
    frontier = [memory.key]
    for hop in range(1, _MOST_DEPENDANT_HOPS + 1):
        reached = (key for (key,) in tx.rows(sql, keys=frontier, **parameters))
        frontier = [key for key in reached if key != memory.key and key not in hops][: _MOST_DEPENDANTS - len(hops)]
        if not frontier:
            break
        hops |= dict.fromkeys(frontier, hop)
    return hops
