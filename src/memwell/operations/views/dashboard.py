"""What the dashboard shows. Looking is not recorded as an access or a search."""

from collections import Counter
from datetime import UTC, datetime, tzinfo
from itertools import accumulate, islice
from typing import Annotated, Literal, NotRequired
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from typing_extensions import TypedDict

from memwell.operations.archive_search import finding
from memwell.operations.archive_search.access import is_available
from memwell.operations.archive_search.shapes import ArchiveHit, summary_hit
from memwell.operations.core.context import Context
from memwell.operations.core.finding import find
from memwell.operations.core.parameters import AsOf, Line, MemoryId, Name, Offset, between, end_of, only, top_level
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import (
    Level,
    MemoryRecord,
    Page,
    Reply,
    level,
    memory_record,
    page_record,
    time_or_none,
)
from memwell.operations.tools.stats import Stats
from memwell.operations.tools.stats import stats as memory_stats
from memwell.operations.upkeep import open_cases
from memwell.operations.writing.checkouts import Checkouts
from memwell.operations.writing.code_ties import code_labeller
from memwell.operations.writing.document_chunks import location_of
from memwell.records import Filter, Memory, Scope, SearchMode
from memwell.retrieval import neighbours
from memwell.retrieval.evidence import LIKELY
from memwell.retrieval.search import Options
from memwell.retrieval.suggestions import suggestions
from memwell.storage import conflicts, facets, links, memories, reports, search_log, unhelpful, versions
from memwell.storage.engine import Transaction
from memwell.storage.memories import SortKey, SortOrder
from memwell.text.terms import marked
from memwell.text.times import to_iso
from memwell.trust.scores import groundedness

_CHOICES = 200
_TAGS = 30
_VERSIONS = 200
_LINKS = 12
_RELATED = 6
_GROWTH_POINTS = 120

State = Literal["live", "superseded", "forgotten"]


class Card(TypedDict):
    """A memory as a list shows it."""

    id: str
    version: int
    title: str | None
    opening: str
    scope: Scope
    namespace: str | None
    document_type: str | None
    tags: list[str]
    importance: float
    groundedness: float
    access_count: int
    created_at: str
    updated_at: str
    expires_at: str | None
    state: State
    is_stale: bool
    is_muted: bool
    is_pinned: bool


def _clipped(text: str, characters: int) -> str:
    return text[:characters] + "…" if len(text) > characters else text


def _state(memory: Memory) -> State:
    if memory.is_live:
        return "live"
    return "superseded" if memory.superseded_at else "forgotten"


def card(memory: Memory, characters: int = 200) -> Card:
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
        "state": _state(memory),
        "is_stale": memory.is_stale,
        "is_muted": memory.is_muted,
        "is_pinned": memory.is_pinned,
    }


class Choices(Reply):
    principal: str | None
    is_confined: bool
    namespaces: list[str]
    departments: list[str]
    document_types: list[str]
    has_archive: bool
    # Only where `memwell ui` shows the notes of a team's server: its address.
    server: NotRequired[str]


@operation("dashboard_choices", Effect.READ, dashboard="GET /choices")
def choices(context: Context, *, namespace: Name | None = None) -> Choices:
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
            "has_archive": is_available(context),
        }


class TagChoices(Reply):
    tags: list[str]


@operation("dashboard_tags", Effect.READ, dashboard="GET /tags")
def tag_choices(context: Context, *, namespace: Name | None = None, start: Line = "") -> TagChoices:
    """The commonest tags that begin with what has been typed."""
    with context.snapshot() as tx:
        return {"tags": facets.tags_from(tx, top_level(None, namespace), start, _TAGS)}


class GrowthPoint(TypedDict):
    day: str
    total: int


class Attention(TypedDict):
    conflicts: int
    stale: int
    cases: int
    gaps: int


class Overview(Reply):
    stats: Stats
    growth: list[GrowthPoint]
    latest: list[Card]
    attention: Attention


