"""Small documents, made from the text or markup that they hold."""

from functools import cache
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl import Workbook
from pptx import Presentation


def pdf(*pages, trailer=""):
    """Without a table of offsets, which PDFium rebuilds."""
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{3 + 2 * at} 0 R" for at in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for text in pages:
        stream = f"BT /F 12 Tf 20 700 Td ({text}) Tj ET"
        objects.append(f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]{font}/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(stream)}>>stream\n{stream}\nendstream")
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R{trailer}>>\n%%EOF\n"


def docx(body):
    schemas = "http://schemas.openxmlformats.org"
    spaces = f'xmlns:w="{schemas}/wordprocessingml/2006/main" xmlns:m="{schemas}/officeDocument/2006/math"'
    file = BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", f"<w:document {spaces}><w:body>{body}</w:body></w:document>")
    return file.getvalue()


def saved(document):
    file = BytesIO()
    document.save(file)
    return file.getvalue()


def xlsx(rows):
    return _within(_blank_book(), "xl/worksheets/sheet1.xml", "</sheetData>", rows)


def pptx(shapes):
    return _within(_blank_deck(), "ppt/slides/slide1.xml", "</p:spTree>", shapes)


@cache
def _blank_book():
    return saved(Workbook())


@cache
def _blank_deck():
    deck = Presentation()
    deck.slides.add_slide(deck.slide_layouts[6])
    return saved(deck)


def _within(blank, part, closing, markup):
    file = BytesIO()
    with ZipFile(BytesIO(blank)) as source, ZipFile(file, "w") as archive:
        for name in source.namelist():
            data = source.read(name)
            if name == part:
                data = data.decode().replace("<sheetData/>", "<sheetData></sheetData>")
                data = data.replace(closing, markup + closing)
            archive.writestr(name, data)
    return file.getvalue()
