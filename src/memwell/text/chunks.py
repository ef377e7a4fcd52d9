"""Cuts a document into chunks along its own structure.

A *piece* is a stretch of the document together with the whitespace before it. Joining pieces therefore gives
back the original layout, and that leading whitespace does not count towards a chunk's size.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, reduce
from itertools import pairwise
from typing import Literal, NamedTuple

ContentType = Literal["text", "markdown", "code", "legal", "structured"]

_SUFFIXES: dict[ContentType, str] = {
    "markdown": "md markdown mdx mdc",
    "structured": "json jsonl ndjson yaml yml toml ini cfg xml csv tsv",
    "code": "py pyi js jsx mjs cjs ts tsx mts cts vue svelte go rs java kt kts scala swift dart c h cc cpp "
    "cxx hpp cs rb php lua pl r ex exs hs zig sh bash zsh ps1 sql css scss proto tf",
}

_SHORTEST_CHUNK = 20
_LONGEST_HEADING = 80

_BLANK_LINE = r"\n[^\S\n]*+\n\s*+"
_SENTENCE_END = (
    # The full stop of an abbreviation or of a clause number ends nothing.
    r"[.!?](?<!\b\w\.\w\.)(?<!\b(?:No|Mr|Ms|Dr|Co|cf|vs)\.)(?<!\b(?:Art|Sec|Inc|Ltd|Mrs)\.)"
    r"(?<!^\d\.)(?<!^\d\d\.)[\"'”’)\]]*+\s++"
    r"|[。！？][。！？」』”’）]*+\s*+"
)
# What comes before a sentence, a paragraph, an item of a list or a row of a table.
_SENTENCE_OR_ITEM = rf"{_SENTENCE_END}|{_BLANK_LINE}|\n(?=[ \t]*+(?:[-*+] |\d++[.)] |\|))"
_FENCE = r"^[ \t]*+(`{3,}+(?!.*`)|~{3,}+)(.*)"
_HEADING = r"^ {0,3}#{1,6}(?:[ \t].*)?$|(?:\A|(?<=\n\n))\w.*+\n(?:={3,}+|-{3,}+)[ \t]*+$"
_DECLARATION = (
    r"(?:(?:export|default|declare|pub(?:\(\w+\))?|public|private|protected|internal|static|abstract|final"
    r"|sealed|open|data|async|suspend|unsafe|extern|inline|local) ){0,5}"
    r"(?:def|class|function|func|fn|fun|const|let|var|val|type|typedef|interface|enum|struct|union|trait|impl"
    r"|mod|module|namespace|object|record|CREATE)[ <*(]"
    r"|export default "
    r"|_?[A-Z][A-Z\d_]*+ *+(?::[^=]*+)?="  # a constant, in languages with no keyword for one
    r"|(?:[\w:<>]++[ *&]++){1,5}[\w:]++\(.*[){]$"  # a function in the C family
)
_PREAMBLE_STARTS = ("@", "#", "//", "/*", "--", "[", "template")
_PREAMBLE_CONTINUATIONS = (" ", "\t", "*", ")", "]", "}")


class Chunk(NamedTuple):
    text: str
    # The Markdown headings that it stands under, such as "Install > Linux". The overlap does not count.
    location: str | None


class _Piece(NamedTuple):
    text: str
    location: str = ""
    is_bare_heading: bool = False
    # The heading that it begins with, and whether that only repeats the one of the piece before.
    heading: str = ""
    continues: bool = False


def content_type_of(suffix: str) -> ContentType:
    """Choose how to split a file from its suffix, such as ".md"."""
    name = suffix.lower().removeprefix(".")
    return next((kind for kind, names in _SUFFIXES.items() if name in names.split()), "text")


def has_markdown_headings(content: str) -> bool:
    """A comment in code also begins with `#`, but seldom stands apart from the lines around it."""
    text = _mask_fences(content.replace("\r\n", "\n").lstrip("\ufeff"))
    return bool(_regex(r"(?:\A|\n\n)(?:# \S.*\n\n|#{2,6} \w)").search(text))


def located_chunks(content: str, content_type: ContentType, size: int, overlap: int) -> list[Chunk]:
    """Cut `content` into chunks of up to `size` characters, dropping nothing but whitespace.

    Each later chunk also repeats, below its heading, the whole sentences or lines among the last `overlap` characters
    of the one before. A scrap too short to be worth finding joins its neighbour, even if that takes the neighbour a
    little over `size`.
    """
    if size < 1:
        raise ValueError(f"The chunk size must be at least 1, not {size}.")
    text = content.replace("\r\n", "\n").replace("\r", "\n").rstrip()
    if not text:
        return []
    is_prose = content_type not in ("code", "structured")
    if content_type == "markdown":
        pieces = list(_markdown_chunks(text, size))
    else:
        parts = _pack(_split_at(text, _boundaries(text, content_type)), size, is_prose=is_prose)
        pieces = [_Piece(part) for part in parts]
    groups = [pieces[group] for group in _scrap_groups([piece.text for piece in pieces])]
    chunks = [reduce(_join, (piece.text for piece in group), "") for group in groups]
    texts = [chunks[0].lstrip()]
    for (previous, chunk), (first, *_) in zip(pairwise(chunks), groups[1:], strict=True):
        if not first.heading:
            texts.append(_with_overlap(previous, chunk, overlap, is_prose=is_prose))
        elif first.continues:
            before, body = previous.rpartition(first.heading)[2], chunk.lstrip().removeprefix(first.heading)
            texts.append(f"{first.heading}\n\n{_with_overlap(before, body, overlap, is_prose=True)}")
        else:
            texts.append(chunk.lstrip())
    return list(map(Chunk, texts, map(_location, groups)))


def _location(group: Sequence[_Piece]) -> str | None:
    """A chunk that took in a very short section names both places, but a heading alone is no place to look."""
    places = [piece.location for piece in group if not piece.is_bare_heading] or [group[-1].location]
    return "; ".join(dict.fromkeys(filter(None, places))) or None


def _boundaries(text: str, content_type: ContentType) -> list[int]:
    if content_type == "legal":
        return _ends(f"{_SENTENCE_END}|{_BLANK_LINE}", text)
    if content_type == "code" and (starts := list(_declaration_starts(text))):
        return starts
    return _ends(_BLANK_LINE, text)


def _ends(pattern: str, text: str) -> list[int]:
    return [match.end() for match in _regex(pattern).finditer(text)]


def _declaration_starts(code: str) -> Iterator[int]:
    """Find the top-level declarations, each counted from the comments and decorators right above it."""
    offset = 0
    preamble: int | None = None
    for line in code.split("\n"):
        if _regex(_DECLARATION).match(line):
            yield offset if preamble is None else preamble
            preamble = None
        elif line.startswith(_PREAMBLE_STARTS):
            preamble = offset if preamble is None else preamble
        elif line.isspace() or not line.startswith(_PREAMBLE_CONTINUATIONS):
            preamble = None
        offset += len(line) + 1


def _markdown_chunks(text: str, size: int) -> Iterator[_Piece]:
    headings = list(_regex(_HEADING).finditer(_mask_fences(text)))
    sections = list(_split_at(text, [match.start() for match in headings]))
    # Text before the first heading is a section without one.
    openings = [""] * (len(sections) - len(headings)) + [match[0] for match in headings]
    trail: dict[int, str] = {}
    for line, section in zip(openings, sections, strict=True):
        if heading := line.strip():
            level, name = _level_and_name(heading)
            trail = {above: trail[above] for above in trail if above < level} | {level: name}
        location = " > ".join(filter(None, trail.values()))
        parts = [section] if len(section.lstrip()) <= size else _split_section(section, size)
        for number, part in enumerate(parts):
            opening = heading if part.lstrip().startswith(heading) else ""
            yield _Piece(part, location, part.strip() == heading, opening, continues=number > 0)


def _level_and_name(heading: str) -> tuple[int, str]:
    line, _, underline = heading.strip().partition("\n")
    words = line.split()
    level = (1 if underline.startswith("=") else 2) if underline else len(words.pop(0))
    if words and not words[-1].strip("#"):
        words.pop()
    name = " ".join(words)
    return level, name if len(name) <= _LONGEST_HEADING else name[: _LONGEST_HEADING - 1] + "…"


def _split_section(section: str, size: int) -> Iterator[str]:
    """Split a long section by paragraph, and start every part with its heading."""
    match = _regex(_HEADING).match(section.lstrip())
    # A heading that would crowd out the text is not worth repeating.
    if match is None or match.end() > size // 2:
        yield from _pack(_paragraphs(section), size, is_prose=True)
        return
    heading = match[0].rstrip() + "\n\n"
    body = section.lstrip()[match.end() :]
    for part in _absorb_scraps(list(_pack(_paragraphs(body), max(1, size - len(heading)), is_prose=True))):
        yield f"\n\n{heading}{part.lstrip()}"


def _paragraphs(markdown: str) -> Iterator[str]:
    return _split_at(markdown, _ends(_BLANK_LINE, _mask_fences(markdown)))


def _mask_fences(markdown: str) -> str:
    """Overwrite fenced code, keeping every offset, so that its comments and blank lines cut nothing."""
    parts = []
    done = 0
    opener = ""
    for match in _regex(_FENCE).finditer(markdown):
        fence, info = match.groups()
        if not opener:
            parts.append(markdown[done : match.start()])
            done, opener = match.start(), fence
        elif fence.startswith(opener) and not info.strip():
            parts.append("`" * (match.end() - done))
            done, opener = match.end(), ""
    parts.append("`" * (len(markdown) - done) if opener else markdown[done:])
    return "".join(parts)


def _split_at(text: str, boundaries: list[int]) -> Iterator[str]:
    start = 0
    for left, right in pairwise([0, *boundaries, len(text)]):
        if length := len(text[left:right].rstrip()):
            yield text[start : left + length]
            start = left + length


def _pack(pieces: Iterable[str], size: int, *, is_prose: bool) -> Iterator[str]:
    """Join neighbouring pieces for as long as they fit."""
    chunk = ""
    room = 0
    for piece in pieces:
        for part in _split_at(
            piece, list(_forced_cuts(piece, size, is_prose=is_prose and not _is_code_or_table(piece)))
        ):
            if len(part) <= room:
                chunk += part
                room -= len(part)
                continue
            if chunk:
                yield chunk
            chunk, room = part, size - len(part.lstrip())
    if chunk:
        yield chunk


def _is_code_or_table(paragraph: str) -> bool:
    return paragraph.lstrip().startswith(("```", "~~~", "|"))


def _forced_cuts(piece: str, size: int, *, is_prose: bool) -> Iterator[int]:
    cut = 0
    while (first := _regex(r"\S").search(piece, cut)) and len(piece) - first.start() > size:
        cut = first.start() + _best_cut(piece[first.start() : first.start() + size + 1], is_prose=is_prose)
        yield cut


def _best_cut(window: str, *, is_prose: bool) -> int:
    """Choose where to cut text that is one character too long: after a line, a sentence or a word."""
    size = len(window) - 1
    # The lines of prose may be wrapped in mid-sentence, so there a sentence comes first.
    if is_prose and (starts := [start for start in _ends(_SENTENCE_OR_ITEM, window) if start >= _SHORTEST_CHUNK]):
        return starts[-1]
    if (line_end := window.rfind("\n")) > size // 2:
        return line_end
    sentence_ends = [end for end in _ends(_SENTENCE_END, window) if size // 2 < end <= size]
    if sentence_ends:
        return sentence_ends[-1]
    last_space = _regex(r"(?s).*\s").match(window)
    return last_space.end() if last_space else size


def _absorb_scraps(pieces: Sequence[str]) -> list[str]:
    return [reduce(_join, pieces[group], "") for group in _scrap_groups(pieces)]


def _scrap_groups(pieces: Sequence[str]) -> list[slice]:
    """Group each very short piece with the next, which it usually introduces, or else with the one before."""
    starts = [0]
    scrap = ""
    for end, piece in enumerate(pieces, 1):
        scrap = _join(scrap, piece)
        if len(scrap.lstrip()) >= _SHORTEST_CHUNK:
            starts.append(end)
            scrap = ""
    if scrap:
        starts = [*(starts[:-1] or [0]), len(pieces)]
    return [slice(*ends) for ends in pairwise(starts)]


def _join(first: str, second: str) -> str:
    # These joins ignore the size limit, so a long run of whitespace must not ride along.
    text = second.lstrip()
    return first + second if len(second) - len(text) < _SHORTEST_CHUNK else f"{first}\n\n{text}"


def _with_overlap(previous: str, piece: str, overlap: int, *, is_prose: bool) -> str:
    text = piece.lstrip()
    before = previous.lstrip() + piece[: len(piece) - len(text)]
    start = max(0, len(before) - overlap)
    starts = [0, *_ends(_SENTENCE_OR_ITEM if is_prose else r"\n", before + text[:_SHORTEST_CHUNK])]
    # Part of a sentence is repeated only where the cut itself fell within one.
    ends_cleanly = any(len(before.rstrip()) <= place <= len(before) for place in starts)
    whole = next((place for place in starts if start <= place < len(before.rstrip())), None)
    if whole is not None or ends_cleanly:
        return text if whole is None else (before[whole:] + text).lstrip()
    # Begin at a whole word where there is one; Chinese and Japanese may have no spaces at all.
    word = _regex(r"(?<!\S)\S").search(before, start)
    return (before[word.start() if word else start :] + text).lstrip()


@cache
def _regex(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.MULTILINE)
