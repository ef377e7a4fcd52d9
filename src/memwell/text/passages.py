"""Cutting a memory into the passages that are indexed. Together they cover its whole text."""

import re
from collections.abc import Iterator
from itertools import pairwise

# In UTF-8 bytes, which follow a model's token count across scripts better than characters do.
# A passage fits in a snippet, so a snippet shows all of what matched.
PASSAGE_BYTES = 398

Span = tuple[int, int]

_LINE_END = re.compile(r"\n\s*")
_SENTENCE_END = re.compile(r"[.!?][\"')\]]?\s+|[。！？]")
_WORD_END = re.compile(r"\s+|[、，；]")


def split_passages(text: str) -> list[Span]:
    """Spans of whole lines, else sentences, else words. Neighbours share a short piece."""
    size = PASSAGE_BYTES * len(text) // max(1, len(text.encode()))
    if len(text) <= size:
        return [(0, len(text))]
    passages: list[Span] = []
    start = end = last_piece = 0
    for piece_start, piece_end in _pieces(text, (0, len(text)), size, (_LINE_END, _SENTENCE_END, _WORD_END)):
        if piece_end - start > size:
            passages.append((start, end))
            overlaps = end - last_piece <= size // 2 and piece_end - last_piece <= size
            start = last_piece if overlaps else piece_start
        last_piece, end = piece_start, piece_end
    return [*passages, (start, end)]


def _pieces(text: str, span: Span, size: int, boundaries: tuple[re.Pattern[str], ...]) -> Iterator[Span]:
    start, end = span
    if end - start <= size:
        yield span
    elif not boundaries:
        yield from pairwise([*range(start, end, size), end])
    else:
        for piece in _cut(text, span, boundaries[0]):
            yield from _pieces(text, piece, size, boundaries[1:])


def _cut(text: str, span: Span, boundary: re.Pattern[str]) -> Iterator[Span]:
    start, end = span
    cuts = (match.end() for match in boundary.finditer(text, start, end) if match.end() < end)
    return pairwise([start, *cuts, end])
