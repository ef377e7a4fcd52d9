"""PDF: a heading for each page."""

import threading
from collections.abc import Iterator
from contextlib import closing

import pypdfium2 as pdfium  # type: ignore[import-untyped]

from memwell.importers.documents.extracted import Extracted, Unreadable, escape_markdown, join_paragraphs

MAX_PAGES = 5_000

_MOST_NAMED = 10
_END_MARK_WITHIN = 2_048
_ENCRYPTED = (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
# PDFium joins a word that was hyphenated at a line's end, and leaves one of these where the hyphen was.
_SOFT_HYPHENS = str.maketrans("", "", "\x02\ufffe")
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
            text = layer.get_text_range().translate(_SOFT_HYPHENS).strip()
        if text:
            yield f"# Page {number}\n\n{escape_markdown(text)}"
        else:
            blank.append(number)
