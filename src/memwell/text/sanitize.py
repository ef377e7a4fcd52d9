"""Removes what could drive a terminal, or hide and reorder text, from everything that Memwell shows."""

import re
from functools import cache
from typing import TypeVar, cast

from memwell.text.unicode import replace_lone_surrogates

T = TypeVar("T")

_CONTROLS = r"\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f"
_ESCAPE_SEQUENCES = (
    # CSI: colours and cursor movement.
    r"(?:\x1b\[|\x9b)[0-?]*+[ -/]*+[@-~]",
    # OSC, DCS, SOS, PM and APC. A payload cannot hold the start of another, which keeps the scan linear.
    r"(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x80-\x9f]*+(?:\x07|\x1b\\|\x9c)",
    # A sequence that never ends loses only its opening, so the text after it survives.
    r"\x1b[\[\]PX^_\\]",
    # The choice of character set, which `tput sgr0` sends with every colour reset.
    r"\x1b[()][0AB]",
)

# Some scripts and emoji need these invisible characters. In other places, or in a long run, they can carry
# a message that a model reads and a person does not see.
_SOMETIMES_NEEDED = (
    r"\xad\u034f\u061c\u115f\u1160\u180b-\u180f\u200b-\u200f\ufe00-\ufe02\ufe0e\ufe0f\U000e0100-\U000e011f"
)
# The rest of Unicode's "default ignorable" characters, and the brackets of hidden annotations.
_NEVER_NEEDED = (
    r"\u17b4\u17b5\u202a-\u202e\u2060-\u206f\u3164\ufe03-\ufe0d\ufeff\uffa0\ufff0-\ufffb"
    r"\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e00ff\U000e0120-\U000e0fff"
)
# Tag characters are an invisible copy of ASCII. The flags of England, Scotland and Wales are spelt in them.
_FLAGS = tuple(
    "\U0001f3f4" + "".join(chr(0xE0000 + ord(letter)) for letter in region) + "\U000e007f"
    for region in ("gbeng", "gbsct", "gbwls")
)

_EMOJI = r"[\xa9\xae\u203c\u2049\u2122\u2139\u2194-\u2bff\u3030\u303d\u3297\u3299\U0001f000-\U0001faff]"
_RIGHT_TO_LEFT = r"[\u0590-\u061b\u061d-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
# The scripts from Hebrew and Arabic to those of India and South-East Asia, and Mongolian and Tifinagh.
_JOINING = r"[\u0590-\u109f\u1780-\u1cff\u2d30-\u2d7f\ua800-\uabff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00011fff]"
# Thai, Lao, Burmese and Khmer put no spaces between words.
_UNSPACED = r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]"
_IDEOGRAPH = r"[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"
_WITH_VARIANTS = rf"{_IDEOGRAPH}|[\u1000-\u109f\u2200-\u2aff\u3001\u3002\uff01-\uff1f]"
_MONGOLIAN = r"[\u1820-\u18aa]"
_HANGUL_LETTER = r"[\u1100-\u11ff]"

_DIRECTION_MARKS = "\u061c\u200e\u200f"
_KEYCAP = "\u20e3"
_LONGEST_RUN = 4


def sanitize(text: str) -> str:
    """Drop escape sequences, control characters other than tab, LF and CR, and needless invisible characters."""
    if (text.isascii() and text.isprintable()) or not _suspect_character().search(text):
        return text
    return _drop_needless_invisibles(_unsafe_text().sub(r"\g<flag>", replace_lone_surrogates(text)))


def sanitize_all(value: T) -> T:
    """Copy a JSON-like value with every string sanitised, keys included."""
    return cast(T, _sanitized(value))


def _sanitized(value: object) -> object:
    # No comprehensions: on Python 3.11 each costs a stack frame, halving the depth that can be reached.
    if isinstance(value, str):
        return sanitize(value)
    if isinstance(value, dict):
        return dict(zip(map(_sanitized, value), map(_sanitized, value.values()), strict=True))
    if isinstance(value, list):
        return list(map(_sanitized, value))
    if isinstance(value, tuple):
        return tuple(map(_sanitized, value))
    return value


@cache
def _suspect_character() -> re.Pattern[str]:
    return re.compile(rf"[{_CONTROLS}{_NEVER_NEEDED}{_SOMETIMES_NEEDED}\ud800-\udfff]")


@cache
def _unsafe_text() -> re.Pattern[str]:
    """It matches a whole flag too, so that the tag characters in it can be put back."""
    flag = f"(?P<flag>{'|'.join(_FLAGS)})"
    return re.compile("|".join([flag, *_ESCAPE_SEQUENCES, f"[{_CONTROLS}{_NEVER_NEEDED}]"]))


def _drop_needless_invisibles(text: str) -> str:
    """Of the characters that are sometimes needed, keep those that the text around them explains."""
    has_direction = bool(re.search(_RIGHT_TO_LEFT, text))

    def needed_part(run: re.Match[str]) -> str:
        before, after = text[max(0, run.start() - 1) : run.start()], text[run.end() : run.end() + 1]
        kept = ""
        for place, character in enumerate(run[0][:_LONGEST_RUN]):
            if character in _DIRECTION_MARKS:
                is_needed = has_direction
            elif character in "\xad\u034f\u115f\u1160\u200b\u200c\u200d":
                is_needed = character not in kept and _belongs_between(character, before, after)
            else:
                is_needed = place == 0 and _selects_a_form(character, before, after)
            if is_needed:
                kept += character
        return kept

    return re.sub(f"[{_SOMETIMES_NEEDED}]+", needed_part, text)


def _belongs_between(character: str, before: str, after: str) -> bool:
    if character == "\xad":
        return before.isalpha() and after.isalpha()
    if character == "\u200b":
        return bool(re.search(_UNSPACED, before + after))
    if character in "\u115f\u1160":
        return bool(re.search(_HANGUL_LETTER, before + after))
    if character == "\u200d" and re.match(_EMOJI, before) and re.match(_EMOJI, after):
        return True
    return bool(re.search(_JOINING, before + after))


def _selects_a_form(selector: str, before: str, after: str) -> bool:
    if selector in "\ufe0e\ufe0f":
        return bool(re.match("[0-9#*]" if after == _KEYCAP else _EMOJI, before))
    if "\u180b" <= selector <= "\u180f":
        return bool(re.match(_MONGOLIAN, before))
    return bool(re.match(_WITH_VARIANTS if selector <= "\ufe02" else _IDEOGRAPH, before))
