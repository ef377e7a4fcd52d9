"""The items that a search considers, and their order. Hooks use this module, so it loads no numpy."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from memwell.archive.recency import Recency
from memwell.archive.shared_files import SharedFiles
from memwell.retrieval.keywords import KeywordMatch, Keywords
from memwell.storage.archive import candidates, keywords
from memwell.storage.archive.candidates import Candidate
from memwell.storage.archive.records import Wanted
from memwell.storage.engine import Transaction

# How many items each way of drawing adds.
_BY_WORDS, _BY_FILES, _NEWEST = 35, 30, 10
# So many times more are looked at, to favour recent ones and to leave room for other sessions.
_SHORTLIST = 6
_MOST_OF_ONE_SESSION = 3
_MOST_REDRAWS = 4
# How many keys are read for one term, and for all of them.
_POSTINGS_OF_TERM, _POSTINGS = 1_500, 5_000
_MOST_COMBINED = 4
_MOST_TERMS = 96

_PHRASE_WEIGHT = 0.5
# What an item gains if it touched all the files of the search, and how quickly that falls with its other files.
_FILES_WEIGHT, _SPREAD = 0.25, 0.1
_OTHER_PROJECT = 0.85


class Pool:
    def __init__(self, tx: Transaction, text: str, terms: Sequence[str], wanted: Wanted, files: Sequence[str]) -> None:
        self._tx, self._wanted = tx, wanted
        self.corpus = keywords.corpus(tx)
        counts = keywords.term_counts(tx, terms[:_MOST_TERMS], self.corpus.memories)
        self.keywords = Keywords(tx, self.corpus, terms[:_MOST_TERMS], counts)
        self.recency = Recency(tx, wanted)
        self.files = SharedFiles(tx, text, files, wanted, self.corpus.memories)
        self.candidates: dict[int, Candidate] = {}
        self.matches: dict[int, KeywordMatch] = {}
        self._newest = set(self.recency.newest(_NEWEST))
        self.add([*self._best(self.files.shares, _BY_FILES), *self._newest])

    def add(self, keys: Iterable[int]) -> None:
        for candidate in candidates.load(self._tx, sorted(set(keys) - self.candidates.keys())):
            self.candidates[candidate.key] = candidate
            self.matches[candidate.key] = self.keywords.match(candidate.terms)

    def draws(self, here: Sequence[int], limit: int) -> Iterator[Wanted]:
        """The filters to draw with, in turn. Other projects, or one long session, may take up all room in a draw."""
        wanted = self._wanted
        yield wanted
        own = tuple(key for key in here if wanted.projects is None or key in wanted.projects)
        if own and any(one.project not in own for one in self.candidates.values()):
            yield wanted._replace(projects=own)
        for _ in range(_MOST_REDRAWS):
            sessions = Counter(one.source for one in self.candidates.values() if one.kind == "session")
            crowding = {source for source, count in sessions.items() if count >= _MOST_OF_ONE_SESSION}
            if crowding.issubset(wanted.without_sources) or self._count_drawn() >= 2 * limit:
                return
            wanted = wanted._replace(without_sources=(*wanted.without_sources, *crowding))
            yield wanted

    def _count_drawn(self) -> int:
        return len({_group(one) for key, one in self.candidates.items() if key not in self._newest})

    def draw_by_words(self, wanted: Wanted, at_least: int) -> None:
        """The rarest terms are read first, and the commonest perhaps not at all. They still count in the scores."""
        count, budget = max(_BY_WORDS, at_least), _POSTINGS
        weights: dict[int, float] = {}
        common: list[str] = []
        for term, rarity in self.keywords.rarities.items():
            most = max(0, min(budget, _POSTINGS_OF_TERM))
            keys = keywords.having(self._tx, [term], wanted, most) if most else []
            budget -= len(keys)
            if len(keys) == most:
                common.append(term)
            for key in keys:
                weights[key] = weights.get(key, 0.0) + rarity
        # Words that are common one by one may be rare together.
        if common and len(terms := list(self.keywords.rarities)[:_MOST_COMBINED]) > 1:
            together = sum(self.keywords.rarities[term] for term in terms)
            for key in keywords.having(self._tx, terms, wanted, count * _SHORTLIST):
                weights[key] = max(weights.get(key, 0.0), together)
        self.add(self._best(weights, count))

    def _best(self, weights: Mapping[int, float], count: int) -> list[int]:
        shortlist = sorted(weights, key=weights.__getitem__, reverse=True)[: count * _SHORTLIST]
        briefs = candidates.briefs(self._tx, shortlist)
        briefs.sort(key=lambda one: weights[one.key] * self.recency.factor(one.kind, one.time), reverse=True)
        taken: Counter[int] = Counter()
        keys = []
        for one in briefs:
            taken[one.source] += one.kind == "session"
            if taken[one.source] <= _MOST_OF_ONE_SESSION:
                keys.append(one.key)
        return keys[:count]

    def words(self, key: int) -> float:
        match = self.matches[key]
        return match.score + _PHRASE_WEIGHT * match.phrases

    def ranked(self, relevance: Mapping[int, float], here: Sequence[int] = ()) -> list[tuple[int, float]]:
        """Keys and scores, best first. A session counts once, and so does a commit that is in several clones."""
        scored = []
        for key, one in self.candidates.items():
            # A change to hundreds of files says little about each.
            shared = self.files.shares.get(key, 0.0) / (1 + _SPREAD * math.log(max(1, one.file_count)))
            score = (relevance[key] + _FILES_WEIGHT * shared) * self.recency.factor(one.kind, one.time)
            if score > 0:
                scored.append((score * (_OTHER_PROJECT if here and one.project not in here else 1), one.time, key))
        best: dict[int | str, tuple[int, float]] = {}
        for score, _, key in sorted(scored, reverse=True):
            best.setdefault(_group(self.candidates[key]), (key, score))
        return list(best.values())


def _group(candidate: Candidate) -> int | str:
    return candidate.source if candidate.kind == "session" else candidate.id
