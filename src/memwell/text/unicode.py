"""Unicode normal forms, in linear time."""

import re
import unicodedata
from typing import Literal

# `unicodedata` sorts a run of accents in quadratic time. No language stacks this many, so a cut there harms none.
_STACK = r"((?:[^\w\x00-\x7f]|[\uff9e\uff9f]){64})"
_SHORT = 500


def normal(form: Literal["NFC", "NFD", "NFKC"], text: str) -> str:
    pieces = [text] if len(text) < _SHORT or text.isascii() else re.split(_STACK, text)
    return "".join(unicodedata.normalize(form, piece) for piece in pieces)
