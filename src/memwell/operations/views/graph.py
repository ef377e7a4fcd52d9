"""The dashboard's graph of memories and their links."""

from typing import Annotated

from typing_extensions import TypedDict

from memwell.operations.core.context import Context
from memwell.operations.core.parameters import Name, between, top_level
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import Reply
from memwell.records import Memory, Scope
from memwell.storage import links, memories

_LABEL_CHARACTERS = 80


class GraphNode(TypedDict):
    id: str
    label: str
    scope: Scope
    importance: float


class GraphData(Reply):
    nodes: list[GraphNode]
    edges: list[tuple[int, int, float]]
    total: int


@operation("dashboard_graph", Effect.READ, dashboard="GET /graph")
def graph(
    context: Context, *, namespace: Name | None = None, limit: Annotated[int, between(1, 500, 200)] = 200
) -> GraphData:
    """The most important memories, and their links as pairs of places in `nodes` with a strength."""
    wanted = top_level(None, namespace)
    with context.read() as tx:
        nodes, total = memories.page(tx, wanted, limit, sort_by="importance_score"), memories.count(tx, wanted)
        among = links.among(tx, [node.key for node in nodes])
    places = {node.id: place for place, node in enumerate(nodes)}
    strengths: dict[tuple[int, int], float] = {}
    for link in reversed(among[: 4 * limit]):
        first, second = sorted((places[link.source_id], places[link.target_id]))
        strengths[first, second] = round(link.confidence_score, 2)
    return {
        "nodes": [
            {
                "id": node.id,
                "label": _label(node),
                "scope": node.scope,
                "importance": round(node.importance_score, 2),
            }
            for node in nodes
        ],
        "edges": [(first, second, strength) for (first, second), strength in strengths.items()],
        "total": total,
    }


def _label(memory: Memory) -> str:
    text = memory.title or " ".join(memory.content[:400].split())
    return text[:_LABEL_CHARACTERS] + "…" if len(text) > _LABEL_CHARACTERS else text