@operation("dashboard_overview", Effect.READ, dashboard="GET /overview")
def overview(context: Context, *, namespace: Name | None = None, time_zone: Name = "UTC") -> Overview:
    """Counts, growth by the days of `time_zone`, the latest updates, and what needs attention."""
    wanted = top_level(None, namespace)._replace(unexpired_at=context.now())
    stats = memory_stats(context, namespace=namespace, notes_only=True)
    with context.read() as tx:
        return {
            "stats": stats,
            "growth": _growth(tx, wanted, _zone(time_zone)),
            "latest": list(map(card, memories.page(tx, wanted, 10, sort_by="updated_at"))),
            "attention": {
                "conflicts": len(conflicts.unresolved(tx, wanted)),
                "stale": memories.count(tx, wanted._replace(is_stale=True)),
                "cases": sum(1 for _ in open_cases.recorded(tx, wanted)),
                "gaps": len(search_log.gaps(tx, wanted, _CHOICES)),
            },
        }


def _zone(name: str) -> tzinfo | None:
    """None stands for this machine's zone. It is the best guess where Python has no zone data, as on Windows."""
    try:
        return UTC if name == "UTC" else ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return None


def _growth(tx: Transaction, wanted: Filter, zone: tzinfo | None) -> list[GrowthPoint]:
    by_day = Counter[str]()
    for moment, count in facets.created_by_quarter_hour(tx, wanted):
        try:
            day = datetime.fromtimestamp(moment / 1000, zone).date().isoformat()
        except (OverflowError, ValueError, OSError):
            # An imported date may lie at the very edge of the calendar.
            day = to_iso(moment)[:10]
        by_day[day] += count
    totals = zip(by_day, accumulate(by_day.values()), strict=True)
    points: list[GrowthPoint] = [{"day": day, "total": total} for day, total in totals]
    # The points are thinned out from the end, so that the latest day is always among them.
    step = len(points) // _GROWTH_POINTS + 1
    return points[::-step][::-1]


class PassagePiece(TypedDict):
    text: str
    is_match: bool


class SearchCard(Card):
    passage: list[PassagePiece]
    confidence: Level
    match_type: SearchMode
    parent_id: str | None
    location: str | None
    possibly_outdated_by: str | None


class SearchCards(Reply):
    results: list[SearchCard]
    total: int
    no_good_match: bool
    suggestions: list[str]
    archived: NotRequired[list[ArchiveHit]]


