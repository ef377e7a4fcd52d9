"""Unicode normal forms in linear time, and the mending of characters that were cut in half."""

import re
import unicodedata
from typing import Literal

# `unicodedata` sorts a run of accents in quadratic time. No language stacks 64, so it is safe to split there.
_LONG_ACCENT_RUN = r"((?:[^\w\x00-\x7f]|[\uff9e\uff9f]){64})"
_SHORT = 500

# An escaped backslash and a whole pair are matched too, so that neither is taken for a half.
_HALF_IN_JSON = (
    rb"(\\\\|\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2})"
    rb"|\\u[dD][89a-fA-F][0-9a-fA-F]{2}"
)
_HALF_AS_BYTES = rb"\xed[\xa0-\xbf][\x80-\xbf]"


def normalize(form: Literal["NFC", "NFD", "NFKC"], text: str) -> str:
    pieces = [text] if len(text) < _SHORT or text.isascii() else re.split(_LONG_ACCENT_RUN, text)
    return "".join(unicodedata.normalize(form, piece) for piece in pieces)


def replace_lone_surrogates(text: str) -> str:
    """With U+FFFD for each half of a surrogate pair, which cannot be stored or sent.

    A program in JavaScript leaves one behind when it cuts a text in the middle of an emoji.
    """
    return text if text.isascii() else text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def replace_lone_surrogates_in_json(data: bytes) -> bytes:
    """The same for JSON in UTF-8, ahead of a parser that would refuse all of it. The length stays the same."""
    data = re.sub(_HALF_AS_BYTES, "\ufffd".encode(), data)
    return re.sub(_HALF_IN_JSON, lambda match: match[1] or rb"\ufffd", data)
