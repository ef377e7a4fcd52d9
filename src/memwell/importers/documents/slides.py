"""PPTX: a heading for each slide, with its tables, charts, diagrams and speaker's notes."""

from collections.abc import Iterable, Iterator
from typing import Any

from pptx import Presentation
from pptx.shapes.group import GroupShape
from pptx.slide import Slide

from memwell.importers.documents import drawings, tables
from memwell.importers.documents.extracted import Extracted, checked_archive, escape_markdown, join_paragraphs, one_line


def read(data: bytes, limit: int) -> Extracted:
    slides = Presentation(checked_archive(data)).slides
    return Extracted(join_paragraphs((_slide(number, slide, limit) for number, slide in enumerate(slides, 1)), limit))


def _slide(number: int, slide: Slide, limit: int) -> str:
    title = slide.shapes.title
    name = one_line(title.text) if title is not None and title.has_text_frame else ""
    blocks = list(_blocks(shape for shape in slide.shapes if not (name and shape == title)))
    notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
    if notes is not None and notes.text.strip():
        blocks.append(f"Notes: {escape_markdown(notes.text)}")
    body = join_paragraphs(blocks, limit)
    if not (name or body):
        return ""
    heading = f"Slide {number}: {name}" if name else f"Slide {number}"
    return f"# {heading}\n\n{body}"


def _blocks(shapes: Iterable[Any]) -> Iterator[str]:
    for shape in shapes:
        if isinstance(shape, GroupShape):
            yield from _blocks(shape.shapes)
        elif shape.has_text_frame:
            yield escape_markdown(shape.text_frame.text)
        elif getattr(shape, "has_table", False):
            yield from tables.paragraphs([cell.text for cell in row.cells] for row in shape.table.rows)
        elif getattr(shape, "has_chart", False):
            yield from _chart(shape.chart)
        else:
            for diagram in shape.element.iter(drawings.DIAGRAM):
                part = shape.part.related_part(diagram.get(drawings.PART_ID[drawings.DIAGRAM]))
                yield escape_markdown(drawings.text_of(part.blob))


def _chart(chart: Any) -> Iterator[str]:
    if chart.has_title:
        yield escape_markdown(chart.chart_title.text_frame.text)
    try:
        for plot in chart.plots:
            for series in plot.series:
                points = zip(plot.categories, series.values, strict=False)
                values = "; ".join(f"{label}: {value:.15g}" for label, value in points if value is not None)
                yield escape_markdown(f"{series.name} ({values})" if values else series.name)
    except (ValueError, NotImplementedError):
        # python-pptx cannot read some kinds of chart, such as those in 3D. That is no reason to refuse the deck.
        yield "(The values of this chart could not be read.)"
