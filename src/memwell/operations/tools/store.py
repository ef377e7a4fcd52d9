"""Storing one fact."""

from typing import Annotated

from pydantic import Field

from memwell.operations.core.context import Context
from memwell.operations.core.parameters import (
    Content,
    Ids,
    Line,
    Metadata,
    Name,
    RecallWhen,
    Share,
    Tags,
    Time,
    doc,
    end_of,
)
from memwell.operations.core.registry import Effect, operation
from memwell.operations.writing import gate
from memwell.operations.writing.code_ties import Files, Hold, Trigger, relative
from memwell.operations.writing.declaring import NamedEntity, Relationship, record_entities
from memwell.operations.writing.drafts import draft
from memwell.operations.writing.secrets import without_secrets
from memwell.records import AccessLevel, Memory, Scope, VerificationTier, Volatility
from memwell.storage.engine import Transaction
from memwell.trust.write_decision import Policy

Supersedes = Annotated[Ids, doc("Ids to retire. This takes their files, trigger, hold and cues")]

_NO_PROJECT = (
    "The working folder is no project, so every project will see this memory. "
    "To keep a memory to one, work in its folder or give a namespace."
)


@operation("memory_store", Effect.WRITE, tool_set="core", command="add")
def store(
    context: Context,
    content: Annotated[Content, doc("One self-contained fact, with its reason")],
    *,
    title: Line | None = None,
    recall_when: RecallWhen | None = None,
    tags: Tags | None = None,
    supersedes: Supersedes | None = None,
    on_conflict: Annotated[
        Policy, doc("If it seems to change a memory: keep both (add), edit that, retire that, or store nothing")
    ] = "add",
    files: Files | None = None,
    trigger: Trigger | None = None,
    hold: Hold | None = None,
    scope: Annotated[Scope, doc("Default: this project. global and user hold everywhere")] | None = None,
    namespace: Annotated[Name, doc("Default: this project's")] | None = None,
    document_type: Annotated[Name, doc("Such as decision, incident, convention")] | None = None,
    source: Line | None = None,
    author: Name | None = None,
    department: Name | None = None,
    agent_id: Name | None = None,
    metadata: Metadata | None = None,
    access_level: Annotated[AccessLevel, doc("Default internal")] | None = None,
    language: Annotated[Name, doc("ISO 639-1")] = "en",
    expires_at: Time | None = None,
    importance_score: Share | None = None,
    volatility: Volatility | None = None,
    verification_tier: VerificationTier | None = None,
    verification_detail: Line | None = None,
    entities: Annotated[list[NamedEntity], Field(max_length=500), doc("People, teams and parts that it names")]
    | None = None,
    relationships: Annotated[list[Relationship], Field(max_length=1_000), doc("Between names in entities")]
    | None = None,
) -> gate.StoreResult:
    """Remember a decision, convention, fix or preference that a later session will need.

    Give `recall_when`. Repeats are harmless. In `similar`, `may_conflict` marks memories that this seems
    to change: if one is outdated, retire it with `supersedes`.
    """
    memory = draft(
        context,
        content,
        scope,
        namespace,
        title=title,
        recall_when=recall_when,
        tags=tags,
        files=relative(context, files or ()),
        trigger=trigger and trigger.strip(),
        hold=hold,
        document_type=document_type,
        source=source,
        author=author,
        department=department,
        agent_id=agent_id,
        metadata=metadata,
        access_level=access_level,
        language=language,
        expires_at=end_of(expires_at),
        importance_score=importance_score,
        volatility=volatility,
        verification_tier=verification_tier,
        verification_detail=verification_detail,
    )
    given = {
        "recall_when": recall_when,
        "files": files,
        "trigger": trigger,
        "hold": hold,
        "access_level": access_level,
        "volatility": volatility,
        "author": author or None,
        "agent_id": agent_id or None,
        "language": None if language in ("", "en") else language,
    }
    stated = [name for name, value in given.items() if value is not None]
    named, related = without_secrets(context, (entities or [], relationships or []))

    def declare(tx: Transaction, stored: Memory) -> None:
        record_entities(context, tx, stored.id, named, related)

    result = gate.admit(context, memory, supersedes or [], on_conflict, stated, declare if named or related else None)
    is_meant_for_all = (scope or context.settings.default_scope) in ("global", "user")
    if not (result["memory"]["namespace"] or is_meant_for_all or context.caller.is_remote):
        result["no_project"] = _NO_PROJECT
    return result
