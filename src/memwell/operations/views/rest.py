"""The REST routes that answer with more than a tool does, or that have no tool."""

from typing import Annotated, Any

from memwell.errors import NotFound
from memwell.operations.core.context import Context
from memwell.operations.core.finding import let_linking_finish
from memwell.operations.core.parameters import FilledName, Name, Share, between, doc, top_level
from memwell.operations.core.registry import Effect, Route, operation, takes_parameters_of
from memwell.operations.core.results import Result, memory_record
from memwell.operations.tools import forget, listing, reports
from memwell.operations.tools.consolidate import knowledge_gaps
from memwell.storage import links, memories
from memwell.trust import integrity


@operation("rest_delete", Effect.DESTRUCTIVE, rest="DELETE /api/memories/{id}")
def delete(context: Context, *, id: FilledName) -> Result:
    """Erase a memory and its history, for good."""
    result = forget.delete(context, id)
    if not result["deleted"]:
        raise NotFound
    return result


@operation("rest_graph", Effect.READ, rest="GET /api/graph")
def graph(
    context: Context,
    *,
    namespace: Name | None = None,
    limit: Annotated[int, between(1, 500, 200)] = 200,
    min_importance: Share | None = None,
    refresh: Annotated[bool, doc("Has no effect, since nothing is cached")] = False,
) -> Result:
    """The most important memories as `nodes`, the links among them as `edges`, and their `total`."""
    let_linking_finish(context)
    wanted = top_level(None, namespace)._replace(min_importance=min_importance)
    with context.read() as tx:
        nodes = memories.page(tx, wanted, limit, sort_by="importance_score")
        among = links.among(tx, [node.key for node in nodes])
    edges = [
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


@operation("rest_manifest", Effect.READ, rest=Route("GET /api/manifest", highest={"offset": 100_000}))
@takes_parameters_of(listing.manifest)
def manifest(context: Context, **arguments: Any) -> Result:
    """An index without content. Each entry also has a `hash`, and `memories_merkle_root` covers this page."""
    result = listing.manifest(context, **arguments)
    with context.snapshot() as tx:
        found = filter(None, (memories.with_id(tx, entry["id"]) for entry in result["entries"]))
        leaves = {memory.id: integrity.leaf(memory) for memory in found}
    entries = [entry | {"hash": leaves[entry["id"]]} for entry in result["entries"] if entry["id"] in leaves]
    return result | {"entries": entries, "memories_merkle_root": integrity.root(leaves.values())}


@operation("rest_health", Effect.READ, rest="GET /api/health")
@takes_parameters_of(reports.health)
def health(context: Context, **arguments: Any) -> Result:
    """One verdict on the store, and as `knowledge_gaps` the searches that keep finding nothing."""
    wanted = top_level(arguments.get("scope"), arguments.get("namespace"))
    return reports.health(context, **arguments) | {"knowledge_gaps": knowledge_gaps(context, wanted)}
