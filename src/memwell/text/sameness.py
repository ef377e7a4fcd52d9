"""Telling when two texts are the same."""

import re
import zlib

from memwell.text.unicode import normalize

# Words and ordinary punctuation, where each further line goes on in lower case without being indented.
_WRAPPED_WORDS = r"(?:[\w .,!?]|\n(?=[a-z]))*+"


def canonical(text: str) -> str:
    """`text` with every run of white space as one space. Texts that are the same have the same canonical form."""
    return " ".join(normalize("NFC", text).split())


def is_same_text(one: str, other: str) -> bool:
    """Indentation, word order and letter case count. Line endings, and how a sentence is wrapped, do not."""
    return _comparison_form(one) == _comparison_form(other)


def _comparison_form(text: str) -> str:
    lines = (line.rstrip() for line in normalize("NFC", text).rstrip().split("\n"))
    exact = "\n".join(lines).lstrip("\n")
    trimmed = exact.lstrip(" ")
    is_sentence = trimmed[:1].isupper() and re.fullmatch(_WRAPPED_WORDS, trimmed)
    is_plain_line = not re.search("[\n\t\"'`]", trimmed)
    # In code, in a table and between quotes, every space may matter.
    return " ".join(trimmed.split()) if is_sentence or is_plain_line else exact


def fingerprint(text: str) -> int:
    """A number under which repeats are looked up. Different texts may share one."""
    return zlib.crc32(canonical(text).encode())


def folded(text: str) -> str:
    """`text` as titles and queries are compared: in any letter case."""
    return canonical(text).casefold()
