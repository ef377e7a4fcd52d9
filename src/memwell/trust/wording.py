"""Reading a short statement as words that each play a part: value, name, denial, sign of change."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from memwell.text.known_tools import tool_named
from memwell.text.terms import STOP_WORDS, terms_of

Role = Literal["filler", "plain", "value", "name", "denial"]


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_COUNTING = "zero one two three four five six seven eight nine ten eleven twelve"
_NUMBERS = {word: str(number) for number, word in enumerate(_COUNTING.split())} | {
    "fifteen": "15",
    "twenty": "20",
    "thirty": "30",
    "forty": "40",
    "fifty": "50",
    "sixty": "60",
    "ninety": "90",
    "hundred": "100",
    "twice": "2",
}
_WEEKDAYS = word_set("monday tuesday wednesday thursday friday saturday sunday")
_MONTHS = word_set("january february march april may june july august september october november december")
_RHYTHMS = word_set("hourly daily nightly weekly fortnightly biweekly monthly quarterly yearly annually")
_PLACES = {place: place for place in word_set("production staging sandbox ci ios android")} | {
    "prod": "production",
    **dict.fromkeys(("local", "locally", "dev", "development"), "local"),
}
_DENIALS = word_set("no not never cannot nobody nothing none neither nor without")
_TOKEN = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[\w@$€£#/](?:[\w@+#/%]|[.:,'-](?=\w))*|[.;:!?\n]")
# Chinese and Japanese are read a character at a time.
_CJK_DENIALS = "不没沒无無非禁未"

_CHANGE = re.compile(
    r"""(?ix) \b(?=[a-z]{2})(?:
        now | no\ longer | any\ ?more | instead | going\ forward | as\ of | effective | used\ to | previously | formerly
      | (?:the|our)\ old | (?:back|up|down)\ (?:to|from) | (?:took|takes|taken|taking)\ over | (?:rolled|brought)\ back
      | (?:shut|turned|switched)\ (?:down|off|on) | (?:is|are)\ gone | correction | actually | re-?enabled | cutover
      | (?:mov|migrat|chang|replac|renam|updat|upgrad|downgrad|rais|increas|decreas|reduc|doubl|halv|remov|retir
          |deprecat|supersed|revers|revis|discontinu|reschedul|postpon|consolidat|relocat|phas)ed
      | (?:switch|bump|lower|extend|shorten|tighten|loosen|relax|lift|revert|abandon|decommission|ditch|port
          |reassign|convert|hand)ed
      | dropped | stopped | swapped | scrapped | cancell?ed | transferred | withdrawn | withdrew | grew | rose
      | shrank | rewritten | rewrote | became | replaces
      | cut(?=[^.]{0,60}\b(?:to|from)\b) | stop(?=\ \w+ing\b) | these\ days | nowadays | resized
    )\b | 改为|改成|改用|不再|迁移|换成|変更|移行"""
)
_ADDITION = re.compile(r"(?i)\b(?:also|additionally|in addition|as well|besides|still|stays?|remains?|unchanged)\b")


class Word(NamedTuple):
    key: str
    role: Role
    # Values and tools of one kind can stand in for each other.
    kind: str = ""


class Statement(NamedTuple):
    words: list[Word]
    tells_of_change: bool
    tells_of_addition: bool
    # The environments and platforms that it speaks of.
    places: frozenset[str]

    def keys(self, *roles: Role) -> set[str]:
        return {word.key for word in self.words if word.role in roles}


# A new note is compared with several others, and each comparison reads it again.
@lru_cache(maxsize=256)
def read(text: str) -> Statement:
    tokens = _TOKEN.findall(text.replace("’", "'"))
    words = [
        _word(token, before in ".:!?\n")
        for before, token in zip([".", *tokens], tokens, strict=False)
        if token not in ".;:!?\n"
    ]
    places = frozenset(_PLACES[place] for token in tokens if (place := token.lower()) in _PLACES)
    return Statement(words, bool(_CHANGE.search(text)), bool(_ADDITION.search(text)), places)


@lru_cache(maxsize=10_000)
def _word(token: str, opens_sentence: bool) -> Word:
    token = token.removesuffix("'s")
    lower = token.lower()
    if lower in _DENIALS or lower.endswith("n't") or lower in _CJK_DENIALS:
        return Word("not", "denial")
    if lower in _NUMBERS:
        return Word(_NUMBERS[lower], "value", "number")
    if lower.removesuffix("s") in _WEEKDAYS:
        return Word(lower.removesuffix("s"), "value", "weekday")
    if lower in _MONTHS and token[0].isupper():
        return Word(lower, "value", "month")
    if lower in _RHYTHMS:
        return Word(lower, "value", "rhythm")
    if re.match(r"[v$€£]?\d", lower):
        return Word(lower.replace(",", ""), "value", "number")
    if tool := tool_named(token):
        return Word(tool.name.lower(), "name", tool.kind)
    if lower in STOP_WORDS:
        return Word(lower, "filler")
    if _CHANGE.fullmatch(lower):
        return Word(lower, "filler", "change")
    is_name = re.search(r"\w[A-Z]|[_./@#]|\d", token) or (token[0].isupper() and not opens_sentence)
    return Word(next(iter(terms_of(token)), lower), "name" if is_name else "plain")
