"""Marking the words of a text that a query matches."""

import re
from collections.abc import Collection
from itertools import groupby

from memwell.text.terms import is_bigram, terms_of

_WORD = re.compile(r"\w+")


def marked(text: str, terms: Collection[str]) -> list[tuple[str, bool]]:
    """The whole text in pieces, each with whether it matches."""
    matches = [False] * len(text)
    unspaced = [term for term in terms if is_bigram(term)]
    for word in _WORD.finditer(text):
        if any(term in terms and not is_bigram(term) for term in terms_of(word[0])):
            matches[word.start() : word.end()] = [True] * len(word[0])
    for term in unspaced:
        for found in re.finditer(re.escape(term), text):
            matches[found.start() : found.end()] = [True] * len(term)
    runs = groupby(zip(text, matches, strict=True), key=lambda pair: pair[1])
    return [("".join(character for character, _ in run), is_match) for is_match, run in runs]
