"""Keyword candidates and their BM25 scores. Hooks use this module, so it loads no numpy."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from memwell.records import Filter
from memwell.storage import candidates
from memwell.storage.candidates import Candidate, Corpus, TermCount, WeightedTerm
from memwell.storage.engine import Transaction

_SATURATION = 1.2
_LENGTH_PENALTY = 0.75
# The weight of the best passage; the rest goes to the memory as a whole.
_PASSAGE_SHARE = 0.5
# Of a long query, only this many of the rarest terms count.
_MOST_TERMS = 48
_UNSEEN = TermCount(0, 0)


class KeywordMatch(NamedTuple):
    # BM25 divided by the summed weight of the query's terms, so that one stray shared word counts
    # for little. About 1 when a memory of usual length holds every term once.
    score: float
    # The same for each passage; empty for a memory that is one passage.
    passages: Sequence[float]
    # The weight of the rarest tag that the query names, from 0 to 1.
    tag: float


NO_MATCH = KeywordMatch(0.0, (), 0.0)


class Keywords:
    """The terms of one query, weighted by their rarity among what the caller may see."""

    def __init__(self, tx: Transaction, corpus: Corpus, terms: Sequence[str]) -> None:
        self._corpus = corpus
        counts = candidates.term_counts(tx, corpus, terms)
        weights = {term: self._rarity(counts.get(term, _UNSEEN).visible) for term in terms}
        known = sorted(counts, key=lambda term: (counts[term].visible, term))[:_MOST_TERMS]
        self._total = sum(weights.values()) or 1.0
        self.terms = [WeightedTerm(term, weights[term], counts[term].on_shelves) for term in known]
        self._needles = [(f" {term} ", weights[term] / self._total) for term in known]
        self._memory_slope = _SATURATION * _LENGTH_PENALTY * corpus.memories / max(1, corpus.terms)
        self._passage_slope = _SATURATION * _LENGTH_PENALTY * corpus.passages / max(1, corpus.terms)

    def _rarity(self, memories: int) -> float:
        return math.log(1 + (self._corpus.memories - memories + 0.5) / (memories + 0.5))

    def candidates(self, tx: Transaction, wanted: Filter, limit: int, budget: int) -> list[Candidate]:
        present = [term for term in self.terms if term.postings]
        return candidates.matching(tx, present, self._corpus, wanted, limit, budget) if present else []

    def match(self, terms: str) -> KeywordMatch:
        """Score the `terms` of an index entry."""
        found = [(needle, weight) for needle, weight in self._needles if needle in terms]
        if not found:
            return NO_MATCH
        tags, heading, *passages = terms.split("\n")
        tag = max((weight for needle, weight in found if needle in tags), default=0.0) if tags else 0.0
        whole = _bm25(found, terms, self._memory_slope)
        if len(passages) == 1:
            scores: Sequence[float] = ()
            best = _bm25(found, terms, self._passage_slope)
        else:
            scores = [_bm25(found, tags + heading + passage, self._passage_slope) for passage in passages]
            best = max(scores)
        score = _PASSAGE_SHARE * best + (1 - _PASSAGE_SHARE) * whole
        return KeywordMatch(score, scores, tag * self._total / self._rarity(0))


def _bm25(needles: Sequence[tuple[str, float]], terms: str, slope: float) -> float:
    damping = _SATURATION * (1 - _LENGTH_PENALTY) + slope * terms.count(" ") / 2
    score = 0.0
    for needle, weight in needles:
        if frequency := terms.count(needle):
            score += weight * frequency / (frequency + damping)
    return score * (_SATURATION + 1)
