"""DOCX: its own headings, with footnotes, comments and equations."""

from io import BytesIO
from typing import Any
from zipfile import ZipFile

import mammoth  # type: ignore[import-untyped]
from bs4 import BeautifulSoup
from lxml import etree  # type: ignore[import-untyped]

from memwell.importers.documents.extracted import Extracted, checked_archive, too_long
from memwell.importers.documents.web_page import to_markdown

_BODY = "word/document.xml"
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_MATH = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
_STYLES = "p[style-name='Title'] => h1:fresh\ncomment-reference => sup"
# How the parts of an equation are written on one line.
_EQUATION_PARTS = {
    "num": "({})",
    "den": "/({})",
    "sup": "^({})",
    "sub": "_({})",
    "rad": "√({})",
    "d": "({})",
    "fName": "{} ",
}


def read(data: bytes, limit: int) -> Extracted:
    html = mammoth.convert_to_html(
        _with_equations_as_text(checked_archive(data), limit),
        style_map=_STYLES,
        # Only a picture's description is wanted.
        convert_image=mammoth.images.img_element(lambda image: {}),
    ).value
    page = BeautifulSoup(html, "lxml")
    # Notes and comments come last, and would otherwise be placed in the last section.
    notes = page.select_one("li[id^=footnote-], li[id^=endnote-], dt[id^=comment-]")
    if notes and notes.parent:
        notes.parent.insert_before(page.new_tag("h1", string="Notes and comments"))
    for back_link in page.select("a[href*='-ref-']"):
        if back_link.string == "↑":
            back_link.extract()
    return Extracted(to_markdown(page, limit))


def _with_equations_as_text(file: BytesIO, limit: int) -> BytesIO:
    """Mammoth drops equations without a trace."""
    with ZipFile(file) as archive:
        if _BODY not in archive.namelist():
            return file
        body = etree.fromstring(archive.read(_BODY), etree.XMLParser(resolve_entities=False))
        # Mammoth would take far longer to find this out.
        if sum(len(text.text or "") for text in body.iter(f"{_WORD}t")) > limit:
            raise too_long(limit)
        equations = [*body.iter(f"{_MATH}oMathPara", f"{_MATH}oMath")]
        if not equations:
            return file
        for equation in equations:
            run = etree.Element(f"{_WORD}r")
            etree.SubElement(run, f"{_WORD}t").text = _equation_text(equation)
            equation.getparent().replace(equation, run)
        rewritten = BytesIO()
        with ZipFile(rewritten, "w") as copy:
            for name in dict.fromkeys(archive.namelist()):
                copy.writestr(name, etree.tostring(body) if name == _BODY else archive.read(name))
    return rewritten


def _equation_text(element: Any) -> str:
    name = str(element.tag).removeprefix(_MATH)
    text = (element.text or "") if name == "t" else "".join(map(_equation_text, element))
    if name == "naryPr":  # Holds the sign of a sum or a product. Without one, it is an integral.
        sign = element.find(f"{_MATH}chr")
        return "∫" if sign is None else str(sign.get(f"{_MATH}val", ""))
    return _EQUATION_PARTS.get(name, "{}").format(text) if text else ""
