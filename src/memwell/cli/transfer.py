"""Files in, and files out."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from memwell.cli import output
from memwell.cli.session import Db, DocumentType, Json, NewNamespace, NewScope, OnlyNamespace, OnlyScope, Session, Tags
from memwell.errors import InvalidInput
from memwell.importers.documents.folder import Listing, add_folder
from memwell.text.chunks import ContentType

_EXPORT_PAGE = 10_000
_LINKS_NAMED = 20
_SKIPPED = {
    "ignored": "ignored by .gitignore",
    "hidden": "hidden",
    "symlink": "symlinked",
    "unknown_kind": "of an unknown kind",
    "empty": "empty",
}


def ingest(
    *paths: Annotated[Path, Parameter(required=True, help="Files or folders: text, code, CSV, HTML, PDF, Office.")],
    content_type: Annotated[ContentType | None, Parameter(help="How to split them. Default: by name.")] = None,
    tags: Tags = None,
    document_type: DocumentType = None,
    scope: NewScope = None,
    namespace: NewNamespace = None,
    db: Db = None,
    json: Json = False,
) -> int:
    """Store documents, split into searchable chunks. A file that was ingested before is updated."""
    from memwell.operations.tools.ingest import IngestResult
    from memwell.operations.tools.ingest import ingest as memory_ingest

    shared = {"content_type": content_type, "tags": tags, "document_type": document_type}
    listing = _listed(paths)
    files = list(dict.fromkeys(listing.files))
    stored: dict[str, IngestResult] = {}
    problems = [{"file": str(folder), "reason": reason} for folder, reason in listing.problems.items()]
    for problem in problems:
        output.note(f"Error: {problem['reason']}")
    with Session(db) as session:
        with output.progress("Ingesting") as progress:
            for done, file in enumerate(files, 1):
                try:
                    result = session.run(memory_ingest, path=str(file), scope=scope, namespace=namespace, **shared)
                except InvalidInput as error:
                    problems.append({"file": str(file), "reason": str(error)})
                    output.note(f"Error: {error}" if file.name in str(error) else f"Error: {file}: {error}")
                else:
                    stored[str(file)] = result
                progress(done, len(files))
        if json:
            documents = [{"file": file, **result} for file, result in stored.items()]
            output.say(output.as_json({"documents": documents, "problems": problems, "skipped": listing.skipped}))
        else:
            rows = [
                (output.short_id(one["parent_id"]), one["status"], str(one["chunk_count"]), file)
                for file, one in stored.items()
            ]
            output.table(("Id", "Status", "Chunks", "File"), rows)
            if counts := [f"{listing.skipped[key]:,} {why}" for key, why in _SKIPPED.items() if listing.skipped[key]]:
                output.note(f"Skipped {', '.join(counts)}.")
            for link in listing.links[:_LINKS_NAMED]:
                output.note(f"{link} is a link. To read what it points to, name it on the command line.")
            if session.team and any("from" not in one for one in stored.values()):
                output.note(f"The documents are on {session.team.url}.")
            if not (files or problems):
                output.note("There are no files to ingest.")
        session.finish_embedding(*(one["parent_id"] for one in stored.values()))
    return 1 if problems else 0


def _listed(paths: Sequence[Path]) -> Listing:
    """A file that is named outright is read whatever its kind, and even if git ignores it."""
    listing = Listing()
    for path in paths:
        if os.path.isdir(path):  # noqa: PTH112 - unlike Path.is_dir, it takes a name that is too long
            add_folder(listing, path)
        else:
            listing.files.append(path)
    return listing


def export(
    *,
    out: Annotated[Path | None, Parameter(alias="-o", help="The file to write. Default: standard output.")] = None,
    scope: OnlyScope = None,
    namespace: OnlyNamespace = None,
    db: Db = None,
    json: Annotated[bool, Parameter(help="With --out, print the summary as JSON.")] = False,
) -> None:
    """Write all that is live as JSON, for `import`. To keep history too, use `backup`."""
    with Session(db) as session:
        document = all_pages(session, scope=scope, namespace=namespace)
        database = session.runtime.store().file
        if session.team and scope != "user":
            output.note(
                f"These are the team's notes, from {session.team.url}. For your own, give --db or --scope user."
            )
    if out is None:
        output.say(output.as_json(document))
        return
    if out.exists() and (not out.is_file() or (database and out.samefile(database))):
        raise InvalidInput(f"{out} is a folder, a device or the database itself. Give --out another file's name.")
    _write_atomically(out, output.as_json(document) + "\n")
    summary = f"Exported {output.counted(document['count'])} to {out}."
    output.report({"path": str(out), "count": document["count"]}, summary, json=json)


def all_pages(session: Session, **filters: object) -> dict[str, Any]:
    from memwell.operations.tools.export_import import export as memory_export

    # By id, since a memory that an agent stores meanwhile pushes another onto the next page as well.
    memories: dict[str, object] = {}
    first_page: dict[str, Any] = {}
    offset = 0
    while True:
        page = session.run(memory_export, limit=_EXPORT_PAGE, offset=offset, **filters)
        memories |= {memory["id"]: memory for memory in page["memories"]}
        first_page = first_page or dict(page)
        offset += page["count"]
        if not page["has_more"]:
            first_page.pop("warnings", None)
            counts = {"count": len(memories), "total": len(memories), "has_more": False}
            return first_page | counts | {"memories": list(memories.values())}


def _write_atomically(path: Path, text: str) -> None:
    """An earlier export stays whole until this one is. Like the database, the file is private."""
    target = path.resolve()
    try:
        with tempfile.TemporaryDirectory(prefix=".memwell-", dir=target.parent) as folder:
            partial = Path(folder, target.name)
            partial.touch(mode=0o600)
            with partial.open("w", encoding="utf-8") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
    except OSError as error:
        raise InvalidInput(f"{path} cannot be written: {error.strerror}.") from error
