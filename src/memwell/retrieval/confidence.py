"""How likely a result is to help, on a scale that holds across queries and stores."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from memwell.inference.files import GRANITE, MINILM
from memwell.retrieval import evidence, vectors
from memwell.retrieval.evidence import BY_WORDS, CALIBRATION, Evidence, WordEvidence
from memwell.retrieval.keywords import Keywords
from memwell.retrieval.query import Query
from memwell.retrieval.ranking import Ranked, Ranking
from memwell.retrieval.vectors import Floats
from memwell.settings.options import Eagerness

# These embedders have a fit of their own, and their vectors of everyday prompts come with the package.
FITS = {MINILM: "minilm", GRANITE: "granite"}
OTHER_EMBEDDERS = "other"

# A text is compared with the everyday prompts that are nearest to it, this many of them.
_NEAREST_EVERYDAY = 8
# Only so many results are compared with them. The rest are too far behind for it to matter.
_LEADERS = 12
# The results in these places show how close a memory comes to the query by chance.
_FIRST_BY_CHANCE, _LAST_BY_CHANCE = 3, 10


class Confidence:
    def __init__(self, query: Query, ranking: Ranking, keywords: Keywords | None) -> None:
        results = ranking.results
        self._fit = FITS.get(query.model, OTHER_EMBEDDERS)
        self._words = WordEvidence(query.terms, query.identifiers, keywords, ranking.searched)
        # Cosines within a language that the model does not know are high, whatever the texts say.
        self._trust = min(1.0, 1.5 * query.readability) if keywords else 1.0
        self._best = results[0].relevance if results else 0.0
        cosines = sorted((one.closeness.cosine for one in results if one.closeness), reverse=True)
        by_chance = cosines[_FIRST_BY_CHANCE - 1 : _LAST_BY_CHANCE]
        self._by_chance = sum(by_chance) / (_LAST_BY_CHANCE - _FIRST_BY_CHANCE + 1)
        self.everyday_query = 0.0
        self._everyday_notes: dict[int, float] = {}
        if query.vector is not None and query.model in FITS:
            self._compare_with_everyday_prompts(query.vector, results[:_LEADERS])

    def _compare_with_everyday_prompts(self, query: Floats, leaders: Sequence[Ranked]) -> None:
        """A prompt such as "try again" needs no note, and a note that is close to all such prompts proves little."""
        stored = {one.key: one.candidate.vectors for one in leaders if one.candidate.vectors}
        rows = np.vstack([query, vectors.directions(list(stored.values()), len(query))])
        # Each prompt is read once for all rows, and is then in the processor's cache.
        cosines = np.vecdot(_everyday_prompts(self._fit, len(query))[:, None], rows).T
        self.everyday_query, *of_notes = np.sort(cosines)[:, -_NEAREST_EVERYDAY:].mean(axis=1).tolist()
        self._everyday_notes = dict(zip(stored, of_notes, strict=True))

    def evidence(self, result: Ranked) -> Evidence:
        found = self._words.of(result.candidate.terms, result.keywords)
        if result.closeness:
            found["cosine"] = result.closeness.cosine
            found["cosine_by_chance"] = self._by_chance
            found["behind_best"] = self._best - result.relevance
            found["everyday_query"] = self.everyday_query
            found["everyday_note"] = self._everyday_notes.get(result.key) or max(
                self._everyday_notes.values(), default=0
            )
        return found

    def of(self, result: Ranked, eagerness: Eagerness) -> float:
        found = self.evidence(result)
        trust = self._trust if result.closeness else 0.0
        odds = trust * evidence.log_odds(evidence.weights_of(self._fit), found) if trust else 0.0
        if trust < 1:
            odds += (1 - trust) * evidence.log_odds(evidence.weights_of(BY_WORDS), found)
        return evidence.confidence(odds, eagerness)


@cache
def _everyday_prompts(fit: str, dimensions: int) -> Floats:
    return vectors.unit_rows((CALIBRATION / f"{fit}.int8").read_bytes(), dimensions)
