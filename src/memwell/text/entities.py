"""Picking the named things out of a text, by rule."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import chain

from memwell.records import EntityType, Mention
from memwell.text.known_tools import ordinary_words, tool_named
from memwell.text.terms import STOP_WORDS
from memwell.text.unicode import normalize

MOST_MENTIONS = 100
GENERIC_TYPES: tuple[EntityType, ...] = ("concept", "file", "pattern")

_SHORTEST_NAME, _LONGEST_NAME = 3, 60
_CHARACTERS_READ = 200_000
_LONGEST_CACHED = 2_000
_WORDS_LOOKED_UP = 2_000
_LONGEST_PHRASE = 3

_SUFFIXES = "Pattern|Strategy|Hook|Store|Provider|Handler|Service|Repository|Controller|Middleware|Factory"
_STANDARDS = "COVID|ISO|RFC|SHA|AES|RSA|UTF|UTC|PR|MR"
# Every rule is tried at the start of each word, and the first that fits takes it.
_RULES: dict[EntityType, tuple[float, str]] = {
    "package": (0.7, r"@[a-z0-9][\w.-]{0,58}/[a-z0-9](?:[\w.-]{0,58}\w)?"),
    "file": (0.4, r"[\w.][\w./-]{0,58}\.(?:tsx?|jsx?|cs|json|sql|md|py|go|rs)(?![\w/]|\.\w)"),
    "pull_request": (0.6, r"(?:PR|MR)(?:-| ?[#!]?)\d{1,9}\b"),
    "work_item": (0.7, rf"(?!(?:{_STANDARDS})-)[A-Z][A-Z0-9]{{1,19}}-\d{{2,12}}\b"),
    "pattern": (0.6, rf"[A-Za-z]\w{{0,58}}(?:{_SUFFIXES})\b"),
    "concept": (0.5, r"(?=\w{1,60}\b)(?:[A-Z][a-z0-9]++){2,}\b"),
    "commit": (0.4, r"(?<!-)(?=\d{0,39}[a-f])(?=[a-f]{0,39}\d)[0-9a-f]{7,40}(?![\w-])"),
}
_TOOL_CONFIDENCE = 0.7


def normalized(name: str) -> str:
    """An entity's identity: `Node.js` and `nodejs` are one, and so are `Postgres` and `PostgreSQL`."""
    tool = tool_named(name.strip())
    # The symbols are spelt out, because dropping them would make C, C++ and C# the same entity.
    name = re.sub(r"(?<=\w)#$", "sharp", (tool.name if tool else name).strip().replace("++", "pp"))
    kept = (character for character in normalize("NFKC", name).lower() if character == "-" or _is_letter(character))
    return "".join(kept) or name.lower()


def _is_letter(character: str) -> bool:
    return character.isalnum() or unicodedata.category(character).startswith("M")


def mentions_in(text: str) -> list[Mention]:
    """The distinct entities of `text`, the most confident first."""
    found: dict[str, Mention] = {}
    paragraphs = text[:_CHARACTERS_READ].split("\n\n")
    for name, type, confidence in dict.fromkeys(chain.from_iterable(map(_scan_paragraph, paragraphs))):
        if _SHORTEST_NAME <= len(name) <= _LONGEST_NAME:
            entity = normalized(name)
            found.setdefault(entity, Mention(entity, name, type, confidence))
    return sorted(found.values(), key=lambda mention: -mention.confidence)[:MOST_MENTIONS]


def _scan_paragraph(text: str) -> Iterable[tuple[str, EntityType, float]]:
    return _scan_cached(text) if len(text) <= _LONGEST_CACHED else _scan(text)


# The cache saves scanning the unchanged paragraphs again when text is appended to a long memory.
@lru_cache(maxsize=1_000)
def _scan_cached(text: str) -> tuple[tuple[str, EntityType, float], ...]:
    return tuple(_scan(text))


def _scan(text: str) -> Iterator[tuple[str, EntityType, float]]:
    for match in _scanner().finditer(text):
        name = match[0]
        if tool := tool_named(name):
            yield tool.name, "tool", _TOOL_CONFIDENCE
        elif match.lastgroup:
            type = next(type for type in _RULES if type == match.lastgroup)
            if type == "pull_request":
                name = f"{name[:2]}-{name[2:].lstrip(' -#!')}"
            yield name, type, _RULES[type][0]


@cache
def _scanner() -> re.Pattern[str]:
    rules = "|".join(f"(?P<{type}>{rule})" for type, (_, rule) in _RULES.items())
    return re.compile(rf"(?<!\w)(?:{rules}|\w+)", re.ASCII)


def possible_names(text: str) -> list[str]:
    """The words and short phrases of `text`, normalised, for looking up among the entities that a store knows."""
    words = re.findall(r"['’]s\b|[\w@][\w./@+#-]*", text[: _WORDS_LOOKED_UP * 10])[:_WORDS_LOOKED_UP]
    plain = [word.lower() if word.isalnum() and word.isascii() else normalized(word) for word in words]
    names: dict[str, None] = {}
    for start, first in enumerate(plain):
        # A name cannot start with a possessive ending, or "Dana's team" would mention Steam.
        if first in STOP_WORDS or words[start][0] in "'’":
            continue
        if first not in ordinary_words():
            names[first] = None
        for end in range(start + 2, min(start + _LONGEST_PHRASE, len(plain)) + 1):
            if plain[end - 1] not in STOP_WORDS:
                names["".join(plain[start:end])] = None
    return [name for name in names if _SHORTEST_NAME <= len(name) <= _LONGEST_NAME]
