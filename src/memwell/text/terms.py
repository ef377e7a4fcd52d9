"""The analyser: it turns stored text and queries into the same search terms."""

import _thread
import re
from collections.abc import Collection
from functools import lru_cache
from itertools import chain, groupby
from operator import itemgetter

import Stemmer

from memwell.text import korean
from memwell.text.unicode import normalize

MAX_TERM_LENGTH = 80
_ENDS_KEPT = 500
_BEGINNING = itemgetter(slice(4 * MAX_TERM_LENGTH))

_HAN = "\u3400-\u4dbf\u4e00-\u9fff\u3005\U00020000-\U0002ffff"
# Scripts whose words are not set apart by spaces (or, in Korean, carry their particles).
_UNSPACED = _HAN + "\u3041-\u30fa\u30fc-\u30ff\uac00-\ud7af\u0e00-\u0eff\u1000-\u109f\u1780-\u17d3"
# `\w` leaves out the vowel signs and points that are part of Hebrew, Arabic and Indic words.
_LETTER = r"[\w\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u064b-\u065f\u0670\u0900-\u0963\u0966-\u0dff]"
_JOINER = r"[-./\\:@']|(?<=\d),(?=\d{3}\b)"
_TOKEN = re.compile(rf"{_LETTER}++(?:(?:{_JOINER}){_LETTER}++)*+(?:(?<=\b[A-Za-z])(?:\+\+|#))?")
_CAMEL_JOINT = re.compile(r"(?<=[a-z0-9])(?=[A-Z][A-Za-z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[a-z]{2})(?=[A-Z])")
_NUMBER = re.compile(r"v?\d+(?:[.:]\d+)*")
# From the outside in: a path holds file names, a file name holds words.
_SEPARATORS = (re.compile(r"[/\\:@]"), re.compile(r"\."), re.compile(r"[-_]+"))

# Letters that Unicode does not take apart into a base and an accent, and that people type without it all the same.
_PLAIN_LETTERS = {"\u0131": "i", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "æ": "ae", "œ": "oe", "þ": "th"}
# Accents, the vowel points of Hebrew and Arabic, which most writers leave out, and Arabic's stretching stroke.
_MARKS = (*range(0x300, 0x370), *range(0x591, 0x5C8), *range(0x64B, 0x660), 0x640, 0x670)
_FOLDING: dict[int, str] = dict.fromkeys(_MARKS, "") | {ord(letter): plain for letter, plain in _PLAIN_LETTERS.items()}

_threads = _thread._local()  # `threading.local`, without the import that hooks would pay for


def terms_of(text: str) -> list[str]:
    """The terms under which `text` is indexed, in order and with repeats."""
    return _analyse(text, is_query=False)


def query_terms(text: str) -> list[str]:
    """The distinct terms that a query looks for."""
    return list(dict.fromkeys(_analyse(text, is_query=True)))


def ends_of(query: str) -> str:
    """A long query is usually a pasted log or prompt, with the question at one end."""
    return query if len(query) <= 2 * _ENDS_KEPT else f"{query[:_ENDS_KEPT]}\n{query[-_ENDS_KEPT:]}"


def identifiers_in(text: str) -> list[str]:
    """The terms of the tokens that name one exact thing, such as a ticket, a path or a symbol."""
    tokens = _TOKEN.findall(text if text.isascii() else _unspaced_runs().sub(" ", normalize("NFKC", text)))
    names = [terms[0] for token in tokens if _is_identifier(token) and (terms := _token_terms(token))]
    return names + (re.findall(r"(?<![\w&])#(\d{2,9})\b", text) if "#" in text else [])


def is_bigram(term: str) -> bool:
    """Whether a term is a pair of characters from a script without spaces, and so no word."""
    return not term.isascii() and bool(_unspaced_runs().match(term))


def _is_identifier(token: str) -> bool:
    if _NUMBER.fullmatch(token) or len(token) < 5:
        return False
    has_digits = sum(map(str.isdigit, token)) >= 3 and any(map(str.isalpha, token))
    is_path = "." in token and "/" in token
    return has_digits or is_path or "_" in token or len(_CAMEL_JOINT.findall(token)) >= 2


def _analyse(text: str, *, is_query: bool) -> list[str]:
    if text.isascii():
        return _spaced_terms(text)
    text = normalize("NFKC", text).replace("’", "'")
    terms: list[str] = []
    for index, piece in enumerate(_unspaced_runs().split(text)):
        if index % 2 == 0:
            terms += _spaced_terms(piece)
            continue
        # Stored text keeps every pair and every character, so a query finds a Korean stem under any ending.
        run = korean.stem(piece) if is_query else piece
        terms += map(str.__add__, run, run[1:])
        if not is_query or len(run) == 1:
            terms += run
    return terms


@lru_cache(maxsize=1)
def _unspaced_runs() -> re.Pattern[str]:
    # Compiling these ranges takes milliseconds, which a hook on an English prompt need not spend.
    return re.compile(f"([{_UNSPACED}]+)")


def _spaced_terms(text: str) -> list[str]:
    # The archive sends millions of words through here, so the loops are left to C.
    return list(chain.from_iterable(map(_token_terms, map(_BEGINNING, _TOKEN.findall(text)))))


@lru_cache(maxsize=20_000)
def _token_terms(token: str) -> tuple[str, ...]:
    """The token as a whole, then its parts: `loadUserPrefs` is also `load`, `user` and `prefs`."""
    if token.isascii() and token.isalpha() and token[1:].islower():
        word = token.lower()
        return () if word in STOP_WORDS else (_stem(word[:MAX_TERM_LENGTH]),)
    token = token.strip("_").replace(",", "").removesuffix("'s")
    folded = _fold(token)
    if not folded or folded in STOP_WORDS:
        return ()
    if _NUMBER.fullmatch(folded):
        return (folded.removeprefix("v")[:MAX_TERM_LENGTH] if "." in folded else folded[:MAX_TERM_LENGTH],)
    # Without its joints, one spelling of a name finds the others: snake_case, camelCase, kebab-case.
    whole = _SEPARATORS[-1].sub("", folded).replace("\\", "/")[:MAX_TERM_LENGTH]
    terms = [_stem(whole) if whole.isalpha() else whole]
    for separator in (*_SEPARATORS, _CAMEL_JOINT):
        parts = separator.split(token)
        if len(parts) > 1:
            terms += chain.from_iterable(map(_token_terms, parts))
            break
    return tuple(dict.fromkeys(filter(None, terms)))


def _fold(token: str) -> str:
    if token.isascii():
        return token.lower()
    return normalize("NFD", token.casefold()).translate(_FOLDING)


def _stem(word: str) -> str:
    # A stemmer keeps state between calls, so each thread has its own.
    if not hasattr(_threads, "stemmer"):
        _threads.stemmer = Stemmer.Stemmer("english", 0)
    stem: str = _threads.stemmer.stemWord(word)
    return stem


_WORDS = """
a about after again also am an and any are aren't as at be because been before being both but by
can can't cannot could couldn't did didn't do does doesn't doing don't during each few for from
had hadn't has hasn't have haven't having he he'd he'll her here hers herself him himself his how
i i'd i'll i'm i've if in into is isn't it it'll its itself just me more most much my myself
no nor not of on or other our ours ourselves own please she she'd she'll should shouldn't so some such
than that the their theirs them themselves then there these they they'd they'll they're they've
this those to too us very was wasn't we we'd we'll we're we've were weren't what when where which
while who whom whose why will with won't would wouldn't you you'd you'll you're you've your yours
yourself
"""

STOP_WORDS = frozenset(_WORDS.split())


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
