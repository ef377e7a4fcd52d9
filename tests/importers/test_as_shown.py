"""Documents give what a person sees."""

from datetime import date
from io import BytesIO
from zipfile import ZipFile

import openpyxl
import pytest

from memwell.importers.documents.formats import extract
from tests.support.documents import docx, pdf, saved

OFFICE = "http://schemas.openxmlformats.org"


@pytest.fixture
def read(tmp_path):
    def write_and_read(name, data):
        (tmp_path / name).write_bytes(data)
        return extract(tmp_path / name, 100_000)

    return write_and_read


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (7.5, '0.0"%"', "7.5%"),
        (7.5, r"0.0\%", "7.5%"),
        (0.075, "0.0%", "7.5%"),
        (1234.5, "#,##0.00 [$€-407]", "1,234.50 €"),
        (-12, '"$"#,##0_);("$"#,##0)', "($12)"),
        (2134, "00000", "02134"),
        (5551234, "000-0000", "555-1234"),
        (2_500_000, '0.0,,"M"', "2.5M"),
        (1.5, "# ?/?", "1 1/2"),
        (date(2026, 3, 4), "mmm yyyy", "Mar 2026"),
        ("one_x000D_\ntwo", "General", "one two"),
    ],
)
def test_a_cell_is_read_as_the_sheet_shows_it(read, value, code, shown):
    book = openpyxl.Workbook()
    book.active.append(["Part", "Value"])
    book.active.append(["Bolt", value])
    book.active["B2"].number_format = code
    assert " ".join(read("a.xlsx", saved(book)).text.split()).endswith(f"Value: {shown}")


def test_the_text_of_a_diagram_is_read(read):
    spaces = f'xmlns:dgm="{OFFICE}/drawingml/2006/diagram" xmlns:a="{OFFICE}/drawingml/2006/main"'
    point = "<dgm:pt><dgm:t><a:p><a:r><a:t>Approve the refund</a:t></a:r></a:p></dgm:t></dgm:pt>"
    drawn = f'<dgm:relIds {spaces} xmlns:r="{OFFICE}/officeDocument/2006/relationships" r:dm="r1"/>'
    file = BytesIO(docx(f"<w:p><w:r><w:t>Steps</w:t><w:drawing>{drawn}</w:drawing></w:r></w:p>"))
    with ZipFile(file, "a") as archive:
        part = '<Relationship Id="r1" Type="diagramData" Target="diagrams/data1.xml"/>'
        listed = f'<Relationships xmlns="{OFFICE}/package/2006/relationships">{part}</Relationships>'
        archive.writestr("word/_rels/document.xml.rels", listed)
        data = f"<dgm:dataModel {spaces}><dgm:ptLst>{point}</dgm:ptLst></dgm:dataModel>"
        archive.writestr("word/diagrams/data1.xml", data)
    assert "Approve the refund" in read("a.docx", file.getvalue()).text


def page(*placed):
    """Each text is drawn at its x and y, in the order given."""
    return pdf(") Tj " + " ".join(f"1 0 0 1 {x} {y} Tm ({text}) Tj" for x, y, text in placed) + " (").encode()


def test_a_forms_labels_stay_with_their_values(read):
    labels = [(50, 700, "Name:"), (50, 680, "Policy:"), (50, 660, "Amount:")]
    values = [(150, 700, "Li Wei"), (150, 680, "A-17"), (150, 660, "40 euros")]
    lines = [" ".join(line.split()) for line in read("a.pdf", page(*labels, *values)).text.splitlines() if line]
    assert lines[1:] == ["Name: Li Wei", "Policy: A-17", "Amount: 40 euros"]


def test_columns_are_read_one_after_the_other(read):
    lines = [
        (x, 700 - 14 * row, f"this is line {row} of the column on the {side} side")
        for row in range(8)
        for x, side in ((40, "left"), (320, "right"))
    ]
    text = read("a.pdf", page(*lines)).text
    assert text.rindex("left") < text.index("right")


def test_the_heading_leads_in_every_chunk_of_a_long_section(memory):
    steps = "\n\n".join(f"Step {number} drains the pool. It then waits for the queue to empty." for number in range(60))
    memory.call("memory_ingest", content=f"# Restarts\n\n{steps}", content_type="markdown")
    snippets = [hit["snippet"] for hit in memory.search("drains the pool")["results"]]
    assert snippets
    assert all(text.rfind("# Restarts") <= 0 for text in snippets)
