"""The REST routes that answer with more than a tool does, or that have no tool."""

from typing import Annotated, Any

from typing_extensions import TypedDict

from memwell.errors import NotFound
from memwell.operations.core.context import Context
from memwell.operations.core.finding import wait_for_links
from memwell.operations.core.parameters import FilledName, Name, Share, between, doc, top_level
from memwell.operations.core.registry import Effect, Route, operation, takes_parameters_of
from memwell.operations.core.results import MemoryRecord, Reply, memory_record
from memwell.operations.tools import forget, listing, reports
from memwell.operations.tools.consolidate import knowledge_gaps
from memwell.storage import links, memories
from memwell.trust import integrity


@operation("rest_delete", Effect.DESTRUCTIVE, rest="DELETE /api/memories/{id}")
def delete(context: Context, *, id: FilledName) -> forget.DeleteResult:
    """Erase a memory and its history, for good."""
    result = forget.delete(context, id)
    if not result["deleted"]:
        raise NotFound
    return result


class MemoryEdge(TypedDict):
    source: str
    target: str
    similarity: float
    relation: str
    kind: str
    confidence: str


class MemoryGraph(Reply):
    nodes: list[MemoryRecord]
    edges: list[MemoryEdge]
    total: int


@operation("rest_graph", Effect.READ, rest="GET /api/graph")
def graph(
    context: Context,
    *,
    namespace: Name | None = None,
    limit: Annotated[int, between(1, 500, 200)] = 200,
    min_importance: Share | None = None,
    refresh: Annotated[bool, doc("Has no effect, since nothing is cached")] = False,
) -> MemoryGraph:
    """The most important memories as `nodes`, the links among them as `edges`, and their `total`."""
    wait_for_links(context)
    wanted = top_level(None, namespace)._replace(min_importance=min_importance)
    with context.read() as tx:
        nodes = memories.page(tx, wanted, limit, sort_by="importance_score")
        among = links.among(tx, [node.key for node in nodes])
    edges: list[MemoryEdge] = [
        {
            "source": link.source_id,
            "target": link.target_id,
            "similarity": link.confidence_score,
            "relation": link.relation,
            "kind": link.source_kind,
            "confidence": link.confidence,
        }
        for link in among
    ]
    return {"nodes": list(map(memory_record, nodes)), "edges": edges, "total": len(nodes)}


class HashedEntry(listing.ManifestEntry):
    hash: str


class HashedManifest(Reply):
    entries: list[HashedEntry]
    total: int
    has_more: bool
    memories_merkle_root: str
    store_merkle_root: str


@operation("rest_manifest", Effect.READ, rest=Route("GET /api/manifest", highest={"offset": 100_000}))
@takes_parameters_of(listing.manifest)
def manifest(context: Context, **arguments: Any) -> HashedManifest:
    """An index without content. Each entry also has a `hash`, and `memories_merkle_root` covers this page.

    `store_merkle_root` covers every live memory that the caller may see, whatever the page and the filters.
    """
    result = listing.manifest(context, **arguments)
    with context.snapshot() as tx:
        found = filter(None, (memories.with_id(tx, entry["id"]) for entry in result["entries"]))
        leaves = {memory.id: integrity.memory_hash(memory) for memory in found}
        keys = memories.keys(tx, top_level(None, None))
        batches = (memories.by_key(tx, keys[start : start + 500]).values() for start in range(0, len(keys), 500))
        whole = integrity.combined_hash(integrity.memory_hash(memory) for batch in batches for memory in batch)
    entries: list[HashedEntry] = [
        {**entry, "hash": leaves[entry["id"]]} for entry in result["entries"] if entry["id"] in leaves
    ]
    return {
        "entries": entries,
        "total": result["total"],
        "has_more": result["has_more"],
        "memories_merkle_root": integrity.combined_hash(leaves.values()),
        "store_merkle_root": whole,
    }


class HealthWithGaps(reports.Health):
    knowledge_gaps: list[str]


@operation("rest_health", Effect.READ, rest="GET /api/health")
@takes_parameters_of(reports.health)
def health(context: Context, **arguments: Any) -> HealthWithGaps:
    """One verdict on the store, and as `knowledge_gaps` the searches that keep finding nothing."""
    wanted = top_level(arguments.get("scope"), arguments.get("namespace"))
    return {**reports.health(context, **arguments), "knowledge_gaps": knowledge_gaps(context, wanted)}
