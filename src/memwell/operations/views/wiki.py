"""What the public wiki shows. Nothing here records an access, and secrets are masked."""

from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from memwell.errors import NotFound
from memwell.operations.core.context import Context
from memwell.operations.core.finding import find
from memwell.operations.core.parameters import FilledName, Offset
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import Level, Reply, level
from memwell.records import Filter, Memory
from memwell.retrieval.search import Options
from memwell.storage import links, memories
from memwell.storage.engine import Transaction
from memwell.text.rendering import as_plain_lines
from memwell.text.times import to_iso
from memwell.text.wikilinks import wikilink_targets
from memwell.trust.redaction import scrub

PAGE_SIZE = 200

_EXCERPT = 160
_OPENING = 600
_MOST_LINKS = 50
_MOST_RESULTS = 20
_MOST_NODES = 500
# A secret is recognised only whole, so text is masked before it is cut.
_MASKED_AHEAD = 10_000


def _published(context: Context) -> Filter:
    """The caller's view holds the one namespace, and the levels that are published."""
    return Filter(top_level=True, unexpired_at=context.now(), without_user_scope=True)


def _masked(text: str, length: int) -> str:
    return " ".join(scrub(text[: length + _MASKED_AHEAD])[0].split())[:length]


def _lines(text: str) -> list[str]:
    """The opening of a text without its Markdown."""
    return as_plain_lines(scrub(text[:_MASKED_AHEAD])[0][:_OPENING]) or [""]


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length].rstrip() + "…"


def _title(memory: Memory) -> str:
    return _cut(_lines(memory.title or memory.content)[0], 200 if memory.title else 80) or "Untitled"


def _excerpt(memory: Memory) -> str:
    lines = _lines(memory.content)
    return _cut(" ".join(lines[1:] if lines[0] == _title(memory) else lines), _EXCERPT)


class WikiTitle(TypedDict):
    id: str
    title: str


class WikiExcerpt(WikiTitle):
    excerpt: str


class WikiIndex(Reply):
    pages: list[WikiExcerpt]
    next_offset: int | None


@operation("publish_index", Effect.READ)
def index(context: Context, *, offset: Offset = 0) -> WikiIndex:
    with context.snapshot() as tx:
        found = memories.page(tx, _published(context), PAGE_SIZE + 1, offset, "updated_at")
    pages: list[WikiExcerpt] = [{"id": one.id, "title": _title(one), "excerpt": _excerpt(one)} for one in found]
    return {"pages": pages[:PAGE_SIZE], "next_offset": offset + PAGE_SIZE if len(found) > PAGE_SIZE else None}


class WikiPage(Reply):
    title: str
    content: str
    updated_at: str
    links: list[WikiTitle]
    backlinks: list[WikiTitle]
    # The id of the published page that each name in double brackets stands for.
    wikilinks: dict[str, str]


@operation("publish_page", Effect.READ)
def page(context: Context, *, id: FilledName) -> WikiPage:
    wanted = _published(context)
    with context.snapshot() as tx:
        memory = _published_memory(tx, id, wanted)
        if memory is None:
            raise NotFound
        outgoing, incoming = (links.at(tx, memory, end, _MOST_LINKS, wanted) for end in ("source", "target"))
        named = {name: memories.titled(tx, name, wanted) for name in wikilink_targets(memory.content)}
        return {
            "wikilinks": {name: found[-1].id for name, found in named.items() if found},
            "title": _title(memory),
            "content": scrub(memory.content)[0],
            "updated_at": to_iso(memory.updated_at),
            "links": _titles(tx, [link.target_id for link in outgoing]),
            "backlinks": _titles(tx, [link.source_id for link in incoming]),
        }


def _titles(tx: Transaction, ids: list[str]) -> list[WikiTitle]:
    return [{"id": id, "title": _title(memories.require(tx, id))} for id in dict.fromkeys(ids)]


def _published_memory(tx: Transaction, id: str, wanted: Filter) -> Memory | None:
    memory = memories.with_id(tx, id)
    if memory is None:
        return None
    return memories.by_key(tx, [memory.key], wanted).get(memory.key)


class WikiHit(WikiTitle):
    snippet: str
    tags: list[str]
    score: float
    confidence_level: Level
    importance_score: float
    created_at: str


class WikiHits(Reply):
    results: list[WikiHit]
    total: int


@operation("publish_search", Effect.READ)
def search(context: Context, *, q: Annotated[str, Field(max_length=512)] = "") -> WikiHits:
    if not q.strip():
        return {"results": [], "total": 0}
    wanted = _published(context)
    # Anyone may ask, so the costly reranker stays out of it.
    hits = find(context, q, wanted._replace(top_level=False), Options(limit=100, rerank=False)).hits
    results: dict[str, WikiHit] = {}
    with context.snapshot() as tx:
        for hit in hits:
            # A chunk stands for its document, which is the page.
            page_id = hit.memory.parent_id or hit.memory.id
            if page_id in results or len(results) == _MOST_RESULTS:
                continue
            memory = _published_memory(tx, page_id, wanted)
            if memory:
                # A passage may begin in the middle of a secret.
                clean, secrets = scrub(memory.content)
                results[memory.id] = {
                    "id": memory.id,
                    "title": _title(memory),
                    "snippet": clean[:400] if secrets else hit.snippet,
                    "tags": [_masked(tag, 200) for tag in memory.tags],
                    "score": round(hit.ranked.score, 4),
                    "confidence_level": level(hit.confidence),
                    "importance_score": round(memory.importance_score, 4),
                    "created_at": to_iso(memory.created_at),
                }
    return {"results": list(results.values()), "total": len(results)}


class WikiEdge(TypedDict):
    source: str
    target: str
    relation: str


class WikiGraph(Reply):
    nodes: list[WikiTitle]
    edges: list[WikiEdge]


@operation("publish_graph", Effect.READ)
def graph(context: Context) -> WikiGraph:
    with context.snapshot() as tx:
        found = memories.page(tx, _published(context), _MOST_NODES, sort_by="importance_score")
        edges = links.among(tx, [memory.key for memory in found])
    return {
        "nodes": [{"id": memory.id, "title": _title(memory)} for memory in found],
        "edges": [{"source": link.source_id, "target": link.target_id, "relation": link.relation} for link in edges],
    }
