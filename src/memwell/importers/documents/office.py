"""The ZIP archive that a Word, PowerPoint or Excel file is."""

from io import BytesIO
from zipfile import ZipFile

from memwell.importers.documents.extracted import Unreadable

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
