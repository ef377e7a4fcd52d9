"""What the shared queries need from a database engine, and helpers for writing them.

Queries name their parameters (`:name`). A list is passed as `each(:name)`, a table with one column,
`value`. With `each(:keys) AS k CROSS JOIN t`, the engine goes through the list and looks each value up in `t`.
A `+` before a column keeps the planner from using an index on it.

A shelf is the memories of one namespace, scope and access level. Index statistics are kept for each shelf.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from memwell.errors import StorageError
from memwell.records import Envelope, Memory, Principal, Vectors, View
from memwell.storage.recording import Recording

Row = tuple[Any, ...]


def placeholders(names: Iterable[str]) -> str:
    return ", ".join(f":{name}" for name in names)


def to_json(value: object) -> str:
    """Every JSON column is spelt this way, so that SQL can compare two of them as text."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


class RowRefused(StorageError):
    """The engine would not take one of the rows that were loaded. The message is the cause."""

    def __init__(self, cause: str, row_index: int, columns: list[str]) -> None:
        super().__init__(cause)
        self.row_index = row_index
        self.columns = columns


class VectorIndex(Protocol):
    """Finds the memories that may be nearest to a vector. Exact scoring is the caller's job."""

    # Ask for this many times the wanted number, since the filter may reject some.
    overfetch: int

    def add(self, tx: "Transaction", memory: int, shelf: int, vectors: Vectors) -> None: ...

    def add_all(self, tx: "Transaction", entries: Iterable[tuple[int, int, Vectors]]) -> None:
        """Fill an empty index with the key, shelf and vectors of each memory."""

    def remove(self, tx: "Transaction", memory: int) -> None: ...

    def clear(self, tx: "Transaction") -> None: ...

    def nearest(
        self,
        tx: "Transaction",
        vector: bytes,
        shelves: Sequence[int],
        count: int,
        among: Sequence[int] | None = None,
    ) -> list[int]:
        """At most `count` keys of memories on `shelves`, best first. `vector` is float32."""


class Transaction(Protocol):
    view: View
    # Read when the transaction began, which for a writer is after it got the lock.
    now: int
    # While it is set, the write path signs what it writes.
    signer: Callable[[Memory], Envelope] | None
    # While it is set, the write path queues events for webhooks.
    sends_events: bool
    # While it is set, the write path records this name as the author and the editor.
    principal: Principal | None
    # While it is set, the write path notes there what it changes, so that it can be undone.
    recording: Recording | None

    @property
    def vector_index(self) -> VectorIndex: ...

    def rows(self, sql: str, /, **parameters: object) -> list[Row]: ...

    def value(self, sql: str, /, **parameters: object) -> Any:
        """The first column of the first row, or None."""

    def run(self, sql: str, /, **parameters: object) -> None: ...

    def run_many(self, sql: str, parameters: Iterable[Mapping[str, object]], /) -> None: ...

    def stream(self, sql: str, /) -> Iterator[Row]:
        """Rows that need not fit in memory."""

    def load(self, table: str, rows: Iterable[Row], /) -> None:
        """Fill an empty table with whole rows, as fast as the engine can."""


class Database(Protocol):
    # For messages: a path, or a URL without its password.
    name: str
    # The format that it had when it was opened; 0 if it was created then.
    format_found: int

    def read(self, view: View) -> AbstractContextManager[Transaction]:
        """A consistent snapshot, which never waits for a writer."""

    def write(self, view: View) -> AbstractContextManager[Transaction]:
        """Takes the write lock first, and is on disk when the block ends. Call no model inside."""

    def write_if_free(self, view: View) -> AbstractContextManager[Transaction | None]:
        """For bookkeeping. It gives None instead of waiting for the lock, and its commit does not wait for the disk."""

    def drop_indexes(self, tx: Transaction) -> None:
        """Replace the derived tables with empty ones, even if they are damaged."""

    def compact(self) -> None: ...

    def scrub(self, *, at_any_cost: bool) -> bool:
        """Remove what the engine still holds of erased rows, and tell whether all of it is gone."""

    def size(self) -> int: ...

    def release_memory(self) -> None: ...

    def close(self) -> None: ...
