"""Searching the archive for a caller, and warning of what is missing from it."""

import heapq
from collections.abc import Sequence
from typing import Literal, NamedTuple

from memwell.archive.hits import Hit
from memwell.archive.search import search
from memwell.errors import InvalidInput, MemwellError
from memwell.operations.archive_search.access import Visible, is_available, visible
from memwell.operations.archive_search.shapes import ArchiveMatch
from memwell.operations.core.context import KEYWORDS_ONLY, Context
from memwell.records import Filter, SearchMode
from memwell.retrieval.query import Query, read_query
from memwell.storage.archive import lookup
from memwell.storage.archive.records import ItemKind, Wanted
from memwell.workspace import code

Within = Literal["notes", "sessions", "commits", "all"]

_KINDS: dict[Within, tuple[ItemKind, ...]] = {
    "sessions": ("session",),
    "commits": ("commit",),
    "all": ("session", "commit"),
}
_DEPTH_STEP = 50
_DEEPEST = 1_000
# The likeliest hit need not be the first, since recency counts in the order too.
_GLANCE = 3


class Labelled(NamedTuple):
    hit: Hit
    # Set if it is from another project than the caller's.
    namespace: str | None

    @property
    def confidence(self) -> float:
        return self.hit.confidence


class Request(NamedTuple):
    query: Query
    # Of the notes' filter, the namespace and the times apply.
    wanted: Filter
    files: Sequence[str] = ()
    mode: SearchMode = "hybrid"


def depth_for(offset: int, limit: int) -> int:
    """How many hits to rank. Neighbouring pages share a depth, so that they are cut from one list."""
    if offset + limit > _DEEPEST:
        raise InvalidInput(f"A search of the archive reaches its best {_DEEPEST:,} hits. Narrow it by date or project.")
    return ((offset + limit) // _DEPTH_STEP + 1) * _DEPTH_STEP


def query_for(context: Context, text: str, wanted: Filter, mode: SearchMode) -> Query:
    """For a search that leaves the notes out. Any other has read and embedded its query already."""
    query = read_query(text, now=wanted.as_of or context.now(), shorten=context.settings.shorten_queries)
    if mode != "keyword" and is_available(context) and context.embedder:
        context.governor.spend("embedding")
        with context.without_model_on_failure(KEYWORDS_ONLY):
            return query.embedded(context.embedder)
    return query


def find_archived(context: Context, request: Request, within: Within, depth: int) -> list[Labelled]:
    """The best first. With `all`, the notes can still answer, so a failure is only a warning."""
    try:
        with visible(context, _namespace(request)) as archive:
            _warn_of_gaps(context, archive, request, _KINDS[within])
            hits = _ranked(context, archive, request, _KINDS[within], depth)
            labels = {key: archive.label(key) for key in {hit.stored.project for hit in hits}}
            return [Labelled(hit, labels[hit.stored.project]) for hit in hits]
    except MemwellError as error:
        if within != "all":
            raise
        context.warn(f"Only the notes were searched. {error}")
        return []


def match_in_archive(context: Context, request: Request, least: float) -> ArchiveMatch | None:
    """For a search of the notes that has no good match, or a doubtful one. `least` is the confidence needed."""
    if not is_available(context):
        return None
    try:
        with visible(context, _namespace(request)) as archive:
            hits = _ranked(context, archive, request, _KINDS["all"], _GLANCE)
    except MemwellError as error:
        context.warn(str(error))
        return None
    item = next((hit.stored.item for hit in hits if hit.confidence >= least), None)
    if item is None:
        return None
    within: Literal["sessions", "commits"] = "commits" if item.kind == "commit" else "sessions"
    hint = f'A past {item.kind} may answer this better. Open it with memory_get, or search within "{within}".'
    return {"id": item.id, "within": within, "hint": hint}


def _namespace(request: Request) -> str | None:
    return request.wanted.namespaces[0] if request.wanted.namespaces else None


def _ranked(context: Context, archive: Visible, request: Request, kinds: Sequence[ItemKind], depth: int) -> list[Hit]:
    query, wanted, project = request.query, request.wanted, context.workspace.project
    if request.mode == "vector" and query.vector is not None:
        query = query._replace(terms=[], identifiers=[])
    until = min((end for end in (wanted.created_to, wanted.as_of) if end is not None), default=None)
    files = [path for file in request.files if (path := code.within(project.root if project else None, file))]
    lists = []
    for kind in kinds:
        projects = archive.projects
        if kind == "commit" and projects is None and lookup.has_any(archive.tx, kind, archive.here):
            projects = archive.here
        if lookup.has_any(archive.tx, kind, projects):
            allowed = Wanted((kind,), projects, wanted.created_from, until)
            lists.append(search(archive.tx, query, allowed, limit=depth, files=files, here=archive.here))
    # Scores compare only within a list. Each list keeps its order, and the likelier head goes first.
    return list(heapq.merge(*lists, key=lambda hit: -hit.confidence))


def _warn_of_gaps(context: Context, archive: Visible, request: Request, kinds: Sequence[ItemKind]) -> None:
    if not any(lookup.has_any(archive.tx, kind, archive.projects) for kind in kinds):
        what = " or ".join(f"{kind}s" for kind in kinds)
        where = "" if archive.projects is None else " of this namespace's project"
        context.warn(f"The archive holds no {what}{where}. Run `memwell archive` in the project to read them.")
    elif request.query.vector is not None and lookup.lacks_vectors(archive.tx):
        context.warn(
            "The archive is still being embedded; until then only keywords find some of it. "
            "`memwell archive` finishes that now."
        )
