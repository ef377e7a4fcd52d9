"""Copies that lie outside the store, and so outlive what is erased from it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from memwell.errors import InvalidInput, StorageError
from memwell.records import EVERYTHING
from memwell.storage import imported_rows
from memwell.storage.engine import Database, Transaction
from memwell.storage.sqlite import foreign, location, schema, snapshots
from memwell.storage.sqlite.database import SqliteDatabase

_WITH_ID = "id IN (SELECT value FROM json_each(?))"
_WITH_TEXT = "content IN (SELECT value FROM json_each(?))"
_WITH_TIME = "round(unixepoch(created_at, 'subsec') * 1000) IN (SELECT value FROM json_each(?))"


@dataclass
class Traces:
    """What memories can be recognised by in another file."""

    ids: set[str] = field(default_factory=set)
    texts: set[str] = field(default_factory=set)
    creation_times: set[int] = field(default_factory=set)


def note_taken_over(tx: Transaction, file: Path) -> None:
    imported_rows.insert_if_new(tx, "taken_over", path=str(file.resolve()))


def kept_by_upgrades(tx: Transaction, address: Path | str) -> list[str]:
    if isinstance(address, Path):
        return [str(file) for file in snapshots.from_before_upgrades(location.locate(address).path)]
    from memwell.storage.postgres import upgrade_copy

    return [upgrade_copy.description(format) for format in upgrade_copy.formats(tx)]


def drop_upgrade_copies(database: Database) -> list[str]:
    """Remove the copies that upgrades kept, and return what they were called."""
    if isinstance(database, SqliteDatabase):
        with snapshots.copy_lock(database.path):
            files = snapshots.from_before_upgrades(database.path)
            for file in files:
                file.unlink()
        return [str(file) for file in files]
    from memwell.storage.postgres import upgrade_copy

    with database.write(EVERYTHING) as tx:
        formats = upgrade_copy.formats(tx)
        for format in formats:
            upgrade_copy.drop(tx, format)
    return [upgrade_copy.description(format) for format in formats]


def save_upgrade_copy(database: Database, out: Path) -> None:
    """Write the copy that the latest upgrade kept to an SQLite file, which the release before it opens."""
    if out.exists():
        raise InvalidInput(f"{out} exists already. Give the copy a name that is free.")
    none_kept = InvalidInput(f"No copy from before an upgrade is kept for {database.name}.")
    if isinstance(database, SqliteDatabase):
        with snapshots.copy_lock(database.path):
            if not (files := snapshots.from_before_upgrades(database.path)):
                raise none_kept
            snapshots.write_whole(files[-1], out)
        return
    from memwell.storage.postgres import upgrade_copy

    with database.read(EVERYTHING) as tx:
        if not (formats := upgrade_copy.formats(tx)):
            raise none_kept
        try:
            schema.write_file(out, formats[-1], tx, upgrade_copy.prefix(formats[-1]))
        except OSError as error:
            raise StorageError(f"{out} cannot be written: {error.strerror}. Check its folder and the disk.") from error


def erasure_warnings(database: Database, configured: Path | str, traces: Traces) -> Iterator[str]:
    """A sentence for each known copy that holds any of these memories, or cannot be read."""
    with database.read(EVERYTHING) as tx:
        theirs = {Path(path) for (path,) in tx.rows("SELECT path FROM taken_over")}
        if isinstance(configured, str):
            from memwell.storage.postgres import upgrade_copy

            for format in upgrade_copy.formats(tx):
                if upgrade_copy.holds_any(tx, format, list(traces.ids)):
                    yield _upgrade_copy_warning(upgrade_copy.description(format))
    backups = []
    if isinstance(configured, Path):
        ours = Path(database.name)
        # Format 1 did not record a takeover, but the name of our file shows it.
        if ours != configured:
            theirs.add(configured.resolve())
        elif ours.name.endswith(".memwell.db"):
            theirs.add(ours.with_name(ours.name.removesuffix(".memwell.db") + ".db").resolve())
        upgrades = snapshots.from_before_upgrades(ours)
        yield from (_upgrade_copy_warning(file) for file in upgrades if _may_hold(file, traces))
        backups = snapshots.named(ours, "backup|damaged")
    for file in sorted(theirs):
        backups += snapshots.named(file, "backup")
        if _may_hold(file, traces):
            yield (
                f"{file} was taken over and is never changed, so it may still hold what was erased. "
                "Delete that file once you no longer need it."
            )
    if held := [str(file) for file in backups if _may_hold(file, traces)]:
        yield f"These backups may still hold what was erased: {', '.join(held)}. Delete those that you do not need."


def _upgrade_copy_warning(copy: object) -> str:
    return (
        f"The copy from before the upgrade, in {copy}, still holds what was erased. "
        "`memwell migrate --drop-copy` removes it."
    )


def _may_hold(file: Path, traces: Traces) -> bool:
    ids, texts = json.dumps(list(traces.ids)), json.dumps(list(traces.texts))
    # vector-memory-mcp has other ids, and our copy of a text may be masked, so the creation time is matched too.
    # SQLite may round that file's microseconds up to the next millisecond.
    times = json.dumps([time + step for time in traces.creation_times for step in (0, 1)])
    try:
        if not file.is_file():
            return False
        with foreign.reading(file) as copy:
            product = location.predecessor_with(copy.tables)
            if product is None:
                found = copy.rows("memories", f"WHERE {_WITH_ID} LIMIT 1", ids)
            elif product == location.MEMORY_GRAPH:
                found = copy.rows("memories", f"WHERE {_WITH_ID} OR {_WITH_TEXT} LIMIT 1", ids, texts)
            else:
                found = copy.rows("memory_metadata", f"WHERE {_WITH_TEXT} OR {_WITH_TIME} LIMIT 1", texts, times)
            return bool(list(found))
    except (StorageError, OSError):
        return True
