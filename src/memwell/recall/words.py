"""Keyword search, as far as a hook needs it."""

from collections.abc import Sequence
from typing import Protocol

from memwell.recall.context import RecallContext
from memwell.records import Memory
from memwell.retrieval.keywords import KeywordMatch, Keywords
from memwell.storage import candidates, memories
from memwell.storage.candidates import Candidate

_CANDIDATES = 20
_POSTINGS = 1_000


class PassageMatch(Protocol):
    @property
    def best_passage(self) -> int: ...


def keyword_matches(context: RecallContext, terms: list[str]) -> tuple[Keywords, list[tuple[Candidate, KeywordMatch]]]:
    """The best matches first."""
    keywords = Keywords(context.tx, candidates.corpus(context.tx, context.wanted), terms)
    found = keywords.candidates(context.tx, context.wanted, _CANDIDATES, _POSTINGS)
    scored = [(candidate, keywords.match(candidate.terms)) for candidate in found]
    return keywords, sorted(scored, key=lambda pair: (-pair[1].score, -pair[0].key))


def unseen(
    context: RecallContext, matches: Sequence[tuple[Candidate, PassageMatch]]
) -> list[tuple[Memory, Candidate, str]]:
    """Those that may be shown, each with its best passage. An agent's own running notes are no knowledge."""
    found = memories.by_key(context.tx, [candidate.key for candidate, _ in matches]) if matches else {}
    return [
        (memory, candidate, _from_passage(memory, candidate, match.best_passage))
        for candidate, match in matches
        if context.is_new(memory := found[candidate.key]) and not memory.is_agent_state
    ]


def _from_passage(memory: Memory, candidate: Candidate, passage: int) -> str:
    start = candidate.entry.span(passage)[0] if passage else 0
    if start == 0:
        return memory.content
    # A passage may begin in the middle of a secret, which would then go unrecognised.
    from memwell.trust.redaction import find_secrets

    ahead = max(0, start - 8_000)
    around = (
        found.start + ahead
        for found in find_secrets(memory.content[ahead : start + 8_000])
        if found.end + ahead > start
    )
    return memory.content if next(around, start + 1_000) < start + 200 else f"…{memory.content[start:]}"
