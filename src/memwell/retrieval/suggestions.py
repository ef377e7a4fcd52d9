"""Completing and correcting a query while it is typed, from the words that the caller's memories hold."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import islice

from memwell.records import Filter
from memwell.storage import candidates, memories
from memwell.storage.candidates import Corpus, WeightedTerm
from memwell.storage.engine import Transaction
from memwell.text.terms import is_bigram, terms_of

_WORD = re.compile(r"\w{2,40}")
# Of an identifier, which is indexed under its parts too.
_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_MOST = 5
_WORDS_CORRECTED = 12
_TERMS_COMPARED = 3_000
_CHARACTERS_READ = 20_000


def suggestions(tx: Transaction, text: str, wanted: Filter) -> list[str]:
    words = _WORD.findall(text)
    if not 0 < len(words) <= _WORDS_CORRECTED:
        return []
    corpus = candidates.corpus(tx, wanted)

    def corrected(word: re.Match[str]) -> str:
        is_known = not (terms := terms_of(word[0])) or candidates.term_counts(tx, corpus, terms[:1])
        return word[0] if is_known else next(_alternatives(tx, corpus, wanted, word[0]), word[0])

    # The last word may be unfinished.
    head, last = (text.removesuffix(words[-1]), words[-1]) if text.endswith(words[-1]) else (text, "")
    head = _WORD.sub(corrected, head)
    endings = list(islice(_alternatives(tx, corpus, wanted, last), _MOST)) if last else []
    offered = dict.fromkeys((head + ending).strip() for ending in endings or [last])
    return [query for query in offered if query.casefold() != text.strip().casefold()]


def _alternatives(tx: Transaction, corpus: Corpus, wanted: Filter, word: str) -> Iterator[str]:
    """Words that begin with this one or, if there are none, that are spelt nearly like it."""
    begun = word.casefold()
    if is_bigram(begun):
        return
    stem = next(iter(terms_of(word)), begun)
    terms = candidates.terms_from(tx, corpus, begun, 2 * _MOST) or get_close_matches(
        stem, candidates.terms_from(tx, corpus, stem[0], _TERMS_COMPARED), _MOST, cutoff=0.75
    )
    yield from filter(None, (_as_written(tx, corpus, wanted, term) for term in terms))


def _as_written(tx: Transaction, corpus: Corpus, wanted: Filter, term: str) -> str | None:
    """The index holds stems, so a memory must show how the word is spelt."""
    keys = [one.key for one in candidates.matching(tx, [WeightedTerm(term, 1, 2**31)], corpus, wanted, 1, 20)]
    for memory in memories.by_key(tx, keys).values():
        for word in _WORD.findall(f"{memory.label} {' '.join(memory.tags)} {memory.content[:_CHARACTERS_READ]}"):
            for spelling in (word, *_PART.findall(word)) if term in terms_of(word) else ():
                if terms_of(spelling)[:1] == [term]:
                    return str(spelling.lower() if spelling.istitle() else spelling)
    return None
