"""For a prompt: the one past session or commit that is sure enough to be pointed to."""

import math
from collections.abc import Callable

from memwell.archive.hits import Hit
from memwell.archive.words import search_by_words
from memwell.retrieval import evidence
from memwell.settings.options import Eagerness
from memwell.storage.archive.records import Wanted
from memwell.storage.engine import Transaction
from memwell.text.terms import ends_of, query_terms, terms_of

# Nobody chose to keep what is in the archive, so the hook must be surer of it than of a note.
_SURE = 0.8
# Two short prompts on different subjects are often close in meaning. They seldom share two uncommon words.
_LEAST_SHARED_WORDS = 2

# It is given the filters and the most hits to return.
Searcher = Callable[[Transaction, Wanted, int], list[Hit]]


def surest_hit(
    tx: Transaction, prompt: str, wanted: Wanted, eagerness: Eagerness, searcher: Searcher | None
) -> Hit | None:
    prompt = ends_of(prompt.strip())
    uncommon = {term for term in query_terms(prompt) if term not in evidence.everyday_words()}
    if len(uncommon) < _LEAST_SHARED_WORDS:
        return None
    hits = searcher(tx, wanted, 1) if searcher else search_by_words(tx, prompt, wanted, limit=1)
    if not hits or len(uncommon.intersection(terms_of(hits[0].excerpt))) < _LEAST_SHARED_WORDS:
        return None
    confidence = evidence.confidence(_log_odds(hits[0].confidence), eagerness)
    return hits[0]._replace(confidence=confidence) if confidence >= _SURE else None


def _log_odds(confidence: float) -> float:
    bounded = min(0.999, max(0.001, confidence))
    return math.log(bounded / (1 - bounded))
