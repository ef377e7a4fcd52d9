"""A search result with the sum that made its score."""

from collections.abc import Iterator, Mapping
from typing import Any

from memwell.cli import output

_TERMS = {"has": "matched_terms", "lacks": "missing_terms"}
_FACTORS = {
    "importance": "its importance",
    "tag": "the query names one of its tags",
    "project": "it belongs to this project",
    "decay": "its age",
}


def explained(rank: int, hit: Mapping[str, Any]) -> str:
    why = hit["explanation"]
    total = f"confidence {why['confidence']:.2f} ({hit['confidence_level']})"
    if why["passages"] > 1:
        total += f"; best passage {why['passage']} of {why['passages']}"
    steps = [*_steps(why), ("=", hit["score"], "score", total)]
    lines = (f"   {sign} {value:z6.3f}  {name:<10}  {reason}".rstrip() for sign, value, name, reason in steps)
    return "\n".join([f"{rank}. {output.short_id(hit['id'])}  {output.headline(hit)}", *lines])


def _steps(why: Mapping[str, Any]) -> Iterator[tuple[str, float, str, str]]:
    without_vector = "a guess, until it is embedded" if why["from_meaning"] else "no vector used"
    yield " ", why["from_meaning"], "meaning", f"cosine {why['cosine']:z.2f}" if "cosine" in why else without_vector
    terms = (f"{label} {', '.join(why[key])}" for label, key in _TERMS.items() if why[key])
    yield "+", why["from_keywords"], "keywords", "; ".join(terms)
    if "from_graph" in why:
        yield "+", why["from_graph"], "graph", "connected to what the query names"
    factors = {name: factor for name, factor in why["factors"].items() if round(factor, 3) != 1}
    if "date" in factors:
        yield "x", factors.pop("date"), "date", "written in or near the period that the query names"
    if "from_rerank" in why:
        yield "+", why["from_rerank"], "reranker", f"logit {why['rerank_logit']:.1f}"
    for name, factor in factors.items():
        yield "x", factor, name, _FACTORS.get(name, "")
