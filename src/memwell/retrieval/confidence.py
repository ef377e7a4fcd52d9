"""How likely a result is to answer the query, on a scale that holds across queries."""

import math

from memwell.retrieval.query import Query
from memwell.retrieval.ranking import Ranked

# Below this, a result is labelled low; when every result is, nothing is known.
LIKELY = 0.4


def confidence(query: Query, result: Ranked) -> float:
    odds = 14 * (result.relevance - 0.3)
    if query.identifiers and not any(f" {term} " in result.candidate.terms for term in query.identifiers):
        # To a model, one ticket number looks much like the next.
        odds -= 8 * len(query.identifiers) * 3 / max(3, len(query.terms))
    return 1 / (1 + math.exp(-max(odds, -30)))
