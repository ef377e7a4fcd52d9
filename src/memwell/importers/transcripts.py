"""What people and agents said, out of a Claude Code transcript or plain text."""

import json
import re
from collections.abc import Iterator

from memwell.text.unicode import mended

# What the client or a hook put into a turn, which nobody said. A tag in backticks is only talked about.
_INJECTED = re.compile(
    r"(?<!`)<(system-reminder|command-(?:name|message|args)|(?:local-command|bash)-(?:stdout|stderr|caveat|input)"
    r"|task-notification|ide_selection|ide_opened_file|memwell-recall)\b[^<>]*+>.*?(?:</\1>|\Z)",
    re.DOTALL,
)
# `type` is too common in JSON that prose quotes to mark a record by itself.
_RECORD_KEYS = {"message", "role", "uuid", "leafUuid", "sessionId"}


def spoken_text(transcript: str) -> list[str]:
    """The substantive turns of JSON Lines or of a JSON array, as far as they can be read.

    Other lines are noise, unless they far outnumber the records: then the whole text is a turn too.
    """
    transcript = transcript.replace("\ufeff", "")
    whole = _decoded(transcript, "[")
    # Unlike splitlines(), this leaves U+2028 alone, which JSON may hold unescaped.
    lines = [] if isinstance(whole, list) else re.split(r"\r\n?|\n", transcript)
    values = whole if isinstance(whole, list) else (_decoded(line, "{") for line in lines)
    records = [value for value in values if isinstance(value, dict) and value.keys() & _RECORD_KEYS]
    is_prose = sum(bool(line.strip()) and not line.lstrip().startswith("{") for line in lines) > 2 * len(records)
    turns = ["\n".join(lines)] if is_prose else []
    turns += (text for record in records for text in _texts(record))
    return [text for turn in turns if (text := _INJECTED.sub("", mended(turn)).strip())]


def _decoded(text: str, opening: str) -> object:
    try:
        return json.loads(text, strict=False) if text.lstrip().startswith(opening) else None
    except (ValueError, RecursionError):
        return None


def _texts(record: dict[str, object]) -> Iterator[str]:
    is_aside = any(record.get(mark) for mark in ("isMeta", "isCompactSummary", "isSidechain"))
    message = record.get("message", record)
    if is_aside or record.get("type", record.get("role")) not in ("user", "assistant") or not isinstance(message, dict):
        return
    content = message.get("content")
    for block in content if isinstance(content, list) else [{"type": "text", "text": content}]:
        text = block.get("text") if isinstance(block, dict) and block.get("type") == "text" else None
        if isinstance(text, str) and not text.startswith("[Request interrupted by user"):
            yield text
