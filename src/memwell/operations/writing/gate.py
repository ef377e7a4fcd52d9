"""The write gate: look around, decide, and carry the decision out in one transaction."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple, NotRequired

from typing_extensions import TypedDict

from memwell.errors import NotFound
from memwell.operations.core.context import Context
from memwell.operations.core.results import (
    FieldChange,
    MemoryRecord,
    Reply,
    compact_json,
    field_changes,
    memory_record,
)
from memwell.operations.writing import changing
from memwell.operations.writing.code_ties import inherited, warn_of_idle_hold, with_code_state
from memwell.operations.writing.secrets import redacted
from memwell.records import ACCESS_LEVELS, MAX_CUES, ConflictType, Memory
from memwell.retrieval.neighbours import PLAUSIBLE, Neighbour, surroundings
from memwell.storage import conflicts, memories, writes
from memwell.storage.engine import Transaction
from memwell.storage.filters import LIVE
from memwell.storage.usage import Access, save_accesses
from memwell.storage.writes import Prepared
from memwell.text.cues import joined, tidied
from memwell.trust import claims
from memwell.trust.conflicts import Comparison, compare, statement
from memwell.trust.write_decision import Decision, JudgedNeighbour, Operation, Policy, decide

_SIMILAR = 3
_SINGLE_VALUES = (
    "title",
    "trigger",
    "document_type",
    "source",
    "department",
    "verification_tier",
    "verification_detail",
)


class FlaggedConflict(TypedDict):
    type: ConflictType
    existing_memory_id: str
    overlap_score: float
    description: str


class SimilarMemory(TypedDict):
    id: str
    title: str | None
    snippet: str
    may_conflict: bool


class Remarks(TypedDict, total=False):
    """What a caller should know about the memories that were there before."""

    conflicts: list[FlaggedConflict]
    similar: list[SimilarMemory]
    changed: dict[str, FieldChange]


class StoreResult(Reply, Remarks):
    stored: bool
    memory: MemoryRecord
    operation: Operation
    operation_reason: str
    superseded: NotRequired[list[str]]
    superseded_nothing: NotRequired[bool]
    no_project: NotRequired[str]


class Examined(NamedTuple):
    prepared: Prepared
    findings: list[JudgedNeighbour]
    # The index data of the memory that is repeated, if it gains cues.
    repeated: Prepared | None = None


class Admission(NamedTuple):
    decision: Decision
    memory: Memory
    findings: list[JudgedNeighbour]
    retired: list[str]
    # What the call has changed in a memory that was there before.
    changed: dict[str, FieldChange]

    @property
    def is_stored(self) -> bool:
        return self.decision.operation != "NOOP"


def admit(
    context: Context,
    new: Memory,
    supersedes: Sequence[str] = (),
    policy: Policy = "add",
    stated: Collection[str] = (),
    along: Callable[[Transaction, Memory], None] | None = None,
) -> StoreResult:
    """Store `new`. `stated` names the fields that the caller gave, as against those that have their default.

    `along` writes more about the memory that has the text in the end, in the same transaction.
    """
    examined = examine(context, new, supersedes)
    if supersedes or policy == "supersede":
        examined = _with_inherited_ties(context, examined, supersedes, policy, stated)
    with context.write() as tx:
        admission = carry_out(context, tx, examined, supersedes, policy, stated)
        if along and admission.memory.content == examined.prepared.memory.content:
            along(tx, admission.memory)
    warn_of_idle_hold(context, admission.memory)
    result: StoreResult = {
        "stored": admission.is_stored,
        "memory": memory_record(admission.memory),
        "operation": admission.decision.operation,
        "operation_reason": admission.decision.reason,
    }
    result = {**result, **report(context, admission)}
    if admission.retired:
        result["superseded"] = admission.retired
    elif supersedes or policy == "supersede":
        result["superseded_nothing"] = True
    return result


def examine(context: Context, new: Memory, supersedes: Sequence[str] = ()) -> Examined:
    """All that needs a model, and so must be done before the write lock is taken."""
    new = with_code_state(context, redacted(context, new))
    embedder = context.embedder
    preparing = context.in_other_thread(lambda: context.prepare([new])[0])

    def once_embedded() -> Prepared:
        # The comparison needs this and keeps it, so it is done while the model works.
        claims.read_note(statement(new, ""), new.title or "")
        return preparing.result()

    with context.snapshot() as tx:
        nearby, similar = surroundings(tx, new, once_embedded, embedder)
        prepared = preparing.result()
        repeat = memories.repeat_of(tx, new)
        settled = {memory.key for memory in (*resolve(tx, supersedes), *filter(None, [repeat]))}
        standing = conflicts.unresolved(tx, keys=[repeat.key]) if repeat else []
    nearby = [near for near in nearby if near.memory.key not in settled][:_SIMILAR]
    if repeat is None:
        return Examined(prepared._replace(similar=similar), judge(context, new, nearby))
    # A repeat was judged when it was first stored, and what has been settled since stays settled.
    known = {key: (open.type, open.description) for open in standing for key in (open.earlier, open.later)}
    findings = [
        JudgedNeighbour(near.memory, near.snippet, near.cosine or 0.0, *known.get(near.memory.key, (None, "")))
        for near in nearby
        if near.memory.key in known or near.relevance >= PLAUSIBLE
    ]
    gained = {"recall_when": joined(repeat.recall_when, new.recall_when)}
    return Examined(prepared, findings, changing.prepare(context, repeat, gained))


def _with_inherited_ties(
    context: Context, examined: Examined, supersedes: Sequence[str], policy: Policy, stated_ties: Collection[str]
) -> Examined:
    """With the ties of what it is about to replace. That reads the project's files, so it precedes the lock too."""
    new = examined.prepared.memory
    with context.snapshot() as tx:
        outdated, repeat = resolve(tx, supersedes), memories.repeat_of(tx, new)
    if repeat and not outdated:
        return examined
    # The memory that is repeated comes first, so that it keeps its own trigger.
    first = decide(new, policy, repeat, bool(outdated), examined.findings).target
    if ties := inherited(new, filter(None, [first, *outdated]), stated_ties):
        new = with_code_state(context, new._replace(**ties), finds_paths=False)
    if "recall_when" in ties:
        return examined._replace(prepared=context.prepare([new])[0]._replace(similar=examined.prepared.similar))
    return examined._replace(prepared=examined.prepared._replace(memory=new))


