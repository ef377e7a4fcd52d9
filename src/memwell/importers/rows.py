"""The records that every importer produces, the helpers they share, and the report of an import."""

import json
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from memwell.records import EntityType
from memwell.text.unicode import normalize

_ID_NAMESPACE = uuid.UUID("41c7e0b6-8a35-4f92-b7d4-5e19a3c6f208")
_MAX_PROBLEMS = 1_000

Format = Literal["memwell", "openmemory", "mem0", "server-memory", "memory-service", "basic-memory", "claude", "rules"]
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
    # The source has put it aside. It comes in as forgotten, so that it can be restored.
    is_archived: bool = False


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


class Resolved(NamedTuple):
    """All that a note's links lead to. A link by title to any other note of `among` is wrong."""

    source: str
    targets: frozenset[str]
    among: frozenset[str]


Found = Row | Edge | Resolved | CoreBlock | BadRow | OmittedRow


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
    # For rule files: the project's folder, or None for the user's own, and a test of which files were looked for.
    # What an earlier import took from those, and is no longer there, is retired.
    project: Path | None = None
    covers: Callable[[str], bool] | None = None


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


def why_not_live(data: Mapping[str, Any]) -> str | None:
    """ "deleted" or "archived", if the row has one of the marks that memory tools use for that."""
    said = {key.strip().lower(): value for key, value in data.items() if value}
    states = {str(said.get(key)).strip().lower() for key in ("state", "status")}
    for word in ("deleted", "archived"):
        is_flagged = any(str(said.get(key)).lower() in ("true", "1") for key in (word, f"is_{word}"))
        # OpenMemory leaves the time in place when a row is made active again.
        if word in states or is_flagged or (f"{word}_at" in said and states.isdisjoint({"active", "paused"})):
            return word
    return "archived" if "valid_to" in said else None


def unless_deleted(row: Row, data: Mapping[str, Any]) -> Row | OmittedRow:
    """`data` is the row as the source has it."""
    why = why_not_live(data)
    if why == "deleted":
        return OmittedRow(row.kind, "deleted in the source")
    return row._replace(is_archived=why == "archived")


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
    # The id with which it can be undone.
    action: str | None = None

    def fail(self, kind: str, place: str, reason: str) -> None:
        self.failed[kind] += 1
        if len(self.problems) < _MAX_PROBLEMS:
            self.problems.append(Problem(place, reason))
