"""Cutting a memory into the passages that are indexed, and into the snippet that a search shows."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

# In UTF-8 bytes, which follow a model's token count across scripts better than characters do.
# A passage fits in a snippet, so a snippet shows all of what matched.
PASSAGE_BYTES = 398
MAX_CHARACTERS = 400  # in a snippet

Span = tuple[int, int]

_LONGEST_CACHED = 2_000
_LINE_END = r"\n\s*"
_SENTENCE_END = r"[.!?][\"')\]]?\s+|[。！？]"
_WORD_END = r"\s+|[、，；]"


# An edit asks for the passages of the old and of the new text several times.
@lru_cache(maxsize=2)
def split_passages(text: str) -> list[Span]:
    """Spans that cover the text, cut between lines, else sentences, else words. Neighbours may overlap a little."""
    if len(text.encode()) <= PASSAGE_BYTES:
        return [(0, len(text))]
    passages: list[Span] = []
    start = end = last_piece = 0
    for piece_start, piece_end in _pieces(text):
        if _byte_size(text, start, piece_end) > PASSAGE_BYTES:
            passages.append((start, end))
            is_short = _byte_size(text, last_piece, end) <= PASSAGE_BYTES // 2
            start = last_piece if is_short and _byte_size(text, last_piece, piece_end) <= PASSAGE_BYTES else piece_start
        last_piece, end = piece_start, piece_end
    return [*passages, (start, end)]


def _byte_size(text: str, start: int, end: int) -> int:
    return end - start if text.isascii() else len(text[start:end].encode())


def _pieces(text: str) -> Iterator[Span]:
    for line_start, line_end in _cut(text, (0, len(text)), _LINE_END):
        line = text[line_start:line_end]
        split = _cached_pieces_of_line if len(line) <= _LONGEST_CACHED else _pieces_of_line
        for start, end in split(line):
            yield line_start + start, line_start + end


def _pieces_of_line(line: str) -> list[Span]:
    return list(_split_to_fit(line, (0, len(line)), (_SENTENCE_END, _WORD_END)))


# The cache saves splitting the unchanged lines again when text is appended to a long memory.
_cached_pieces_of_line = lru_cache(maxsize=1_000)(_pieces_of_line)


def _split_to_fit(text: str, span: Span, boundaries: tuple[str, ...]) -> Iterator[Span]:
    start, end = span
    if _byte_size(text, start, end) <= PASSAGE_BYTES:
        yield span
    elif boundaries:
        for piece in _cut(text, span, boundaries[0]):
            yield from _split_to_fit(text, piece, boundaries[1:])
    else:
        while start < end:
            fitting = text[start : min(end, start + PASSAGE_BYTES)].encode()[:PASSAGE_BYTES].decode(errors="ignore")
            yield start, start + len(fitting)
            start += len(fitting)


def _cut(text: str, span: Span, boundary: str) -> Iterator[Span]:
    start, end = span
    cuts = (match.end() for match in re.compile(boundary).finditer(text, start, end) if match.end() < end)
    return pairwise([start, *cuts, end])


def snippet(content: str, span: Span) -> str:
    """A short memory whole; else the passage at `span`, with as many words around it as fit."""
    if len(content) <= MAX_CHARACTERS:
        return content
    room = MAX_CHARACTERS - 2  # for a mark at each end
    start, end = span[0], min(span[1], span[0] + room)
    spare = room - (end - start)
    latest = min(len(content), end + spare)
    earliest = max(0, latest - room) if latest == len(content) else start
    if earliest == 0:
        start = 0
    elif " " in content[earliest:start]:
        start = content.index(" ", earliest)
    end = latest if latest == len(content) else max(end, content.rfind(" ", end, latest + 1))
    before, after = content[:start].strip(), content[end:].strip()
    return ("…" if before else "") + content[start:end].strip() + ("…" if after else "")
