"""Completing and correcting a query while it is typed, from the words that the caller's memories hold."""

import re
from collections.abc import Callable, Iterator
from difflib import get_close_matches
from itertools import islice
from os.path import commonprefix

from memwell.records import Filter
from memwell.storage import candidates, memories
from memwell.storage.candidates import Corpus, WeightedTerm
from memwell.storage.engine import Transaction
from memwell.text.terms import is_bigram, terms_of

_WORD = re.compile(r"\w{2,40}")
# Of an identifier, which is indexed under its parts too.
_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_MOST = 5
# Nearly every shorter word is one letter away from another.
_SHORTEST_CORRECTED = 5
_WORDS_CORRECTED = 12
_TERMS_COMPARED = 3_000
_CHARACTERS_READ = 20_000


def suggestions(tx: Transaction, text: str, wanted: Filter, is_word: Callable[[str], bool]) -> list[str]:
    """A word that a memory holds is left as it is. One that `is_word` accepts may be completed, but not corrected."""
    words = _WORD.findall(text)
    if not 0 < len(words) <= _WORDS_CORRECTED:
        return []
    corpus = candidates.corpus(tx, wanted)

    def alternatives(word: str, *, may_go_on: bool) -> Iterator[str]:
        terms, typed = terms_of(word), word.casefold()
        if not terms or is_bigram(typed) or candidates.term_counts(tx, corpus, terms[:1]):
            return
        if may_go_on and (longer := candidates.terms_from(tx, corpus, typed, 2 * _MOST)):
            yield from _spellings(tx, corpus, wanted, longer)
        elif word.isalpha() and len(word) >= _SHORTEST_CORRECTED and not is_word(typed):
            known = candidates.terms_from(tx, corpus, terms[0][0], _TERMS_COMPARED)
            for other in _spellings(tx, corpus, wanted, get_close_matches(terms[0], known, _MOST, cutoff=0.7)):
                if _is_slip(typed, other.casefold()) or (may_go_on and other.casefold().startswith(typed)):
                    yield other

    # The last word may be unfinished.
    head, last = (text.removesuffix(words[-1]), words[-1]) if text.endswith(words[-1]) else (text, "")
    head = _WORD.sub(lambda word: next(alternatives(word[0], may_go_on=False), word[0]), head)
    endings = list(islice(alternatives(last, may_go_on=True), _MOST))
    offered = dict.fromkeys((head + ending).strip() for ending in endings or [last])
    return [query for query in offered if query.casefold() != text.strip().casefold()]


def _is_slip(typed: str, meant: str) -> bool:
    """Whether one letter is wrong, missing or extra, or two are swapped. A plural's ending does not count."""
    return _is_one_edit(typed, meant) or _is_one_edit(typed.removesuffix("s"), meant.removesuffix("s"))


def _is_one_edit(one: str, other: str) -> bool:
    same = len(commonprefix([one, other]))  # noqa: RUF071 - these are words, not paths
    one, other = one[same:], other[same:]
    return one[1:] in (other, other[1:]) or one == other[1:] or one[1::-1] + one[2:] == other


def _spellings(tx: Transaction, corpus: Corpus, wanted: Filter, terms: list[str]) -> Iterator[str]:
    return filter(None, (_as_written(tx, corpus, wanted, term) for term in terms))


def _as_written(tx: Transaction, corpus: Corpus, wanted: Filter, term: str) -> str | None:
    """The index holds stems, so a memory must show how the word is spelt."""
    keys = [one.key for one in candidates.matching(tx, [WeightedTerm(term, 1, 2**31)], corpus, wanted, 1, 20)]
    for memory in memories.by_key(tx, keys).values():
        for word in _WORD.findall(f"{memory.label} {' '.join(memory.tags)} {memory.content[:_CHARACTERS_READ]}"):
            for spelling in (word, *_PART.findall(word)) if term in terms_of(word) else ():
                if terms_of(spelling)[:1] == [term]:
                    return str(spelling.lower() if spelling.istitle() else spelling)
    return None
