"""What a memory's words say of whether it helps, and how evidence becomes a confidence. Hooks use it, so no numpy.

The weights and the everyday words in `calibration/` are written by `python -m benchmarks.calibration`.
"""

import json
import math
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from memwell.retrieval.keywords import KeywordMatch, Keywords
from memwell.settings.options import Eagerness
from memwell.text.entries import needle, without_cues
from memwell.text.terms import is_bigram

# From this confidence on, a result of a search is a good match.
LIKELY = 0.4
# Nobody asked the prompt hook for a note, so it must be surer than that.
SURE = 0.7

CALIBRATION = Path(__file__).with_name("calibration")
# The fit for a query without a vector. The others are named for their embedder.
BY_WORDS = "words"

# Measures of one memory against one query, by name. A fit has a weight for each.
Evidence = dict[str, float]

# These are added to the log odds.
_EAGERNESS: dict[Eagerness, float] = {"quiet": -1.0, "normal": 0.0, "eager": 1.0}
_MISSING_NAME = -10.0

_MOST_WORDS = 40
_USUAL_CUE_TERMS = 16
_SMALLEST_STORE, _USUAL_STORE, _LARGEST_STORE = 10, 100, 100_000
# How rare a word is taken to be in a search by meaning alone, which counts no words.
_USUAL_RARITY = 0.5
# Any prompt shares this much with some note by chance.
_STRENGTH_BY_CHANCE = 0.7
# The nearest memory to a query on another subject has about this cosine: 0.21 among 10 memories, and 0.28 among 100.
_CLOSE_BY_CHANCE, _CLOSER_WITH_SIZE = 0.13, 0.033
_PLAINLY_EVERYDAY = 0.33
_CLOSENESS_OF_WORDS = 0.3
_STEEPNESS_OF_CEILING = 50
# The strength of one word that only one memory has.
_ONE_WORD = 1 - _STRENGTH_BY_CHANCE
_LIKELY_ODDS = math.log(LIKELY / (1 - LIKELY))


@cache
def _calibration(name: str) -> Any:
    return json.loads((CALIBRATION / f"{name}.json").read_bytes())


def everyday_words() -> dict[str, int]:
    """For each term, the number of everyday prompts that have it."""
    counts: dict[str, int] = _calibration("everyday_words")
    return counts


def weights_of(fit: str) -> dict[str, float]:
    weights: dict[str, float] = _calibration("weights")[fit]
    return weights


def log_odds(weights: Mapping[str, float], evidence: Evidence) -> float:
    fitted = sum(weight * evidence[name] for name, weight in weights.items())
    fitted += _MISSING_NAME * evidence["missing_name"]
    return min(fitted, _ceiling(evidence) if "cosine" in weights else _ceiling_by_words(evidence))


def _ceiling(evidence: Evidence) -> float:
    """The fit favours a short query that is no everyday prompt. That alone must not make a far note a good match."""
    closeness = evidence["cosine"] + _CLOSENESS_OF_WORDS * evidence["keyword_score"] ** 2
    by_chance = _CLOSE_BY_CHANCE + _CLOSER_WITH_SIZE * (evidence["store_size"] + evidence["large_store"] / 2)
    # The more a prompt is like everyday ones, the closer a note must come to it.
    by_chance = max(by_chance, _PLAINLY_EVERYDAY + 2 * (evidence["everyday_query"] - _PLAINLY_EVERYDAY))
    return _LIKELY_ODDS + _STEEPNESS_OF_CEILING * (closeness - by_chance)


def _ceiling_by_words(evidence: Evidence) -> float:
    """One shared word is a coincidence, unless it is much of what the query says."""
    return _LIKELY_ODDS + 10 * (max(evidence["own_words_share"], evidence["own_words_strength"]) - _ONE_WORD)


def confidence(log_odds: float, eagerness: Eagerness) -> float:
    return 1 / (1 + math.exp(-log_odds - _EAGERNESS[eagerness]))


class WordEvidence:
    """Words that people type in any project, such as "fix" and "test", count for less than a project's own."""

    def __init__(self, terms: Sequence[str], names: Sequence[str], keywords: Keywords | None, searched: int) -> None:
        """`names` are the terms that name one exact thing, and `searched` is the number of memories."""
        everyday = everyday_words()
        # In a script without spaces, a word is about two pairs of characters.
        sizes = [0.5 if is_bigram(term) else 1.0 for term in terms]
        weights = [size / (1 + everyday.get(term, 0)) for term, size in zip(terms, sizes, strict=True)]
        rarities = keywords.rarities if keywords else dict.fromkeys(terms, _USUAL_RARITY)
        self._terms = [
            (needle(term), weight, rarities[term])
            for term, weight in zip(terms, weights, strict=True)
            if term in rarities
        ]
        self._total = sum(weights) or 1.0
        self._names = [needle(name) for name in names]
        # To a model, one ticket number looks much like the next. In a long prompt, one name matters less.
        self._weight_of_names = min(1.0, 3 * len(names) / max(3, len(terms))) ** 2
        self._of_query = {
            "constant": 1.0,
            # A long query matches something by chance, and so does any query in a large store.
            "length": math.log(min(_MOST_WORDS, max(1, sum(sizes)))),
            "store_size": math.log(min(_USUAL_STORE, max(_SMALLEST_STORE, searched))),
            "large_store": math.log(min(_LARGEST_STORE, max(_USUAL_STORE, searched)) / _USUAL_STORE),
            "everyday_words": 1 - sum(weights) / max(1, len(terms)),
        }

    def of(self, terms: str, match: KeywordMatch) -> Evidence:
        """`terms` are those of the memory's index entry."""
        own = without_cues(terms)
        # Cues share a fixed amount of credit, so piling them up gains nothing. Each term has two spaces.
        cue_credit = _USUAL_CUE_TERMS / max(_USUAL_CUE_TERMS, (terms.count(" ") - own.count(" ")) / 2)
        shared = credited = strength = 0.0
        for term, weight, rarity in self._terms:
            if term in terms:
                credit = weight if term in own else weight * cue_credit
                shared += weight
                credited += credit
                strength += credit * rarity
        has_name = any(name in terms for name in self._names)
        return self._of_query | {
            "keyword_score": math.sqrt(min(1.0, match.score) * (credited / shared if shared else 1.0)),
            "own_words_share": credited / self._total,
            "own_words_strength": max(0.0, math.sqrt(strength) - _STRENGTH_BY_CHANCE),
            # Cues give a memory more ways to match by chance too.
            "has_cues": float("\t" in terms),
            "missing_name": 0.0 if has_name else self._weight_of_names,
        }
