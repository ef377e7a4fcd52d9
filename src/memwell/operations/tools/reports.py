"""Reports on the state of a store, and on what in it needs attention."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Literal, NotRequired

from typing_extensions import TypedDict

from memwell.operations.core.context import Context
from memwell.operations.core.finding import wait_for_links
from memwell.operations.core.parameters import Name, between, top_level
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import Reply
from memwell.operations.upkeep import open_cases
from memwell.operations.upkeep.merging import close_pairs
from memwell.records import Filter, Memory, Scope
from memwell.storage import conflicts, entities, links, memories, missing_cues, reports, webhooks
from memwell.storage.engine import Transaction
from memwell.text.passages import snippet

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


@operation("memory_insights", Effect.READ, tool_set="core", rest="GET /api/insights")
def insights(
    context: Context,
    *,
    scope: Scope | None = None,
    namespace: Name | None = None,
    limit: Limit = 20,
    without_cues: bool | None = None,
) -> Insights:
    """List conflicts, review cases and stale or doubtful memories, or those `without_cues`."""
    wanted = top_level(scope, namespace)
    if without_cues:
        context.store.usage.flush()
    with context.snapshot() as tx:
        found = list(islice((_lacking_cues if without_cues else _insights)(tx, wanted, limit), limit))
    return {"insights": found, "count": len(found)}


def _lacking_cues(tx: Transaction, wanted: Filter, limit: int) -> Iterator[Insight]:
    """The evidence is the start of the text, so that cues can be written without reading each memory."""
    for memory in missing_cues.most_used(tx, wanted, limit):
        yield {
            "type": "no_cues",
            "insight": f'"{memory.label}" has no `recall_when`.',
            "evidence": snippet(memory.content, (0, len(memory.content))),
            "memory_id": memory.id,
        }


def _insights(tx: Transaction, wanted: Filter, limit: int) -> Iterator[Insight]:
    def about(memory: Memory, type: str, insight: str, evidence: str = "") -> Insight:
        insight, evidence = f'"{memory.label}" {insight}', f"{evidence}memory_id={memory.id}"
        return {"type": type, "insight": insight, "evidence": evidence, "memory_id": memory.id}

    for conflict in conflicts.unresolved(tx, wanted)[:limit]:
        sides = memories.by_key(tx, [conflict.earlier, conflict.later])
        earlier, later = sides[conflict.earlier], sides[conflict.later]
        verb = "change" if conflict.type == "contradicted" else "restate"
        yield {
            "type": "unresolved_conflict",
            "insight": f'"{later.label}" seems to {verb} "{earlier.label}".',
            "evidence": f"conflict_id={conflict.id}",
            "earlier_id": earlier.id,
            "later_id": later.id,
        }
    for case in open_cases.recorded(tx, wanted):
        insight = f"needs a verdict in `memwell review`. {case.description}"
        yield about(case.memories[0], case.kind, insight, f"case_id={case.id}, ")
    for memory in memories.page(tx, wanted._replace(is_stale=True), limit):
        yield about(memory, "stale", "rests on a memory that has changed since.")
    for key, count in conflicts.most_contested(tx, wanted, limit):
        memory = memories.by_key(tx, [key])[key]
        yield about(memory, "most_contradicted", f"has been in {count} conflicts.", f"conflict_count={count}, ")
    for memory in reports.decisions_without_evidence(tx, wanted, limit):
        yield about(memory, "no_evidence_decision", "is a decision that is linked to no evidence.")


class Question(TypedDict):
    question: str
    type: str
    evidence: str


class Questions(Reply):
    questions: list[Question]
    count: int


@operation("memory_questions", Effect.READ, tool_set="full")
def questions(
    context: Context, *, scope: Scope | None = None, namespace: Name | None = None, limit: Limit = 20
) -> Questions:
    """List what is worth confirming or writing down next: doubtful links, gaps, stale notes, duplicates, orphans."""
    wait_for_links(context)
    with context.snapshot() as tx:
        asked = _questions(tx, top_level(scope, namespace), context.settings.similarity_threshold, limit)
        found: list[Question] = [
            {"question": text, "type": type, "evidence": why} for type, text, why in islice(asked, limit)
        ]
    return {"questions": found, "count": len(found)}


def _questions(tx: Transaction, wanted: Filter, threshold: float, limit: int) -> Iterator[tuple[str, str, str]]:
    for link in links.ambiguous(tx, wanted, limit):
        source, target = memories.require(tx, link.source_id), memories.require(tx, link.target_id)
        evidence = f"relation={link.relation}, source_kind={link.source_kind}"
        yield "verify", f'Is "{source.label}" really related to "{target.label}"?', evidence
    for name, mentions, linked in entities.neglected(tx, wanted, limit):
        evidence = f"mention_count={mentions}, linked_memories={linked}"
        yield "gap", f'"{name}" comes up often. What should be written down about it?', evidence
    for memory in memories.page(tx, wanted._replace(is_stale=True), limit):
        yield "stale", f'Does "{memory.label}" still hold, now that a source has changed?', f"memory_id={memory.id}"
    for one, other in islice(close_pairs(tx, wanted, threshold), limit):
        yield (
            "duplicate",
            f'Do "{one.label}" and "{other.label}" say the same?',
            f"memory_id={one.id}, other_id={other.id}",
        )
    for memory in reports.orphans(tx, wanted, limit):
        yield "orphan", f'What does "{memory.label}" relate to?', f"memory_id={memory.id}"


class HotMemory(TypedDict):
    id: str
    title: str | None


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
    hot: list[HotMemory] = [{"id": memory.id, "title": memory.title} for memory in hottest]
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
