"""A whole search: rank, adjust, filter by trust, and cut one page."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from memwell.graph.pagerank import connected_memories
from memwell.records import Memory, SearchMode
from memwell.retrieval import boosts, reranking
from memwell.retrieval.boosts import Decay
from memwell.retrieval.confidence import LIKELY, Confidence
from memwell.retrieval.currency import latest_first
from memwell.retrieval.query import Query
from memwell.retrieval.ranking import ByKeywords, Depth, Ranked, in_order, rank
from memwell.retrieval.snippets import snippet
from memwell.storage import memories
from memwell.storage.engine import Transaction
from memwell.text.passages import split_passages
from memwell.text.terms import terms_of
from memwell.trust.groundedness import groundedness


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
            boosts.for_graph(result, connected.get(result.key, 0.0))
        results = in_order(results)
    confidence = Confidence(query, searched)
    if query.period:
        for result in results:
            result.scale("date", boosts.for_period(result, query.period))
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
