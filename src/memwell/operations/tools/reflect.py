"""Insights that an agent draws from other memories."""

from typing import Annotated, Literal

from typing_extensions import TypedDict

from memwell.operations.core.context import Context
from memwell.operations.core.finding import wait_for_links
from memwell.operations.core.parameters import (
    Ids,
    Line,
    LongText,
    Name,
    between,
    doc,
    top_level,
)
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import Reply, opening
from memwell.operations.upkeep.leads import FEW, leads
from memwell.operations.writing import gate
from memwell.operations.writing.drafts import draft
from memwell.records import ACCESS_LEVELS, Memory, Scope
from memwell.storage import links, memories
from memwell.storage.engine import Transaction

_INSTRUCTION = (
    "Draw 1 to 3 insights that follow from several of these memories and that none states alone. Begin with "
    "the leads. "
    'Save each with memory_reflect, mode "store", naming its sources in source_ids.'
)


class SourceMemory(TypedDict):
    id: str
    title: str | None
    snippet: str
    importance_score: float


class StartingPoint(TypedDict):
    question: str
    source_ids: list[str]


class GatheredMaterial(Reply):
    mode: Literal["gather"]
    leads: list[StartingPoint]
    material: list[SourceMemory]
    count: int
    instruction: str


class StoredInsight(Reply):
    mode: Literal["store"]
    insight_id: str
    provenance: Literal["reflection"]
    links_created: int


class RefusedInsight(Reply):
    error: str


@operation("memory_reflect", Effect.WRITE, tool_set="full")
def reflect(
    context: Context,
    mode: Literal["gather", "store"] = "gather",
    *,
    insight: LongText | None = None,
    title: Line | None = None,
    source_ids: Annotated[Ids, doc("The memories that the insight rests on")] | None = None,
    scope: Scope | None = None,
    namespace: Name | None = None,
    limit: Annotated[int, between(1, 50, 10)] = 10,
) -> GatheredMaterial | StoredInsight | RefusedInsight:
    """Distil insights: gather the most important memories, then store what follows from them.

    An insight is flagged stale when one of its sources changes.
    """
    if mode == "gather":
        wanted = top_level(scope, namespace)._replace(unexpired_at=context.now())
        wait_for_links(context)
        context.store.usage.flush()
        with context.graph() as graph:
            patterns = [lead for lead in leads(graph, wanted) if lead.notes][:FEW]
            sources = [note for lead in patterns for note in lead.notes[:3]]
            found = list({one.key: one for one in (*sources, *memories.most_valued(graph.tx, wanted, limit))}.values())
        material: list[SourceMemory] = [
            {
                "id": one.id,
                "title": one.title,
                "snippet": opening(one),
                "importance_score": round(one.importance_score, 4),
            }
            for one in found[:limit]
        ]
        return {
            "mode": mode,
            "leads": [
                {"question": lead.question, "source_ids": [one.id for one in lead.notes[:5]]} for lead in patterns
            ],
            "material": material,
            "count": len(material),
            "instruction": _INSTRUCTION if len(found) > 1 else "There are too few memories to draw an insight from.",
        }
    if not (insight and insight.strip() and source_ids):
        return {"error": "To store an insight, give `insight` and at least one id in `source_ids`."}
    new = draft(context, insight, scope, namespace, title=title, document_type="insight", provenance="reflection")
    return _store(context, new, source_ids)


def _store(context: Context, new: Memory, source_ids: list[str]) -> StoredInsight | RefusedInsight:
    with context.snapshot() as tx:
        sources = _sources(tx, source_ids)
    # An insight reveals what its sources say, so it gets the strictest of their access levels.
    level = max((new.access_level, *(source.access_level for source in sources.values())), key=ACCESS_LEVELS.index)
    examined = gate.examine(context, new._replace(access_level=level))
    # It is expected to resemble its sources, so they do not count as duplicates or conflicts.
    examined = examined._replace(findings=[found for found in examined.findings if found.memory.key not in sources])
    with context.write() as tx:
        if repeat := memories.repeat_of(tx, examined.prepared.memory):
            return {"error": f"This insight is already stored, as {repeat.id}."}
        admission = gate.carry_out(context, tx, examined)
        sources = _sources(tx, source_ids)
        links.add(tx, "derived_from", [(admission.memory.key, key, 1.0) for key in sources])
    gate.report(context, admission)
    if skipped := len(set(source_ids)) - len(sources):
        context.warn(f"{skipped} of the source_ids name no live memory, and were skipped.")
    return {
        "mode": "store",
        "insight_id": admission.memory.id,
        "provenance": "reflection",
        "links_created": len(sources),
    }


def _sources(tx: Transaction, ids: list[str]) -> dict[int, Memory]:
    found = filter(None, (memories.find(tx, id) for id in ids))
    return {memory.key: memory for memory in found if memory.is_live and not memory.parent_id}
