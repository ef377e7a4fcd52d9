"""Extracts what people and agents said from a Claude Code transcript or from plain text."""

import json
import re
from collections.abc import Iterable, Iterator

from memwell.text.unicode import replace_lone_surrogates

# The client and hooks insert these blocks into a turn. A tag in backticks is kept, since someone is writing about it.
_INJECTED = re.compile(
    r"(?<!`)<(system-reminder|command-(?:name|message|args)|(?:local-command|bash)-(?:stdout|stderr|caveat|input)"
    r"|task-notification|ide_selection|ide_opened_file|memwell-recall)\b[^<>]*+>.*?(?:</\1>|\Z)",
    re.DOTALL,
)
# These keys mark a transcript record. `type` is not among them, because JSON quoted in prose often has it too.
_RECORD_KEYS = {"message", "role", "uuid", "leafUuid", "sessionId"}


def spoken_text(transcript: str) -> list[str]:
    """The text of each turn in a transcript, which may be JSON Lines or a JSON array.

    Lines that are not JSON are ignored, unless they far outnumber the records. Then the text is
    prose, and all of it counts as one more turn.
    """
    transcript = transcript.replace("\ufeff", "")
    array = _parse_json(transcript, "[")
    if isinstance(array, list):
        lines: list[str] = []
        values: Iterable[object] = array
    else:
        # Unlike splitlines(), this leaves U+2028 alone, which JSON may hold unescaped.
        lines = re.split(r"\r\n?|\n", transcript)
        values = (_parse_json(line, "{") for line in lines)
    records = [value for value in values if isinstance(value, dict) and value.keys() & _RECORD_KEYS]
    prose_lines = sum(1 for line in lines if line.strip() and not line.lstrip().startswith("{"))
    turns = ["\n".join(lines)] if prose_lines > 2 * len(records) else []
    for record in records:
        turns.extend(_message_texts(record))
    cleaned = (_INJECTED.sub("", replace_lone_surrogates(turn)).strip() for turn in turns)
    return [text for text in cleaned if text]


def _parse_json(text: str, opening: str) -> object:
    try:
        return json.loads(text, strict=False) if text.lstrip().startswith(opening) else None
    except (ValueError, RecursionError):
        return None


def _message_texts(record: dict[str, object]) -> Iterator[str]:
    is_aside = any(record.get(mark) for mark in ("isMeta", "isCompactSummary", "isSidechain"))
    message = record.get("message", record)
    if is_aside or record.get("type", record.get("role")) not in ("user", "assistant") or not isinstance(message, dict):
        return
    content = message.get("content")
    blocks = content if isinstance(content, list) else [{"type": "text", "text": content}]
    for block in blocks:
        text = block.get("text") if isinstance(block, dict) and block.get("type") == "text" else None
        if isinstance(text, str) and not text.startswith("[Request interrupted by user"):
            yield text
