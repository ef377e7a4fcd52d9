"""A quick look at the file, for hooks: it never writes, creates, upgrades or waits."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import apsw

from memwell.errors import StorageError
from memwell.records import View
from memwell.storage import FORMAT_VERSION
from memwell.storage.engine import Transaction
from memwell.storage.sqlite import APPLICATION_ID
from memwell.storage.sqlite.connection import SqliteTransaction, reporting_errors

_BUSY_MILLISECONDS = 300


@contextmanager
def quick_read(path: Path, view: View, now: int) -> Iterator[Transaction | None]:
    """None while there is no store of ours at `path`."""
    if not path.is_file():
        yield None
        return
    with reporting_errors(path), closing(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READONLY)) as connection:
        connection.set_busy_timeout(_BUSY_MILLISECONDS)
        connection.execute("BEGIN")
        if connection.pragma("application_id") != APPLICATION_ID:
            yield None
        elif (found := connection.pragma("user_version")) > FORMAT_VERSION:
            raise StorageError(
                f"The database {path} has format {found}, and this hook reads up to {FORMAT_VERSION}. Upgrade Memwell."
            )
        else:
            if found < FORMAT_VERSION:
                # No server has upgraded it yet, and the first session after an update needs its notes too.
                from memwell.storage.sqlite.schema import emulate_current_format

                emulate_current_format(connection)
            yield SqliteTransaction(connection, view, now)
