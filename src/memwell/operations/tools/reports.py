"""Reports on the state of a store, and on what in it needs attention."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Literal, NotRequired

from typing_extensions import TypedDict

from memwell.operations.core.context import Context
from memwell.operations.core.finding import wait_for_links
from memwell.operations.core.parameters import Name, between, top_level
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import Reply, label_if_untitled
from memwell.operations.upkeep import open_cases
from memwell.operations.upkeep.leads import FEW, leads
from memwell.operations.upkeep.merging import close_pairs
from memwell.records import Filter, Memory, Scope
from memwell.storage import conflicts, memories, missing_cues, reports, webhooks
from memwell.storage.engine import Transaction
from memwell.text.passages import snippet
from memwell.text.training_pairs import gives_reason

if TYPE_CHECKING:
    from memwell.graph.entity_graph import EntityGraph

Limit = Annotated[int, between(1, 100, 20)]


class Health(Reply):
    status: Literal["ok", "attention"]
    memories: dict[str, int]
    conflicts: dict[Literal["unresolved"], int]
    cases: dict[str, int]
    webhooks: dict[str, int]
    attention_reasons: list[str]


@operation("memory_health", Effect.READ, tool_set="full")
def health(context: Context, *, scope: Scope | None = None, namespace: Name | None = None) -> Health:
    """Get one verdict on the store, ok or attention, with counts and reasons. memory_insights has the details."""
    wanted = top_level(scope, namespace)
    with context.snapshot() as tx:
        counts, unresolved = reports.condition_counts(tx, wanted), len(conflicts.unresolved(tx, wanted))
        hooks = webhooks.tally(tx, namespace)
        cases = Counter(case.kind for case in open_cases.recorded(tx, wanted))
    troubles = {
        "Unresolved conflicts: {}. See memory_insights.": unresolved,
        "Stale memories: {}. See memory_revalidate.": counts["stale"],
        "Earlier merges of two different texts: {}. Run `memwell review`.": cases["earlier_merge"],
        "Clashes between a vault file and its memory: {}. Run `memwell review`.": cases["vault_clash"],
        "Memories that were both forgotten and corrected: {}. Run `memwell review`.": cases["forgotten_and_edited"],
        "Webhook deliveries that were given up: {}.": hooks["dead"],
        "Webhook targets that are paused after failures: {}.": hooks["circuit_open"],
    }
    reasons = [reason.format(count) for reason, count in troubles.items() if count]
    return {
        "status": "attention" if reasons else "ok",
        "memories": counts,
        "conflicts": {"unresolved": unresolved},
        "cases": {kind: cases[kind] for kind in open_cases.RECORDED_KINDS},
        "webhooks": hooks,
        "attention_reasons": reasons,
    }


class Insight(TypedDict):
    type: str
    insight: str
    evidence: str
    memory_id: NotRequired[str]
    earlier_id: NotRequired[str]
    later_id: NotRequired[str]


class Insights(Reply):
    insights: list[Insight]
    count: int
    message: NotRequired[str]


@operation("memory_insights", Effect.READ, tool_set="core", rest="GET /api/insights")
def insights(
    context: Context,
    *,
    scope: Scope | None = None,
    namespace: Name | None = None,
    limit: Limit = 20,
    without_cues: bool | None = None,
) -> Insights:
    """List conflicts, review cases, stale memories and gaps, or memories `without_cues`."""
    wanted = top_level(scope, namespace)
    if without_cues:
        context.store.usage.flush()
        with context.snapshot() as tx:
            found = list(_lacking_cues(tx, wanted, limit))
        return {"insights": found, "count": len(found)}
    with context.graph() as graph:
        found = list(islice(_insights(graph, wanted, limit), limit))
    result: Insights = {"insights": found, "count": len(found)}
    return result if found else {**result, "message": "Nothing needs attention."}


def _lacking_cues(tx: Transaction, wanted: Filter, limit: int) -> Iterator[Insight]:
    """The evidence is the start of the text, so that cues can be written without reading each memory."""
    for memory in missing_cues.most_used(tx, wanted, limit):
        yield {
            "type": "no_cues",
            "insight": f'"{memory.label}" has no `recall_when`.',
            "evidence": snippet(memory.content, (0, len(memory.content))),
            "memory_id": memory.id,
        }


def _insights(graph: "EntityGraph", wanted: Filter, limit: int) -> Iterator[Insight]:
    tx = graph.tx

    def about(memory: Memory, type: str, insight: str, evidence: str = "") -> Insight:
        insight, evidence = f'"{memory.line}" {insight}', f"{evidence}memory_id={memory.id}"
        return {"type": type, "insight": insight, "evidence": evidence, "memory_id": memory.id}

    for conflict in conflicts.unresolved(tx, wanted)[:limit]:
        sides = memories.by_key(tx, [conflict.earlier, conflict.later])
        earlier, later = sides[conflict.earlier], sides[conflict.later]
        verb = "change" if conflict.type == "contradicted" else "restate"
        yield {
            "type": "unresolved_conflict",
            "insight": f'"{later.line}" seems to {verb} "{earlier.line}".',
            "evidence": f"conflict_id={conflict.id}",
            "earlier_id": earlier.id,
            "later_id": later.id,
        }
    for case in open_cases.recorded(tx, wanted):
        insight = f"needs a verdict in `memwell review`. {case.description}"
        yield about(case.memories[0], case.kind, insight, f"case_id={case.id}, ")
    for memory in memories.page(tx, wanted._replace(is_stale=True), limit):
        yield about(memory, "stale", "rests on a memory that has changed since.")
    for lead in leads(graph, wanted):
        yield {"type": lead.type, "insight": lead.finding, "evidence": lead.evidence}
    for key, count in conflicts.most_contested(tx, wanted, FEW):
        memory = memories.by_key(tx, [key])[key]
        yield about(memory, "most_contradicted", f"has been in {count} conflicts.", f"conflict_count={count}, ")
    unexplained = (one for one in reports.decisions_without_evidence(tx, wanted, 100) if not gives_reason(one.content))
    for memory in sorted(unexplained, key=lambda one: -one.importance_score)[:FEW]:
        yield about(memory, "no_evidence_decision", "is a decision that gives no reason.")


class Question(TypedDict):
    question: str
    type: str
    evidence: str


class Questions(Reply):
    questions: list[Question]
    count: int
    message: NotRequired[str]


@operation("memory_questions", Effect.READ, tool_set="full")
def questions(
    context: Context, *, scope: Scope | None = None, namespace: Name | None = None, limit: Limit = 20
) -> Questions:
    """List what is worth confirming or writing down next: repeated incidents, gaps, stale notes and duplicates."""
    wait_for_links(context)
    context.store.usage.flush()
    with context.graph() as graph:
        asked = _questions(graph, top_level(scope, namespace), context.settings.similarity_threshold)
        found: list[Question] = [
            {"question": text, "type": type, "evidence": why} for type, text, why in islice(asked, limit)
        ]
    result: Questions = {"questions": found, "count": len(found)}
    return result if found else {**result, "message": "There is nothing worth asking."}


def _questions(graph: "EntityGraph", wanted: Filter, threshold: float) -> Iterator[tuple[str, str, str]]:
    for lead in leads(graph, wanted):
        yield lead.type, lead.question, lead.evidence
    for memory in memories.page(graph.tx, wanted._replace(is_stale=True), FEW, sort_by="importance_score"):
        yield "stale", f'Does "{memory.line}" still hold, now that a source has changed?', f"memory_id={memory.id}"
    for one, other in islice(close_pairs(graph.tx, wanted, threshold), FEW):
        yield (
            "duplicate",
            f'Do "{one.line}" and "{other.line}" say the same?',
            f"memory_id={one.id}, other_id={other.id}",
        )


class HotMemory(TypedDict):
    id: str
    title: str | None
    label: NotRequired[str]


class Tiers(Reply):
    counts: dict[str, int]
    total: int
    hot_memories: list[HotMemory]


@operation("memory_tiers", Effect.READ, tool_set="full")
def tiers(context: Context, *, scope: Scope | None = None, namespace: Name | None = None) -> Tiers:
    """Count memories by how much they are used (hot, recall, archival), and name the hottest."""
    wanted = top_level(scope, namespace)
    with context.read() as tx:
        counts, hottest = reports.tiers(tx, wanted), reports.hottest(tx, wanted, 20)
    hot: list[HotMemory] = [{"id": memory.id, "title": memory.title, **label_if_untitled(memory)} for memory in hottest]
    return {"counts": counts, "total": sum(counts.values()), "hot_memories": hot}


class Attribution(Reply):
    by_agent: dict[str, int]
    by_author: dict[str, int]
    total: int


@operation("memory_attribution", Effect.READ, tool_set="full")
def attribution(context: Context, *, scope: Scope | None = None, namespace: Name | None = None) -> Attribution:
    """Count memories by the agent and by the author who wrote them."""
    wanted = top_level(scope, namespace)
    with context.snapshot() as tx:
        agents, authors = reports.writers(tx, wanted, "agent_id"), reports.writers(tx, wanted, "author")
    by_agent = {agent: count for agent, count in agents.items() if agent is not None}
    if unnamed := agents.get(None):
        by_agent["unattributed"] = by_agent.get("unattributed", 0) + unnamed
    by_author = {author: count for author, count in authors.items() if author is not None}
    return {"by_agent": by_agent, "by_author": by_author, "total": sum(agents.values())}
