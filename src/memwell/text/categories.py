"""The nine categories of the vector-memory tools."""

from collections.abc import Sequence

OTHER = "other"

# What a name that is none of these is compared with.
ANCHORS = {
    "code-solution": "code solution implementation",
    "bug-fix": "bug fix error correction",
    "architecture": "architecture design structure",
    "learning": "learning knowledge discovery",
    "tool-usage": "tool usage utility",
    "debugging": "debugging troubleshooting diagnosis",
    "performance": "performance optimization speed",
    "security": "security vulnerability protection",
    OTHER: "other miscellaneous general",
}
NAMED = tuple(name for name in ANCHORS if name != OTHER)

_ALIASES = {
    "": OTHER,
    "impl": "code-solution",
    "sol": "code-solution",
    "bug": "bug-fix",
    "fix": "bug-fix",
    "arch": "architecture",
    "learn": "learning",
    "tool": "tool-usage",
    "perf": "performance",
    "opt": "performance",
    "auth": "security",
    "sec": "security",
    # At full precision it falls just short of `learning`, and in int8 it just passes.
    "knowledge": OTHER,
}
_LEAST_SIMILARITY = 0.5
_LEAD_OVER_OTHER = 0.1


def by_name(name: str) -> str | None:
    """`name` is in lower case."""
    return name if name in ANCHORS else _ALIASES.get(name)


def by_similarity(similarities: Sequence[float]) -> str:
    """Given a name's similarity to each of the anchors."""
    scores = dict(zip(ANCHORS, similarities, strict=True))
    best = max(NAMED, key=scores.__getitem__)
    return best if scores[best] >= max(_LEAST_SIMILARITY, scores[OTHER] + _LEAD_OVER_OTHER) else OTHER


def of_type(document_type: str | None) -> str:
    """A memory's category is its document type, where that names one."""
    return document_type if document_type in NAMED else OTHER


def as_type(category: str) -> str | None:
    return category if category in NAMED else None
