"""What the readers of all formats share."""

import re
from collections.abc import Iterable
from io import BytesIO
from typing import NamedTuple
from zipfile import ZipFile

MAX_UNPACKED_BYTES = 200_000_000
# XML has a lower limit than pictures, because it takes many times its size in memory once parsed.
MAX_XML_BYTES = 30_000_000

# Office wraps an encrypted file in the container of its formats from before 2007.
_COMPOUND_FILE = bytes.fromhex("d0cf11e0a1b11ae1")
_ZIP_ENCRYPTED_FLAG = 1


class Extracted(NamedTuple):
    text: str
    # Warnings about what the text lacks. Each is a sentence without its subject, which is the file's name.
    gaps: tuple[str, ...] = ()


class Unreadable(Exception):
    """A document is refused. The message is a sentence without its subject, which is the file's name."""


def too_long(limit: int) -> Unreadable:
    return Unreadable(f"holds more than {limit:,} characters of text. Split it into several files.")


def join_paragraphs(blocks: Iterable[str], limit: int) -> str:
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


def escape_markdown(text: str) -> str:
    """Escape lines that would read as a heading or open a code fence, since either would falsify the locations."""
    lines = "\n".join(line.strip() for line in text.splitlines())
    return re.sub(r"(?m)^(?=#{1,6}(?:\s|$)|```|~~~|={3,}$|-{3,}$)", r"\\", lines)


def checked_archive(data: bytes) -> BytesIO:
    """Refuse an archive that is encrypted or too large. `zipfile` never unpacks more than the sizes it declares."""
    if data.startswith(_COMPOUND_FILE):
        raise Unreadable("is encrypted, or in Office's old format. Save a copy in today's format, without a password.")
    with ZipFile(BytesIO(data)) as archive:
        parts = archive.infolist()
    if any(part.flag_bits & _ZIP_ENCRYPTED_FLAG for part in parts):
        raise Unreadable("is encrypted. Save a copy without a password.")
    markup = [part for part in parts if part.filename.lower().endswith((".xml", ".rels"))]
    for counted, most, kind in ((parts, MAX_UNPACKED_BYTES, ""), (markup, MAX_XML_BYTES, " of XML")):
        if sum(part.file_size for part in counted) > most:
            raise Unreadable(f"unpacks to more than {most // 1_000_000} MB{kind}. Split it into several files.")
    return BytesIO(data)
