"""Importing for a team: the source is read into a scratch store here, whose live memories are then sent."""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from memwell.cli import output
from memwell.cli.session import Session
from memwell.cli.transfer import all_pages
from memwell.operations.core.caller import Caller

if TYPE_CHECKING:
    from memwell.operations.admin.imports import Imported


def import_for_team(
    path: Path,
    format: str | None,
    *,
    scope: str | None,
    namespace: str | None,
    overwrite: bool,
    keep_holds: bool,
    dry_run: bool,
) -> "Imported":
    from memwell.operations.admin.imports import import_path
    from memwell.operations.team import importing

    with Session(None) as session, TemporaryDirectory(prefix="memwell-") as folder:
        assert session.team
        settings = session.runtime.settings.current()
        unseen = Caller(settings=settings._replace(vault=None, sign_memories=False, sends_webhooks=False))
        with Session(str(Path(folder, "memory.db"))) as scratch, output.progress("Reading") as progress:
            places = {"default_scope": scope, "default_namespace": namespace, "format": format}
            result = scratch.run(import_path, unseen, path=path, keep_holds=keep_holds, progress=progress, **places)
            export = all_pages(scratch)
        result["action"] = None
        result["notes"].append(f"The team's server, {session.team.url}, gets the live memories, without their history.")
        if len({memory["namespace"] for memory in export["memories"]}) > 1:
            result["notes"].append("The source has several namespaces. With an API key, all go into one of the key's.")
        if dry_run:
            result["notes"].append("The counts include what the server may have already.")
            return result
        # The oldest go first, since a link can only point to a memory that has arrived.
        records = export["memories"][::-1]
        given = {"data": records, "core_memory": export.get("core_memory")}
        sides = session.runtime.sides(Caller(settings=settings._replace(pin=settings.pin or namespace)))
        sent = importing.load(sides, given | {"overwrite": overwrite, "keep_holds": keep_holds})
        session.pass_on_warnings(sent)
    result["imported"] = dict(
        +Counter({"memories": sent["imported"], "core memory": sent.get("core_memory_imported", 0)})
    )
    result["skipped"] = dict(Counter(result["skipped"]) + Counter(memories=sent["skipped"]))
    result["failed"] = dict(Counter(result["failed"]) + Counter(memories=sent["errors"]))
    result["problems"] += (
        {"place": f"{path}, record {problem['index'] + 1}", "reason": problem["reason"]}
        for problem in sent.get("problems", ())
        if problem["outcome"] == "error"
    )
    return result
