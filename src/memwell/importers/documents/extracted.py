"""What the readers of all formats share."""

import re
from collections.abc import Iterable
from typing import NamedTuple


class Extracted(NamedTuple):
    text: str
    # What the text lacks, in words that follow the file's name.
    gaps: tuple[str, ...] = ()


class Unreadable(Exception):
    """Why a document is refused, in words that follow the file's name."""


def too_long(limit: int) -> Unreadable:
    return Unreadable(f"holds more than {limit:,} characters of text. Split it into several files.")


def joined(blocks: Iterable[str], limit: int) -> str:
    """The blocks as paragraphs. It stops at the limit, so that a huge document is not read to its end."""
    kept = []
    length = 0
    for block in filter(None, map(str.strip, blocks)):
        length += len(block)
        if length > limit:
            raise too_long(limit)
        kept.append(block)
    return "\n\n".join(kept)


def one_line(text: str) -> str:
    return " ".join(text.split())


def plain(text: str) -> str:
    """Escape lines that would read as a heading or open a code fence, since either would falsify the locations."""
    lines = "\n".join(line.strip() for line in text.splitlines())
    return re.sub(r"(?m)^(?=#{1,6}(?:\s|$)|```|~~~|={3,}$|-{3,}$)", r"\\", lines)
