"""Telling when two texts are the same."""

import zlib

from memwell.text.unicode import normal


def canonical(text: str) -> str:
    """`text` without the differences that a reader cannot see."""
    return " ".join(normal("NFC", text).split())


def fingerprint(text: str) -> int:
    """A number under which repeats are looked up. Different texts may share one."""
    return zlib.crc32(canonical(text).encode())


def folded(text: str) -> str:
    """`text` as titles and queries are compared: in any letter case."""
    return canonical(text).casefold()
