import sys
from datetime import date

import openpyxl
import pptx
import pytest
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from memwell.errors import InvalidInput
from memwell.importers.documents.extracted import MAX_XML_BYTES
from memwell.importers.documents.formats import MAX_FILE_BYTES, extract
from tests.support.documents import docx, pdf, saved

ROWS = "Part: Bolt; Stock: 40\n\nPart: Nut; Stock: 7"


@pytest.fixture
def read(tmp_path):
    def write_and_read(name, data, limit=10_000):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return extract(tmp_path / name, limit)

    return write_and_read


def test_a_pdf_has_a_heading_for_each_page_and_names_those_without_text(read):
    text, (gap,) = read("a.pdf", pdf("First", "", "# of bolts"))
    assert text == "# Page 1\n\nFirst\n\n# Page 3\n\n\\# of bolts"
    assert gap.endswith("scans: 2.")


def test_a_word_file_keeps_headings_and_equations(read):
    heading = '<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>Speed</w:t></w:r></w:p>'
    fraction = "<m:f><m:num><m:r><m:t>s</m:t></m:r></m:num><m:den><m:r><m:t>t</m:t></m:r></m:den></m:f>"
    body = f"{heading}<w:p><m:oMathPara><m:oMath>{fraction}</m:oMath></m:oMathPara></w:p>"
    assert read("a.docx", docx(body)).text == "# Speed\n\n(s)/(t)"


def test_a_slide_has_its_number_title_table_and_notes(read):
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[6])
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = "Stores"
    cells = slide.shapes.add_table(3, 2, 0, 0, 100, 100).table.iter_cells()
    for cell, text in zip(cells, ["Part", "Stock", "Bolt", "40", "Nut", "7"], strict=True):
        cell.text = text
    slide.notes_slide.notes_text_frame.text = "Order more."
    assert read("a.pptx", saved(deck)).text == f"# Slide 2: Stores\n\n{ROWS}\n\nNotes: Order more."


def test_a_slide_keeps_grouped_text_and_the_values_of_its_chart(read):
    deck, stock = pptx.Presentation(), CategoryChartData()
    stock.categories = ["Bolt", "Washer", "Nut"]
    stock.add_series("Stock", [40, None, 7.5])
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    shapes.add_group_shape().shapes.add_textbox(0, 0, 100, 100).text = "Counted in March"
    shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 100, 100, stock).chart.chart_title.text_frame.text = "Shelf A"
    assert read("a.pptx", saved(deck)).text == "# Slide 1\n\nCounted in March\n\nShelf A\n\nStock (Bolt: 40; Nut: 7.5)"


def test_a_sheet_shows_dates_and_shares_as_a_person_reads_them(read):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Rates")
    for row in ["Price list"], [], ["From", "Tax", "Net"], [date(2026, 3, 1), 0.07, 12.0]:
        sheet.append(row)
    sheet["B4"].number_format = "0%"
    sheet["XFD90000"] = "stray"
    expected = "# Sheet: Rates\n\nPrice list\n\nFrom: 2026-03-01; Tax: 7%; Net: 12\n\nstray"
    assert read("a.xlsx", saved(book)).text == expected


def test_a_web_page_loses_its_navigation_and_keeps_its_columns(read):
    page = """<meta charset="windows-1252"><nav>Home</nav><script>track()</script>
    <h2>Café<a href="#cafe">¶</a></h2><p># of <a href="/parts">parts</a></p>
    <table><tr><th>Shelf<th>Part<tr><td rowspan="2">A<td>Bolt<tr><td>Nut</table>"""
    expected = "## Café\n\n\\# of parts\n\nShelf: A; Part: Bolt\n\nShelf: A; Part: Nut"
    assert read("a.html", page.encode("cp1252")).text == expected


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ("Part,Stock\nBolt,40\nNut,7", ROWS),
        ("\ufeffPart;Stock\r\nBolt;40\r\n;\r\n\r\nNut;7\r\n", ROWS),
        ("Part\tStock\t\nBolt\t40\t\nNut\t7\t\n", ROWS),
        ('sep=;\n"Part"; "Stock"\nBolt; 40\nNut; 7', ROWS),
        ("Stores, March\n\nPart;Stock\nBolt;40\nNut;7", f"Stores, March\n\n{ROWS}"),
        ("Stores,\nPart,Stock\nBolt,40\nNut,7", f"Stores\n\n{ROWS}"),
        ("Part;Price\nBolt;1,5\nNut;0,2", "Part: Bolt; Price: 1,5\n\nPart: Nut; Price: 0,2"),
        ("1,2\n3,4", "1; 2\n\n3; 4"),
    ],
)
def test_csv_as_people_save_it(read, data, expected):
    assert read("a.csv", data).text == expected


REFUSED = {
    "scan.pdf": (pdf("", ""), "has no text"),
    "cut.pdf": (pdf("One", "Two")[:-40], "cut short"),
    "locked.pdf": (pdf("One", trailer="/Encrypt<</Filter/Standard/V 1/R 2/P -4/O(a)/U(b)>>"), "encrypted"),
    "long.pdf": (pdf(*["word " * 20] * 120), "more than 10,000 characters"),
    "locked.xlsx": (bytes.fromhex("d0cf11e0a1b11ae1") + bytes(600), "encrypted"),
    "cut.docx": (docx("")[:-30], "cut short"),
    "other.pptx": (docx(""), "no PPTX file"),
    "blank.docx": (docx(""), "no text"),
    "empty.xlsx": (b"", "empty"),
    "either.csv": ("a,b;c\n1,2;3", "commas or semicolons"),
    "quote.csv": ('a,b\n1,"2\n3,4', "line 2"),
    "wide.csv": ("Part,Stock\nBolt,40\nNut, small,7\nPin,1", "3 values at line 3"),
    "latin.csv": (b"Part,Stock\nCaf\xe9,1", "not UTF-8"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_the_file_and_the_cause(read, name):
    data, cause = REFUSED[name]
    with pytest.raises(InvalidInput, match=f"{name} .*{cause}"):
        read(name, data)


def test_what_is_too_large_is_refused_unread(read, tmp_path):
    with pytest.raises(InvalidInput, match="unpacks to more than 30 MB"):
        read("bomb.docx", docx(" " * MAX_XML_BYTES))
    with (tmp_path / "huge.pdf").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(InvalidInput, match="larger than 100 MB"):
        extract(tmp_path / "huge.pdf", 100)


def test_a_missing_extra_gives_the_install_command(read, monkeypatch):
    monkeypatch.delitem(sys.modules, "memwell.importers.documents.pdf", raising=False)
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    with pytest.raises(InvalidInput, match=r"pipx install --force '\.\[documents\]'"):
        read("a.pdf", pdf("One"))