def carry_out(
    context: Context,
    tx: Transaction,
    examined: Examined,
    supersedes: Sequence[str] = (),
    policy: Policy = "add",
    stated: Collection[str] = (),
) -> Admission:
    prepared, new = examined.prepared, examined.prepared.memory
    outdated = resolve(tx, supersedes)
    repeat = memories.repeat_of(tx, new)
    findings = still_true(tx, examined.findings)
    decision = decide(new, policy, repeat, bool(outdated), findings)
    editor = new.author
    before: Memory | None = None
    match decision.operation, decision.target:
        case "NOOP", Memory() as old if repeat:
            before = old
            # A repeat counts as saying it again now.
            changes = _additions(tx, old, new, stated) | {"asserted_at": tx.now}
            memory = changing.edit(
                context, tx, old, changes, seen=old.version, editor=editor, prepared=examined.repeated
            )
            save_accesses(tx, [Access(memory.key, memory.id, "repeat", tx.now)])
        case "NOOP", Memory() as memory:
            pass
        case "UPDATE", Memory() as old:
            before = old
            changes = _rewritten(tx, old, new, stated)
            memory = changing.edit(context, tx, old, changes, seen=old.version, editor=editor, prepared=prepared)
        case _, target:
            memory = writes.insert(tx, new, prepared)
            outdated += filter(None, [target])
    if before:
        _warn_of_fields_kept(context, memory, new, stated)
        if len(tidied(before.recall_when + new.recall_when)) > MAX_CUES:
            context.warn(f"A memory has at most {MAX_CUES} cues, so its oldest gave way. Its last version has them.")
    memory, retired = changing.supersede(context, tx, memory, outdated, stated)
    if decision.operation != "NOOP":
        for found in findings:
            if found.conflict and found.memory.id not in (memory.id, *retired):
                conflicts.save(tx, found.memory, memory, found.conflict, found.description)
    elif repeat:
        findings = [found for found in findings if found.memory.key != repeat.key]
    return Admission(decision, memory, findings, retired, field_changes(before, memory) if before else {})


def report(context: Context, admission: Admission) -> Remarks:
    """What the caller should know of the neighbours, with a warning for each conflict that is left standing."""
    memory = admission.memory
    standing = [found for found in admission.findings if found.memory.id not in (memory.id, *admission.retired)]
    for found in standing:
        if found.conflict and admission.is_stored:
            context.warn(
                f'{found.description} See {found.memory.id} ("{found.memory.label}"). If that is outdated, call '
                f"memory_update on {memory.id} with its id in `supersedes`; if both are true, in `coexists_with`."
            )
    remarks: Remarks = {}
    for found in admission.findings:
        if found.conflict:
            remarks.setdefault("conflicts", []).append(
                {
                    "type": found.conflict,
                    "existing_memory_id": found.memory.id,
                    "overlap_score": round(found.closeness, 4),
                    "description": found.description,
                }
            )
    for found in standing:
        remarks.setdefault("similar", []).append(
            {
                "id": found.memory.id,
                "title": found.memory.title,
                "snippet": found.snippet,
                "may_conflict": found.conflict == "contradicted",
            }
        )
    if admission.changed:
        remarks["changed"] = admission.changed
    return remarks


