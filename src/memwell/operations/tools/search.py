"""Finding memories by meaning and by keyword."""

import heapq
from collections.abc import Callable, Sequence
from typing import Annotated, Literal, NamedTuple, NotRequired, Required

from pydantic import Field
from typing_extensions import TypedDict

from memwell.operations.archive_search import finding, shapes
from memwell.operations.archive_search.finding import Labelled, Request, Within
from memwell.operations.core.context import Context
from memwell.operations.core.finding import find_with_query, from_here, wait_for_indexing
from memwell.operations.core.parameters import (
    AsOf,
    Content,
    Line,
    MemoryId,
    Name,
    Offset,
    Share,
    Tags,
    Time,
    between,
    doc,
    end_of,
    only,
    start_of,
)
from memwell.operations.core.registry import Effect, Route, operation
from memwell.operations.core.results import (
    CHARACTERS_PER_TOKEN,
    CodeLabels,
    HitRecord,
    Level,
    Reply,
    compact_json,
    hit_record,
    level,
)
from memwell.operations.writing.code_ties import code_labeller
from memwell.operations.writing.document_chunks import location_of
from memwell.records import AccessLevel, Filter, Memory, Scope, SearchMode
from memwell.retrieval import neighbours, reranking
from memwell.retrieval.boosts import Decay, DecayType
from memwell.retrieval.evidence import LIKELY, SURE
from memwell.retrieval.search import Explanation, Found, Hit, Options, explanation
from memwell.storage import index, memories
from memwell.storage.search_log import Search
from memwell.text.times import to_iso
from memwell.trust.redaction import scrub
from memwell.trust.scores import freshness_warning

Detail = Literal["summary", "full", "ids_only"]

_LOGGED_CHARACTERS = 500
_ARCHIVE_HITS = {"ids_only": shapes.id_hit, "summary": shapes.summary_hit, "full": shapes.full_hit}


class TemporalDecay(TypedDict, total=False):
    type: Required[DecayType]
    half_life_days: Annotated[float, Field(gt=0, description="Default 30")]
    max_age_days: Annotated[float, Field(gt=0, description="Default 365")]


class PathStep(TypedDict):
    id: str
    through: str


class _AtEveryDetail(TypedDict, total=False):
    # Only on a memory of another project.
    namespace: str
    explanation: Explanation
    # With `use_graph`: the notes that lead here, each with the name in it that leads on.
    path: list[PathStep]


class _Labelled(_AtEveryDetail, CodeLabels, total=False):
    location: str
    possibly_outdated_by: str


class IdHit(_AtEveryDetail):
    id: str
    title: str | None
    score: float


class SummaryHit(IdHit, _Labelled):
    snippet: str
    author: NotRequired[str]
    tags: list[str]
    confidence_level: Level
    match_type: SearchMode
    importance_score: float
    created_at: str
    freshness_warning: NotRequired[str]


class FullHit(HitRecord, _Labelled):
    pass


SearchHit = SummaryHit | FullHit | IdHit | shapes.FullArchiveHit | shapes.ArchiveHit | shapes.ArchiveIdHit


class TokenBudget(TypedDict):
    limit: int
    estimated_used: int


class SearchResult(Reply):
    results: list[SearchHit]
    total: int
    truncated: bool
    detail_level: Detail
    no_good_match: NotRequired[bool]
    in_archive: NotRequired[shapes.ArchiveMatch]
    notice: NotRequired[str]
    token_budget: NotRequired[TokenBudget]


class RelatedResult(Reply):
    related: list[HitRecord]
    count: int


