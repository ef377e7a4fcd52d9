"""What moves a result apart from its text: mild boosts, and decay with age."""

import math
from typing import Literal, NamedTuple

from memwell.records import Memory
from memwell.retrieval.ranking import Ranked
from memwell.text.periods import Period
from memwell.text.times import DAY
from memwell.trust.scores import retention

DecayType = Literal["exponential", "linear", "forgetting", "none"]

# Shares of the score. Together they are small enough only to break near-ties.
_IMPORTANCE = 0.02
_TAG = 0.04
_PROJECT = 0.04
# A factor, so that "yesterday" in a prompt does not lift all of yesterday's notes over the answer.
_PERIOD = 0.5
_GRAPH = 0.8


class Decay(NamedTuple):
    type: DecayType
    half_life_days: float = 30
    max_age_days: float = 365


_VOLATILE = Decay("exponential", half_life_days=3)


def break_ties(result: Ranked, project: str | None) -> None:
    """Favour importance, a rare tag that the query names, and the current project."""
    result.scale("importance", 1 + _IMPORTANCE * (result.candidate.importance_score - 0.5))
    if result.keywords.tag:
        result.scale("tag", 1 + _TAG * result.keywords.tag)
    if result.candidate.namespace == project:
        result.scale("project", 1 + _PROJECT)


def add_graph_boost(result: Ranked, rank: float) -> None:
    """Add for a PageRank score. The root keeps a memory two hops away within reach of the first page."""
    result.from_graph = _GRAPH * math.sqrt(rank)
    result.score += result.from_graph


def period_factor(result: Ranked, period: Period) -> float:
    """The factor for having been written in a period, or soon after, when what happened is written down."""
    created_at = result.candidate.created_at
    days_early, days_late = max(0, period.start - created_at) / DAY, max(0, created_at - period.end) / DAY
    return 1 + _PERIOD * math.exp(-days_early / 3 - days_late / 7)


def decay(memory: Memory, chosen: Decay | None, now: int) -> float:
    """The factor for the memory's age. With none `chosen`, only volatile memories fade."""
    chosen = chosen or (_VOLATILE if memory.volatility == "volatile" else Decay("none"))
    age = max(0, now - memory.created_at) / DAY
    # A memory that is often read ages up to half as fast.
    slowing = 1 + 0.02 * min(memory.access_count, 50)
    match chosen.type:
        case "exponential":
            return math.pow(0.5, age / (chosen.half_life_days * slowing))
        case "linear":
            return max(0.0, 1 - age / (chosen.max_age_days * slowing))
        case "forgetting":
            return retention(age, memory.stability)
        case "none":
            return 1.0
