"""DOCX: its own headings, with footnotes, comments, equations and diagrams."""

import posixpath
import re
from io import BytesIO
from typing import Any
from zipfile import ZipFile

import mammoth  # type: ignore[import-untyped]
from bs4 import BeautifulSoup
from lxml import etree  # type: ignore[import-untyped]

from memwell.importers.documents import drawings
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
        _with_all_as_text(checked_archive(data), limit),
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
    return Extracted(
        to_markdown(page, limit), ("has page headers or footers, which were not read.",) * _has_margins(data)
    )


def _has_margins(data: bytes) -> bool:
    with ZipFile(BytesIO(data)) as archive:
        margins = (name for name in archive.namelist() if name.startswith(("word/header", "word/footer")))
        return any(re.search(rb"<w:t[ >][^<]*[^\W\d_]{3}[^<>]*<", archive.read(name)) for name in margins)


def _with_all_as_text(file: BytesIO, limit: int) -> BytesIO:
    """Mammoth drops equations, diagrams and charts without a trace."""
    with ZipFile(file) as archive:
        if _BODY not in archive.namelist():
            return file
        body = etree.fromstring(archive.read(_BODY), etree.XMLParser(resolve_entities=False))
        # Mammoth would take far longer to find this out.
        if sum(len(text.text or "") for text in body.iter(f"{_WORD}t")) > limit:
            raise too_long(limit)
        equations = [*body.iter(f"{_MATH}oMathPara", f"{_MATH}oMath")]
        drawn = [*body.iter(drawings.DIAGRAM, drawings.CHART)]
        if not (equations or drawn):
            return file
        parts = _related_parts(archive) if drawn else {}
        # One part may be drawn any number of times.
        texts = {id: drawings.text_of(archive.read(parts[id])) for id in set(map(_part_id, drawn)) & parts.keys()}
        if sum(len(texts.get(_part_id(one), "")) for one in drawn) > limit:
            raise too_long(limit)
        for drawing in drawn:
            # The outermost run, since Mammoth reads only one of the alternatives within it.
            for run in [*drawing.iterancestors(f"{_WORD}r")][-1:]:
                etree.SubElement(run, f"{_WORD}t").text = f" {texts.get(_part_id(drawing), '')} "
        for equation in equations:
            run = etree.Element(f"{_WORD}r")
            etree.SubElement(run, f"{_WORD}t").text = _equation_text(equation)
            equation.getparent().replace(equation, run)
        rewritten = BytesIO()
        with ZipFile(rewritten, "w") as copy:
            for name in dict.fromkeys(archive.namelist()):
                copy.writestr(name, etree.tostring(body) if name == _BODY else archive.read(name))
    return rewritten


def _part_id(drawing: Any) -> str:
    return str(drawing.get(drawings.PART_ID[drawing.tag]))


def _related_parts(archive: ZipFile) -> dict[str, str]:
    """The name of each part that the body refers to, by its id."""
    listed = etree.fromstring(archive.read("word/_rels/document.xml.rels"), etree.XMLParser(resolve_entities=False))
    return {one.get("Id"): posixpath.normpath(posixpath.join("/word", one.get("Target", "")))[1:] for one in listed}


def _equation_text(element: Any) -> str:
    name = str(element.tag).removeprefix(_MATH)
    text = (element.text or "") if name == "t" else "".join(map(_equation_text, element))
    if name == "naryPr":  # Holds the sign of a sum or a product. Without one, it is an integral.
        sign = element.find(f"{_MATH}chr")
        return "∫" if sign is None else str(sign.get(f"{_MATH}val", ""))
    return _EQUATION_PARTS.get(name, "{}").format(text) if text else ""
