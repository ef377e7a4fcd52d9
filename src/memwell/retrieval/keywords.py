"""Keyword candidates and their BM25 scores. Hooks use this module, so it loads no numpy."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from memwell.records import Filter
from memwell.storage import candidates
from memwell.storage.candidates import Candidate, Corpus, TermCount, WeightedTerm
from memwell.storage.engine import Transaction
from memwell.text.entries import needle
from memwell.text.terms import is_bigram

# Lower than is usual: in notes, saying a word twice adds little.
_SATURATION = 0.6
_LENGTH_PENALTY = 0.75
# The weight of the best passage; the rest goes to the memory as a whole.
_PASSAGE_SHARE = 0.5
# Of a long query, only this many of the rarest terms count.
_MOST_TERMS = 48
_UNSEEN = TermCount(0, 0)

Needles = Sequence[tuple[str, float]]


class KeywordMatch(NamedTuple):
    # BM25 divided by the summed weight of the query's terms, so that one stray shared word counts
    # for little. About 1 when a memory of usual length holds every term once.
    score: float
    # The same for each passage; empty for a memory that is one passage.
    passages: Sequence[float] = ()
    # The share of the query that stands in one passage as neighbouring words.
    phrases: float = 0.0
    # The weight of the rarest tag that the query names, from 0 to 1.
    tag: float = 0.0

    @property
    def best_passage(self) -> int:
        return self.passages.index(max(self.passages)) if self.passages else 0


NO_MATCH = KeywordMatch(0.0)


class Keywords:
    """The terms of one query, weighted by their rarity among what the caller may see."""

    def __init__(
        self, tx: Transaction, corpus: Corpus, terms: Sequence[str], counted: Mapping[str, TermCount] | None = None
    ) -> None:
        """The archive has an index of its own, and brings the terms `counted` there."""
        self.corpus = corpus
        counts = candidates.term_counts(tx, corpus, terms) if counted is None else counted
        weights = {term: self._rarity(counts.get(term, _UNSEEN).visible) for term in terms}
        self._total = total = sum(weights.values()) or 1.0
        used = sorted(counts, key=lambda term: (counts[term].visible, term))[:_MOST_TERMS]
        self._terms = [WeightedTerm(term, weights[term], counts[term].on_shelves) for term in used]
        # 1 for a term that only one memory has.
        self.rarities = {term: weights[term] / self._rarity(1) for term in used}
        shares = {term: weights[term] / total for term in used}
        self._words = [(needle(term), share) for term, share in shares.items()]
        self._phrases = [
            (needle(first, second), (shares[first] + shares[second]) / 2)
            for first, second in pairwise(terms)
            if first in shares and second in shares and not is_bigram(first)
        ]
        self._memory_slope = _SATURATION * _LENGTH_PENALTY * corpus.memories / max(1, corpus.terms)
        self._passage_slope = _SATURATION * _LENGTH_PENALTY * corpus.passages / max(1, corpus.terms)

    def _rarity(self, memories: int) -> float:
        return math.log(1 + (self.corpus.memories - memories + 0.5) / (memories + 0.5))

    def strength(self, match: KeywordMatch) -> float:
        """BM25 that a long query does not dilute. Matching one word that no other memory has gives about 1."""
        return match.score * self._total / self._rarity(1)

    def candidates(self, tx: Transaction, wanted: Filter, limit: int, budget: int) -> list[Candidate]:
        present = [term for term in self._terms if term.postings]
        return candidates.matching(tx, present, self.corpus, wanted, limit, budget) if present else []

    def match(self, terms: str) -> KeywordMatch:
        """Score the `terms` of an index entry."""
        words = [word for word in self._words if word[0] in terms]
        if not words:
            return NO_MATCH
        phrases = [phrase for phrase in self._phrases if phrase[0] in terms] if len(words) > 1 else []
        if terms.count("\n") == 2 and terms[0] == "\n":
            return self._match_short(terms, words, phrases)
        tags, heading, *passages = terms.split("\n")
        texts = [f"{tags}\n{heading}\n{passage}" for passage in passages] if len(passages) > 1 else [terms]
        scores = [_bm25(words, text, self._passage_slope) for text in texts]
        tag = max((share for word, share in words if word in tags), default=0.0) if tags else 0.0
        return KeywordMatch(
            _PASSAGE_SHARE * max(scores) + (1 - _PASSAGE_SHARE) * _bm25(words, terms, self._memory_slope),
            scores if len(scores) > 1 else (),
            max(sum(share for phrase, share in phrases if phrase in text) for text in texts) if phrases else 0.0,
            tag and tag * self._total / self._rarity(0),
        )

    def _match_short(self, terms: str, words: Needles, phrases: Needles) -> KeywordMatch:
        """The same in one pass, for what most memories are: a single passage without tags."""
        base, length = _SATURATION * (1 - _LENGTH_PENALTY), terms.count(" ") / 2
        as_passage, as_whole = base + self._passage_slope * length, base + self._memory_slope * length
        score = 0.0
        for word, share in words:
            count = terms.count(word)
            score += share * count * (_PASSAGE_SHARE / (count + as_passage) + (1 - _PASSAGE_SHARE) / (count + as_whole))
        return KeywordMatch(score * (_SATURATION + 1), (), sum(share for _, share in phrases))


def _bm25(words: Needles, terms: str, slope: float) -> float:
    damping = _SATURATION * (1 - _LENGTH_PENALTY) + slope * terms.count(" ") / 2
    score = 0.0
    for word, share in words:
        if frequency := terms.count(word):
            score += share * frequency / (frequency + damping)
    return score * (_SATURATION + 1)
