"""The records that every importer produces, the helpers they share, and the report of an import."""

import json
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from memwell.records import EntityType
from memwell.text.unicode import normalize

_ID_NAMESPACE = uuid.UUID("41c7e0b6-8a35-4f92-b7d4-5e19a3c6f208")
_MAX_PROBLEMS = 1_000

# Called with the number of rows that are done, and the total.
Progress = Callable[[int, int], None]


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
    """A link between two memories, by id. An importer yields it after both of them."""

    source: str
    target: str
    relation: str
    score: float = 1.0
    retires_target: bool = False


class CoreBlock(NamedTuple):
    """A block of core memory, as our own export gives it. It is validated later."""

    place: str
    item: object


class BadRow(NamedTuple):
    """A row that cannot be read."""

    place: str
    reason: str
    kind: str = "memories"


class OmittedRow(NamedTuple):
    """A row that is left out on purpose, such as one that the source marks as deleted."""

    kind: str
    why: str


Found = Row | Edge | CoreBlock | BadRow | OmittedRow


class Source(NamedTuple):
    format: str
    # The number of steps, for showing progress. A step holds what was found in one line, row or file.
    total: int
    steps: Iterable[Iterable[Found]]
    notes: tuple[str, ...] = ()
    # Whether a time without an offset is this computer's, and not UTC.
    has_local_times: bool = False
    # Whether importing it restores memories that were erased here.
    is_backup: bool = False


def id_for(product: str, *identity: object) -> str:
    """The same row gets the same id, so importing it again adds nothing."""
    # macOS stores the accents in a file's name as separate characters.
    parts = [normalize("NFC", str(part)) for part in (product, *identity)]
    return str(uuid.uuid5(_ID_NAMESPACE, json.dumps(parts)))


def extra_metadata(data: Mapping[str, Any], *used: str) -> dict[str, Any]:
    """A row's own metadata, and its fields that are not `used`. Neither overwrites the other."""
    others = {key: value for key, value in data.items() if key not in (*used, "metadata") and value is not None}
    own = data.get("metadata")
    if not isinstance(own, dict):
        if own:
            others["metadata"] = own
        return others
    merged = dict(own)
    for key, value in others.items():
        clashes = key in own and own[key] != value
        merged[f"row_{key}" if clashes else key] = value
    return merged


def tags_in(value: object) -> list[str]:
    """The tags in a list, or in text that separates them with commas."""
    if value is None:
        return []
    parts = value if isinstance(value, list) else str(value).strip("[]").split(",")
    tags = (str(part).strip(" \t\"'").lstrip("#") for part in parts if part is not None)
    return [tag for tag in tags if tag]


class Problem(NamedTuple):
    place: str
    reason: str


@dataclass
class Report:
    """Each row of the source is counted once, under its kind, such as "memories" or "links"."""

    format: str
    imported: Counter[str] = field(default_factory=Counter)
    # Rows that are in the store already, or were left out on purpose.
    skipped: Counter[str] = field(default_factory=Counter)
    failed: Counter[str] = field(default_factory=Counter)
    # Why rows failed. Only the first thousand are kept, to limit memory use.
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def fail(self, kind: str, place: str, reason: str) -> None:
        self.failed[kind] += 1
        if len(self.problems) < _MAX_PROBLEMS:
            self.problems.append(Problem(place, reason))