def resolve(tx: Transaction, ids: Sequence[str]) -> list[Memory]:
    """The memories that `ids` name, each once. One unknown id fails the whole call."""
    found = {}
    for id in ids:
        memory = memories.find(tx, id)
        if memory is None:
            raise NotFound(f"Memory not found: {id}. Nothing was written; search for the right id and try again.")
        found[memory.key] = memory
    return list(found.values())


def still_true(tx: Transaction, findings: Sequence[JudgedNeighbour]) -> list[JudgedNeighbour]:
    """Another writer may have edited or retired a neighbour since it was judged."""
    present = memories.by_key(tx, [found.memory.key for found in findings], LIVE) if findings else {}
    return [
        found._replace(memory=memory)
        for found in findings
        if (memory := present.get(found.memory.key)) and memory.content == found.memory.content
    ]


def _additions(tx: Transaction, old: Memory, new: Memory, stated: Collection[str]) -> dict[str, Any]:
    """What a call brings to the memory that is there: lists grow, and a single value that it states wins."""
    has_expired = old.has_expired(tx.now)
    # Saying it again vouches for the files that this call names, and for no others.
    checksums = (old.code or {}).get("checksums", {}) | (new.code or {}).get("checksums", {})
    changes = {
        "tags": tuple(dict.fromkeys(old.tags + new.tags)),
        "recall_when": joined(old.recall_when, new.recall_when),
        "files": tuple(dict.fromkeys(old.files + new.files)),
        "metadata": (old.metadata or {}) | (new.metadata or {}),
        "hold": new.hold or old.hold,
        "code": new.code | ({"checksums": checksums} if checksums else {}) if new.code else old.code,
        "expires_at": new.expires_at if new.expires_at is not None or has_expired else old.expires_at,
        # With a key, the write path decides who the author is, and keeps the name that was given.
        "author": (new.author or old.author) if tx.principal else (old.author or new.author),
    }
    changes |= {name: value for name in _SINGLE_VALUES if (value := getattr(new, name))}
    changes |= {name: getattr(new, name) for name in ("volatility", "language", "agent_id") if name in stated}
    if new.importance_is_fixed:
        changes |= {"importance_score": new.importance_score, "importance_is_fixed": True}
    if "access_level" in stated:
        changes["access_level"] = max(old.access_level, new.access_level, key=ACCESS_LEVELS.index)
    return changes


def _rewritten(tx: Transaction, old: Memory, new: Memory, stated: Collection[str]) -> dict[str, Any]:
    # The new text was never said to be public, nor verified like the old.
    replaced = ("content", "volatility", "verification_tier", "verification_detail")
    return _additions(tx, old, new, {*stated, "access_level"}) | {name: getattr(new, name) for name in replaced}


def _warn_of_fields_kept(context: Context, memory: Memory, new: Memory, stated: Collection[str]) -> None:
    """Storing never shows a memory to more people, lifts its hold or replaces its author."""
    for name in ("access_level", "hold") if context.caller.principal else ("access_level", "hold", "author"):
        kept, given = getattr(memory, name), getattr(new, name)
        if name in stated and given != kept:
            context.warn(f"`{name}` stays {compact_json(kept)}. Storing a fact again does not change it.")


_WITHOUT_VECTORS = 0.6


def judge(context: Context, new: Memory, neighbours: Sequence[Neighbour]) -> list[JudgedNeighbour]:
    compared = []
    for near in neighbours:
        closeness = min(_WITHOUT_VECTORS, near.relevance) if near.cosine is None else near.cosine
        texts = statement(near.memory, near.snippet), statement(new, near.snippet)
        is_exempt = new.is_agent_state or near.memory.is_agent_state
        titles = near.memory.title or "", new.title or ""
        compared.append((near, closeness, texts, Comparison() if is_exempt else compare(*texts, closeness, *titles)))
    doubtful = [texts for _, _, texts, comparison in compared if comparison.suspected]
    inferred = dict(zip(doubtful, (context.infer(doubtful) if doubtful else None) or (), strict=False))
    findings = []
    for near, closeness, texts, comparison in compared:
        found = JudgedNeighbour(near.memory, near.snippet, closeness, *comparison.verdict(inferred.get(texts)))
        if found.conflict or near.relevance >= PLAUSIBLE:
            findings.append(found)
    return findings
