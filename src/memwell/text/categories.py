"""The nine categories of the vector-memory tools."""

from collections.abc import Sequence

OTHER = "other"

# An unknown category name is compared with these descriptions to find the nearest category.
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
    # Its similarity to `learning` is so near the threshold that the result would depend on the model's precision.
    "knowledge": OTHER,
}
_LEAST_SIMILARITY = 0.5
_LEAD_OVER_OTHER = 0.1


def by_name(name: str) -> str | None:
    """The category that a lower-case name or alias stands for."""
    return name if name in ANCHORS else _ALIASES.get(name)


def by_similarity(similarities: Sequence[float]) -> str:
    """The category for a name, given its similarity to each of `ANCHORS` in order."""
    scores = dict(zip(ANCHORS, similarities, strict=True))
    best = max(NAMED, key=lambda name: scores[name])
    return best if scores[best] >= max(_LEAST_SIMILARITY, scores[OTHER] + _LEAD_OVER_OTHER) else OTHER


def of_type(document_type: str | None) -> str:
    """A memory's category is its document type, where that names one."""
    return document_type if document_type in NAMED else OTHER


def as_type(category: str) -> str | None:
    return category if category in NAMED else None
