"""What people and agents said, out of a Claude Code transcript or plain text."""

import json
import re
from collections.abc import Iterator

# What the client or a hook put into a turn, which nobody said.
_INJECTED = re.compile(
    r"<(system-reminder|command-name|command-message|command-args|local-command-stdout|local-command-stderr"
    r"|ide_selection|ide_opened_file|memwell-recall)\b[^<>]*+>.*?(?:</\1>|\Z)",
    re.DOTALL,
)


def spoken_text(transcript: str) -> list[str]:
    """The substantive turns of JSON Lines, as far as they can be read; any other text is one turn."""
    lines = transcript.removeprefix("\ufeff").split("\n")
    records = [record for line in lines if (record := _record(line))]
    is_prose = sum(bool(line.strip()) and not line.lstrip().startswith("{") for line in lines) > 2 * len(records)
    turns = [transcript] if is_prose or not records else [text for record in records for text in _texts(record)]
    return [text for turn in turns if (text := _INJECTED.sub("", turn).strip())]


def _record(line: str) -> dict[str, object] | None:
    try:
        record = json.loads(line) if line.lstrip().startswith("{") else None
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) and ("type" in record or "role" in record) else None


def _texts(record: dict[str, object]) -> Iterator[str]:
    is_aside = any(record.get(mark) for mark in ("isMeta", "isCompactSummary", "isSidechain"))
    message = record.get("message", record)
    if is_aside or record.get("type", record.get("role")) not in ("user", "assistant") or not isinstance(message, dict):
        return
    content = message.get("content")
    for block in content if isinstance(content, list) else [{"type": "text", "text": content}]:
        text = block.get("text") if isinstance(block, dict) and block.get("type") == "text" else None
        if isinstance(text, str) and not text.startswith("[Request interrupted by user"):
            # JSON can spell half of a surrogate pair, which cannot be stored.
            yield text.encode(errors="replace").decode()
