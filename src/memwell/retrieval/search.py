"""A whole search: rank, adjust, filter by trust, and cut one page."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple, NotRequired

from typing_extensions import TypedDict

from memwell.graph.pagerank import connected_memories
from memwell.records import Filter, Memory, SearchMode
from memwell.retrieval import boosts, reranking
from memwell.retrieval.boosts import Decay
from memwell.retrieval.confidence import LIKELY, Confidence
from memwell.retrieval.query import Query
from memwell.retrieval.ranking import ByKeywords, Depth, Ranked, in_order, rank
from memwell.storage import conflicts, memories
from memwell.storage.engine import Transaction
from memwell.text.entries import needle
from memwell.text.passages import snippet, split_passages
from memwell.text.terms import terms_of
from memwell.trust.scores import groundedness

_MOST_EXPLAINED_TERMS = 20


class Options(NamedTuple):
    mode: SearchMode = "hybrid"
    limit: int = 10
    offset: int = 0
    project: str | None = None
    decay: Decay | None = None
    auto_decay: bool = False
    use_graph: bool = False
    rerank: bool | None = None
    rerank_passages: int = reranking.PASSAGES
    min_confidence: float = 0.0
    min_groundedness: float = 0.0
    # In place of the mode's own.
    depth: Depth | None = None


class Hit(NamedTuple):
    memory: Memory
    query: Query
    ranked: Ranked
    confidence: float

    @property
    def snippet(self) -> str:
        content, entry = self.memory.content, self.ranked.candidate.entry
        # With `as_of`, the text shown may be an earlier one than the text that was indexed.
        if entry.span(-1)[1] != len(content):
            wanted = set(self.query.terms)
            spans = split_passages(content)
            return snippet(content, max(spans, key=lambda span: len(wanted & set(terms_of(content[slice(*span)])))))
        return snippet(content, entry.span(self.ranked.best_passage()))


class Found(NamedTuple):
    hits: list[Hit]
    total: int
    has_good_match: bool


def search(
    tx: Transaction, query: Query, begun: ByKeywords, options: Options, rerank: Callable[[Sequence[Ranked]], None]
) -> Found:
    """`rerank` is shown the results in their first order, and may change their scores."""
    wanted = begun.wanted
    connected = connected_memories(tx, query.text, wanted) if options.use_graph else {}
    results, searched = rank(tx, query, begun, list(connected))
    if connected:
        for result in results:
            boosts.add_graph_boost(result, connected.get(result.key, 0.0))
        results = in_order(results)
    confidence = Confidence(query, searched)
    if query.period:
        for result in results:
            result.scale("date", boosts.period_factor(result, query.period))
        results = in_order(results)
    rerank(results)
    for result in results:
        boosts.break_ties(result, options.project)
    if options.min_confidence:
        results = [result for result in results if confidence.of(result) >= options.min_confidence]

    if options.decay or options.auto_decay or options.min_groundedness:
        loaded = memories.by_key(tx, [result.key for result in results], wanted)
        results = [result for result in results if groundedness(loaded[result.key]) >= options.min_groundedness]
        for result in results if options.decay or options.auto_decay else ():
            result.scale("decay", boosts.decay(loaded[result.key], options.decay, wanted.as_of or tx.now))

    page = latest_first(tx, in_order(results), wanted)[options.offset : options.offset + options.limit]
    loaded = memories.by_key(tx, [result.key for result in page], wanted)
    hits = [Hit(loaded[result.key], query, result, confidence.of(result)) for result in page]
    return Found(hits, len(results), any(confidence.of(result) >= LIKELY for result in results))


def latest_first(tx: Transaction, results: list[Ranked], wanted: Filter) -> list[Ranked]:
    """Label the earlier side of each open conflict, and move the later up to just before it."""
    by_key = {result.key: result for result in results}
    later: defaultdict[int, list[Ranked]] = defaultdict(list)
    for conflict in conflicts.unresolved(tx, wanted, list(by_key)):
        if conflict.type == "contradicted" and (earlier := by_key.get(conflict.earlier)):
            earlier.outdated_by = earlier.outdated_by or conflict.later_id
            if conflict.later in by_key:
                later[earlier.key].append(by_key[conflict.later])
    if not later:
        return results

    ordered: list[Ranked] = []
    seen: set[int] = set()

    def place(result: Ranked, score: float) -> None:
        if result.key not in seen:
            seen.add(result.key)
            for other in later[result.key]:
                place(other, score)
            if 0 < result.score < score:
                result.factors["newer in a conflict"] = score / result.score
            result.score = score
            ordered.append(result)

    for result in results:
        place(result, result.score)
    return ordered


class Explanation(TypedDict):
    from_meaning: float
    from_keywords: float
    keyword_score: float
    phrase_score: float
    confidence: float
    factors: dict[str, float]
    matched_terms: list[str]
    missing_terms: list[str]
    passage: int
    passages: int
    cosine: NotRequired[float]
    rerank_logit: NotRequired[float]
    from_rerank: NotRequired[float]
    from_graph: NotRequired[float]


def explanation(hit: Hit) -> Explanation:
    """The parts of the score. `from_meaning` and `from_keywords` add up to the first score."""
    ranked, query = hit.ranked, hit.query
    is_matched = {term: needle(term) in ranked.candidate.terms for term in query.terms[:_MOST_EXPLAINED_TERMS]}
    explained: Explanation = {
        "from_meaning": round(ranked.relevance - ranked.from_keywords, 4),
        "from_keywords": round(ranked.from_keywords, 4),
        "keyword_score": round(ranked.keywords.score, 4),
        "phrase_score": round(ranked.keywords.phrases, 4),
        "confidence": round(hit.confidence, 4),
        "factors": {reason: round(factor, 4) for reason, factor in ranked.factors.items() if round(factor, 4) != 1},
        "matched_terms": [term for term, matched in is_matched.items() if matched],
        "missing_terms": [term for term, matched in is_matched.items() if not matched],
        "passage": ranked.best_passage() + 1,
        "passages": ranked.candidate.entry.passage_count,
    }
    if ranked.closeness:
        explained["cosine"] = round(ranked.closeness.cosine, 4)
    if ranked.reranked:
        explained["rerank_logit"] = round(max(ranked.reranked.values()), 4)
        explained["from_rerank"] = round(ranked.from_rerank, 4)
    if ranked.from_graph:
        explained["from_graph"] = round(ranked.from_graph, 4)
    return explained
