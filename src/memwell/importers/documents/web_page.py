"""HTML: the page's own text and headings, without its navigation."""

from collections.abc import Iterator, Sequence

from bs4 import BeautifulSoup, Tag
from markdownify import ATX, MarkdownConverter

from memwell.importers.documents import tables
from memwell.importers.documents.extracted import Extracted, Unreadable, escape_markdown, join_paragraphs, one_line

_SKIPPED_TAGS = ("head", "script", "style", "template", "noscript", "svg", "iframe", "nav", "select")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_PERMALINK_MARKS = "#¶§🔗\u200b \n"
_WIDEST_SPAN = 100
# The converter recurses, and the time that it spends on a tag grows with the tag's depth.
_DEEPEST = 250


def read(data: bytes, limit: int) -> Extracted:
    return Extracted(to_markdown(BeautifulSoup(data, "lxml"), limit))


def to_markdown(page: BeautifulSoup, limit: int) -> str:
    _check_depth(page)
    for tag in page.find_all(_SKIPPED_TAGS):
        tag.extract()
    for link in page.select(":is(h1, h2, h3, h4, h5, h6) a"):
        if not link.get_text().strip(_PERMALINK_MARKS):
            link.extract()
    # Addresses and emphasis marks would use up a chunk's room and add nothing to its meaning.
    converter = _Converter(
        heading_style=ATX,
        bullets="-",
        strip=["a", "b", "strong", "i", "em"],
        escape_asterisks=False,
        escape_underscores=False,
    )
    body = page.find("main") or page
    _flatten_tables(page, body)
    return join_paragraphs([converter.convert_soup(body)], limit)


def _check_depth(page: BeautifulSoup) -> None:
    level: list[Tag] = [page]
    for _ in range(_DEEPEST + 1):
        level = [child for tag in level for child in tag.contents if isinstance(child, Tag)]
    if level:
        raise Unreadable(f"has tags nested more than {_DEEPEST} deep. Check that they are closed, or save it as text.")


class _Converter(MarkdownConverter):
    def escape(self, text: str, parent_tags: set[str]) -> str:
        start = len(text) - len(text.lstrip())
        return text[:start] + escape_markdown(text.strip()) + text[start + len(text.strip()) :]

    def convert_img(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f" {escape_markdown(one_line(str(el.get('alt', ''))))} "


def _flatten_tables(page: BeautifulSoup, body: Tag) -> None:
    """Replace each table by paragraphs. A table that holds headings or tables is page layout, and is unwrapped."""
    layouts = {id(outer) for tag in body.find_all(("table", *_HEADINGS)) for outer in tag.find_parents("table")}
    for table in body.find_all("table"):
        if id(table) in layouts:
            for part in table.find_all(("tr", "td", "th")):
                if part.find_parent("table") is table:
                    part.name = "div"
        else:
            texts = [*(caption.get_text() for caption in table.find_all("caption")), *_table_paragraphs(table)]
            table.clear()
            table.extend([page.new_tag("p", string=text) for text in texts])
    for table in body.find_all("table"):
        table.name = "div"


def _table_paragraphs(table: Tag) -> Iterator[str]:
    for block in table.find_all(("br", "p", "li", "div")):
        block.insert_after(" ")
    rows = [row.find_all(("td", "th"), recursive=False) for row in table.find_all("tr")]
    # In a list of properties, the names run down the first column.
    kinds = [[cell.name for cell in row] for row in rows if len(row) > 1]
    if kinds and all(kind == ["th", "td"] for kind in kinds):
        return (": ".join(one_line(cell.get_text()) for cell in row) for row in rows)
    return tables.paragraphs(_grid(rows))


def _grid(rows: Sequence[Sequence[Tag]]) -> list[list[str]]:
    """The cells' texts in their true columns. A cell that spans rows is repeated in each."""
    grid: list[dict[int, str]] = [{} for _ in rows]
    spans = ((_span(cell, "colspan"), _span(cell, "rowspan"), at) for at, row in enumerate(rows) for cell in row)
    tables.check_cells(sum(width * min(height, len(rows) - at) for width, height, at in spans))
    for at, row in enumerate(rows):
        column = 0
        for cell in row:
            while column in grid[at]:
                column += 1
            spanned = dict.fromkeys(range(column, column + _span(cell, "colspan")), "") | {column: cell.get_text()}
            for covered in grid[at : at + _span(cell, "rowspan")]:
                covered.update(spanned)
    widths = [max(row, default=-1) + 1 for row in grid]
    tables.check_cells(sum(widths))
    return [[row.get(column, "") for column in range(width)] for row, width in zip(grid, widths, strict=True)]


def _span(cell: Tag, name: str) -> int:
    value = str(cell.get(name, ""))
    return min(max(int(value[:9]), 1), _WIDEST_SPAN) if value.isdecimal() else 1
