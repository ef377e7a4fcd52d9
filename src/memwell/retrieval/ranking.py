"""The first ranking: meaning and keywords, fused by adding their scores."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from memwell.records import Filter, SearchMode
from memwell.retrieval import vectors
from memwell.retrieval.keywords import NO_MATCH, KeywordMatch, Keywords
from memwell.retrieval.query import Query
from memwell.retrieval.vectors import Closeness
from memwell.storage import candidates, centres
from memwell.storage.candidates import Candidate, Corpus
from memwell.storage.engine import Transaction

# How much meaning counts against keywords, for short notes in a language that the model knows.
_MEANING_WEIGHT = 6.0
# Among long memories a missing word says more, so the weight falls with their number of passages.
_LENGTH_EXPONENT = -0.3
_LEAST_READABILITY = 0.2
_PHRASE_WEIGHT = 0.5
# The mean of a few memories is mostly chance, so it is drawn towards zero as if by this many more.
_CENTRE_PADDING = 10
_LEADERS = 20
# How many more memories are drawn from a period that the query names.
_FROM_PERIOD = 25
# A document with more chunks than this among the drawn memories may have kept others out.
_MANY_CHUNKS = 30


class Depth(NamedTuple):
    """How many memories each leg draws, and how many postings the keyword leg may read."""

    nearest: int
    matching: int
    postings: int


# They do not follow the page that is asked for, so every page is cut from the same list.
DEPTHS: dict[SearchMode, Depth] = {
    "hybrid": Depth(nearest=100, matching=40, postings=2_000),
    "vector": Depth(nearest=300, matching=0, postings=0),
    "keyword": Depth(nearest=0, matching=300, postings=50_000),
}


@dataclass(slots=True)
class Ranked:
    candidate: Candidate
    # None without a query vector, or while the memory waits for its own.
    closeness: Closeness | None
    keywords: KeywordMatch
    meaning_share: float = 0.0
    # How well the text answers the query, before anything else moves `score`.
    relevance: float = 0.0
    from_keywords: float = 0.0
    score: float = 0.0
    # What moved it since: factors by name, and the reranker's verdict on each passage that it read.
    factors: dict[str, float] = field(default_factory=dict)
    reranked: dict[int, float] = field(default_factory=dict)
    from_rerank: float = 0.0
    from_graph: float = 0.0
    from_files: float = 0.0
    from_project: float = 0.0
    # It gives the confidence, which is costly and is asked of few results.
    judge: Callable[["Ranked"], float] = lambda _: 0.0
    # Whether it belongs to another project than the one that the search was made from.
    is_foreign: bool = False
    # The id of a later memory that seems to change this one.
    outdated_by: str | None = None

    @property
    def key(self) -> int:
        return self.candidate.key

    @property
    def confidence(self) -> float:
        return self.judge(self)

    @property
    def match_type(self) -> SearchMode:
        if self.closeness is None:
            return "keyword"
        return "hybrid" if self.keywords.score else "vector"

    def fuse(self, meaning_share: float) -> None:
        words = self.keywords.score + _PHRASE_WEIGHT * self.keywords.phrases
        # Without a stand-in, a memory that has no vector yet would sink below all that have.
        meaning = self.closeness.meaning if self.closeness else 0.2 + 0.4 * min(1.0, self.keywords.score)
        self.meaning_share = meaning_share
        self.from_keywords = (1 - meaning_share) * words
        self.score = self.relevance = max(0.0, meaning_share * meaning + self.from_keywords)

    def scale(self, reason: str, factor: float) -> None:
        if factor != 1:
            self.score *= factor
            self.factors[reason] = factor

    def passage_scores(self) -> list[float]:
        if self.candidate.entry.passage_count == 1:
            return [self.relevance]
        scores = [0.0] * self.candidate.entry.passage_count
        for number, meaning in enumerate(self.closeness.passages if self.closeness else ()):
            scores[number] += self.meaning_share * meaning
        for number, score in enumerate(self.keywords.passages):
            scores[number] += (1 - self.meaning_share) * score
        return scores

    def best_passage(self) -> int:
        scores = self.reranked or dict(enumerate(self.passage_scores()))
        return max(scores, key=scores.__getitem__)


class Ranking(NamedTuple):
    results: list[Ranked]
    # How many memories they were drawn from, roughly.
    searched: int


class ByKeywords(NamedTuple):
    """The part of a ranking that needs no vector, and so can be done while the query is embedded."""

    wanted: Filter
    depth: Depth
    corpus: Corpus
    keywords: Keywords | None
    drawn: dict[int, tuple[Candidate, KeywordMatch]]


def by_keywords(tx: Transaction, query: Query, wanted: Filter, depth: Depth) -> ByKeywords:
    corpus = candidates.corpus(tx, wanted)
    if not (corpus.shelves and depth.matching):
        return ByKeywords(wanted, depth, corpus, None, {})
    keywords = Keywords(tx, corpus, query.terms)
    found = keywords.candidates(tx, wanted, depth.matching, depth.postings)
    return ByKeywords(wanted, depth, corpus, keywords, {one.key: (one, keywords.match(one.terms)) for one in found})


def rank(
    tx: Transaction, query: Query, begun: ByKeywords, also: Sequence[int] = (), own: tuple[str, ...] = ()
) -> Ranking:
    """The memories with the keys `also` are ranked even if neither leg draws them.

    So are the best in the namespaces `own`, however many better ones the others have.
    """
    corpus, keywords, drawn = begun.corpus, begun.keywords, dict(begun.drawn)
    if not corpus.shelves:
        return Ranking([], 0)
    pool = [candidate for candidate, _ in drawn.values()] + _draw_more(tx, query, begun, also)
    for candidate in pool + _draw_crowded_out(tx, query, begun, pool, own):
        if candidate.key not in drawn:
            drawn[candidate.key] = candidate, keywords.match(candidate.terms) if keywords else NO_MATCH
    closeness = _closeness(tx, query, corpus, [candidate for candidate, _ in drawn.values()])
    results = [Ranked(candidate, closeness.get(key), match) for key, (candidate, match) in drawn.items()]
    meaning_share = 0.0 if query.vector is None else _meaning_share(query, results) if keywords else 1.0
    for result in results:
        result.fuse(meaning_share)
    return Ranking(in_order(results), corpus.searched)


def in_order(results: Sequence[Ranked]) -> list[Ranked]:
    """Best first; of equals, the newer."""
    return sorted(results, key=lambda result: (result.score, result.candidate.key), reverse=True)


def mean_passages(results: Sequence[Ranked]) -> float:
    return sum(result.candidate.entry.passage_count for result in results) / len(results) if results else 1.0


def _draw_more(tx: Transaction, query: Query, begun: ByKeywords, also: Sequence[int]) -> list[Candidate]:
    wanted, depth, corpus, keywords, drawn = begun

    def nearest(wanted: Filter, count: int) -> list[Candidate]:
        return [] if query.vector is None else candidates.nearest(tx, query.vector.tobytes(), corpus, wanted, count)

    pool = nearest(wanted, depth.nearest)
    if query.period and len(pool) + len(drawn) >= max(depth.nearest, depth.matching):
        then = wanted._replace(
            created_from=max(query.period.start, wanted.created_from or query.period.start),
            created_to=min(query.period.end, wanted.created_to or query.period.end),
        )
        pool += nearest(then, _FROM_PERIOD)
        pool += keywords.candidates(tx, then, _FROM_PERIOD, depth.postings) if keywords else []
    return pool + candidates.load(tx, also, wanted, len(also))


def _draw_crowded_out(
    tx: Transaction, query: Query, begun: ByKeywords, pool: Sequence[Candidate], own: tuple[str, ...]
) -> list[Candidate]:
    """Draw again without the other projects, and without the documents, that took up room in the `pool`."""
    wanted, drawn = begun.wanted, {candidate.key: candidate for candidate in pool}
    if len(drawn) >= begun.corpus.searched:
        return []
    more: list[Candidate] = []
    if own and any(candidate.namespace not in own for candidate in pool):
        more += _draw(tx, query, wanted._replace(namespaces=own), begun.depth)
        drawn |= {candidate.key: candidate for candidate in more}
    chunks = Counter(candidate.parent_id for candidate in drawn.values())
    if documents := tuple(id for id, count in chunks.items() if id and count > _MANY_CHUNKS):
        more += _draw(tx, query, wanted._replace(without_documents=documents), begun.depth)
    return more


def _draw(tx: Transaction, query: Query, wanted: Filter, depth: Depth) -> list[Candidate]:
    begun = by_keywords(tx, query, wanted, depth)
    if not begun.corpus.shelves:
        return []
    return [candidate for candidate, _ in begun.drawn.values()] + _draw_more(tx, query, begun, ())


def _closeness(tx: Transaction, query: Query, corpus: Corpus, pool: Sequence[Candidate]) -> dict[int, Closeness]:
    stored = {candidate.key: candidate.vectors for candidate in pool if candidate.vectors}
    if query.vector is None or not stored:
        return {}
    centre = centres.mean(tx, corpus.shelves, len(query.vector), _CENTRE_PADDING)
    return dict(zip(stored, vectors.closeness(query.vector, list(stored.values()), centre, query.floor), strict=True))


def _meaning_share(query: Query, results: Sequence[Ranked]) -> float:
    leaders = sorted(results, key=lambda result: -result.closeness.meaning if result.closeness else 0)[:_LEADERS]
    weight: float = (
        _MEANING_WEIGHT * max(_LEAST_READABILITY, query.readability) ** 2 * mean_passages(leaders) ** _LENGTH_EXPONENT
    )
    return weight / (weight + 1)
