"""PDF: a heading for each page, and its text and form fields in reading order."""

import ctypes
import re
import threading
from collections.abc import Iterator
from contextlib import closing

import pypdfium2 as pdfium  # type: ignore[import-untyped]

from memwell.importers.documents.extracted import Extracted, Unreadable, escape_markdown, join_paragraphs
from memwell.importers.documents.reading_order import Piece, lines
from memwell.text.unicode import replace_lone_surrogates

MAX_PAGES = 5_000

_MOST_NAMED = 10
_END_MARK_WITHIN = 2_048
_ENCRYPTED = (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
# PDFium gives one of these for the hyphen in a word that is broken at a line's end.
_SOFT_HYPHEN = re.compile("[\x02\ufffe]\\s*")
_LONGEST_VALUE = 100_000
# PDFium crashes if two threads are in it, even with different documents.
_LOCK = threading.Lock()


def read(data: bytes, limit: int) -> Extracted:
    # PDFium can open what is left of a cut file, and would not report that pages are missing.
    if b"%%EOF" not in data.rstrip(b"\0")[-_END_MARK_WITHIN:]:
        raise Unreadable("is cut short, or no PDF file. Save or fetch it again.")
    blank: list[int] = []
    with _LOCK, closing(_open_document(data)) as document:
        if len(document) > MAX_PAGES:
            raise Unreadable(f"has more than {MAX_PAGES:,} pages. Split it into several files.")
        document.init_forms()
        text = join_paragraphs(_pages(document, blank), limit)
    if not text:
        raise Unreadable("has no text; it is probably a scan. Run it through OCR, such as ocrmypdf, and try again.")
    if not blank:
        return Extracted(text)
    named = ", ".join(map(str, blank[:_MOST_NAMED]))
    if len(blank) > _MOST_NAMED:
        named += ", …"
    return Extracted(text, (f"has pages with no text, which may be scans: {named}.",))


def _open_document(data: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in _ENCRYPTED:
            raise Unreadable("is encrypted. Save a copy without a password.") from error
        raise


def _pages(document: pdfium.PdfDocument, blank: list[int]) -> Iterator[str]:
    for number in range(1, len(document) + 1):
        with closing(document[number - 1]) as page, closing(page.get_textpage()) as layer:
            text = _text_of(document, page, layer)
        if text:
            yield f"# Page {number}\n\n{escape_markdown(text)}"
        else:
            blank.append(number)


def _text_of(document: pdfium.PdfDocument, page: pdfium.PdfPage, layer: pdfium.PdfTextPage) -> str:
    pieces, fields = list(_pieces(layer)), list(_fields(document, page))
    # Text that is turned or runs downwards falls into single letters. The file's own order is the better guess then.
    if page.get_rotation() or 2 * len(pieces) > sum(len(piece.text) for piece in pieces) > 20:
        text = "\n".join([layer.get_text_range(), *(field.text for field in fields)])
    else:
        text = "\n".join(lines(pieces + fields))
    return replace_lone_surrogates(_SOFT_HYPHEN.sub("", text)).strip()


def _pieces(layer: pdfium.PdfTextPage) -> Iterator[Piece]:
    """A piece ends where the file goes on in another line, or after a gap that is wider than a space."""
    box, raw = pdfium.raw.FS_RECTF(), layer.raw
    text, left, right, top, bottom = "", 0.0, 0.0, 0.0, 0.0
    for index in range(layer.count_chars()):
        character = chr(min(pdfium.raw.FPDFText_GetUnicode(raw, index), 0x10FFFF))
        if character.isspace():
            text += " " if text[-1:].strip() else ""
            continue
        pdfium.raw.FPDFText_GetLooseCharBox(raw, index, box)
        is_in_line = -box.top < bottom - (bottom - top) / 4 and -box.bottom > top + (bottom - top) / 4
        if text and is_in_line and max(box.left - right, left - box.right) < bottom - top:
            text, left, right = text + character, min(left, box.left), max(right, box.right)
            continue
        if text:
            yield Piece(text.rstrip(), left, right, top, bottom)
        text, left, right, top, bottom = character, box.left, box.right, -box.top, -box.bottom
    if text:
        yield Piece(text.rstrip(), left, right, top, bottom)


def _fields(document: pdfium.PdfDocument, page: pdfium.PdfPage) -> Iterator[Piece]:
    """What has been typed into a form is no part of the page's text."""
    raw, box = pdfium.raw, pdfium.raw.FS_RECTF()
    for index in range(raw.FPDFPage_GetAnnotCount(page) if document.formenv else 0):
        field, value = raw.FPDFPage_GetAnnot(page, index), (ctypes.c_ushort * _LONGEST_VALUE)()
        length = raw.FPDFAnnot_GetFormFieldValue(document.formenv, field, value, ctypes.sizeof(value))
        text = bytes(value)[:length].decode("utf-16-le", "replace").rstrip("\0")
        kind = raw.FPDFAnnot_GetFormFieldType(document.formenv, field)
        if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
            text = "[x]" if raw.FPDFAnnot_IsChecked(document.formenv, field) else "[ ]"
        raw.FPDFAnnot_GetRect(field, box)
        raw.FPDFPage_CloseAnnot(field)
        if text.strip():
            # A tall field's label stands beside its first line.
            yield Piece(" ".join(text.split()), box.left, box.right, -box.top, min(-box.bottom, 20 - box.top))