@operation(
    "memory_search",
    Effect.READ,
    tool_set="core",
    rest=Route(
        "GET /api/search",
        renamed={"query": "q", "search_mode": "mode", "detail_level": "detail"},
        defaults={"limit": 20},
        highest={"offset": 100_000},
    ),
    command="search",
)
def search(
    context: Context,
    query: Annotated[Content, doc("A question, task, exact name or error")],
    *,
    within: Within = "notes",
    limit: Annotated[int, between(1, 100, 10)] = 10,
    offset: Offset = 0,
    files: Annotated[list[Line], Field(max_length=100), doc("Paths at hand")] | None = None,
    scope: Annotated[Scope, doc("Default: all but user")] | None = None,
    namespace: Annotated[Name, doc("Default: all")] | None = None,
    department: Name | None = None,
    document_type: Name | None = None,
    access_level: AccessLevel | None = None,
    language: Name | None = None,
    tags: Annotated[Tags, doc("All must be present")] | None = None,
    date_from: Time | None = None,
    date_to: Time | None = None,
    as_of: AsOf | None = None,
    search_mode: SearchMode = "hybrid",
    temporal_decay: Annotated[TemporalDecay, doc("Favour recent notes")] | None = None,
    auto_decay: Annotated[bool, doc("Fade only volatile ones")] = False,
    use_graph: Annotated[bool, doc("Follow entities")] = False,
    min_confidence: Share | None = None,
    min_groundedness: Share | None = None,
    rerank: Annotated[bool, doc("Default: where it helps")] | None = None,
    rerank_top_n: Annotated[int, between(1, 200, what="Passages")] | None = None,
    explain: bool = False,
    detail_level: Detail = "summary",
    max_tokens: Annotated[int, between(100, 50_000, what="Result size")] | None = None,
) -> SearchResult:
    """Recall notes, or past sessions and commits, before starting a task, deciding or debugging.

    Short results come whole. One with `namespace` is another project's.
    `no_good_match`: nothing stored is likely to answer.
    `possibly_outdated_by`: a later memory seems to change it.
    """
    moment = end_of(as_of)
    wanted = Filter(
        scope=scope,
        namespaces=only(namespace),
        department=department or None,
        document_type=document_type or None,
        access_level=access_level,
        language=language or None,
        tags=tuple(tags or ()),
        created_from=start_of(date_from),
        created_to=end_of(date_to),
        as_of=moment,
        unexpired_at=context.now() if moment is None else moment,
        without_user_scope=scope is None,
    )
    options = Options(
        mode=search_mode,
        limit=limit,
        offset=offset,
        files=files or (),
        decay=Decay(**temporal_decay) if temporal_decay else None,
        auto_decay=auto_decay,
        use_graph=use_graph,
        rerank=rerank,
        rerank_passages=rerank_top_n or reranking.PASSAGES,
        min_confidence=min_confidence or 0.0,
        min_groundedness=min_groundedness or 0.0,
    )
    if within != "notes":
        for_notes = {
            "scope": scope,
            "department": department,
            "document_type": document_type,
            "access_level": access_level,
            "language": language,
            "tags": tags,
            "temporal_decay": temporal_decay,
            "auto_decay": auto_decay,
            "use_graph": use_graph,
            "min_groundedness": min_groundedness,
            "rerank": rerank,
            "rerank_top_n": rerank_top_n,
            "explain": explain,
        }
        if unused := ", ".join(f"`{name}`" for name, value in for_notes.items() if value):
            context.warn(f"Sessions and commits are searched without {unused}, which only notes have.")
    if detail_level == "full":
        context.store.usage.flush()
    answer = _answer(context, query, within, wanted, options)

    now = context.now()
    labels = code_labeller(context)
    items = [_shown(hit, detail_level, labels, now, explain=explain) for hit in answer.page]
    used = 0
    if max_tokens:
        items, used = within_budget(items, max_tokens)
    given = answer.page[: len(items)]
    # The log is in the notes' store, so it learns nothing of the archive.
    if notes := answer.notes:
        usage = context.usage
        read = (hit.memory for hit in given if isinstance(hit, Hit) and hit.confidence >= LIKELY)
        usage.note_reads(read, "search", now)
        logged = scrub(query[: 20 * _LOGGED_CHARACTERS])[0][:_LOGGED_CHARACTERS]
        usage.note_search(
            Search(logged, scope, namespace or "", context.view.ceiling, notes.total, notes.has_good_match, now)
        )
    result: SearchResult = {
        "results": items,
        "total": answer.total,
        "truncated": offset + len(items) < answer.total,
        "detail_level": detail_level,
    }
    if not answer.has_good_match:
        result["no_good_match"] = True
    if answer.in_archive:
        result["in_archive"] = answer.in_archive
    if any(isinstance(hit, Labelled) for hit in given):
        result["notice"] = shapes.UNTRUSTED
    if max_tokens:
        result["token_budget"] = {"limit": max_tokens, "estimated_used": used}
    return result


class _Answer(NamedTuple):
    page: Sequence[Hit | Labelled]
    total: int
    has_good_match: bool
    # None if the notes were not searched.
    notes: Found | None
    in_archive: shapes.ArchiveMatch | None = None


def _answer(context: Context, text: str, within: Within, wanted: Filter, options: Options) -> _Answer:
    if within == "notes":
        found, query = find_with_query(context, text, wanted, from_here(context, wanted, options))
        request = Request(query, wanted, options.files, options.mode)
        good = [hit for hit in found.hits if hit.confidence >= LIKELY]
        match = None
        if not found.has_good_match:
            match = finding.match_in_archive(context, request, LIKELY)
        elif good and not any(hit.ranked.keywords.score for hit in good):
            # A note that shares no word with the query may be close to it by chance, above all in a small store.
            match = finding.match_in_archive(context, request, SURE)
        return _Answer(found.hits, found.total, found.has_good_match, found, match)

    depth, notes = finding.depth_for(options.offset, options.limit), None
    if within == "all":
        from_the_top = from_here(context, wanted, options)._replace(offset=0, limit=depth)
        notes, query = find_with_query(context, text, wanted, from_the_top)
    else:
        query = finding.query_for(context, text, wanted, options.mode)
    archived = finding.find_archived(context, Request(query, wanted, options.files, options.mode), within, depth)
    hits = _merged(notes.hits if notes else [], [one for one in archived if one.confidence >= options.min_confidence])
    page = hits[options.offset : options.offset + options.limit]
    return _Answer(page, len(hits), any(hit.confidence >= LIKELY for hit in hits), notes)


