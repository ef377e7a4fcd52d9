"""The nightly run, and fetching the models ahead of need."""

from contextlib import nullcontext
from typing import Annotated

from cyclopts import Parameter

from memwell.cli import output
from memwell.cli.session import Db, Json, Session


def consolidate(
    *,
    dry_run: Annotated[bool, Parameter(help="Only report what would be done.")] = False,
    db: Db = None,
    json: Json = False,
) -> int:
    """Rescore, retire what has expired, merge identical texts, and put the best lessons into core memory.

    Nothing is erased. It names each memory that it retires, and `memwell forget --undo` brings that back.
    """
    from memwell.agents.nightly import alone, record
    from memwell.operations.tools.consolidate import nightly
    from memwell.text.sanitize import sanitize_all

    with Session(db) as session:
        settings = session.runtime.settings.current()
        with nullcontext() if dry_run else alone(settings):
            context = session.runtime.context()
            result = sanitize_all(nightly(context, dry_run=dry_run))
            if not dry_run:
                record(settings, "failed" if result["errors"] else "ok")
        for warning in (*context.warnings, *context.settings.problems):
            session.warn(warning)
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
    from memwell.inference import files, models

    with Session(db) as session:
        settings = session.runtime.settings.current()
        names = [session.runtime.store().indexer.embedder(wait_for_download=True).name]
        names.append(settings.reranker_model or files.DEFAULT_RERANKER)
        if not settings.nli_disabled:
            names.append(settings.nli_model or files.DEFAULT_NLI)
        for name in names[1:]:
            models.cross_encoder(name).get(wait_for_download=True)
    output.report({"models": names}, "\n".join(f"{name} is ready." for name in names), json=json)
