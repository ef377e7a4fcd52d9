"""Finding and looking at memories."""

from typing import Annotated, Any

from cyclopts import Parameter
from rich.filesize import decimal

from memwell.cli import output
from memwell.cli.explaining import explained
from memwell.cli.options import AsOf, Db, DocumentType, Id, Json, Limit, Offset, OnlyNamespace, OnlyScope, Tags
from memwell.cli.session import Session
from memwell.records import SearchMode

_MOST_VERSIONS = 50
_MOST_FILES = 3


def search(
    *words: Annotated[str, Parameter(required=True, help="A question, a task, or an exact name or error.")],
    limit: Limit = 10,
    offset: Offset = 0,
    mode: Annotated[SearchMode, Parameter(help="By meaning (vector), by keyword, or both.")] = "hybrid",
    tags: Annotated[Tags, Parameter(help="Only with this tag; repeat it to require several.")] = None,
    document_type: DocumentType = None,
    scope: Annotated[OnlyScope, Parameter(help="Only this scope. Default: all but user.")] = None,
    namespace: OnlyNamespace = None,
    as_of: AsOf = None,
    rerank: Annotated[
        bool | None,
        Parameter(negative="--no-rerank", help="Always or never rerank. Default: where it is likely to help."),
    ] = None,
    graph: Annotated[bool, Parameter(help="Also follow the entities that the query names.")] = False,
    explain: Annotated[bool, Parameter(help="Show why each result ranks where it does.")] = False,
    db: Db = None,
    json: Json = False,
) -> None:
    """Find memories by meaning and by keyword."""
    with Session(db) as session:
        result = session.call(
            "memory_search",
            query=" ".join(words),
            limit=limit,
            offset=offset,
            search_mode=mode,
            tags=tags,
            document_type=document_type,
            scope=scope,
            namespace=namespace,
            as_of=as_of,
            rerank=rerank,
            use_graph=graph,
            explain=explain,
        )
    if json:
        output.say(output.as_json(result))
        return
    hits = result["results"]
    rows = [(output.short_id(hit["id"]), hit["confidence_level"], _labelled(hit)) for hit in hits]
    if explain and hits:
        output.say("\n\n".join(_explained(rank, hit) for rank, hit in enumerate(hits, offset + 1)))
    else:
        output.table(("Id", "Match", "Memory"), rows)
    if not hits:
        output.note("Nothing was found.")
    elif result.get("no_good_match"):
        output.note("None of these is likely to answer the query.")


def browse(
    *,
    limit: Limit = 20,
    offset: Offset = 0,
    document_type: DocumentType = None,
    scope: OnlyScope = None,
    namespace: OnlyNamespace = None,
    as_of: AsOf = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """List memories, newest first."""
    with Session(db) as session:
        page = session.call(
            "memory_list",
            limit=limit,
            offset=offset,
            document_type=document_type,
            scope=scope,
            namespace=namespace,
            as_of=as_of,
        )
    if json:
        output.say(output.as_json(page))
        return
    items = page["items"]
    rows = [
        (
            output.short_id(item["id"]),
            _day(item["created_at"]),
            item["namespace"] or item["scope"],
            output.headline(item),
        )
        for item in items
    ]
    output.table(("Id", "Created", "Where", "Memory"), rows)
    if not items:
        output.note("There are no memories to list.")
    elif page["has_more"]:
        output.note(f"{len(items)} of {page['total']:,}. For the next, give --offset {offset + len(items)}.")


def show(id: Id, /, *, db: Db = None, json: Json = False) -> None:
    """Show a memory in full, with its earlier versions."""
    with Session(db) as session:
        result = session.call("memory_get", id=id)
        memory = result["memory"]
        history = session.call("memory_versions", id=memory["id"], limit=_MOST_VERSIONS)["history"]
    if json:
        output.say(output.as_json(result | {"history": history}))
        return
    output.fields(_described(memory) | {"Code": _code_status(result), "From branch": result.get("branch")})
    output.say(f"\n{memory['content']}")
    if history:
        output.say("\nEarlier versions:")
        rows = [(str(old["version"]), _day(old["changed_at"]), output.headline(old)) for old in history]
        output.table(("Version", "Changed", "Memory"), rows)


def stats(*, scope: OnlyScope = None, namespace: OnlyNamespace = None, db: Db = None, json: Json = False) -> None:
    """Count the memories, and give the database's place and size."""
    with Session(db) as session:
        result = session.call("memory_stats", scope=scope, namespace=namespace)
        path = session.runtime.store().database.name
    if json:
        output.say(output.as_json(result))
        return
    output.fields(
        {
            "Database": path,
            "Size": decimal(result["database_size_bytes"]),
            "Model": result["embedding_model"],
            "Memories": result["total_documents"],
            "Document chunks": result["total_chunks"],
            "Expired": result["expired_count"],
            "Waiting for embedding": result["waiting_for_embedding"],
            "By scope": _tally(result["by_scope"]),
            "By type": _tally(result["by_document_type"]),
            "By department": _tally(result["by_department"]),
        }
    )


def _described(memory: dict[str, Any]) -> dict[str, object]:
    return {
        "Id": memory["id"],
        "Title": memory["title"],
        "Scope": memory["scope"],
        "Namespace": memory["namespace"],
        "Type": memory["document_type"],
        "Tags": ", ".join(memory["tags"]),
        "Files": ", ".join(memory.get("files", ())),
        "Trigger": memory.get("trigger"),
        "Hold": "yes" if memory.get("hold") else None,
        "Source": memory["source"],
        "Part of": memory["parent_id"],
        "Version": memory["version"],
        "Created": memory["created_at"],
        "Updated": memory["updated_at"],
        "Expires": memory["expires_at"],
        "Retired": memory["valid_to"],
    }


def _code_status(result: dict[str, Any]) -> str | None:
    status: str | None = result.get("code_status")
    if status in (None, "unchanged"):
        return status
    files = result["code_files"]
    more = f" and {len(files) - _MOST_FILES} more" if len(files) > _MOST_FILES else ""
    return f"{status}: {', '.join(files[:_MOST_FILES])}{more}"


def _doubts(hit: dict[str, Any]) -> str:
    """How the code has moved since the memory was written; empty if it has not."""
    doubts = [f"code {_code_status(hit)}"] if hit.get("code_status") in ("changed", "gone") else []
    doubts += [f"from branch {hit['branch']}"] if "branch" in hit else []
    return f"[{'; '.join(doubts)}]" if doubts else ""


def _labelled(hit: dict[str, Any]) -> str:
    where = f"({hit['location']})" if hit.get("location") else ""
    return " ".join(filter(None, [_doubts(hit), where, output.headline(hit)]))


def _explained(rank: int, hit: dict[str, Any]) -> str:
    return f"{explained(rank, hit)}\n   {_doubts(hit)} {hit.get('location') or ''}".rstrip()


def _day(instant: str) -> str:
    return instant.partition("T")[0]


def _tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {count}" for name, count in counts.items())
