"""Removes what could drive a terminal, or hide and reorder text, from everything that Memwell shows."""

import re
from functools import cache
from typing import TypeVar, cast

from memwell.text import invisible
from memwell.text.unicode import mended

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


def sanitize(text: str) -> str:
    """Drop escape sequences, control characters other than tab, LF and CR, and needless invisible characters."""
    if (text.isascii() and text.isprintable()) or not _suspect_character().search(text):
        return text
    return invisible.without_needless(_unsafe_text().sub(r"\g<flag>", mended(text)))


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
    return re.compile(rf"[{_CONTROLS}{invisible.NEVER_NEEDED}{invisible.SOMETIMES_NEEDED}\ud800-\udfff]")


@cache
def _unsafe_text() -> re.Pattern[str]:
    """It matches a whole flag too, so that the tag characters in it can be put back."""
    flag = f"(?P<flag>{'|'.join(invisible.FLAGS)})"
    return re.compile("|".join([flag, *_ESCAPE_SEQUENCES, f"[{_CONTROLS}{invisible.NEVER_NEEDED}]"]))
