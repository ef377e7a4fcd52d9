"""Telling whether a request is like one for which a note was called unhelpful."""

import zlib

from memwell.records import Memory
from memwell.storage.unhelpful import Occasion
from memwell.text.terms import ends_of, query_terms, terms_of

_MOST_WORDS = 100
_CHARACTERS_READ = 5_000


def words_of(event: str, asked: str) -> str:
    """What is kept of a prompt, a command or a path. They are checksums, so that no text is."""
    if event == "start":
        return ""
    words = [asked] if event in ("read", "edit") else query_terms(ends_of(asked))[:_MOST_WORDS]
    return " ".join(sorted(_checksums(words)))


def is_like(occasion: Occasion, asked: str, memory: Memory) -> bool:
    """A prompt is like an earlier one unless it shares a word with the note that the earlier one lacked."""
    if occasion.event in ("", "start"):
        return True
    then, now = set(occasion.words.split()), set(words_of(occasion.event, asked).split())
    if occasion.event == "prompt":
        own = " ".join([memory.title or "", *memory.recall_when, memory.content[:_CHARACTERS_READ]])
        if shared := now & _checksums(terms_of(own)):
            return shared <= then
    return 2 * len(now & then) >= len(now | then)


def _checksums(words: list[str]) -> set[str]:
    return {f"{zlib.crc32(word.encode(errors='replace')):x}" for word in words}
