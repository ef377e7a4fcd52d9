"""Answering a question with the memories around it, or with those that meet exact conditions."""

from typing import Annotated, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from memwell.graph.walk import Node, walk
from memwell.operations.core.context import Context
from memwell.operations.core.finding import find, from_here, wait_for_links
from memwell.operations.core.parameters import (
    Content,
    Name,
    Offset,
    Share,
    Tags,
    Time,
    between,
    doc,
    end_of,
    start_of,
    top_level,
)
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import (
    CHARACTERS_PER_TOKEN,
    Page,
    Reply,
    label_if_untitled,
    memory_record,
    opening,
    page_record,
)
from memwell.records import Memory, Scope
from memwell.retrieval.search import Hit, Options, Step
from memwell.storage import links, memories
from memwell.storage.links import Edge
from memwell.storage.memories import SortOrder

# Links are followed only from hits that reach this share of the best hit's score.
_SEED_SHARE = 0.2
# The chains of names are taken from so many of the best results.
_CHAINED = 12

_LEFT_OUT = "({} more are connected. Raise max_tokens, or ask a narrower question.)"


class ReachedMemory(TypedDict):
    id: str
    title: str | None
    label: NotRequired[str]
    degree: int
    hops: int
    via: str


class GatheredContext(Reply):
    query: str
    seeds: list[str]
    nodes: list[ReachedMemory]
    context: str
    truncated: bool
    total_reachable: int


@operation("memory_query", Effect.READ, tool_set="full")
def query(
    context: Context,
    query: Content,
    *,
    max_tokens: Annotated[int, between(100, 50_000, 1500)] = 1500,
    max_hops: Annotated[int, between(1, 4, 2)] = 2,
    seed_limit: Annotated[int, between(1, 20, 5)] = 5,
    scope: Scope | None = None,
    namespace: Name | None = None,
) -> GatheredContext:
    """Answer a broad question or one of several steps: the best matches and where they lead, as one text."""
    wait_for_links(context)
    wanted = top_level(scope, namespace)._replace(
        top_level=False, unexpired_at=context.now(), without_user_scope=scope is None
    )
    options = Options(limit=max(2 * seed_limit, _CHAINED), rerank=False, use_graph=True)
    hits = find(context, query, wanted, from_here(context, wanted, options)).hits
    hits = [hit for hit in hits if hit.ranked.score >= _SEED_SHARE * hits[0].ranked.score]
    seeds = [hit.memory for hit in hits if not hit.path][:seed_limit]
    chained = _chained([hit for hit in hits if hit.memory in seeds or hit.path], seeds, max_hops)
    with context.snapshot() as tx:
        # A chunk has no links of its own, so those of its document are followed.
        parents = (memories.with_id(tx, seed.parent_id) for seed in seeds if seed.parent_id)
        start = list(dict.fromkeys(memory.key for memory in (*seeds, *filter(None, parents))))
        walked = {node.key: node for node in walk(tx, start, wanted, max_hops)}
        degrees = links.degrees(tx, list(chained), wanted)
        nodes = [node._replace(degree=degrees.get(key, 0)) for key, node in chained.items()]
        nodes += (node for key, node in walked.items() if key not in chained)
        found = memories.by_key(tx, [node.key for node in nodes], wanted)
    nodes = [node for node in nodes if node.key in found and (node.via is None or node.via.key in found)]

    records: list[ReachedMemory] = []
    blocks: list[str] = []
    room = max_tokens * CHARACTERS_PER_TOKEN - len(_LEFT_OUT) - 4
    for node in nodes:
        memory, via = found[node.key], _via(node, found)
        heading = " ".join((memory.title or memory.id).split())[:100]
        block = f"## {heading}\nvia {via}\n{opening(memory)}"
        room -= len(block) + 2
        if blocks and room < 0:
            break
        blocks.append(block)
        records.append(
            {
                "id": memory.id,
                "title": memory.title,
                **label_if_untitled(memory),
                "degree": node.degree,
                "hops": node.hops,
                "via": via,
            }
        )
    left_out = len(nodes) - len(records)
    if left_out:
        blocks.append(_LEFT_OUT.format(left_out))
    return {
        "query": query,
        "seeds": [seed.id for seed in seeds],
        "nodes": records,
        "context": "\n\n".join(blocks),
        "truncated": left_out > 0,
        "total_reachable": len(nodes),
    }


def _chained(hits: list[Hit], seeds: list[Memory], max_hops: int) -> dict[int, Node]:
    """The hits in order, each after the notes that lead to it, so that no chain loses its start to the budget."""
    nodes: dict[int, Node] = {}
    for hit in hits:
        if len(hit.path) <= max_hops and (not hit.path or hit.path[0].memory in seeds):
            via = None
            for hops, step in enumerate([*hit.path, Step(hit.memory, "")]):
                if via:
                    via = via._replace(other=step.memory.key)
                nodes.setdefault(step.memory.key, Node(step.memory.key, 0, hops, via))
                via = Edge(step.memory.key, 0, f"names {step.name}")
    return nodes


def _via(node: Node, found: dict[int, Memory]) -> str:
    return f"{found[node.via.key].id} [{node.via.relation}]" if node.via else "seed"


class Conditions(TypedDict, total=False):
    scope: Scope
    namespace: Name
    department: Name
    document_type: Name
    language: Name
    tags: Tags
    min_importance: Share
    created_after: Time
    created_before: Time


class Sort(TypedDict, total=False):
    by: Literal["created_at", "updated_at", "importance_score", "title"]
    order: SortOrder


@operation("memory_query_structured", Effect.READ, tool_set="full")
def query_structured(
    context: Context,
    *,
    filter: Conditions | None = None,
    sort: Sort | None = None,
    fields: Annotated[list[Name], Field(max_length=100), doc("Return only these keys")] | None = None,
    limit: Annotated[int, between(1, 500, 20)] = 20,
    offset: Offset = 0,
) -> Page[dict[str, object]]:
    """List the memories that meet exact conditions, such as all decisions with a tag since a date."""
    given, sort = filter or {}, sort or {}
    wanted = top_level(given.get("scope"), given.get("namespace"))._replace(
        department=given.get("department") or None,
        document_type=given.get("document_type") or None,
        language=given.get("language") or None,
        tags=tuple(given.get("tags", ())),
        min_importance=given.get("min_importance"),
        created_from=start_of(given.get("created_after")),
        created_to=end_of(given.get("created_before")),
    )
    with context.read() as tx:
        found = memories.page(tx, wanted, limit, offset, sort.get("by", "created_at"), sort.get("order", "desc"))
        total = memories.count(tx, wanted)
    items = [
        {name: value for name, value in memory_record(memory).items() if not fields or name in fields}
        for memory in found
    ]
    return page_record(items, total, limit, offset)
