"""What the wording of a new memory says about how much it matters and how soon it goes stale."""

import re
from functools import cache
from typing import Literal

_IMPORTANCE_CUES = (
    ({"rule", "must", "never", "always", "required", "mandatory"}, 0.15),
    ({"decision", "decided", "chose", "because"}, 0.10),
    ({"bug", "fix", "error", "incident", "broke", "failed"}, 0.10),
    ({"todo", "placeholder", "draft", "wip"}, -0.15),
)
_SHORT_NOTE = 100

_VOLATILE_TYPES = {"deploy", "status", "incident", "incident-status", "session", "task-status"}
_STABLE_TYPES = {"reference", "contract", "policy", "decision", "adr", "spec"}
_TEMPORARY_STATE = (
    r"\b(?:deployed|live|production|currently|today|tonight|yesterday|tomorrow|latest|status|passing|failing"
    r"|pending|ongoing|temporarily|this\s(?:week|month|sprint)|in[\s-]progress|(?:right|for)\snow"
    r"|at\sthe\smoment)\b"
)


def initial_importance(content: str) -> float:
    """Score a memory from 0 to 1. Each kind of cue counts once, however often it appears."""
    words = set(_word().findall(content.lower()))
    score = 0.5 + sum(change for cues, change in _IMPORTANCE_CUES if not cues.isdisjoint(words))
    if "```" in content or "\n~~~" in content or content.startswith("~~~"):
        score += 0.05
    if len(content) < _SHORT_NOTE:
        score -= 0.10
    return round(min(1.0, max(0.0, score)), 2)


def derive_volatility(content: str, document_type: str | None) -> Literal["volatile", "normal", "stable"]:
    """Tell how soon a memory goes stale. Its type wins over its wording."""
    kind = (document_type or "").strip().lower()
    if kind in _STABLE_TYPES:
        return "stable"
    if kind in _VOLATILE_TYPES or _temporary_state().search(content.lower()):
        return "volatile"
    return "normal"


@cache
def _word() -> re.Pattern[str]:
    return re.compile(r"\w+")


@cache
def _temporary_state() -> re.Pattern[str]:
    return re.compile(_TEMPORARY_STATE)
