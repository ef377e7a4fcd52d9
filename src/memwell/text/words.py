"""A text as sentences of words, for finding the names in it."""

import re
from functools import lru_cache
from typing import NamedTuple

from memwell.text.entities import normalized
from memwell.text.terms import STOP_WORDS

_NOT_PROSE = re.compile(r"(?s)```.*?(?:```|\Z)|https?://\S+|\]\([^()\s]*\)|\S{1,64}@\w[\w.-]*\.[a-z]{2,}")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?![a-z]+\b[ ,])|\n\s*\n|\n(?=\s*[^\sa-z])|\s[-–—]\s|[。！？]")
_LETTER = r"[^\W\u2e80-\ud7ff]"
_TOKEN = re.compile(
    rf"`[^`\n]{{1,60}}`|['’]s\b|(?:--?(?=[a-z]))?{_LETTER}+(?:(?:[./@-]|::|['’](?!s\b)){_LETTER}+)*(?:\(\)|\+\+)?|[^\s*]"
)
_MORE_FUNCTION_WORDS = """
above across against all along already although always among another anything around behind below between
currently either else even ever every everything here however inside instead into like may might must neither never
new next nothing now off often once one only onto out outside over per rather really same shall since sometimes
something still though through throughout thus today tomorrow toward towards two three under unless until up upon
usually via whenever whether within without yesterday yet
der die das den dem des ein eine einen einem einer und ist sind wird werden nicht mit von für auf aus bei im wir
"""
FUNCTION_WORDS = STOP_WORDS | frozenset(_MORE_FUNCTION_WORDS.split())


class Word(NamedTuple):
    """A word, a sign, or whatever stands between backticks."""

    text: str
    lower: str
    # What it adds to the key of a name. Empty for a sign and for a word such as "the", which no name holds.
    key: str
    is_code: bool


Sentence = tuple[Word, ...]


@lru_cache(maxsize=6_000)
def sentences_of(text: str) -> tuple[Sentence, ...]:
    parts = _SENTENCE_END.split(_NOT_PROSE.sub(" \n\n ", text))
    return tuple(words for part in parts if (words := tuple(map(_word, _TOKEN.findall(part.lstrip(" \t#>*-+"))))))


@lru_cache(maxsize=50_000)
def _word(token: str) -> Word:
    is_code = len(token) > 2 and token[0] == "`"
    text = token.strip("` ").removesuffix("()") if len(token) > 1 else token
    lower = text.lower().replace("’", "'")
    is_function_word = lower in FUNCTION_WORDS and not (is_code or (len(text) > 1 and text.isupper()))
    is_empty = is_function_word or lower == "'s" or not any(map(str.isalnum, text))
    return Word(text, lower, "" if is_empty else normalized(text).replace("-", ""), is_code or token.endswith("()"))


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def key_of(name: str) -> str:
    """One key serves `ledger service`, `ledger-services` and `LedgerService`."""
    return singular(normalized(name).replace("-", ""))


def singular(key: str) -> str:
    if len(key) < 5 or key[-1] != "s" or key.endswith(("ss", "us", "is")):
        return key
    if key.endswith(("sses", "xes")):
        return key[:-2]
    return key[:-3] + "y" if key.endswith("ies") else key[:-1]


def forget_texts() -> None:
    sentences_of.cache_clear()
    _word.cache_clear()
