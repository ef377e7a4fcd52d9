"""What the user has told the archive to leave out.

It is kept in a file beside the archive, so that it still holds when the archive is built again.
"""

import json
from pathlib import Path
from typing import NamedTuple

from memwell import journal
from memwell.errors import InvalidInput


class Span(NamedTuple):
    """A time that was forgotten, in milliseconds since the epoch, with both ends."""

    since: int
    until: int
    # The folder of the project in which it was forgotten. None stands for all.
    folder: str | None = None


class Choices(NamedTuple):
    # Nothing in or below these folders is read.
    excluded: tuple[str, ...] = ()
    # The ids of forgotten sessions, and of single forgotten items.
    sessions: frozenset[str] = frozenset()
    items: frozenset[str] = frozenset()
    spans: tuple[Span, ...] = ()

    def excludes(self, folder: str) -> bool:
        return any(_is_within(folder, excluded) for excluded in self.excluded)

    def has_forgotten(self, folder: str, time: int) -> bool:
        return any(
            span.since <= time <= span.until and (span.folder is None or _is_within(folder, span.folder))
            for span in self.spans
        )


def choices_path(home: Path) -> Path:
    return journal.state_folder(home) / "archive-choices.json"


def verdicts_path(home: Path) -> Path:
    """Which proposed corrections the user has settled."""
    return journal.state_folder(home) / "archive-verdicts.json"


def read_choices(home: Path) -> Choices:
    path = choices_path(home)
    try:
        saved = json.loads(path.read_bytes())
        spans = tuple(Span(*span) for span in saved["spans"])
        return Choices(tuple(saved["excluded"]), frozenset(saved["sessions"]), frozenset(saved["items"]), spans)
    except FileNotFoundError:
        return Choices()
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise InvalidInput(
            f"{path} cannot be read, and it says what the archive must leave out. Correct or delete it. ({error!r})"
        ) from error


def save_choices(home: Path, choices: Choices) -> None:
    saved = choices._asdict() | {"sessions": sorted(choices.sessions), "items": sorted(choices.items)}
    journal.write_json_atomically(choices_path(home), saved)


def _is_within(folder: str, outer: str) -> bool:
    return bool(folder) and Path(folder).is_relative_to(outer)
