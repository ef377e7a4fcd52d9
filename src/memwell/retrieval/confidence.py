"""How likely a result is to answer the query, on a scale that holds across queries and stores."""

import math

from memwell.retrieval.query import Query
from memwell.retrieval.ranking import Ranked
from memwell.text.entries import needle

# Below this, a result is labelled low; when every result is, nothing is known.
LIKELY = 0.4

# Evidence is on the scale of a cosine. This much gives a confidence of one half.
_EVEN_ODDS = 0.40
_STEEPNESS = 12
# Sharing a few words only shows the same topic, so keywords count from this share of the query on.
_TOPICAL_SHARE = 0.35


class Confidence:
    def __init__(self, query: Query, searched: int) -> None:
        # A long query says more than any one note can match, and a short one matches much by chance.
        length = 0.05 * math.log(min(15, max(2, len(query.terms))) / 5)
        # The more memories there are, the more likely an unrelated one is close by chance.
        crowding = 0.025 * math.log(min(1_000, max(3, searched)) / 100)
        self._allowance = length - crowding
        # Cosines within a language that the model does not know are high, whatever the texts say.
        self._trust = min(1.0, 1.5 * query.readability)
        # To a model, one ticket number looks much like the next. In a long prompt, one name matters less.
        self._identifiers = [needle(term) for term in query.identifiers]
        self._missing_identifier_penalty = 0.9 * min(1.0, 3 * len(query.identifiers) / max(3, len(query.terms))) ** 2

    def of(self, result: Ranked) -> float:
        words = result.keywords.score
        evidence = 0.05 + words
        if result.closeness:
            by_meaning = result.closeness.cosine + 0.6 * max(0.0, words - _TOPICAL_SHARE) + self._allowance
            trust = self._trust if result.meaning_share < 1 else 1.0
            evidence = trust * by_meaning + (1 - trust) * evidence
        if self._identifiers and not any(name in result.candidate.terms for name in self._identifiers):
            evidence -= self._missing_identifier_penalty
        return 1 / (1 + math.exp(-_STEEPNESS * (evidence - _EVEN_ODDS)))
