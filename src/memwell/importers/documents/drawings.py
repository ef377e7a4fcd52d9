"""The text of SmartArt and charts, which Office keeps in parts of their own."""

from lxml import etree  # type: ignore[import-untyped]

_DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/"
_RELATIONSHIP = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
DIAGRAM, CHART = f"{_DRAWING}diagram}}relIds", f"{_DRAWING}chart}}chart"
# The attribute that names the part.
PART_ID = {DIAGRAM: f"{_RELATIONSHIP}dm", CHART: f"{_RELATIONSHIP}id"}


def text_of(part: bytes) -> str:
    """The boxes of a diagram, or the title, names and values of a chart, with semicolons between them."""
    root = etree.fromstring(part, etree.XMLParser(resolve_entities=False))
    pieces = ("".join(one.itertext()).strip() for one in root.iter(f"{_DRAWING}main}}p", f"{_DRAWING}chart}}v"))
    return "; ".join(filter(None, pieces))
