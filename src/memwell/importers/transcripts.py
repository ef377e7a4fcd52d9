"""Extracts what people and agents said from a transcript that is given as text."""

import json
import re
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from memwell import clients
from memwell.clients.core.claude_records import turns_in, without_insertions
from memwell.clients.core.payload import Payload
from memwell.clients.core.transcripts import Reading, Turn, files, said
from memwell.errors import StorageError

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
    objects = [value for value in values if isinstance(value, dict)]
    records = [one for one in objects if one.keys() & _RECORD_KEYS or one.get("type") == "attachment"]
    prose_lines = sum(1 for line in lines if line.strip() and not line.lstrip().startswith("{"))
    is_claudes = any(record.get("type") in ("user", "assistant") and "message" in record for record in records)
    if len(objects) > prose_lines and not is_claudes and (spoken := _by_another_client(objects)):
        return spoken
    prose = without_insertions("\n".join(lines)) if prose_lines > 2 * len(records) else ""
    turns = turns_in(enumerate(map(Payload, records)), Reading())
    return speech_of([*said(prose, 0, None, is_users=True), *turns])


def speech_of(turns: Iterable[Turn]) -> list[str]:
    return [turn.text for turn in turns if turn.kind == "said"]


def _by_another_client(records: Iterable[object]) -> list[str]:
    """What the reader that finds the most makes of the records. Readers take files, so they get a private one."""
    found: list[list[str]] = [[]]
    with tempfile.TemporaryDirectory(prefix="memwell-") as folder:
        # Some readers look for other files up to four folders above the transcript.
        path = Path(folder, "a/b/c/session.jsonl")
        path.parent.mkdir(parents=True)
        path.write_text("".join(f"{json.dumps(record)}\n" for record in records), encoding="utf-8")
        for name, client in clients.known().items():
            if name != clients.DEFAULT:
                # A client that keeps its sessions in a database cannot open this file.
                with suppress(StorageError):
                    found.append(speech_of(client.read(next(files(name, [(path.stem, path)])), Reading())))
    return max(found, key=len)


def _parse_json(text: str, opening: str) -> object:
    try:
        return json.loads(text, strict=False) if text.lstrip().startswith(opening) else None
    except (ValueError, RecursionError):
        return None
