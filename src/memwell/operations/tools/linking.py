"""Finding the links between memories that are missing or broken."""

from collections import defaultdict
from typing import Annotated, Literal

from typing_extensions import TypedDict

from memwell.operations.core.context import Context
from memwell.operations.core.finding import wait_for_links
from memwell.operations.core.parameters import MemoryId, Name, Share, between, doc, top_level
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import Reply, opening
from memwell.records import Filter, Memory, Scope
from memwell.retrieval import neighbours
from memwell.storage import links, memories
from memwell.storage.engine import Transaction
from memwell.storage.filters import TOP_LEVEL
from memwell.text.wikilinks import wikilink_targets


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
    with context.graph() as graph:
        tx = graph.tx
        memory = memories.require(tx, id)
        linked = {edge.other for edge in links.edges(tx, [memory.key]) if edge.relation != "similar_to"}
        shared: defaultdict[int, list[str]] = defaultdict(list)
        for named in graph.describe(graph.of_notes([memory.key])[memory.key]).values():
            for key in graph.mentioning(named.entity, 100, TOP_LEVEL._replace(namespaces=(memory.namespace,))):
                shared[key].append(named.name)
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
