"""Tags: how they are spelt, and when two may become one."""

import math
import re
from typing import NamedTuple

from memwell.text.unicode import normal

MOST_TAGS = 10
LONGEST_TAG = 100
PREFIXES = ("type", "domain", "strict", "cognitive", "batch", "module", "vendor", "priority", "scope", "layer")

USUAL_SIMILARITY = 0.90
_SAME_VERSION = 0.85
_OTHER_NUMBERS = 0.95
_SUBSET_BOOST = 0.03
# No pair merges below this.
LEAST_SIMILARITY = _SAME_VERSION

_STOP_WORDS = frozenset(
    "api app auth cd cfg ci cli db dev env gui infra lib log orm prod sdk sql stg test ui web".split()  # noqa: SIM905
)
# Their digit is part of the name. In `oauth2` or `python3` it tells one version from another.
_UNVERSIONED = ("sqlite3",)

# With one of these, what stands on which side matters, and the model hardly notices that.
_DIRECTION_WORDS = frozenset(
    "to from into onto in out on off up down over under before after pre post no non not without".split()  # noqa: SIM905
)
# Words that differ only in these, such as `upload` and `download`, point opposite ways.
_DIRECTION_PREFIXES = ("", *"a de dis down en ex from im in non out post pre re to un up".split())  # noqa: SIM905

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
# The model drops accents, makes little of symbols, and takes most other scripts for one unknown word.
_READABLE = re.compile(r"[ _.:-]*[a-z0-9][a-z0-9 _.:-]*")
_NUMBER = r"\d+(?:\.\d+)*"


def cleaned(text: str) -> str:
    return _CONTROL.sub("", text).strip()


def spelling(tag: str) -> str:
    """In lower case, with single spaces and none around its first colon."""
    words = normal("NFC", cleaned(tag).lower()).split()
    return ":".join(part.strip() for part in " ".join(words).split(":", 1))


def is_allowed(tag: str) -> bool:
    return ":" not in tag or tag.partition(":")[0] in PREFIXES


def is_readable(tag: str) -> bool:
    return bool(_READABLE.fullmatch(tag))


def comparison_form(tag: str) -> str:
    spaced = re.sub(r"\b(?:version|ver)\b", "v", re.sub(r"[-_]+", " ", tag))
    return " ".join(re.sub(r"\bv(?=\d)", "v ", spaced).split())


def weight(frequency: int) -> float:
    return 1 / math.log(1 + frequency)


class _Shape(NamedTuple):
    form: str
    prefix: str | None
    version: str | None
    numbers: frozenset[str]

    @classmethod
    def of(cls, tag: str) -> "_Shape":
        form = comparison_form(tag)
        version = re.search(rf"\bv ({_NUMBER})", form) or re.search(rf"\bapi ({_NUMBER})", form)
        numbers = frozenset(map(_number, re.findall(rf"\b{_NUMBER}\b", form)))
        return cls(form, form.partition(":")[0] if ":" in form else None, version and _number(version[1]), numbers)


def _number(text: str) -> str:
    parts = [part.lstrip("0") or "0" for part in text.split(".")]
    return ".".join(parts if len(parts) > 1 else [*parts, "0"])


def needed_similarity(new: str, canonical: str) -> float:
    """The cosine from which two readable tags merge; infinite if they never do."""
    one, other = sorted(map(_Shape.of, (new, canonical)), key=lambda shape: len(shape.form))
    if _are_apart(one, other):
        return math.inf
    if one.version and other.version:
        return _SAME_VERSION
    if one.numbers and other.numbers and one.numbers != other.numbers and not (one.version or other.version):
        return _OTHER_NUMBERS
    return USUAL_SIMILARITY - (_SUBSET_BOOST if _is_within(one, other) else 0)


def _are_apart(shorter: _Shape, longer: _Shape) -> bool:
    if shorter.version and longer.version and shorter.version != longer.version:
        return True
    if _differ_in_direction(shorter.form, longer.form):
        return True
    if (shorter.prefix is None) != (longer.prefix is None):
        return True
    if shorter.prefix is not None and shorter.prefix == longer.prefix:
        return shorter.form != longer.form
    adds_version = re.fullmatch(rf"{re.escape(shorter.form)}(?<=[a-z]){_NUMBER}", longer.form)
    return bool(adds_version) and longer.form not in _UNVERSIONED


def _differ_in_direction(one: str, other: str) -> bool:
    """As `mysql to postgres` differs from `postgres to mysql`, and from `mysql from postgres`."""
    words, other_words = _words(one), _words(other)
    letters, other_letters = "".join(words), "".join(other_words)
    if letters == other_letters:
        return False
    # This finds words that changed places even where they are run together.
    if sorted(letters) == sorted(other_letters):
        return True
    if _DIRECTION_WORDS.intersection(words + other_words):
        return len(words) != len(other_words) or not all(map(_are_one_word, words, other_words))
    return _are_reordered(words, other_words) or any(
        _are_opposites(word, other_word)
        for word in set(words) - set(other_words)
        for other_word in set(other_words) - set(words)
    )


def _words(form: str) -> list[str]:
    """Without a plural's `s`. The 2 in `json2yaml` is the word `to`."""
    found = re.findall(rf"[a-z]+|{_NUMBER}", re.sub(r"(?<=[a-z]{2})2(?=[a-z]{2})", " to ", form))
    return [_number(word) if word[0].isdigit() else re.sub(r"(?<=...)s$", "", word) for word in found]


def _are_one_word(one: str, other: str) -> bool:
    """As `postgres` and `postgresql` are."""
    shorter, longer = sorted((one, other), key=len)
    return one == other or (shorter.isalpha() and len(shorter) >= 4 and longer.startswith(shorter))


def _are_reordered(words: list[str], other_words: list[str]) -> bool:
    places = []
    for word in dict.fromkeys(words):
        alike = [place for place, other in enumerate(other_words) if _are_one_word(word, other)]
        places += [other_words.index(word)] if word in other_words else alike[:1]
    return places != sorted(places)


def _are_opposites(one: str, other: str) -> bool:
    return not _are_one_word(one, other) and any(
        _are_one_word(one.removeprefix(prefix), other.removeprefix(other_prefix))
        for prefix in _DIRECTION_PREFIXES
        if one.startswith(prefix)
        for other_prefix in _DIRECTION_PREFIXES
        if other.startswith(other_prefix)
    )


def _is_within(shorter: _Shape, longer: _Shape) -> bool:
    """As `laravel` is within `laravel framework`. A short or common word says too little for that."""
    words = set(shorter.form.split())
    is_plain = shorter.prefix is None and not (shorter.numbers or longer.numbers)
    is_telling = all(len(word) >= 4 and word not in _STOP_WORDS for word in words)
    return is_plain and is_telling and words < set(longer.form.split())
