"""Backups, upgrades and repair. Operations are imported on use, since `--help` must not load them."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from memwell.cli import output
from memwell.cli.session import Db, Json, Session, read_settings
from memwell.errors import ModelError


def backup(
    *,
    out: Annotated[Path | None, Parameter(alias="-o", help="A new file. Default: beside the database.")] = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """Take a snapshot of the database, even while agents use it.

    Of those with a default name, the newest are kept: `MCP_MEMORY_MAX_BACKUPS`, or 10.
    """
    from memwell.operations.admin import maintenance

    with Session(db) as session:
        path = maintenance.back_up(session.runtime, out)
    output.report({"path": str(path)}, f"Backed up to {path}", json=json)


def restore(
    backup: Annotated[Path, Parameter(help="A file that `backup` wrote.")], /, *, db: Db = None, json: Json = False
) -> None:
    """Put a backup in place of the database, keeping the present state beside it."""
    from memwell.operations.admin import maintenance
    from memwell.operations.runtime import Runtime

    # A session would refuse a database that is damaged.
    with closing(Runtime(read_settings(db))) as runtime:
        kept = maintenance.restore(runtime, backup)
    summary = f"Restored {backup}" + (f"\nThe state before is kept in {kept}" if kept else "")
    output.report({"restored": str(backup), "kept": str(kept) if kept else None}, summary, json=json)


def migrate(
    *,
    save_copy: Annotated[
        Path | None, Parameter(help="Write the copy from before the upgrade to this new SQLite file, to go back.")
    ] = None,
    drop_copy: Annotated[bool, Parameter(help="Remove the copy from before the upgrade.")] = False,
    db: Db = None,
    json: Json = False,
) -> None:
    """Upgrade the database to the present format, keeping a copy first. Servers do so too, when they start."""
    from memwell.records import EVERYTHING
    from memwell.storage import FORMAT_VERSION, outside_copies

    with Session(db) as session:
        store = session.runtime.store()
        path, found = store.database.name, store.database.format_found
        lines = store.take_notices()
        if found == FORMAT_VERSION:
            lines.append(f"{path} is up to date, at format {found}.")
        elif not found:
            lines.append(f"Created {path}, at format {FORMAT_VERSION}.")
        elif not lines:
            lines.append(f"Upgraded {path} from format {found} to {FORMAT_VERSION}.")
        if save_copy:
            outside_copies.save_kept(store.database, save_copy)
            lines.append(f"Saved the copy from before the upgrade as {save_copy}")
        if drop_copy:
            dropped = outside_copies.drop_kept(store.database)
            lines.append(f"Removed {', '.join(dropped)}" if dropped else "There was no copy to remove.")
        with store.database.read(EVERYTHING) as tx:
            kept = outside_copies.kept_by_upgrades(tx, store.configured)
    result = {"path": str(path), "format_found": found, "format": FORMAT_VERSION, "copies": kept}
    output.report(result, "\n".join(lines), json=json)


def reindex(*, db: Db = None, json: Json = False) -> None:
    """Rebuild every index from the stored memories, which repairs a damaged one."""
    from memwell.operations.admin import maintenance

    with Session(db) as session, output.progress("Indexing") as progress:
        count = maintenance.reindex(session.runtime.store(), progress)
    output.report({"reindexed": count}, f"Reindexed {output.counted(count)}.", json=json)


def reembed(
    *,
    model: Annotated[
        str | None, Parameter(help="A Hugging Face repository, a folder or `ollama:NAME`. Default: `MCP_MEMORY_MODEL`.")
    ] = None,
    force: Annotated[
        bool, Parameter(help="Start over, as is needed when a model was replaced under its name.")
    ] = False,
    db: Db = None,
    json: Json = False,
) -> None:
    """Switch the database to another embedding model. If it is interrupted, run it again to go on.

    Meanwhile keywords find every memory, and meaning finds those that are done.
    """
    from memwell.operations.admin import maintenance

    configured = read_settings(db).current().model
    with Session(db, model) as session:
        name = maintenance.switch_model(session.runtime, force=force)
        if configured not in (None, name):
            session.warn(f"MCP_MEMORY_MODEL still names {configured}. Unset it, or the database will be refused.")
        try:
            with output.progress("Embedding") as progress:
                count = session.runtime.store().indexer.catch_up(progress)
        except ModelError as error:
            raise ModelError(f"{error} Nothing is lost: `memwell reembed --model {name}` goes on from here.") from error
    summary = f"Embedded {output.counted(count)} with {name}." if count else f"Nothing waits; the model is {name}."
    output.report({"model": name, "embedded": count}, summary, json=json)
