"""A whole search: rank, adjust, filter by trust, and cut one page."""

from typing import NamedTuple

from memwell.records import Filter, Memory, SearchMode
from memwell.retrieval import boosts
from memwell.retrieval.boosts import Decay
from memwell.retrieval.confidence import LIKELY, confidence
from memwell.retrieval.query import Query
from memwell.retrieval.ranking import DEPTHS, Ranked, in_order, rank
from memwell.retrieval.snippets import snippet
from memwell.storage import memories
from memwell.storage.engine import Transaction
from memwell.text.passages import split_passages
from memwell.trust.groundedness import groundedness


class Options(NamedTuple):
    mode: SearchMode = "hybrid"
    limit: int = 10
    offset: int = 0
    project: str | None = None
    decay: Decay | None = None
    auto_decay: bool = False
    min_confidence: float = 0.0
    min_groundedness: float = 0.0


class Hit(NamedTuple):
    memory: Memory
    ranked: Ranked
    confidence: float

    @property
    def snippet(self) -> str:
        content, entry = self.memory.content, self.ranked.candidate.entry
        # With `as_of`, the text shown may be an earlier one than the text that was indexed.
        if entry.span(-1)[1] != len(content):
            return snippet(content, split_passages(content)[0])
        return snippet(content, entry.span(self.ranked.passages()[0]))


class Found(NamedTuple):
    hits: list[Hit]
    total: int
    has_good_match: bool


def search(tx: Transaction, query: Query, wanted: Filter, options: Options) -> Found:
    ranked = rank(tx, query, wanted, DEPTHS[options.mode])
    confidences = {result.key: confidence(query, result) for result in ranked}
    for result in ranked:
        result.score *= boosts.boost(result, options.project)
    ranked = [result for result in ranked if confidences[result.key] >= options.min_confidence]

    if options.decay or options.auto_decay or options.min_groundedness:
        loaded = memories.by_key(tx, [result.key for result in ranked], wanted)
        ranked = [result for result in ranked if groundedness(loaded[result.key]) >= options.min_groundedness]
        for result in ranked if options.decay or options.auto_decay else ():
            result.score *= boosts.decay(loaded[result.key], options.decay, wanted.as_of or tx.now)

    page = in_order(ranked)[options.offset : options.offset + options.limit]
    loaded = memories.by_key(tx, [result.key for result in page], wanted)
    hits = [Hit(loaded[result.key], result, confidences[result.key]) for result in page]
    return Found(hits, len(ranked), any(confidences[result.key] >= LIKELY for result in ranked))
