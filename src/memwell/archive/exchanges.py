"""Turning a transcript's turns into what the archive stores: text without secrets, in exchanges of a bounded size."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from memwell.archive.report import Report
from memwell.clients.core.transcripts import OMISSION, Turn
from memwell.storage.archive.records import Step
from memwell.text.errors import KEPT_OUTPUT
from memwell.text.sanitize import sanitize
from memwell.trust.redaction import scrub

LONGEST_EXCHANGE = 2_000
# How many characters are kept of the beginning and of the end.
_SAID, _COMMAND, _OUTPUT = (12_000, 4_000), (400, 100), KEPT_OUTPUT
# Secrets are looked for this far from each end, which is far beyond what is kept.
_SEARCHED = (100_000, 100_000)
_MOST_PATHS, _LONGEST_PATH = 50, 500
# A reply such as "yes, go on" means nothing without what came before it.
_SHORTEST_REQUEST = 16
_PAUSE_MILLISECONDS = 30 * 60_000


class Piece(NamedTuple):
    """A step, with what the transcript tells of it."""

    step: Step
    position: int
    # Whether the client recorded the step's time.
    is_timed: bool


class Open(NamedTuple):
    """The last exchange of a transcript, which later turns may join."""

    id: str = ""
    length: int = 0
    time: int = 0
    is_answered: bool = False


def pieces_of(turn: Turn, time: int, relative: Callable[[str], str], report: Report) -> Iterator[Piece]:
    """Several for a long speech, and none if nothing is left of the turn."""
    if turn.kind == "said":
        parts = _split(_shortened(cleaned(turn.text, report), *_SAID))
        steps = [Step("user" if turn.is_users else "agent", part, time) for part in parts]
    elif turn.kind == "edited":
        paths = (cleaned(relative(path), report)[:_LONGEST_PATH] for path in turn.paths[:_MOST_PATHS])
        steps = [Step("edited", "", time, paths=tuple(filter(None, paths)))]
    else:
        command = _shortened(cleaned(turn.text, report), *_COMMAND)
        steps = [Step(turn.kind, command, time, _shortened(cleaned(turn.output, report), *_OUTPUT))]
    return (Piece(step, turn.position, turn.time == time) for step in steps if length_of([step]))


def cleaned(text: str, report: Report) -> str:
    if not text:
        return ""
    text = _shortened(text, *_SEARCHED)
    if OMISSION in text:
        # A cut may have gone through a token, and no rule knows half of one.
        text = re.sub(rf"(?<!\S)\S*+{OMISSION}\S*+", OMISSION, text)
    # A colour code within a token would hide it, so those go first.
    text, kinds = scrub(sanitize(text))
    report.redacted += len(kinds)
    return text.strip()


def grouped(pieces: Iterable[Piece], last: Open, session: str) -> tuple[list[tuple[str, list[Piece]]], Open]:
    """Exchanges with their ids. The first goes on with `last` if it has that id.

    A transcript gives the same exchanges whether it is read at once or as it grows, so what was forgotten stays so.
    """
    exchanges: list[tuple[str, list[Piece]]] = []
    for piece in pieces:
        step, length = piece.step, length_of([piece.step])
        is_request = step.kind == "user" and last.is_answered and length >= _SHORTEST_REQUEST
        is_late = piece.is_timed and abs(step.time - last.time) > _PAUSE_MILLISECONDS
        if not last.id or is_request or is_late or last.length + length > LONGEST_EXCHANGE:
            last = Open(id_from(session, step.time if piece.is_timed else piece.position, step.text, *step.paths))
            exchanges.append((last.id, []))
        elif not exchanges:
            exchanges.append((last.id, []))
        exchanges[-1][1].append(piece)
        last = Open(last.id, last.length + length, step.time, last.is_answered or step.kind != "user")
    return exchanges, last


def id_from(*parts: object) -> str:
    return "session:" + hashlib.sha256("\0".join(map(str, parts)).encode(errors="replace")).hexdigest()[:12]


def length_of(steps: Iterable[Step]) -> int:
    return sum(len(step.text) + len(step.output) + sum(map(len, step.paths)) for step in steps)


def _shortened(text: str, head: int, tail: int) -> str:
    return text if len(text) <= head + tail else f"{text[:head]}{OMISSION}{text[-tail:]}"


def _split(text: str) -> Iterator[str]:
    """A long text is cut between paragraphs, or else lines, sentences or words."""
    if len(text) <= LONGEST_EXCHANGE:
        yield text
        return
    # This leaves room for a question beside the first part of its answer.
    longest = LONGEST_EXCHANGE * 3 // 4
    while len(text) > longest:
        places = (text.rfind(joint, longest // 2, longest) for joint in ("\n\n", "\n", ". ", "。", " "))
        end = next((place + 1 for place in places if place > 0), longest)
        yield text[:end].rstrip()
        text = text[end:].lstrip()
    yield text
