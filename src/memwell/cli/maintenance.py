"""Backups, upgrades, repair and the nightly run. Operations are imported on use, since `--help` must not load them."""

from contextlib import closing, nullcontext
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
        path = session.run(maintenance.back_up, out=out)["path"]
    output.report({"path": str(path)}, f"Backed up to {path}", json=json)


def restore(
    backup: Annotated[Path, Parameter(help="A file that `backup` wrote.")], /, *, db: Db = None, json: Json = False
) -> None:
    """Put a backup in place of the database, keeping the present state beside it."""
    from memwell.operations.admin import maintenance
    from memwell.operations.runtime import Runtime

    # A session would refuse a database that is damaged.
    with closing(Runtime(read_settings(db))) as runtime:
        kept = runtime.run(maintenance.restore, {"snapshot": backup})["kept"]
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
    from memwell.operations.admin import maintenance
    from memwell.storage import FORMAT_VERSION

    with Session(db) as session:
        migrated = session.run(maintenance.migrate, save_copy=save_copy, drop_copy=drop_copy)
    path, found, lines = migrated["path"], migrated["format_found"], migrated["notices"]
    if found == FORMAT_VERSION:
        lines.append(f"{path} is up to date, at format {found}.")
    elif not found:
        lines.append(f"Created {path}, at format {FORMAT_VERSION}.")
    elif not lines:
        lines.append(f"Upgraded {path} from format {found} to {FORMAT_VERSION}.")
    if save_copy:
        lines.append(f"Saved the copy from before the upgrade as {save_copy}")
    if migrated["dropped"]:
        lines.append(f"Removed {', '.join(migrated['dropped'])}")
    elif drop_copy:
        lines.append("There was no copy to remove.")
    result = {"path": path, "format_found": found, "format": FORMAT_VERSION, "copies": migrated["copies"]}
    output.report(result, "\n".join(lines), json=json)


def reindex(*, db: Db = None, json: Json = False) -> None:
    """Rebuild every index from the stored memories, which repairs a damaged one."""
    from memwell.operations.admin import maintenance

    with Session(db) as session, output.progress("Indexing") as progress:
        count = session.run(maintenance.reindex, progress=progress)["count"]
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
        name = session.run(maintenance.switch_model, force=force)["model"]
        if configured not in (None, name):
            session.warn(f"MCP_MEMORY_MODEL still names {configured}. Unset it, or the database will be refused.")
        try:
            with output.progress("Embedding") as progress:
                count = session.run(maintenance.embed_waiting, progress=progress)["count"]
        except ModelError as error:
            raise ModelError(f"{error} Nothing is lost: `memwell reembed --model {name}` goes on from here.") from error
    summary = f"Embedded {output.counted(count)} with {name}." if count else f"Nothing waits; the model is {name}."
    output.report({"model": name, "embedded": count}, summary, json=json)


def consolidate(
    *,
    dry_run: Annotated[bool, Parameter(help="Only report what would be done.")] = False,
    db: Db = None,
    json: Json = False,
) -> int:
    """Rescore, retire what has expired, merge identical texts, and put the best lessons into core memory.

    Nothing is erased. It names each memory that it retires, and `memwell forget --undo` brings that back.
    """
    from memwell.agents.archiving import run_nightly
    from memwell.agents.nightly import alone, record
    from memwell.operations.tools.consolidate import nightly

    with Session(db) as session:
        settings = session.runtime.settings.current()
        if session.team:
            output.note(f"This tidies only your personal notes. The team's are tidied on {session.team.url}.")
        with nullcontext() if dry_run else alone(settings):
            result = session.runtime.run_locally(nightly, {"dry_run": dry_run})
            session.pass_on_warnings(result)
            if not dry_run:
                record(settings, "failed" if result["errors"] else "ok")
                run_nightly(session.runtime.settings)
    result.pop("warnings", None)
    if json:
        output.say(output.as_json(result))
    else:
        output.note("Consolidation complete" + (" (a dry run: nothing was changed)" if dry_run else ""))
        for name, value in result.items():
            if isinstance(value, int):
                output.note(f"  {name.replace('_', ' ')}: {value:,}")
        for memory in result["retired"]:
            output.note(
                f'{"Would retire" if dry_run else "Retired"} {output.short_id(memory["id"])} "{memory["label"]}"'
            )
            kept = f" {output.short_id(memory['merged_into'])} stays." if memory["merged_into"] else ""
            output.note(f"  {memory['reason']}{kept} To bring it back: {memory['undo']}")
        if result["left_for_review"]:
            output.note("Memories that are close but not the same were left alone. `memwell review` lists them.")
        for line in (*result["knowledge_gaps"], *(f"Error: {error}" for error in result["errors"])):
            output.note(line)
    return 1 if result["errors"] else 0


def download(*, db: Db = None, json: Json = False) -> None:
    """Fetch and prepare every model now, instead of on first need. After that, no network is used."""
    from memwell.operations.admin import maintenance

    with Session(db) as session:
        names = session.run(maintenance.download_models)["models"]
    output.report({"models": names}, "\n".join(f"{name} is ready." for name in names), json=json)
