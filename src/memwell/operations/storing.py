"""Storing one fact."""

import uuid
from typing import Annotated

from memwell.operations import gate
from memwell.operations.context import Context
from memwell.operations.parameters import Content, Ids, Line, Metadata, Name, Share, Tags, Time, doc, end_of
from memwell.operations.registry import Effect, operation
from memwell.operations.results import Result
from memwell.records import AccessLevel, Memory, Scope, VerificationTier, Volatility
from memwell.text.traits import derive_volatility, initial_importance

Supersedes = Annotated[Ids, doc("Ids of the memories that this one replaces; they are retired")]


@operation("memory_store", Effect.WRITE)
def store(
    context: Context,
    content: Annotated[Content, doc("One self-contained fact, with its reason")],
    *,
    title: Line | None = None,
    tags: Tags | None = None,
    supersedes: Supersedes | None = None,
    scope: Annotated[Scope, doc("Default: this project. global and user hold in every project")] | None = None,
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
) -> Result:
    """Remember a decision, convention, fix or preference that a later session will need.

    Storing the same text twice is harmless. The result lists `similar` memories: if the new one
    makes any of them outdated, store it again with their ids in `supersedes`.
    """
    scope, namespace = context.place(scope, namespace)
    memory = Memory(
        id=str(uuid.uuid4()),
        content=content,
        title=title or None,
        tags=tuple(tags or ()),
        scope=scope,
        namespace=namespace,
        document_type=document_type or None,
        source=source or None,
        author=author or None,
        department=department or None,
        agent_id=agent_id or context.settings.agent_id,
        metadata=metadata or None,
        access_level=access_level or "internal",
        language=language or "en",
        expires_at=end_of(expires_at),
        importance_score=initial_importance(content) if importance_score is None else importance_score,
        importance_is_fixed=importance_score is not None,
        volatility=volatility or derive_volatility(content, document_type),
        verification_tier=verification_tier,
        verification_detail=verification_detail or None,
    )
    return gate.admit(context, memory, supersedes or [], stated_level=access_level)
