"""Following the links between memories, and finding those that are missing or broken."""

from collections import defaultdict
from typing import Annotated, Literal

from typing_extensions import TypedDict

from memwell.graph.walk import Node, walk
from memwell.operations.core.context import Context
from memwell.operations.core.finding import find, wait_for_links
from memwell.operations.core.parameters import Content, MemoryId, Name, Share, between, doc, top_level
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import CHARACTERS_PER_TOKEN, Reply, opening
from memwell.records import Filter, Memory, Scope
from memwell.retrieval import neighbours
from memwell.retrieval.search import Options
from memwell.storage import entities, links, memories
from memwell.storage.engine import Transaction
from memwell.storage.filters import TOP_LEVEL
from memwell.text.wikilinks import wikilink_targets

# Links are followed only from hits that reach this share of the best hit's score.
_SEED_SHARE = 0.2
_LEFT_OUT = "({} more are connected. Raise max_tokens, or ask a narrower question.)"


class ReachedMemory(TypedDict):
    id: str
    title: str | None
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
    """Gather context on a broad question: the best matches and what they link to, as one text within a budget."""
    wait_for_links(context)
    wanted = top_level(scope, namespace)._replace(
        top_level=False, unexpired_at=context.now(), without_user_scope=scope is None
    )
    hits = find(context, query, wanted, Options(limit=seed_limit, rerank=False)).hits
    seeds = [hit.memory for hit in hits if hit.ranked.score >= _SEED_SHARE * hits[0].ranked.score]
    with context.snapshot() as tx:
        # A chunk has no links of its own, so those of its document are followed.
        parents = (memories.with_id(tx, seed.parent_id) for seed in seeds if seed.parent_id)
        start = list(dict.fromkeys(memory.key for memory in (*seeds, *filter(None, parents))))
        nodes = walk(tx, start, wanted, max_hops)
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
        records.append({"id": memory.id, "title": memory.title, "degree": node.degree, "hops": node.hops, "via": via})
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


def _via(node: Node, found: dict[int, Memory]) -> str:
    return f"{found[node.via.key].id} [{node.via.relation}]" if node.via else "seed"


class SuggestedLink(TypedDict):
    id: str
    title: str | None
    snippet: str
    similarity: float
    shared_entities: list[str]


class SuggestedLinks(Reply):
    mentions: list[SuggestedLink]
    count: int


@operation("memory_unlinked_mentions", Effect.READ, tool_set="full")
def unlinked_mentions(
    context: Context,
    id: MemoryId,
    *,
    limit: Annotated[int, between(1, 50, 10)] = 10,
    min_similarity: Annotated[Share, doc("0..1, default 0.6")] = 0.6,
) -> SuggestedLinks:
    """Suggest links: memories that are close to this one, or name the same things, and are not linked to it."""
    wait_for_links(context)
    with context.snapshot() as tx:
        memory = memories.require(tx, id)
        linked = {edge.other for edge in links.edges(tx, [memory.key]) if edge.relation != "similar_to"}
        shared: defaultdict[int, list[str]] = defaultdict(list)
        for _, entity, name in entities.of_memories(tx, [memory.key]):
            for key, _ in entities.mentioning(tx, entity, 100, TOP_LEVEL, memory.namespace):
                shared[key].append(name)
        sharing = [key for key in shared if key not in linked][:1_000]
        near = neighbours.related(tx, memory, limit + min(len(linked), 500), top_level=True, also=sharing)
    if near is None:
        context.warn("This memory has not been embedded yet, so its neighbours are unknown.")
    mentions: list[SuggestedLink] = [
        {
            "id": other.id,
            "title": other.title,
            "snippet": opening(other),
            "similarity": round(cosine, 4),
            "shared_entities": shared[other.key],
        }
        for other, cosine in near or ()
        if other.key not in linked and (cosine >= min_similarity or shared[other.key])
    ]
    mentions = mentions[:limit]
    return {"mentions": mentions, "count": len(mentions)}


class UnresolvedLink(TypedDict):
    in_memory_id: str
    in_memory_title: str | None
    target: str


class DanglingLink(TypedDict):
    source_memory_id: str
    target_memory_id: str
    reason: Literal["superseded"]


class LinkCheck(Reply):
    checked: int
    unresolved: list[UnresolvedLink]
    dangling_edges: list[DanglingLink]


@operation("memory_link_check", Effect.READ, tool_set="full")
def link_check(
    context: Context,
    id: Annotated[MemoryId, doc("Default: the memories updated last")] | None = None,
    *,
    scope: Scope | None = None,
    namespace: Name | None = None,
    limit: Annotated[int, between(1, 1000, 100)] = 100,
) -> LinkCheck:
    """Find [[wikilinks]] that lead nowhere, or to a memory that has been retired."""
    with context.snapshot() as tx:
        if id:
            checked = [memories.require(tx, id)]
        else:
            checked = memories.page(tx, top_level(scope, namespace), limit, sort_by="updated_at")
        return {
            "checked": len(checked),
            "unresolved": [
                {"in_memory_id": memory.id, "in_memory_title": memory.title, "target": target}
                for memory in checked
                for target in wikilink_targets(memory.content)
                if not memories.titled(tx, target, Filter(memory.scope, (memory.namespace,)))
            ],
            "dangling_edges": [edge for memory in checked for edge in _dangling(tx, memory)],
        }


def _dangling(tx: Transaction, memory: Memory) -> list[DanglingLink]:
    """Links to retired memories. Erasing a memory deletes its links, so no link has a missing target."""
    return [
        {"source_memory_id": memory.id, "target_memory_id": link.target_id, "reason": "superseded"}
        for link in links.at(tx, memory, "source")
        if link.relation == "links_to" and not memories.require(tx, link.target_id).is_live
    ]
