"""Recording reads. They are gathered in memory and written in batches, so that no read waits for a lock."""

import threading
from collections import deque
from collections.abc import Iterable
from typing import Literal, NamedTuple

from memwell.errors import StorageError
from memwell.log import log
from memwell.records import EVERYTHING, Filter, Memory
from memwell.storage import search_log
from memwell.storage.engine import Database, Transaction
from memwell.storage.filters import where
from memwell.storage.search_log import Search

AccessKind = Literal["search", "get", "related", "repeat", "recall"]

_FLUSH_AFTER_SECONDS = 1.0
# While the database cannot be written, at most this many records are kept, and the oldest are dropped.
_MOST_PENDING = 100_000


class Access(NamedTuple):
    key: int
    id: str
    kind: AccessKind
    at: int


class _UseCountCorrection(NamedTuple):
    """A cleanup spares the most used memories. This records where `access_count` misjudges that use."""

    key: int
    id: str
    # Reads by integer id, which `access_count` leaves out.
    by_number: int = 0
    # Weak search hits, which `access_count` includes.
    by_chance: int = 0


def save_accesses(tx: Transaction, accesses: Iterable[Access]) -> None:
    rows = [access._asdict() for access in accesses]
    tx.run_many(
        """
        UPDATE memories SET access_count = access_count + 1, last_accessed_at = :at, stability = stability + 0.5,
            importance_score = CASE
                WHEN importance_is_fixed THEN importance_score
                WHEN importance_score > 0.97 THEN 1.0
                ELSE importance_score + 0.03
            END
        WHERE key = :key AND id = :id
        """,
        rows,
    )
    tx.run_many(
        "INSERT INTO accesses (memory, kind, at) SELECT key, :kind, :at FROM memories WHERE key = :key AND id = :id",
        rows,
    )


def _save_corrections(tx: Transaction, corrections: Iterable[_UseCountCorrection]) -> None:
    sql = """
        INSERT INTO reads (memory, by_number, by_chance)
        SELECT key, :by_number, :by_chance FROM memories WHERE key = :key AND id = :id
        ON CONFLICT (memory) DO UPDATE
        SET by_number = reads.by_number + excluded.by_number, by_chance = reads.by_chance + excluded.by_chance
    """
    rows = [correction._asdict() for correction in corrections]
    tx.run_many(sql, rows)
    counted = "UPDATE memories SET access_count = access_count + :by_chance WHERE key = :key AND id = :id"
    tx.run_many(counted, [row for row in rows if row["by_chance"]])


def drop_accesses_before(tx: Transaction, wanted: Filter, moment: int) -> None:
    condition, parameters = where(tx.view, wanted._replace(with_retired=True, top_level=False))
    sql = f"""
        DELETE FROM accesses
        WHERE at < :moment AND EXISTS (SELECT 1 FROM memories m WHERE m.key = accesses.memory AND {condition})
    """
    tx.run(sql, moment=moment, **parameters)


class UsageLog:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._pending: deque[Access | _UseCountCorrection | Search] = deque(maxlen=_MOST_PENDING)
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None

    def note_reads(self, memories: Iterable[Memory], kind: AccessKind, at: int) -> None:
        self._pending.extend([Access(memory.key, memory.id, kind, at) for memory in memories])
        self._flush_soon()

    def note_read_by_number(self, memory: Memory) -> None:
        """It protects the memory from a cleanup, and leaves `access_count` as it is."""
        self._pending.append(_UseCountCorrection(memory.key, memory.id, by_number=1))
        self._flush_soon()

    def note_chance_hits(self, memories: Iterable[Memory]) -> None:
        """Weak results of the vector-memory tools, whose `access_count` counts every result. Nothing else changes."""
        self._pending.extend([_UseCountCorrection(memory.key, memory.id, by_chance=1) for memory in memories])
        self._flush_soon()

    def note_search(self, search: Search) -> None:
        self._pending.append(search)
        self._flush_soon()

    def flush(self, *, wait: bool = False) -> None:
        """Write what is pending. Without `wait`, leave it for later if someone else is writing."""
        if not self._pending:
            return
        begin = self._database.write if wait else self._database.write_if_free
        try:
            with begin(EVERYTHING) as tx:
                if tx is None:
                    self._flush_soon()
                    return
                batch = [self._pending.popleft() for _ in range(len(self._pending))]
                save_accesses(tx, (note for note in batch if isinstance(note, Access)))
                _save_corrections(tx, (note for note in batch if isinstance(note, _UseCountCorrection)))
                search_log.save(tx, (note for note in batch if isinstance(note, Search)))
        except StorageError as error:
            log("warn", "usage_not_recorded", reason=str(error))

    def close(self) -> None:
        self.flush(wait=True)
        with self._lock:
            timer = self._timer
        if timer:
            timer.cancel()
            timer.join()

    def _flush_soon(self) -> None:
        with self._lock:
            if self._timer is None:
                self._timer = threading.Timer(_FLUSH_AFTER_SECONDS, self._on_timer)
                self._timer.daemon = True
                self._timer.start()

    def _on_timer(self) -> None:
        with self._lock:
            self._timer = None
        self.flush()


class UncountedUsage(UsageLog):
    """A log that forgets what it is told."""

    def _flush_soon(self) -> None:
        self._pending.clear()