@operation("dashboard_search", Effect.READ, dashboard="GET /search")
def search(
    context: Context,
    *,
    q: Line,
    within: Literal["notes", "sessions", "commits"] = "notes",
    scope: Scope | None = None,
    namespace: Name | None = None,
    department: Name | None = None,
    document_type: Name | None = None,
    tag: Name | None = None,
    mode: SearchMode = "hybrid",
    as_of: AsOf | None = None,
    limit: Annotated[int, between(1, 100, 20)] = 20,
    offset: Offset = 0,
) -> SearchCards:
    """Results with their passages marked, and other queries to try."""
    moment = end_of(as_of)
    wanted = Filter(scope, only(namespace), department, document_type, tags=only(tag) or (), as_of=moment)
    wanted = wanted._replace(unexpired_at=context.now() if moment is None else moment)
    if within != "notes":
        request = finding.Request(finding.query_for(context, q, wanted, mode), wanted, mode=mode)
        hits = finding.find_archived(context, request, within, finding.depth_for(offset, limit))
        return {
            "results": [],
            "archived": [summary_hit(*hit) for hit in hits[offset : offset + limit]],
            "total": len(hits),
            "no_good_match": not any(hit.confidence >= LIKELY for hit in hits),
            "suggestions": [],
        }
    if namespace:
        # Notes without a namespace apply in every project.
        wanted = wanted._replace(namespaces=(namespace, ""))
    found = find(context, q, wanted, Options(mode, limit, offset))
    results: list[SearchCard] = [
        {
            **card(hit.memory, 0 if hit.memory.title else 80),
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
        others = suggestions(tx, q, wanted, lambda word: bool((model := context.embedder) and model.knows_word(word)))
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
    state: Literal["live", "pinned", "muted", "stale", "expired", "retired"] = "live",
    sort_by: SortKey = "updated_at",
    sort_order: SortOrder = "desc",
    limit: Annotated[int, between(1, 100, 25)] = 25,
    offset: Offset = 0,
) -> Page[Card]:
    """One page of the table."""
    wanted = Filter(scope, only(namespace), department, document_type, tags=only(tag) or (), top_level=True)
    if state == "retired":
        wanted = wanted._replace(with_retired=True, is_retired=True)
    elif state == "expired":
        wanted = wanted._replace(expired_at=context.now())
    else:
        wanted = wanted._replace(
            unexpired_at=context.now(),
            is_pinned=state == "pinned" or None,
            is_muted=state == "muted" or None,
            is_stale=state == "stale" or None,
        )
    with context.read() as tx:
        items = memories.page(tx, wanted, limit, offset, sort_by, sort_order)
        return page_record(list(map(card, items)), memories.count(tx, wanted), limit, offset)


class VersionSummary(TypedDict):
    version: int
    title: str | None
    changed_fields: list[str]
    changed_by: str | None
    changed_at: str


class RelatedCard(Card):
    similarity: float


class LinkedCard(Card):
    relation: str
    is_outgoing: bool


class LinkedCards(TypedDict):
    replaces: list[LinkedCard]
    replaced_by: list[LinkedCard]
    links: list[LinkedCard]


class MemoryDetail(Reply, LinkedCards):
    memory: MemoryRecord
    card: Card
    versions: list[VersionSummary]
    conflicts: list[Card]
    # None until the memory has been embedded.
    related: list[RelatedCard] | None
    # The projects in which hooks leave it out, for some prompts or for all.
    left_out_in: list[str]
    code_status: NotRequired[Literal["unchanged", "changed", "gone"]]
    code_files: NotRequired[list[str]]
    branch: NotRequired[str]


@operation("dashboard_detail", Effect.READ, dashboard="GET /memories/{id}")
def detail(context: Context, *, id: MemoryId) -> MemoryDetail:
    """One memory in full. Its versions come without their text, which a diff brings when it is asked for."""
    with context.read() as tx:
        memory = memories.require(tx, id)
        earlier: list[VersionSummary] = [
            {
                "version": one.state.version,
                "title": one.state.title,
                "changed_fields": list(one.changed),
                "changed_by": one.changed_by,
                "changed_at": to_iso(one.changed_at),
            }
            for one in islice(versions.visible(tx, memory), _VERSIONS)
        ]
        unresolved = conflicts.unresolved(tx, keys=[memory.key])[:_LINKS]
        rivals = memories.by_key(tx, [one.earlier if one.later == memory.key else one.later for one in unresolved])
        near = neighbours.related(tx, memory, _RELATED, top_level=True)
        related: list[RelatedCard] | None = None
        if near is not None:
            related = [{**card(one), "similarity": round(cosine, 2)} for one, cosine in near]
        linked = _linked_cards(tx, memory)
        result: MemoryDetail = {
            "memory": memory_record(memory),
            "card": card(memory),
            "versions": earlier,
            "conflicts": list(map(card, rivals.values())),
            "related": related,
            "left_out_in": list(dict.fromkeys(one.namespace for one in unhelpful.of_memory(tx, memory.key))),
            "replaces": linked["replaces"],
            "replaced_by": linked["replaced_by"],
            "links": linked["links"],
        }
        checkout = Checkouts(context).of(memory.code.get("project", "")) if memory.code else None
        labels = checkout.labels(memory) if checkout else {}
        if context.workspace.checkout:
            labels = code_labeller(context)(memory)
        if "code_status" in labels:
            result["code_status"] = labels["code_status"]
        if "code_files" in labels:
            result["code_files"] = labels["code_files"]
        if "branch" in labels:
            result["branch"] = labels["branch"]
        return result


def _linked_cards(tx: Transaction, memory: Memory) -> LinkedCards:
    groups: LinkedCards = {"replaces": [], "replaced_by": [], "links": []}
    outgoing, incoming = links.at(tx, memory, "source", _CHOICES), links.at(tx, memory, "target", _CHOICES)
    for link in (*outgoing, *incoming):
        is_outgoing = link.source_id == memory.id
        group = groups["links"]
        if link.relation == "supersedes":
            group = groups["replaces"] if is_outgoing else groups["replaced_by"]
        if link.relation == "similar_to" or len(group) == _LINKS:
            continue
        other = memories.require(tx, link.target_id if is_outgoing else link.source_id)
        target = other if is_outgoing else memory
        # A restored memory keeps this link, but is no longer replaced by anything.
        if link.relation == "supersedes" and target.is_live:
            continue
        group.append({**card(other), "relation": link.relation, "is_outgoing": is_outgoing})
    return groups
