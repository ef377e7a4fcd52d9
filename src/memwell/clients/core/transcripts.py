"""Past sessions, in terms that are the same for every client."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from stat import S_ISREG
from typing import Literal, NamedTuple

from memwell.clients.core.payload import Payload
from memwell.text.unicode import replace_lone_surrogates

# Only a pasted file or picture makes a longer line, and such a line is passed over.
LONGEST_LINE = 16_000_000
# Of a failed command's output, this many characters at each end are kept.
_OUTPUT_ENDS = 2_000
OMISSION = "\n…\n"
# Reading from the middle of a file begins with its first lines, which describe the session, and goes on this far
# before the middle, where a tool call may stand whose result comes after it.
_HEAD_LINES, _LOOK_BACK = 10, 500_000
# Gemini CLI escapes the brackets of our frame.
_RECALLED = r"(?s)(?<!`)(?:<|&lt;)memwell-recall(?:>|&gt;).*?(?:(?:<|&lt;)/memwell-recall(?:>|&gt;)|\Z)"


class Transcript(NamedTuple):
    """A session that a client has saved. Making one reads none of its turns."""

    client: str
    session: str
    # A database may hold many sessions.
    path: Path
    # When it last changed, in milliseconds since the epoch.
    modified: int
    # In bytes, or 0 if that is not known.
    size: int


class Turn(NamedTuple):
    # `ran` is a command that succeeded, and `failed` one that did not.
    kind: Literal["said", "ran", "failed", "edited"]
    # What was said, or the command.
    text: str
    # Positions never fall within a transcript. Reading after one gives only the turns with higher positions.
    position: int
    # In milliseconds since the epoch, if the client records it.
    time: int | None = None
    is_users: bool = False
    # What a failed command printed.
    output: str = ""
    # The files that were edited.
    paths: tuple[str, ...] = ()


class Reading:
    """What a reader learns on its way through a transcript, besides the turns."""

    def __init__(self) -> None:
        self.folder = self.branch = self.model = ""
        # The records that were parsed, those of them whose type the reader knows, and the lines that were not parsed.
        self.records = self.known = self.broken = 0
        # Of the lines that were not parsed, some were too long, and the last may still be being written.
        self.long_lines = 0
        self.is_cut = False

    @property
    def is_understood(self) -> bool:
        """Whether it has the format that the reader was written for, even if nothing was said in it."""
        return bool(self.known) or not (self.records or self.broken)


def files(client: str, sessions: Iterable[tuple[str, Path]]) -> Iterator[Transcript]:
    """Transcripts that are a file each, from their sessions' ids and their paths."""
    for session, path in sessions:
        with suppress(OSError):
            status = path.stat()
            if S_ISREG(status.st_mode):
                yield Transcript(client, session, path, status.st_mtime_ns // 1_000_000, status.st_size)


def json_lines(path: Path, reading: Reading, after: int = 0) -> Iterator[tuple[int, Payload]]:
    """Each record with the offset of its end. It may begin before `after`, as `_LOOK_BACK` explains."""
    parse = json.JSONDecoder(strict=False).decode
    with path.open("rb", buffering=262_144) as stream:
        end, number, is_mid_line = 0, 0, False
        while line := stream.readline(LONGEST_LINE):
            end, number, is_whole = end + len(line), number + 1, line.endswith(b"\n")
            if not is_mid_line and len(line) == LONGEST_LINE and not is_whole:
                reading.broken += 1
                reading.long_lines += 1
            elif not is_mid_line and not line.isspace():
                try:
                    record = parse(line.decode(errors="replace").removeprefix("\ufeff"))
                except (ValueError, RecursionError):
                    record = None
                if isinstance(record, dict):
                    reading.records += 1
                    yield end, Payload(record)
                else:
                    reading.broken += 1
                    reading.is_cut = not is_whole
            is_mid_line = not is_whole
            if number == _HEAD_LINES and end < after - _LOOK_BACK:
                end, is_mid_line = stream.seek(after - _LOOK_BACK), True


def said(text: str, position: int, time: int | None, *, is_users: bool) -> Iterator[Turn]:
    """A turn, unless nothing is left of the text without what our hooks put into it."""
    if "memwell-recall" in text:
        text = re.sub(_RECALLED, "", text)
    if text := replace_lone_surrogates(text).strip():
        yield Turn("said", text, position, time, is_users)


def ran(command: str, output: str, position: int, time: int | None, *, has_failed: bool) -> Turn:
    if not has_failed:
        return Turn("ran", command, position, time)
    if "memwell-recall" in output:
        output = re.sub(_RECALLED, "", output)
    if len(output) > 2 * _OUTPUT_ENDS and "PRIVATE KEY" in output:
        # A key that has lost its first line to the cut could not be recognised later.
        from memwell.trust.redaction import scrub_private_keys

        output = scrub_private_keys(output)
    if len(output) > 2 * _OUTPUT_ENDS:
        output = f"{output[:_OUTPUT_ENDS]}{OMISSION}{output[-_OUTPUT_ENDS:]}"
    return Turn("failed", command, position, time, output=output.strip())


def edited(paths: Iterable[str], position: int, time: int | None) -> Iterator[Turn]:
    if named := tuple(dict.fromkeys(filter(None, paths))):
        yield Turn("edited", "", position, time, paths=named)


def without_tags(text: str, names: str) -> str:
    """Remove the blocks in these tags, given as `a|b`. A tag in backticks is kept, since someone writes about it."""
    return re.sub(rf"(?s)(?<!`)<({names})\b[^<>]*+>.*?(?:</\1>|\Z)", "", text) if "<" in text else text


def time_of(iso: str) -> int | None:
    from datetime import datetime

    with suppress(ValueError, OverflowError, OSError):
        return round(datetime.fromisoformat(iso).timestamp() * 1000)
    return None
