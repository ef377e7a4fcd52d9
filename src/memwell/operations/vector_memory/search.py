"""Searching, with this set's filters and pages."""

from typing import Annotated, NotRequired

from pydantic import Field

from memwell.errors import InvalidInput
from memwell.operations.core.context import Context
from memwell.operations.core.finding import find
from memwell.operations.core.parameters import MAX_TAGS, LongText, doc
from memwell.operations.core.registry import Effect
from memwell.operations.core.results import Reply
from memwell.operations.vector_memory import shared, store
from memwell.operations.vector_memory.shared import NumberedMemory, Refusal, tool
from memwell.records import Filter
from memwell.retrieval.evidence import LIKELY
from memwell.retrieval.ranking import Depth
from memwell.retrieval.search import Hit, Options
from memwell.storage import memories
from memwell.text import categories
from memwell.text.tags import LONGEST_TAG, cleaned, spelling

_USUAL_LIMIT = 10
_LAST_OFFSET = 10_000
# Every page searches to the same depth, so that no memory appears on two pages.
_TO_THE_END = Depth(nearest=_LAST_OFFSET + shared.MOST_RESULTS, matching=0, postings=0)


class SearchHit(NumberedMemory):
    distance: float
    similarity: float


class SearchResults(Reply):
    query: NotRequired[str]
    results: list[SearchHit]
    total: int
    count: int
    no_good_match: NotRequired[bool]
    message: str


@tool("search_memories", Effect.READ, failure="Search failed")
def search(
    context: Context,
    query: Annotated[LongText, doc("A question, a task, or an exact name or error")],
    limit: Annotated[int, doc("1..50")] = _USUAL_LIMIT,
    category: Annotated[LongText, doc("Only this category")] | None = None,
    offset: Annotated[int, doc("0..10000")] = 0,
    tags: Annotated[list[LongText], Field(max_length=MAX_TAGS), doc("Only memories with any of these")] | None = None,
) -> SearchResults:
    """Recall what is known, by meaning and by keyword. Use it before starting a task, deciding or debugging.

    Results come best first. `no_good_match` means that none is likely to answer the query.
    """
    if not (text := cleaned(query)):
        raise Refusal("Security validation failed", "`query` is empty.")
    if not 0 <= offset <= _LAST_OFFSET:
        raise InvalidInput(f"`offset` must be from 0 to {_LAST_OFFSET}.")
    limit = shared.limited(context, limit if limit > 0 else _USUAL_LIMIT)
    wanted = shared.current(context)._replace(
        top_level=False, any_tags=_spellings(context, tags or []), without_cues=True
    )
    if category and cleaned(category):
        wanted = _in_category(context, wanted, category)

    with context.read() as tx:
        total = memories.count(tx, wanted)
    options = Options(limit=limit, offset=offset, project=context.project_namespace())
    hits, ranked, has_good_match = find(context, text, wanted, options)
    if ranked < min(total, offset + limit):
        hits += _beyond_ranking(context, text, wanted, options._replace(offset=0, limit=ranked))[
            max(0, offset - ranked) : offset + limit - ranked
        ]
    with context.snapshot() as tx:
        records = shared.records(tx, [hit.memory for hit in hits])
    results = [_result(records[hit.memory.key], hit) for hit in hits if hit.memory.key in records]
    context.usage.note_reads((hit.memory for hit in hits if hit.confidence >= LIKELY), "search", context.now())
    context.usage.note_chance_hits(hit.memory for hit in hits if hit.confidence < LIKELY)
    if not results:
        return {"results": [], "total": total, "count": 0, "message": "No memories found."}
    page: SearchResults = {
        "query": query,
        "results": results,
        "total": total,
        "count": len(results),
        "message": f"Showing {len(results)} of {total}.",
    }
    if not has_good_match:
        page["no_good_match"] = True
    return page


def _spellings(context: Context, given: list[str]) -> tuple[str, ...]:
    """Each tag as it was typed, as it would be stored, and as it would be merged."""
    spelt = [spelling(tag)[:LONGEST_TAG].rstrip() for tag in given]
    if not all(spelt):
        raise Refusal("Security validation failed", "One of `tags` is empty.")
    forms = store.canonical_forms(context, spelt)
    for tag, form in forms.items():
        if form != tag:
            context.warn(f"The tag `{tag}` is stored as `{form}`, so that was searched too.")
    return tuple({*map(cleaned, given), *spelt, *forms.values()})


def _in_category(context: Context, wanted: Filter, given: str) -> Filter:
    category = store.category_of(context, given)
    if category != cleaned(given).lower():
        context.warn(f"`{given[:60]}` is stored as the category {category}, so that was searched.")
    if category == categories.OTHER:
        return wanted._replace(without_types=categories.NAMED)
    return wanted._replace(document_type=category)


def _beyond_ranking(context: Context, text: str, wanted: Filter, whole: Options) -> list[Hit]:
    """A search ranks a hundred memories or so. Pages past those go on by meaning alone."""
    ranked = {hit.memory.key for hit in find(context, text, wanted, whole).hits}
    deep = Options(mode="vector", limit=_TO_THE_END.nearest, depth=_TO_THE_END)
    return [hit for hit in find(context, text, wanted, deep).hits if hit.memory.key not in ranked]


def _result(record: NumberedMemory, hit: Hit) -> SearchHit:
    # A memory that waits for its vector was found by keywords, and has no cosine yet.
    similarity = hit.ranked.closeness.cosine if hit.ranked.closeness else hit.confidence
    return {
        **record,
        "access_count": record["access_count"] + 1,
        "distance": round(1 - similarity, 3),
        "similarity": round(similarity, 3),
    }
