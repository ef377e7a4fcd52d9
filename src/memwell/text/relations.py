"""The plain ways in which a sentence states how two things are related, such as "depends on"."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from memwell.records import RelationshipType
from memwell.text.words import Sentence, word_set

# For each type, the wordings that lead from the source to the target, and those that lead back.
_WORDINGS: dict[RelationshipType, tuple[str, str]] = {
    "depends_on": (
        "depends on, depend on, relies on, rely on, requires, needs, built on, runs on, sits on, backed by, powered by",
        "required by, needed by, backs, powers",
    ),
    "uses": (
        "uses, use, calls, queries, talks to, reads from, reads, writes to, publishes to, consumes, pulls from",
        "used by, called by, consumed by, feeds",
    ),
    "owns": (
        "owns, own, maintains, maintain, looks after, look after, responsible for, in charge of, owner of, "
        "maintainer of, takes care of",
        "owned by, maintained by, looked after by, belongs to, 's owner is",
    ),
    "manages": (
        "manages, leads, heads, manager of, lead of, head of, lead for, manager for",
        "managed by, led by, headed by, run by, 's manager is",
    ),
    "reports_to": ("reports to, report to, reporting to", ""),
    "member_of": ("member of, joined, works in, is on, is in, sits in, sits with", ""),
    "part_of": ("part of, lives in, lives inside", "includes, contains"),
    "replaces": (
        "replaces, replaced, supersedes, superseded, successor to, successor of",
        "replaced by, superseded by",
    ),
    "works_on": ("works on, working on", ""),
    "created_by": ("written by, built by, created by", "wrote, built, created"),
}
# These may stand around a wording without changing it. A negation is not among them.
_FILLERS = word_set(
    "is are was were has have been being now also still currently directly only mostly the our a an old new , who which"
)
_JOINERS = word_set("and , both on to from by also the our a an")
# After one of these, a name only says which other thing is meant, as in "the tests for the ledger service".
_PREPOSITIONS = word_set("for of in on from to with about at by behind around inside")
_DENIALS = word_set("not never false nobody doubt wrong")
_UNSURE = re.compile(r"if|unless|whether|maybe|perhaps|should|could|would|might|suppose|once")
_LONGEST_WORDING = 3
_MOST_FILLERS = 4


class Wording(NamedTuple):
    type: RelationshipType
    is_reversed: bool
    # Where it ends, or for one that was looked for backwards, where it starts.
    edge: int


@cache
def _known() -> dict[tuple[str, ...], tuple[RelationshipType, bool]]:
    return {
        tuple(wording.split()): (type, is_reversed)
        for type, both in _WORDINGS.items()
        for is_reversed, wordings in zip((False, True), both, strict=True)
        for wording in wordings.split(", ")
        if wording
    }


def relation_after(sentence: Sentence, start: int) -> Wording | None:
    for at in range(start, min(start + _MOST_FILLERS + 1, len(sentence))):
        words = tuple(word.lower for word in sentence[at : at + _LONGEST_WORDING])
        for length in range(len(words), 0, -1):
            if found := _known().get(words[:length]):
                return Wording(*found, at + length)
        if words[0] not in _FILLERS:
            break
    return None


def relation_before(sentence: Sentence, end: int) -> Wording | None:
    while end and sentence[end - 1].lower in ("the", "our", "old", "new"):
        end -= 1
    for start in range(max(0, end - _LONGEST_WORDING), end):
        if found := _known().get(tuple(word.lower for word in sentence[start:end])):
            return Wording(*found, start)
    return None


def stated_in(sentence: Sentence, spans: Sequence[tuple[int, int]]) -> Iterator[tuple[int, int, RelationshipType]]:
    """Relations between the names at `spans`, each as the places of its source and target in that list."""
    if sentence[-1].text == "?" or _UNSURE.fullmatch(sentence[0].lower):
        return
    subjects: list[int] = []
    last = None
    for at in range(1, len(spans)):
        start, end = spans[at - 1][1], spans[at][0]
        if found := _wording_between(sentence, spans, at):
            subjects, last = found
        elif not (last and _continues(sentence, start, end, spans[at][1])):
            last = None
        if last and _is_whole(sentence, spans[at][1]):
            yield from ((at, one, last.type) if last.is_reversed else (one, at, last.type) for one in subjects)


def _wording_between(sentence: Sentence, spans: Sequence[tuple[int, int]], at: int) -> tuple[list[int], Wording] | None:
    """The wording that leads to the name `at`, and the places of its subjects."""
    start, end = spans[at - 1][1], spans[at][0]
    # After "and" or a clause between commas, the sentence goes on about its first name.
    resumed = [place + 1 for place in range(start, end) if sentence[place].lower in ("and", "but", ",")]
    for place in (start, *resumed):
        wording = relation_after(sentence, place)
        if wording and wording.edge <= end and all(word.lower in _FILLERS for word in sentence[wording.edge : end]):
            first = at - 1 if place == start else 0
            if place != start and any(word.key for word in sentence[: spans[0][0]]):
                return None
            subjects = [first]
            while first and [word.lower for word in sentence[spans[first - 1][1] : spans[first][0]]] == ["and"]:
                subjects.append(first := first - 1)
            is_relative = place == start and any(word.lower in ("who", "which") for word in sentence[start:end])
            return (subjects, wording) if is_relative or _may_be_subject(sentence, spans[first][0]) else None
    return None


def _may_be_subject(sentence: Sentence, start: int) -> bool:
    before = [word.lower for word in sentence[:start] if word.lower not in ("the", "our", "old", "new")]
    return not (before and before[-1] in _PREPOSITIONS) and _DENIALS.isdisjoint(before)


def _is_whole(sentence: Sentence, after: int) -> bool:
    """In "needs the SFTP key" and "owns Dana's laptop", the name is only a part of the object."""
    following = sentence[after : after + 1]
    return not following or following[0].lower.endswith("ly") or not (following[0].key or following[0].lower == "'s")


def _continues(sentence: Sentence, start: int, end: int, after: int) -> bool:
    """As in "depends on the ledger and on Stripe", but not in "uses Redis, and Kafka is gone"."""
    between = [word.lower for word in sentence[start:end]]
    is_closed = after == len(sentence) or sentence[after].lower in (".", ",", ";", "and", "for", "to")
    return is_closed and ("and" in between or "," in between) and set(between) <= _JOINERS
