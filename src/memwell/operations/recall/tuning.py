"""Trying a prompt to see what it would recall, and saying that a note did not help."""

from functools import partial
from typing import Any

from memwell.operations.core.context import Context
from memwell.operations.core.parameters import LongText, MemoryId, Name
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import Reply
from memwell.operations.recall.hooks import by_meaning
from memwell.operations.recall.team_receipts import Summary, summary
from memwell.operations.writing import undo
from memwell.recall import occasions, prompt
from memwell.recall.answering import answer
from memwell.recall.context import RecallContext
from memwell.recall.request import Event, Request
from memwell.records import Memory
from memwell.retrieval.evidence import SURE
from memwell.retrieval.query import read_query
from memwell.storage import index, memories, unhelpful
from memwell.storage.engine import Transaction
from memwell.storage.unhelpful import Occasion
from memwell.text.terms import ends_of, query_terms

_MOST_MISSED = 5
_LEAST_CONFIDENCE = 0.02


class Shown(Summary):
    shown: str
    reason: str
    tokens: int


class Missed(Summary):
    confidence: float
    reason: str


class Trial(Reply):
    # The project in which the prompt was tried. Without one, only the notes for every project count.
    namespace: str | None
    recalled: list[Shown]
    missed: list[Missed]
    tokens: int


@operation("try_prompt", Effect.READ, dashboard="POST /recalls/try", command="recalls")
def try_prompt(context: Context, *, text: LongText, namespace: Name | None = None) -> Trial:
    """The notes that a prompt would recall in a new session, and those that just miss. Nothing is recorded."""
    text = ends_of(text.strip())
    own = context.settings.default_namespace or context.project_namespace()
    settings = context.settings._replace(default_namespace=namespace or own)
    embedder = context.embedder if text else None
    query = read_query(text).embedded(embedder) if embedder else None
    with context.snapshot() as tx:
        is_usable = embedder and index.space(tx).admits(embedder.name, embedder.dimensions)
        matcher = partial(by_meaning, query) if query and is_usable else None
        recalling = RecallContext(tx, Request("prompt", text), settings, context.workspace)
        matches = prompt.matches(recalling, matcher) if query_terms(text) else []
        found = answer(recalling, lambda _: matches)
        shown = memories.by_id(tx, [id for id, _, _ in found.lines if id])
        recalled: list[Shown] = [
            {**summary(shown[id]), "shown": line, "reason": reason, "tokens": tokens}
            for (id, tokens, reason), line in zip(found.lines[1:], found.texts, strict=True)
            if id
        ]
        best = sorted(matches, key=lambda match: -match.confidence)[: _MOST_MISSED + len(shown)]
        near = memories.by_key(tx, [match.candidate.key for match in best])
        missed: list[Missed] = [
            {**summary(one), "confidence": round(match.confidence, 2), "reason": _why_not(recalling, one, match)}
            for match in best
            if (one := near[match.candidate.key]).id not in shown and match.confidence >= _LEAST_CONFIDENCE
        ]
    tokens = sum(cost for _, cost, _ in found.lines)
    where = recalling.namespace or None
    return {"namespace": where, "recalled": recalled, "missed": missed[:_MOST_MISSED], "tokens": tokens}


def _why_not(recalling: RecallContext, memory: Memory, match: prompt.Match) -> str:
    if memory.is_muted:
        return "It is muted."
    if recalling.is_unhelpful(memory):
        return "It was marked as not helpful for such prompts."
    if match.confidence < SURE:
        return f"Its confidence is {match.confidence:.2f}, and a note needs {SURE:.2f}."
    if recalling.rule_files.has(memory):
        return "The agent's rule files say this already."
    return "Better notes took the room."


class Marked(Reply):
    id: str
    action: str


@operation("mark_unhelpful", Effect.WRITE, dashboard="POST /memories/{id}/unhelpful", command="recalls")
def mark_unhelpful(
    context: Context, *, id: MemoryId, event: Event = "prompt", text: LongText = "", namespace: Name | None = None
) -> Marked:
    """Keep a memory out of what hooks show for such a prompt, command or path in this project."""
    with undo.recording(context, "Marked a memory as not helpful") as action, context.write() as tx:
        memory = memories.require(tx, id)
        leave_out(tx, memory, Occasion(namespace or "", event, memory.key, occasions.words_of(event, text)))
    return {"id": memory.id, "action": action}


def leave_out(tx: Transaction, memory: Memory, occasion: Occasion) -> None:
    if unhelpful.add(tx, occasion):
        undo.add_step(tx, "unhelpful", memory, occasion._asdict())


@undo.undoes("unhelpful")
def _let_back_in(context: Context, tx: Transaction, memory: Memory | None, detail: dict[str, Any]) -> None:
    unhelpful.remove(tx, Occasion(**detail))


class Cleared(Reply):
    cleared: int


@operation("clear_unhelpful", Effect.WRITE, dashboard="POST /memories/{id}/helpful")
def clear_unhelpful(context: Context, *, id: MemoryId) -> Cleared:
    """Let hooks show a memory wherever it was marked as not helpful, or had an exception."""
    with context.write() as tx:
        found = unhelpful.of_memory(tx, memories.require(tx, id).key)
        for occasion in found:
            unhelpful.remove(tx, occasion)
    return {"cleared": len(found)}
