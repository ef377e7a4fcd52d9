"""What the dashboard shows. A person's look counts as no access and no search, and gets only what a page needs."""

from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

from memwell.operations.core.context import Context
from memwell.operations.core.finding import find
from memwell.operations.core.parameters import AsOf, Line, MemoryId, Name, Offset, between, end_of, only, top_level
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import Result, level, memory_record, page_record, time_or_none
from memwell.operations.tools.stats import stats as memory_stats
from memwell.operations.upkeep import open_cases
from memwell.operations.writing.document_chunks import location_of
from memwell.records import EVERYTHING, Filter, Memory, Scope, SearchMode
from memwell.retrieval import neighbours
from memwell.retrieval.search import Options
from memwell.retrieval.suggestions import suggestions
from memwell.storage import conflicts, links, memories, project_claims, reports, search_log, versions
from memwell.storage.engine import Transaction
from memwell.storage.memories import SortKey, SortOrder
from memwell.text.terms import marked
from memwell.text.times import to_iso
from memwell.trust.scores import groundedness
from memwell.workspace import code
from memwell.workspace.projects import find_project

_CHOICES = 200
_VERSIONS = 200
_LINKS = 12
_RELATED = 6
_GROWTH_POINTS = 120


def _clipped(text: str, characters: int) -> str:
    return text[:characters] + "…" * (len(text) > characters)


def card(memory: Memory, characters: int = 200) -> Result:
    """A memory as a list shows it."""
    return {
        "id": memory.id,
        "version": memory.version,
        "title": memory.title,
        "opening": _clipped(memory.content, characters),
        "scope": memory.scope,
        "namespace": memory.namespace or None,
        "document_type": memory.document_type,
        "tags": list(memory.tags),
        "importance": round(memory.importance_score, 2),
        "groundedness": round(groundedness(memory), 2),
        "access_count": memory.access_count,
        "created_at": to_iso(memory.created_at),
        "updated_at": to_iso(memory.updated_at),
        "expires_at": time_or_none(memory.expires_at),
        "state": "live" if memory.is_live else "superseded" if memory.superseded_at else "forgotten",
        "is_stale": memory.is_stale,
        "is_muted": memory.is_muted,
    }


@operation("dashboard_choices", Effect.READ, dashboard="GET /choices")
def choices(context: Context, *, namespace: Name | None = None) -> Result:
    """Who is looking, and the values that filters can take."""
    wanted = top_level(None, namespace)
    with context.snapshot() as tx:
        return {
            "principal": context.caller.principal,
            # A key or a pin sees one of its namespaces at a time, by default the first.
            "is_confined": tx.view.namespaces is not None,
            "namespaces": list(
                tx.view.namespaces or reports.commonest(tx, top_level(None, None), "namespace", _CHOICES)
            ),
            "departments": list(reports.commonest(tx, wanted, "department", _CHOICES)),
            "document_types": list(reports.commonest(tx, wanted, "document_type", _CHOICES)),
        }


