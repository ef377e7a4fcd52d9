"""The Python API."""

import os
import time
from collections.abc import Callable
from typing import Any, Concatenate, Self

from memwell.errors import MemwellError
from memwell.operations.admin.maintenance import embed_waiting
from memwell.operations.core.registry import Operation, Parameters, Shape
from memwell.operations.runtime import Runtime
from memwell.operations.tools import condense, history, listing
from memwell.operations.tools import forget as forget_tools
from memwell.operations.tools import get as get_tools
from memwell.operations.tools import ingest as ingest_tools
from memwell.operations.tools import search as search_tools
from memwell.operations.tools import stats as stats_tools
from memwell.operations.tools import store as store_tools
from memwell.operations.tools import update as update_tools
from memwell.settings import SettingsSource


def _method(
    operation: Operation[Parameters, Shape],
) -> Callable[Concatenate["Memwell", Parameters], Shape]:
    """A method with the operation's own parameters and description."""

    def method(self: "Memwell", /, *args: Parameters.args, **kwargs: Parameters.kwargs) -> Shape:
        return self._runtime.run(operation, operation.bind(args, kwargs))

    method.__doc__ = operation.function.__doc__
    method.__signature__ = operation.method_signature  # type: ignore[attr-defined]
    return method


class Memwell:
    """A memory store. Methods take the parameters of the MCP tools and return their results.

    `path` is the database file or a PostgreSQL URL; without it, the settings decide. `clock` gives the time
    in seconds since the epoch. One instance may be shared by threads. Close it, or use it in a `with` block.
    """

    def __init__(self, path: str | os.PathLike[str] | None = None, *, clock: Callable[[], float] = time.time) -> None:
        self._runtime = Runtime(SettingsSource(db_path=None if path is None else os.fspath(path)), clock=clock)
        try:
            self._runtime.open()
        except MemwellError:
            self._runtime.close()
            raise

    store = _method(store_tools.store)
    search = _method(search_tools.search)
    related = _method(search_tools.related)
    get = _method(get_tools.get)
    list = _method(listing.browse)
    versions = _method(history.versions)
    stats = _method(stats_tools.stats)
    update = _method(update_tools.update)
    forget = _method(forget_tools.forget)
    restore = _method(condense.restore)
    delete = _method(forget_tools.delete)
    ingest = _method(ingest_tools.ingest)

    def call(self, tool: str, /, **arguments: object) -> dict[str, Any]:
        """Call any tool by its name, such as `memory_export`."""
        return self._runtime.call(tool, arguments)

    def embed_waiting(self, progress: Callable[[int, int], None] | None = None) -> int:
        """Finish the embedding that imports leave to the background, and return how many memories waited.

        `progress` is called with the number done and the number in all.
        """
        return self._runtime.run(embed_waiting, {"progress": progress})["count"]

    def close(self) -> None:
        self._runtime.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
