"""The first ranking: meaning and keywords, fused by adding their scores."""

from dataclasses import dataclass
from typing import NamedTuple

from memwell.records import Filter, SearchMode
from memwell.retrieval import vectors
from memwell.retrieval.keywords import NO_MATCH, KeywordMatch, Keywords
from memwell.retrieval.query import Query
from memwell.retrieval.vectors import Closeness
from memwell.storage import candidates
from memwell.storage.candidates import Candidate
from memwell.storage.engine import Transaction

# How much the cosine counts against the keyword score, for text that the model can read.
_MEANING_WEIGHT = 3.0


class Depth(NamedTuple):
    """How many memories each leg draws, and how many postings the keyword leg may read."""

    nearest: int
    matching: int
    postings: int


# They do not follow the page that is asked for, so every page is cut from the same list.
DEPTHS: dict[SearchMode, Depth] = {
    "hybrid": Depth(nearest=100, matching=50, postings=2_500),
    "vector": Depth(nearest=300, matching=0, postings=0),
    "keyword": Depth(nearest=0, matching=300, postings=50_000),
}


@dataclass(slots=True)
class Ranked:
    candidate: Candidate
    # None without a query vector, or while the memory waits for its own.
    closeness: Closeness | None
    keywords: KeywordMatch
    meaning_share: float
    # How well the text answers the query, before any boost or decay.
    relevance: float
    score: float

    @property
    def key(self) -> int:
        return self.candidate.key

    @property
    def cosine(self) -> float:
        return self.closeness.cosine if self.closeness else 0.0

    @property
    def match_type(self) -> SearchMode:
        if self.closeness is None:
            return "keyword"
        return "hybrid" if self.keywords.score else "vector"

    def passages(self) -> list[int]:
        """The numbers of its passages, the best match first."""
        scores = [0.0] * self.candidate.entry.passage_count
        for number, cosine in enumerate(self.closeness.passages if self.closeness else ()):
            scores[number] += self.meaning_share * cosine
        for number, score in enumerate(self.keywords.passages):
            scores[number] += (1 - self.meaning_share) * score
        return sorted(range(len(scores)), key=scores.__getitem__, reverse=True)


def rank(tx: Transaction, query: Query, wanted: Filter, depth: Depth) -> list[Ranked]:
    corpus = candidates.corpus(tx, wanted)
    if not corpus.shelves:
        return []
    pool: list[Candidate] = []
    if query.vector is not None and depth.nearest:
        pool += candidates.nearest(tx, query.vector.tobytes(), corpus, wanted, depth.nearest)
    keywords = Keywords(tx, corpus, query.terms) if depth.matching else None
    if keywords:
        pool += keywords.candidates(tx, wanted, depth.matching, depth.postings)
    pool = list({candidate.key: candidate for candidate in pool}.values())

    closeness: dict[int, Closeness] = {}
    meaning_share = 0.0
    if query.vector is not None:
        stored = {candidate.key: candidate.vectors for candidate in pool if candidate.vectors}
        closeness = dict(zip(stored, vectors.closeness(query.vector, list(stored.values())), strict=True))
        meaning_share = _meaning_share(query) if keywords else 1.0

    ranked = []
    for candidate in pool:
        near = closeness.get(candidate.key)
        match = keywords.match(candidate.terms) if keywords else NO_MATCH
        cosine = max(0.0, near.cosine) if near else _likely_cosine(match)
        relevance = meaning_share * cosine + (1 - meaning_share) * match.score
        ranked.append(Ranked(candidate, near, match, meaning_share, relevance, relevance))
    return in_order(ranked)


def in_order(ranked: list[Ranked]) -> list[Ranked]:
    """Best first; of equals, the newer."""
    return sorted(ranked, key=lambda result: (result.score, result.candidate.key), reverse=True)


def _meaning_share(query: Query) -> float:
    weight = _MEANING_WEIGHT * max(0.1, query.readability**2)
    return weight / (weight + 1)


def _likely_cosine(match: KeywordMatch) -> float:
    """Stands in for a memory that has no vector yet, which would otherwise sink below all that have."""
    return 0.2 + 0.4 * min(1.0, match.score)
