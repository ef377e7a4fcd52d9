"""What the readers of all formats share."""

import re
from collections.abc import Iterable
from io import BytesIO
from typing import NamedTuple
from zipfile import ZipFile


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


MAX_UNPACKED_BYTES = 200_000_000
# Pictures are only carried along, while XML takes many times its size once parsed.
MAX_XML_BYTES = 30_000_000

# Office wraps an encrypted file in the container of its formats from before 2007.
_COMPOUND_FILE = bytes.fromhex("d0cf11e0a1b11ae1")


def checked_archive(data: bytes) -> BytesIO:
    """Refuse by the sizes that the archive declares. `zipfile` returns no more than those."""
    if data.startswith(_COMPOUND_FILE):
        raise Unreadable("is encrypted, or in Office's old format. Save a copy in today's format, without a password.")
    with ZipFile(BytesIO(data)) as archive:
        parts = archive.infolist()
    if any(part.flag_bits & 1 for part in parts):
        raise Unreadable("is encrypted. Save a copy without a password.")
    markup = [part for part in parts if part.filename.lower().endswith((".xml", ".rels"))]
    for counted, most, kind in ((parts, MAX_UNPACKED_BYTES, ""), (markup, MAX_XML_BYTES, " of XML")):
        if sum(part.file_size for part in counted) > most:
            raise Unreadable(f"unpacks to more than {most // 1_000_000} MB{kind}. Split it into several files.")
    return BytesIO(data)