@operation("dashboard_overview", Effect.READ, dashboard="GET /overview")
def overview(context: Context, *, namespace: Name | None = None) -> Result:
    """Counts, growth, the latest updates, and what needs attention."""
    wanted = top_level(None, namespace)
    stats = memory_stats(context, namespace=namespace)
    with context.read() as tx:
        growth, total = [], 0
        for day, count in reports.created_by_day(tx, wanted):
            total += count
            growth.append({"day": to_iso(day)[:10], "total": total})
        return {
            "stats": stats,
            "growth": growth[:: -(len(growth) // _GROWTH_POINTS + 1)][::-1],
            "latest": list(map(card, memories.page(tx, wanted, 10, sort_by="updated_at"))),
            "attention": {
                "conflicts": len(conflicts.unresolved(tx, wanted)),
                "stale": memories.count(tx, wanted._replace(is_stale=True)),
                "cases": sum(1 for _ in open_cases.recorded(tx, wanted)),
                "gaps": len(search_log.gaps(tx, wanted, _CHOICES)),
            },
        }


@operation("dashboard_search", Effect.READ, dashboard="GET /search")
def search(
    context: Context,
    *,
    q: Line,
    scope: Scope | None = None,
    namespace: Name | None = None,
    department: Name | None = None,
    document_type: Name | None = None,
    tag: Name | None = None,
    mode: SearchMode = "hybrid",
    as_of: AsOf | None = None,
    limit: Annotated[int, between(1, 100, 20)] = 20,
    offset: Offset = 0,
) -> Result:
    """Results with their passages marked, and other queries to try."""
    moment = end_of(as_of)
    wanted = Filter(scope, only(namespace), department, document_type, tags=only(tag) or (), as_of=moment)
    wanted = wanted._replace(unexpired_at=context.now() if moment is None else moment)
    found = find(context, q, wanted, Options(mode, limit, offset))
    results = [
        card(hit.memory, 0 if hit.memory.title else 80)
        | {
            "passage": [
                {"text": text, "is_match": is_match} for text, is_match in marked(hit.snippet, hit.query.terms)
            ],
            "confidence": level(hit.confidence),
            "match_type": hit.ranked.match_type,
            "parent_id": hit.memory.parent_id,
            "location": location_of(hit.memory),
            "possibly_outdated_by": hit.ranked.outdated_by,
        }
        for hit in found.hits
    ]
    with context.snapshot() as tx:
        others = suggestions(tx, q, wanted)
    return {"results": results, "total": found.total, "no_good_match": not found.has_good_match, "suggestions": others}


@operation("dashboard_browse", Effect.READ, dashboard="GET /memories")
def browse(
    context: Context,
    *,
    scope: Scope | None = None,
    namespace: Name | None = None,
    department: Name | None = None,
    document_type: Name | None = None,
    tag: Name | None = None,
    state: Literal["live", "stale", "retired"] = "live",
    sort_by: SortKey = "updated_at",
    sort_order: SortOrder = "desc",
    limit: Annotated[int, between(1, 100, 25)] = 25,
    offset: Offset = 0,
) -> Result:
    """One page of the table."""
    wanted = Filter(scope, only(namespace), department, document_type, tags=only(tag) or (), top_level=True)
    if state == "retired":
        wanted = wanted._replace(with_retired=True, is_retired=True)
    wanted = wanted._replace(is_stale=state == "stale" or None)
    with context.read() as tx:
        items = memories.page(tx, wanted, limit, offset, sort_by, sort_order)
        return page_record(list(map(card, items)), memories.count(tx, wanted), limit, offset)


@operation("dashboard_detail", Effect.READ, dashboard="GET /memories/{id}")
def detail(context: Context, *, id: MemoryId) -> Result:
    """One memory in full. Its versions come without their text, which a diff brings when it is asked for."""
    with context.read() as tx:
        memory = memories.require(tx, id)
        earlier = [
            {
                "version": one.state.version,
                "title": one.state.title,
                "changed_fields": list(one.changed),
                "changed_by": one.changed_by,
                "changed_at": to_iso(one.changed_at),
            }
            for one in islice(versions.visible(tx, memory), _VERSIONS)
        ]
        open = conflicts.unresolved(tx, keys=[memory.key])[:_LINKS]
        rivals = memories.by_key(tx, [one.earlier if one.later == memory.key else one.later for one in open])
        near = neighbours.related(tx, memory, _RELATED, top_level=True)
        return {
            "memory": memory_record(memory),
            "card": card(memory),
            "versions": earlier,
            "conflicts": list(map(card, rivals.values())),
            # None until the memory has been embedded.
            "related": None if near is None else [card(one) | {"similarity": round(cosine, 2)} for one, cosine in near],
            **_ties(tx, memory),
            **_code_labels(context, tx, memory),
        }


def _ties(tx: Transaction, memory: Memory) -> Result:
    ties: Result = {"replaces": [], "replaced_by": [], "links": []}
    outgoing, incoming = links.at(tx, memory, "source", _CHOICES), links.at(tx, memory, "target", _CHOICES)
    for link in (*outgoing, *incoming):
        is_outgoing = link.source_id == memory.id
        group = ("replaces" if is_outgoing else "replaced_by") if link.relation == "supersedes" else "links"
        if link.relation == "similar_to" or len(ties[group]) == _LINKS:
            continue
        other = memories.require(tx, link.target_id if is_outgoing else link.source_id)
        # The link outlasts a restore, after which nothing stands in the restored memory's place.
        if group == "links" or not (other if is_outgoing else memory).is_live:
            ties[group].append(card(other) | {"relation": link.relation, "is_outgoing": is_outgoing})
    return ties


def _code_labels(context: Context, tx: Transaction, memory: Memory) -> Result:
    """A server has no current project, so it looks where the store saw this one. Its files are no tenant's business."""
    if memory.code and tx.view == EVERYTHING:
        for claim in project_claims.all_claims(tx):
            is_here = claim.namespace == memory.code.get("project") and Path(claim.path).is_dir()
            if is_here and (
                project := find_project(Path(claim.path), context.settings.home, context.settings.projects)
            ):
                return code.Checkout.of(project, claim.namespace).labels(memory)
    return {}


@operation("dashboard_graph", Effect.READ, dashboard="GET /graph")
def graph(
    context: Context, *, namespace: Name | None = None, limit: Annotated[int, between(1, 500, 200)] = 200
) -> Result:
    """The most important memories, and their links as pairs of places in `nodes` with a strength."""
    wanted = top_level(None, namespace)
    with context.read() as tx:
        nodes, total = memories.page(tx, wanted, limit, sort_by="importance_score"), memories.count(tx, wanted)
        among = links.among(tx, [node.key for node in nodes])
    places = {node.id: place for place, node in enumerate(nodes)}
    strengths = {
        tuple(sorted((places[link.source_id], places[link.target_id]))): round(link.confidence_score, 2)
        for link in reversed(among[: 4 * limit])
    }
    return {
        "nodes": [
            {
                "id": node.id,
                "label": _clipped(node.title or " ".join(node.content[:400].split()), 80),
                "scope": node.scope,
                "importance": round(node.importance_score, 2),
            }
            for node in nodes
        ],
        "edges": [[*ends, strength] for ends, strength in strengths.items()],
        "total": total,
    }
