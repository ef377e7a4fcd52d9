"""The dashboard's graph of memories and their links."""

from typing import Annotated

from typing_extensions import TypedDict

from memwell.operations.core.context import Context
from memwell.operations.core.parameters import MemoryId, Name, between, doc, top_level
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import Reply
from memwell.records import Filter, Scope
from memwell.storage import links, memories
from memwell.storage.engine import Transaction

_MOST_NEIGHBOURS = 200


class GraphNode(TypedDict):
    id: str
    label: str
    scope: Scope
    importance: float
    # How many memories it is linked with, in the whole store.
    links: int
    # Its place in `themes`. None if it belongs to none.
    theme: int | None


class GraphData(Reply):
    nodes: list[GraphNode]
    edges: list[tuple[int, int, float]]
    # The names of the themes among `nodes`, the largest first.
    themes: list[str]
    # The number of memories, and of linked pairs among `nodes`. The weakest of those may be missing from `edges`.
    total: int
    total_edges: int


@operation("dashboard_graph", Effect.READ, dashboard="GET /graph")
def graph(
    context: Context,
    *,
    namespace: Name | None = None,
    limit: Annotated[int, between(1, 500, 200)] = 200,
    around: Annotated[MemoryId, doc("Show this memory and its neighbours, however unimportant")] | None = None,
) -> GraphData:
    """The most important memories, and their links as pairs of places in `nodes` with a strength."""
    from memwell.graph.themes import find_themes  # Its library is slow to import.

    wanted = top_level(None, namespace)._replace(unexpired_at=context.now())
    with context.read() as tx:
        found, total = memories.page(tx, wanted, limit, sort_by="importance_score"), memories.count(tx, wanted)
        if centre := around and memories.find(tx, around):
            near = memories.by_key(tx, [edge.other for edge in links.edges(tx, [centre.key], _linked(tx))])
            found = [centre, *list(near.values())[: limit // 2], *found]
        nodes = list({node.key: node for node in found}.values())[:limit]
        keys = [node.key for node in nodes]
        among, degrees = links.among(tx, keys), links.degrees(tx, keys, _linked(tx))
        themes = [theme for theme in find_themes(tx, keys) if len(theme.members) > 1]
    theme_of = {key: place for place, theme in enumerate(themes) for key in theme.members}
    places = {node.id: place for place, node in enumerate(nodes)}
    strengths: dict[tuple[int, int], float] = {}
    for link in among:
        first, second = sorted((places[link.source_id], places[link.target_id]))
        strengths.setdefault((first, second), round(link.confidence_score, 2))
    return {
        "nodes": [
            {
                "id": node.id,
                "label": node.line,
                "scope": node.scope,
                "importance": round(node.importance_score, 2),
                "links": degrees.get(node.key, 0),
                "theme": theme_of.get(node.key),
            }
            for node in nodes
        ],
        "edges": [(first, second, strength) for (first, second), strength in strengths.items()][: 4 * limit],
        "themes": [theme.name for theme in themes],
        "total": total,
        "total_edges": len(strengths),
    }


class Neighbour(TypedDict):
    id: str
    label: str
    relations: list[str]


class Neighbours(Reply):
    # The most strongly linked.
    neighbours: list[Neighbour]
    total: int


@operation("dashboard_neighbours", Effect.READ, dashboard="GET /memories/{id}/neighbours")
def neighbours(context: Context, *, id: MemoryId) -> Neighbours:
    """The memories that one is linked with, whether or not the graph has room for them."""
    relations: dict[int, list[str]] = {}
    with context.snapshot() as tx:
        for edge in links.edges(tx, [memories.require(tx, id).key], _linked(tx)):
            relations.setdefault(edge.other, []).append(edge.relation)
        listed = memories.by_key(tx, list(relations)[:_MOST_NEIGHBOURS])
    return {
        "neighbours": [
            {"id": one.id, "label": one.line, "relations": sorted(set(relations[key]))} for key, one in listed.items()
        ],
        "total": len(relations),
    }


def _linked(tx: Transaction) -> Filter:
    return Filter(top_level=True, unexpired_at=tx.now)