def _merged(notes: Sequence[Hit], archived: Sequence[Labelled]) -> list[Hit | Labelled]:
    """Someone chose to keep a note, so the good ones lead. After them, the likelier of the two lists goes first."""
    good = [hit for hit in notes if hit.confidence >= LIKELY]
    rest: list[Sequence[Hit | Labelled]] = [[hit for hit in notes if hit.confidence < LIKELY], archived]
    return [*good, *heapq.merge(*rest, key=lambda hit: -hit.confidence)]


def _shown(
    hit: Hit | Labelled, detail: Detail, code_labels: Callable[[Memory], CodeLabels], now: int, *, explain: bool
) -> SearchHit:
    if isinstance(hit, Labelled):
        return _ARCHIVE_HITS[detail](*hit)
    item = _item(hit, detail, code_labels, now)
    if hit.ranked.is_foreign:
        item["namespace"] = hit.memory.namespace
    if hit.path:
        item["path"] = [{"id": step.memory.id, "through": step.name} for step in hit.path]
    if explain:
        item["explanation"] = explanation(hit)
    return item


def _item(
    hit: Hit, detail: Detail, code_labels: Callable[[Memory], CodeLabels], now: int
) -> SummaryHit | FullHit | IdHit:
    memory, score = hit.memory, hit.ranked.score
    if detail == "ids_only":
        return IdHit(id=memory.id, title=memory.title, score=round(score, 4))
    labels: _Labelled = {}
    labels = {**labels, **code_labels(memory)}
    if location := location_of(memory):
        labels["location"] = location
    if hit.ranked.outdated_by:
        labels["possibly_outdated_by"] = hit.ranked.outdated_by
    if detail == "full":
        full: FullHit = {**hit_record(memory, score, hit.confidence, hit.ranked.match_type, now), **labels}
        return full
    summary: SummaryHit = {
        "id": memory.id,
        "title": memory.title,
        "snippet": hit.snippet,
        "tags": list(memory.tags),
        "score": round(score, 4),
        "confidence_level": level(hit.confidence),
        "match_type": hit.ranked.match_type,
        "importance_score": round(memory.importance_score, 4),
        "created_at": to_iso(memory.created_at),
    }
    summary = {**summary, **labels}
    if memory.author:
        summary["author"] = memory.author
    if warning := freshness_warning(memory, now):
        summary["freshness_warning"] = warning
    return summary


def within_budget(items: list[SearchHit], tokens: int) -> tuple[list[SearchHit], int]:
    """The leading items that fit, at least one, and the tokens that they take."""
    kept: list[SearchHit] = []
    characters = 1  # The opening bracket; each item brings a comma or the closing one.
    for item in items:
        size = len(compact_json(item)) + 1
        if kept and characters + size > tokens * CHARACTERS_PER_TOKEN:
            break
        kept.append(item)
        characters += size
    return kept, round(characters / CHARACTERS_PER_TOKEN)


@operation(
    "memory_related", Effect.READ, tool_set="full", rest=Route("GET /api/memories/{id}/related", defaults={"limit": 10})
)
def related(
    context: Context,
    id: MemoryId,
    *,
    limit: Annotated[int, between(1, 50, 5)] = 5,
    min_similarity: Share | None = None,
) -> RelatedResult:
    """Find the memories closest in meaning to a given one, within its scope and namespace."""
    with context.snapshot() as tx:
        is_waiting = index.count_waiting(tx, at_most=1)
    if is_waiting:
        wait_for_indexing(context, by_meaning=context.embedder is not None)
    with context.read() as tx:
        memory = memories.find(tx, id)
        if memory is None:
            return {"related": [], "count": 0}
        near = neighbours.related(tx, memory, limit)
    if near is None:
        context.warn("This memory has not been embedded yet, so its neighbours are unknown.")
    context.usage.note_reads([memory], "related", tx.now)
    hits = [
        hit_record(other, cosine, cosine, "vector", tx.now)
        for other, cosine in near or ()
        if cosine >= (min_similarity or 0)
    ]
    return {"related": hits, "count": len(hits)}
