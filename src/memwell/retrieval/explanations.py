"""Why a result ranks where it does."""

from memwell.retrieval.search import Hit
from memwell.text.entries import needle

_MOST_TERMS = 20


def explanation(hit: Hit) -> dict[str, object]:
    """The parts of the score. `from_meaning` and `from_keywords` add up to the first score."""
    ranked, query = hit.ranked, hit.query
    is_matched = {term: needle(term) in ranked.candidate.terms for term in query.terms[:_MOST_TERMS]}
    parts = {
        "from_meaning": ranked.relevance - ranked.from_keywords,
        "from_keywords": ranked.from_keywords,
        "cosine": ranked.closeness and ranked.closeness.cosine,
        "keyword_score": ranked.keywords.score,
        "phrase_score": ranked.keywords.phrases,
        "rerank_logit": max(ranked.reranked.values(), default=None),
        "from_rerank": ranked.from_rerank if ranked.reranked else None,
        "from_graph": ranked.from_graph or None,
        "confidence": hit.confidence,
    }
    return {name: round(value, 4) for name, value in parts.items() if value is not None} | {
        "factors": {reason: round(factor, 4) for reason, factor in ranked.factors.items() if round(factor, 4) != 1},
        "matched_terms": [term for term, matched in is_matched.items() if matched],
        "missing_terms": [term for term, matched in is_matched.items() if not matched],
        "passage": ranked.best_passage() + 1,
        "passages": ranked.candidate.entry.passage_count,
    }
