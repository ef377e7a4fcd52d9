"""What a reader makes of another program's data."""

import json
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from memwell.records import EntityType
from memwell.text.unicode import normal

_IDS = uuid.UUID("41c7e0b6-8a35-4f92-b7d4-5e19a3c6f208")


class Row(NamedTuple):
    """A memory, with the fields of our own export. They are validated later."""

    place: str
    item: dict[str, Any]
    kind: str = "memories"
    entities: tuple[tuple[str, EntityType], ...] = ()
    # The type of the relationship from its first entity to its second.
    relationship: str | None = None
    superseded_at: int | None = None


class Edge(NamedTuple):
    """A link between two memories, by id. It follows both."""

    source: str
    target: str
    relation: str
    score: float = 1.0
    retires_target: bool = False


class CoreBlock(NamedTuple):
    """A block of core memory, as our own export gives it. It is validated later."""

    place: str
    item: object


class Bad(NamedTuple):
    place: str
    reason: str
    kind: str = "memories"


class Omitted(NamedTuple):
    """A row that is of no use by the source's own account."""

    kind: str
    why: str


Found = Row | Edge | CoreBlock | Bad | Omitted


class Source(NamedTuple):
    format: str
    # For showing progress: how many steps there are, each with what was found in one line, row or file.
    total: int
    steps: Iterable[Iterable[Found]]
    notes: tuple[str, ...] = ()
    # Whether a time without an offset is this computer's, and not UTC.
    has_local_times: bool = False
    # Whether it is to bring back what was erased here.
    is_backup: bool = False


def id_for(product: str, *identity: object) -> str:
    """The same row gets the same id, so importing it again adds nothing."""
    # macOS spells the accents in a file's name as characters of their own.
    parts = [normal("NFC", str(part)) for part in (product, *identity)]
    return str(uuid.uuid5(_IDS, json.dumps(parts)))


def leftovers(data: Mapping[str, Any], *used: str) -> dict[str, Any]:
    """A row's own metadata, and its fields that are not `used`. Neither overwrites the other."""
    others = {key: value for key, value in data.items() if key not in (*used, "metadata") and value is not None}
    own = data.get("metadata")
    if not isinstance(own, dict):
        return others | ({"metadata": own} if own else {})
    return own | {f"row_{key}" if own.get(key, value) != value else key: value for key, value in others.items()}


def tags_in(value: object) -> list[str]:
    """From a list, or from text with commas."""
    parts = value if isinstance(value, list) else [] if value is None else str(value).strip("[]").split(",")
    return [tag for part in parts if part is not None and (tag := str(part).strip(" \t\"'").lstrip("#"))]


# Told how many rows are done, and of how many.
Progress = Callable[[int, int], None]

_MOST_LISTED = 1_000


class Problem(NamedTuple):
    place: str
    reason: str


@dataclass
class Report:
    """Each row of the source is counted once, under its kind, such as "memories" or "links"."""

    format: str
    imported: Counter[str] = field(default_factory=Counter)
    # In the store already, or of no use by the source's own account.
    skipped: Counter[str] = field(default_factory=Counter)
    failed: Counter[str] = field(default_factory=Counter)
    # Why rows failed. Only the first thousand are kept, so that memory stays level.
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def fail(self, kind: str, place: str, reason: str) -> None:
        self.failed[kind] += 1
        if len(self.problems) < _MOST_LISTED:
            self.problems.append(Problem(place, reason))
