"""Making the similarity links of memories that were written without vectors, or in bulk."""

import threading
import time

from memwell.errors import StorageError
from memwell.log import log
from memwell.records import EVERYTHING
from memwell.storage import derived_links, index, memories
from memwell.storage.engine import Database

_MEMORIES_PER_STEP = 50
# Each link costs a search, so the background leaves the processor to any caller who is still at work.
_QUIET_SECONDS = 1.0


class Linker:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._worker: threading.Thread | None = None
        self._stopping = threading.Event()
        self._due = 0.0

    def step(self, *, wait: bool = True) -> int:
        """Link a few, and return how many. None are linked while any that could be near still lack vectors."""
        from memwell.retrieval.neighbours import similar_to  # It needs numpy, which a server starts without.

        with self._database.read(EVERYTHING) as tx:
            keys = [] if index.count_waiting(tx, at_most=1) else derived_links.unlinked(tx, _MEMORIES_PER_STEP)
            found = [(memory, similar_to(tx, memory)) for memory in memories.by_key(tx, keys).values()]
        if not found:
            return 0
        with (self._database.write if wait else self._database.write_if_free)(EVERYTHING) as writing:
            if writing is None:
                return 0
            for memory, similar in found:
                derived_links.link_similar(writing, memory, similar)
        return len(found)

    def postpone(self) -> None:
        self._due = time.monotonic() + _QUIET_SECONDS

    def wake(self) -> None:
        self.postpone()
        with self._lock:
            if self._worker is None and not self._stopping.is_set():
                self._worker = threading.Thread(target=self._work, name="memwell-linker", daemon=True)
                self._worker.start()

    def close(self) -> None:
        self._stopping.set()
        with self._lock:
            worker = self._worker
        if worker:
            worker.join()

    def _work(self) -> None:
        try:
            while not self._stopping.wait(max(0.0, self._due - time.monotonic())):
                if time.monotonic() >= self._due and not self.step():
                    with self._database.read(EVERYTHING) as tx:
                        if not derived_links.unlinked(tx, 1):
                            return
                    self.postpone()
        except StorageError as error:
            log("warn", "linking_paused", reason=str(error))
        finally:
            with self._lock:
                self._worker = None
