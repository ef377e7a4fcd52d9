"""Tags: how they are spelt, and when two may become one."""

import math
import re
from typing import NamedTuple

from memwell.text.unicode import normalize

MOST_TAGS = 10
LONGEST_TAG = 100
PREFIXES = ("type", "domain", "strict", "cognitive", "batch", "module", "vendor", "priority", "scope", "layer")

USUAL_SIMILARITY = 0.90
# The similarity that two tags need in order to merge if they name the same version, or different numbers.
_SAME_VERSION_SIMILARITY = 0.85
_OTHER_NUMBERS_SIMILARITY = 0.95
_SUBSET_BOOST = 0.03
# No pair merges below this.
LEAST_SIMILARITY = _SAME_VERSION_SIMILARITY

_STOP_WORDS = frozenset(
    "api app auth cd cfg ci cli db dev env gui infra lib log orm prod sdk sql stg test ui web".split()  # noqa: SIM905
)
# In these the digit is part of the name, whereas in `oauth2` or `python3` it is a version.
_UNVERSIONED = ("sqlite3",)

# Word order matters around these words, but the embedding model hardly notices it.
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
    words = normalize("NFC", cleaned(tag).lower()).split()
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


class _ParsedTag(NamedTuple):
    form: str
    prefix: str | None
    version: str | None
    numbers: frozenset[str]

    @classmethod
    def of(cls, tag: str) -> "_ParsedTag":
        form = comparison_form(tag)
        version = re.search(rf"\bv ({_NUMBER})", form) or re.search(rf"\bapi ({_NUMBER})", form)
        numbers = frozenset(map(_normalized_number, re.findall(rf"\b{_NUMBER}\b", form)))
        prefix = form.partition(":")[0] if ":" in form else None
        return cls(form, prefix, _normalized_number(version[1]) if version else None, numbers)


def _normalized_number(text: str) -> str:
    parts = [part.lstrip("0") or "0" for part in text.split(".")]
    return ".".join(parts if len(parts) > 1 else [*parts, "0"])


def needed_similarity(new: str, canonical: str) -> float:
    """The cosine from which two readable tags merge; infinite if they never do."""
    one, other = sorted(map(_ParsedTag.of, (new, canonical)), key=lambda shape: len(shape.form))
    if _never_merge(one, other):
        return math.inf
    if one.version and other.version:
        return _SAME_VERSION_SIMILARITY
    if one.numbers and other.numbers and one.numbers != other.numbers and not (one.version or other.version):
        return _OTHER_NUMBERS_SIMILARITY
    return USUAL_SIMILARITY - (_SUBSET_BOOST if _is_within(one, other) else 0)


def _never_merge(shorter: _ParsedTag, longer: _ParsedTag) -> bool:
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
    """For example, `mysql to postgres` differs from `postgres to mysql`, and from `mysql from postgres`."""
    words, other_words = _words(one), _words(other)
    letters, other_letters = "".join(words), "".join(other_words)
    if letters == other_letters:
        return False
    # This finds words that changed places even where they are run together.
    if sorted(letters) == sorted(other_letters):
        return True
    if _DIRECTION_WORDS.intersection(words + other_words):
        return len(words) != len(other_words) or not all(map(_are_same_word, words, other_words))
    return _are_reordered(words, other_words) or any(
        _are_opposites(word, other_word)
        for word in set(words) - set(other_words)
        for other_word in set(other_words) - set(words)
    )


def _words(form: str) -> list[str]:
    """The words of a tag, without a plural's `s`. The 2 in `json2yaml` is the word `to`."""
    found = re.findall(rf"[a-z]+|{_NUMBER}", re.sub(r"(?<=[a-z]{2})2(?=[a-z]{2})", " to ", form))
    return [_normalized_number(word) if word[0].isdigit() else re.sub(r"(?<=...)s$", "", word) for word in found]


def _are_same_word(one: str, other: str) -> bool:
    """Whether the words are equal or one extends the other, as with `postgres` and `postgresql`."""
    shorter, longer = sorted((one, other), key=len)
    return one == other or (shorter.isalpha() and len(shorter) >= 4 and longer.startswith(shorter))


def _are_reordered(words: list[str], other_words: list[str]) -> bool:
    places = []
    for word in dict.fromkeys(words):
        alike = [place for place, other in enumerate(other_words) if _are_same_word(word, other)]
        if word in other_words:
            places.append(other_words.index(word))
        elif alike:
            places.append(alike[0])
    return places != sorted(places)


def _are_opposites(one: str, other: str) -> bool:
    return not _are_same_word(one, other) and any(
        _are_same_word(one.removeprefix(prefix), other.removeprefix(other_prefix))
        for prefix in _DIRECTION_PREFIXES
        if one.startswith(prefix)
        for other_prefix in _DIRECTION_PREFIXES
        if other.startswith(other_prefix)
    )


def _is_within(shorter: _ParsedTag, longer: _ParsedTag) -> bool:
    """Whether one tag only adds words, as `laravel framework` does to `laravel`. Short or common words don't count."""
    words = set(shorter.form.split())
    is_plain = shorter.prefix is None and not (shorter.numbers or longer.numbers)
    is_distinctive = all(len(word) >= 4 and word not in _STOP_WORDS for word in words)
    return is_plain and is_distinctive and words < set(longer.form.split())
