"""Calling operations. Validation, visibility and sanitising wrap every one of them here."""

import difflib
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from memwell.errors import InvalidInput, MemwellError, StorageError
from memwell.inference.governor import Governor
from memwell.operations import OPERATIONS
from memwell.operations.context import Context
from memwell.operations.registry import Effect
from memwell.operations.results import Result
from memwell.operations.store import Store
from memwell.records import EVERYTHING, View
from memwell.settings import SettingsSource
from memwell.storage import connections, index
from memwell.text.sanitize import sanitize, sanitize_all


class Runtime:
    """What one process holds between calls. It is safe to share among threads."""

    def __init__(
        self,
        settings: SettingsSource,
        *,
        clock: Callable[[], float] = time.time,
        wait_for_downloads: bool = True,
    ) -> None:
        self.settings = settings
        self._clock = clock
        self._wait_for_downloads = wait_for_downloads
        self._governor = Governor(settings.current, self.now)
        # A config file may name another database at any time, while calls still use the one before.
        self._stores: dict[Path, Store] = {}
        self._lock = threading.Lock()

    def now(self) -> int:
        return round(self._clock() * 1000)

    def store(self) -> Store:
        path = self.settings.current().db_path
        with self._lock:
            if path not in self._stores:
                self._stores[path] = Store(path, self.settings.current, self.now)
            return self._stores[path]

    def open(self) -> None:
        """Fail now, rather than at the first call, if the database or its model cannot be used."""
        self.store().indexer.slot()

    def warm_up(self) -> None:
        """Start to load the embedder, and to index whatever waits, without waiting for either."""
        self.store().indexer.slot()[0].start()
        self.index_in_background()

    def context(self, view: View = EVERYTHING) -> Context:
        return Context(self.store(), self._governor, self.settings.current(), view, self.now, self._wait_for_downloads)

    def call(self, tool: str, arguments: dict[str, object], view: View = EVERYTHING) -> Result:
        try:
            return sanitize_all(self._call(tool, arguments, view))
        except MemwellError as error:
            error.args = (sanitize(str(error)),)
            raise

    def _call(self, tool: str, arguments: dict[str, object], view: View) -> Result:
        if tool not in OPERATIONS:
            close = difflib.get_close_matches(tool, OPERATIONS, n=1)
            raise InvalidInput(f"There is no tool {tool[:60]}." + (f" Did you mean {close[0]}?" if close else ""))
        operation = OPERATIONS[tool]
        keywords, ignored = operation.validate(arguments)
        context = self.context(view)
        store = context.store
        store.linker.postpone()
        result: Result = operation.function(context, **keywords)
        if operation.effect is not Effect.READ:
            # The write is committed, so nothing that follows may report it as failed.
            with suppress(StorageError):
                self.index_in_background()
        notices, store.notices = store.notices, []
        if warnings := [*context.warnings, *ignored, *context.settings.problems, *notices]:
            result["warnings"] = warnings
        return result

    def index_in_background(self) -> None:
        store = self.store()
        with store.database.read(EVERYTHING) as tx:
            if index.count_waiting(tx, at_most=1):
                store.indexer.wake()
            if connections.unlinked(tx, 1):
                store.linker.wake()

    def close(self) -> None:
        with self._lock:
            while self._stores:
                self._stores.popitem()[1].close()
