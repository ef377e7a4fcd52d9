"""What moves a result apart from its text: its project, its files, mild boosts, and decay with age."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import Literal, NamedTuple

from memwell.records import Memory
from memwell.retrieval.evidence import LIKELY
from memwell.retrieval.ranking import Ranked, in_order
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
_GRAPH = 2.5
# Added for a tie to a file at hand. Most of it is a share of the relevance, so it lifts what is on the subject.
_AT_HAND, _AT_HAND_SHARE = 0.05, 0.5
# Added for a tie to a path that the query names, and on top of that when the query is nothing else.
_NAMED, _ONLY_NAMED = 0.25, 0.75
_OTHER_PROJECT = 0.7
# So many of this project's results at most are put before a better one of another project.
_MOST_LEADING = 3
# The cosine from which a project's best note is on the subject. With more notes, one comes closer by chance.
_ON_SUBJECT, _PER_TENFOLD = 0.16, 0.08
# Less is needed when the query says that it is about this project.
_IF_ABOUT_HERE = 0.06
_ASKS_ABOUT_HERE = re.compile(
    r"\b(?:this|our|my|current) (?:project|repo|repository|code ?base|app)\b|\bhere\W*$", re.I
)
# The factors for a document's best chunk, its second, and all the others.
_BY_PLACE_IN_DOCUMENT = (1.0, 0.75, 0.4)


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


def add_graph_boost(result: Ranked, strength: float, best: float) -> None:
    """Add for the strength of a chain that ends in it, in units of the `best` relevance."""
    result.from_graph = _GRAPH * best * strength
    result.score += result.from_graph


def add_file_boost(result: Ranked, at_hand: float, named: float, share_of_query: float) -> None:
    """Add for how closely it is tied to a file at hand, or to a path that makes up that share of the query."""
    result.from_files = at_hand * (_AT_HAND + _AT_HAND_SHARE * result.relevance)
    if named:
        result.from_files = max(result.from_files, _NAMED * named + _ONLY_NAMED * share_of_query)
    result.score += result.from_files


def spread_documents(results: Sequence[Ranked]) -> None:
    """Lower a document's further chunks, so that other memories get between them."""
    seen = Counter[str]()
    for result in in_order(results):
        if document := result.candidate.parent_id:
            place = min(seen[document], len(_BY_PLACE_IN_DOCUMENT) - 1)
            result.scale("document", _BY_PLACE_IN_DOCUMENT[place])
            seen[document] += 1


def put_own_first(results: Sequence[Ranked], query: str) -> None:
    """Lower other projects' results, and lift this project's answers above the best of them."""
    foreign = [result for result in results if result.is_foreign]
    for result in foreign:
        result.scale("elsewhere", _OTHER_PROJECT)
    own = in_order([result for result in results if not result.is_foreign])
    if not (foreign and own):
        return
    leading = list(takewhile(lambda result: result.confidence >= LIKELY, own[:_MOST_LEADING]))
    # Another project's note may echo the question, while this project's answers it in other words.
    if not leading and _is_on_subject(own[0], len(own), query):
        leading = own[:1]
    to_beat = 1.01 * max(result.score for result in foreign)
    if leading and leading[-1].score < to_beat:
        lift = to_beat - leading[-1].score
        for result in leading:
            result.from_project = lift
            result.score += lift


def _is_on_subject(result: Ranked, among: int, query: str) -> bool:
    needed = _PER_TENFOLD * math.log10(among) + (_IF_ABOUT_HERE if _ASKS_ABOUT_HERE.search(query) else _ON_SUBJECT)
    return result.closeness is not None and result.closeness.cosine >= needed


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
