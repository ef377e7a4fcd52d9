"""Finding and looking at memories."""

import os
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

from cyclopts import Parameter
from rich.filesize import decimal

from memwell.cli import archived, output
from memwell.cli.session import AsOf, Db, DocumentType, Json, Limit, Offset, OnlyNamespace, OnlyScope, Session, Tags
from memwell.records import SearchMode

if TYPE_CHECKING:
    from memwell.operations.archive_search.shapes import ArchiveHit
    from memwell.operations.core.results import CodeLabels, MemoryRecord
    from memwell.operations.tools.get import MemoryWithLinks
    from memwell.operations.tools.search import SummaryHit

_MOST_VERSIONS = 50
_MOST_FILES = 3


def search(
    *words: Annotated[str, Parameter(required=True, help="A question, a task, or an exact name or error.")],
    within: Annotated[
        Literal["notes", "sessions", "commits", "all"],
        Parameter(help="Where to look. Sessions and commits are those that `memwell archive` has read."),
    ] = "notes",
    limit: Limit = 10,
    offset: Offset = 0,
    mode: Annotated[SearchMode, Parameter(help="By meaning (vector), by keyword, or both.")] = "hybrid",
    tags: Annotated[Tags, Parameter(help="Only with this tag; repeat it to require several.")] = None,
    files: Annotated[
        list[str] | None, Parameter(name="--file", help="Favour what is tied to this path; may be repeated.")
    ] = None,
    document_type: DocumentType = None,
    scope: Annotated[OnlyScope, Parameter(help="Only this scope. Default: all but user.")] = None,
    namespace: OnlyNamespace = None,
    date_from: Annotated[str | None, Parameter(alias="--since", help="Only from this ISO date or instant on.")] = None,
    date_to: Annotated[str | None, Parameter(alias="--until", help="Only up to this ISO date or instant.")] = None,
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
    """Find memories, or past sessions and commits, by meaning and by keyword."""
    from memwell.operations.tools.search import search as memory_search

    with Session(db) as session:
        result = session.run(
            memory_search,
            query=" ".join(words),
            within=within,
            limit=limit,
            offset=offset,
            search_mode=mode,
            files=_from_here(files),
            tags=tags,
            document_type=document_type,
            scope=scope,
            namespace=namespace,
            date_from=date_from,
            date_to=date_to,
            as_of=as_of,
            rerank=rerank,
            use_graph=graph,
            explain=explain,
        )
        # That is what a search gives unless another detail level is asked for.
        hits = cast("list[SummaryHit | ArchiveHit]", result["results"])
        numbers = session.numbers_of([hit["id"] for hit in hits])
    if json:
        output.say(output.as_json(result))
        return
    if explain and hits:
        output.say("\n\n".join(_explained(rank, hit) for rank, hit in enumerate(hits, offset + 1)))
    else:
        output.table(
            ("Id", "Match", "Memory" if within == "notes" else "Found"),
            [_with_number(_row(hit), numbers.get(hit["id"])) for hit in hits],
        )
    if match := result.get("in_archive"):
        output.note(
            f"The archive has a match that may answer the query better than the notes: "
            f"run `memwell show {archived.short_id(match['id'])}`, or search again with --within {match['within']}."
        )
    elif not hits:
        output.note("Nothing was found.")
    elif result.get("no_good_match"):
        output.note("None of these is likely to answer the query.")


def _from_here(files: list[str] | None) -> list[str]:
    """A shell completes paths from the present folder, which may lie below the project's root."""
    return [os.path.abspath(file) if os.path.lexists(file) else file for file in files or ()]  # noqa: PTH100


def browse(
    *,
    limit: Limit = 20,
    offset: Offset = 0,
    tags: Annotated[Tags, Parameter(help="Only with this tag; repeat it to require several.")] = None,
    files: Annotated[
        list[str] | None, Parameter(name="--file", help="Only what is tied to this path; may be repeated.")
    ] = None,
    pinned: Annotated[bool, Parameter(help="Only pinned memories.")] = False,
    everything: Annotated[bool, Parameter(name="--all", help="Also expired memories and documents' chunks.")] = False,
    document_type: DocumentType = None,
    scope: OnlyScope = None,
    namespace: OnlyNamespace = None,
    as_of: AsOf = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """List memories, newest first."""
    from memwell.operations.tools.listing import browse as memory_list

    with Session(db) as session:
        page = session.run(
            memory_list,
            limit=limit,
            offset=offset,
            tags=tags,
            files=_from_here(files),
            pinned=pinned,
            notes_only=not everything,
            document_type=document_type,
            scope=scope,
            namespace=namespace,
            as_of=as_of,
        )
        numbers = session.numbers_of([item["id"] for item in page["items"]])
    if json:
        output.say(output.as_json(page))
        return
    items = page["items"]
    rows = [
        (
            output.short_id(item["id"]),
            _day(item["created_at"]),
            item["namespace"] or item["scope"],
            f"{_origin(item)} {output.headline(item)}".lstrip(),
        )
        for item in items
    ]
    output.table(
        ("Id", "Created", "Where", "Memory"),
        [_with_number(row, numbers.get(item["id"])) for row, item in zip(rows, items, strict=True)],
    )
    if not items:
        output.note("There are no memories to list.")
    elif page["has_more"]:
        output.note(f"{len(items)} of {page['total']:,}. For the next, give --offset {offset + len(items)}.")


def show(
    id: Annotated[str, Parameter(help="The id of a memory, a session or a commit, or its first 8 characters.")],
    /,
    *,
    page: Annotated[int, Parameter(help="In a session: -1 for the turns before, 1 for those after, and so on.")] = 0,
    db: Db = None,
    json: Json = False,
) -> None:
    """Show a memory in full with its earlier versions, or an archived session or commit."""
    from memwell.operations.tools.get import get as memory_get
    from memwell.operations.tools.history import versions as memory_versions

    with Session(db) as session:
        found = session.run(memory_get, id=id, page=page)
        if "memory" not in found:
            if json:
                output.say(output.as_json(found))
            else:
                archived.show(found)
            return
        result = cast("MemoryWithLinks", found)
        memory = result["memory"]
        history = session.run(memory_versions, id=memory["id"], limit=_MOST_VERSIONS)["history"]
        number = session.numbers_of([memory["id"]]).get(memory["id"])
    if json:
        output.say(output.as_json(result | {"history": history}))
        return
    origin = {"Number": number, "From": f"{result.get('from', '')}{session.place_of(result)}"}
    output.fields(_described(memory) | origin | {"Code": _code_status(result), "From branch": result.get("branch")})
    output.say(f"\n{memory['content']}")
    if history:
        output.say("\nEarlier versions:")
        rows = [(str(old["version"]), _day(old["changed_at"]), output.headline(old)) for old in history]
        output.table(("Version", "Changed", "Memory"), rows)


def stats(*, scope: OnlyScope = None, namespace: OnlyNamespace = None, db: Db = None, json: Json = False) -> None:
    """Count the memories, and give the database's place and size."""
    from memwell.operations.tools.stats import stats as memory_stats

    with Session(db) as session:
        result = session.run(memory_stats, scope=scope, namespace=namespace, notes_only=True)
        server = session.team.url if session.team and result.get("from") != "personal" else None
        has_database = not server and (not session.team or session.runtime.has_personal_store)
        path = session.runtime.store().database.name if has_database else None
    if json:
        output.say(output.as_json(result))
        return
    size = result["database_size_bytes"]
    output.fields(
        {
            "Team server": server,
            "Database": path,
            "Size": None if size is None else decimal(size),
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


def _described(memory: "MemoryRecord") -> dict[str, object]:
    return {
        "Id": memory["id"],
        "Title": memory["title"],
        "Scope": memory["scope"],
        "Namespace": memory["namespace"],
        "Type": memory["document_type"],
        "Tags": ", ".join(memory["tags"]),
        "Recall when": "; ".join(memory.get("recall_when", ())),
        "Files": ", ".join(memory.get("files", ())),
        "Trigger": memory.get("trigger"),
        "Hold": "yes" if memory.get("hold") else None,
        "Pinned": "yes" if memory.get("pinned") else None,
        "Author": memory["author"],
        "Source": memory["source"],
        "Part of": memory["parent_id"],
        "Version": memory["version"],
        "Created": memory["created_at"],
        "Updated": memory["updated_at"],
        "Expires": memory["expires_at"],
        "Retired": memory["valid_to"],
    }


def _code_status(result: "CodeLabels") -> str | None:
    status: str | None = result.get("code_status")
    if status in (None, "unchanged"):
        return status
    files = result["code_files"]
    more = f" and {len(files) - _MOST_FILES} more" if len(files) > _MOST_FILES else ""
    return f"{status}: {', '.join(files[:_MOST_FILES])}{more}"


def _doubts(hit: "SummaryHit") -> str:
    """How the code has moved since the memory was written; empty if it has not."""
    doubts = [f"code {_code_status(hit)}"] if hit.get("code_status") in ("changed", "gone") else []
    doubts += [f"from branch {hit['branch']}"] if "branch" in hit else []
    return f"[{'; '.join(doubts)}]" if doubts else ""


def _labelled(hit: "SummaryHit") -> str:
    where = f"({hit['location']})" if hit.get("location") else ""
    return " ".join(filter(None, [_origin(hit), _project(hit), _doubts(hit), where, output.headline(hit)]))


def _with_number(row: tuple[str, ...], number: int | None) -> tuple[str, ...]:
    return (*row[:-1], f"#{number} {row[-1]}") if number else row


def _row(hit: "SummaryHit | ArchiveHit") -> tuple[str, str, str]:
    if "kind" in hit:
        return archived.row(cast("ArchiveHit", hit))
    return output.short_id(hit["id"]), hit["confidence_level"], _labelled(hit)


def _explained(rank: int, hit: "SummaryHit | ArchiveHit") -> str:
    if "kind" in hit:
        id, _, line = _row(hit)
        return f"{rank}. {id}  {line}"
    labels = " ".join(filter(None, [_origin(hit), _project(hit), _doubts(hit), hit.get("location")]))
    return f"{explained(rank, hit)}\n   {labels}".rstrip()


def _origin(record: Mapping[str, object]) -> str:
    """Only the results of a team's member have one."""
    if record.get("from") == "team" and record.get("author"):
        return f"[team, {record['author']}]"
    return f"[{record['from']}]" if "from" in record else ""


def _project(hit: "SummaryHit") -> str:
    return f"[project {hit['namespace']}]" if "namespace" in hit else ""


def _day(instant: str) -> str:
    return instant.partition("T")[0]


def _tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {count}" for name, count in counts.items())


_TERMS = {"has": "matched_terms", "lacks": "missing_terms"}
_FACTORS = {
    "importance": "its importance",
    "tag": "the query names one of its tags",
    "project": "it belongs to this project",
    "elsewhere": "it belongs to another project",
    "document": "a better part of its document is listed",
    "decay": "its age",
}


def explained(rank: int, hit: Mapping[str, Any]) -> str:
    why = hit["explanation"]
    total = f"confidence {why['confidence']:.2f} ({hit['confidence_level']})"
    if why["passages"] > 1:
        total += f"; best passage {why['passage']} of {why['passages']}"
    steps = [*_steps(why), ("=", hit["score"], "score", total)]
    lines = (f"   {sign} {value:z6.3f}  {name:<10}  {reason}".rstrip() for sign, value, name, reason in steps)
    return "\n".join([f"{rank}. {output.short_id(hit['id'])}  {output.headline(hit)}", *lines])


def _steps(why: Mapping[str, Any]) -> Iterator[tuple[str, float, str, str]]:
    without_vector = "a guess, until it is embedded" if why["from_meaning"] else "no vector used"
    yield " ", why["from_meaning"], "meaning", f"cosine {why['cosine']:z.2f}" if "cosine" in why else without_vector
    terms = (f"{label} {', '.join(why[key])}" for label, key in _TERMS.items() if why[key])
    yield "+", why["from_keywords"], "keywords", "; ".join(terms)
    if "from_graph" in why:
        yield "+", why["from_graph"], "graph", "connected to what the query names"
    if "from_files" in why:
        yield "+", why["from_files"], "files", "tied to a path that was given"
    factors = {name: factor for name, factor in why["factors"].items() if round(factor, 3) != 1}
    if "date" in factors:
        yield "x", factors.pop("date"), "date", "written in or near the period that the query names"
    if "from_rerank" in why:
        yield "+", why["from_rerank"], "reranker", f"logit {why['rerank_logit']:.1f}"
    for name, factor in factors.items():
        yield "x", factor, name, _FACTORS.get(name, "")
    if "from_project" in why:
        yield "+", why["from_project"], "project", "this project's answers go before those of others"
