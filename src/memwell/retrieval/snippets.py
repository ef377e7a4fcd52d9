"""The part of a memory that matched."""

from memwell.text.passages import Span

MAX_CHARACTERS = 400


def snippet(content: str, span: Span) -> str:
    """A short memory whole; else the passage at `span`, with as many words around it as fit."""
    if len(content) <= MAX_CHARACTERS:
        return content
    room = MAX_CHARACTERS - 2  # for a mark at each end
    start, end = span[0], min(span[1], span[0] + room)
    spare = room - (end - start)
    latest = min(len(content), end + spare)
    earliest = max(0, latest - room) if latest == len(content) else start
    if earliest == 0 or " " in content[earliest:start]:
        start = earliest and content.index(" ", earliest)
    end = latest if latest == len(content) else max(end, content.rfind(" ", end, latest + 1))
    before, after = content[:start].strip(), content[end:].strip()
    return ("…" if before else "") + content[start:end].strip() + ("…" if after else "")
