"""Taking over the databases of the two products that Memwell replaces."""

import shlex
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TypeGuard

from memwell.errors import InvalidInput, StorageError
from memwell.importers.rows import Progress, Report
from memwell.log import log
from memwell.records import EVERYTHING
from memwell.storage import outside_copies
from memwell.storage.engine import Database
from memwell.storage.sqlite import files, foreign, location, own_file_beside
from memwell.storage.sqlite.database import SqliteDatabase
from memwell.storage.sqlite.foreign import ForeignDatabase


def product_of(source: ForeignDatabase) -> str | None:
    return location.predecessor_with(source.tables)


def take(source: ForeignDatabase, target: Database, progress: Progress) -> Report:
    """It is safe to repeat, and to interrupt."""
    # These are imported late, since few starts need them.
    from memwell.importers import memory_graph, vector_memory
    from memwell.trust.redaction import find_secrets

    product = product_of(source)
    if product is None:
        raise InvalidInput(f"{source.path} is a database of neither mcp-memory-graph nor vector-memory-mcp.")
    report = Report(product)
    with target.write(EVERYTHING) as tx:
        outside_copies.note_taken_over(tx, source.path)
    importer = memory_graph if product == location.MEMORY_GRAPH else vector_memory
    importer.take(source, target, report, progress)
    rows = source.rows("memories" if product == location.MEMORY_GRAPH else "memory_metadata")
    if count := sum(bool(find_secrets(str(row.get("content")))) for row in rows):
        report.notes.append(
            f"Memories that seem to hold a secret, and were kept as they are: {count:,}. "
            "Hooks mask secrets, but searches return them. `memwell forget --hard ID` erases a memory."
        )
    return report


def fill(ours: Path, theirs: Path, clock: Callable[[], int], progress: Progress) -> Report:
    with foreign.reading(theirs) as source, closing(SqliteDatabase(ours, clock)) as target:
        report = take(source, target, progress)
        target.checkpoint()
    return report


def is_due(address: Path | str) -> TypeGuard[Path]:
    return isinstance(address, Path) and bool(location.locate(address).predecessor)


def on_first_start(configured: Path, clock: Callable[[], int], progress: Progress = lambda *_: None) -> str | None:
    """If a predecessor's file has the configured path, fill ours beside it, and say what came over.

    Ours gets its name only when it is whole. Of processes that start together, one fills it and the others wait.
    """
    if not is_due(configured):
        return None
    from filelock import FileLock

    log("info", "taking_over_database", path=str(configured))
    ours = own_file_beside(configured)
    partial = ours.with_name(f".{ours.name}.partial")
    try:
        with FileLock(partial.with_suffix(".lock")):
            if ours.exists():
                return None
            files.remove(partial)
            files.remove(ours)
            report = fill(partial, configured, clock, progress)
            files.rename_durably(partial, ours)
    except OSError as error:
        raise StorageError(
            f"The database {ours} cannot be created: {error.strerror}. Check that its folder can be written."
        ) from error
    return _summary(report, configured, ours)


def _summary(report: Report, configured: Path, ours: Path) -> str:
    counts = (
        ", ".join(f"{kind} {count}" for kind, count in report.imported.items() if count) or "nothing, as it is empty"
    )
    said = [
        f"{configured} belongs to {report.format} and was left untouched. Memwell uses {ours}, and took over {counts}."
    ]
    said.append(f"Should {report.format} store more, `memwell import {shlex.quote(str(configured))}` adds that.")
    said.append(f"A backup script that copies {configured.name} now misses all that is new; use `memwell backup`.")
    if failed := report.failed.total():
        said.append(f"Rows that could not be used: {failed}. `memwell import --dry-run {configured}` lists them.")
    return " ".join(said + report.notes)
