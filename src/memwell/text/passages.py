"""Cutting a memory into the passages that are indexed. Together they cover its whole text."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

# In UTF-8 bytes, which follow a model's token count across scripts better than characters do.
# A passage fits in a snippet, so a snippet shows all of what matched.
PASSAGE_BYTES = 398

Span = tuple[int, int]

_LINE_END = r"\n\s*"
_SENTENCE_END = r"[.!?][\"')\]]?\s+|[。！？]"
_WORD_END = r"\s+|[、，；]"


# An edit asks for the passages of the old and of the new text several times.
@lru_cache(maxsize=2)
def split_passages(text: str) -> list[Span]:
    """Spans of whole lines, else sentences, else words. Neighbours share a short piece."""
    if len(text.encode()) <= PASSAGE_BYTES:
        return [(0, len(text))]
    passages: list[Span] = []
    start = end = last_piece = 0
    for piece_start, piece_end in _pieces(text, (0, len(text)), (_LINE_END, _SENTENCE_END, _WORD_END)):
        if _size(text, start, piece_end) > PASSAGE_BYTES:
            passages.append((start, end))
            is_short = _size(text, last_piece, end) <= PASSAGE_BYTES // 2
            start = last_piece if is_short and _size(text, last_piece, piece_end) <= PASSAGE_BYTES else piece_start
        last_piece, end = piece_start, piece_end
    return [*passages, (start, end)]


def _size(text: str, start: int, end: int) -> int:
    return end - start if text.isascii() else len(text[start:end].encode())


def _pieces(text: str, span: Span, boundaries: tuple[str, ...]) -> Iterator[Span]:
    start, end = span
    if _size(text, start, end) <= PASSAGE_BYTES:
        yield span
    elif boundaries:
        for piece in _cut(text, span, boundaries[0]):
            yield from _pieces(text, piece, boundaries[1:])
    else:
        while start < end:
            fitting = text[start : min(end, start + PASSAGE_BYTES)].encode()[:PASSAGE_BYTES].decode(errors="ignore")
            yield start, (start := start + len(fitting))


def _cut(text: str, span: Span, boundary: str) -> Iterator[Span]:
    start, end = span
    cuts = (match.end() for match in re.compile(boundary).finditer(text, start, end) if match.end() < end)
    return pairwise([start, *cuts, end])
