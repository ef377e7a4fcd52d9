"""Storing what the review of a session's transcript proposes."""

from typing import Annotated

from pydantic import Field

from memwell.operations.core.context import Context
from memwell.operations.core.parameters import Content, Line, LongText, Name, Share
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import Reply
from memwell.operations.tools.lessons import store_or_corroborate
from memwell.operations.writing.drafts import draft
from memwell.operations.writing.secrets import without_secrets
from memwell.records import LearningCategory, Scope
from memwell.text.cues import fitted

_CONFIDENCE = 0.6


class Learned(Reply):
    # The ids of new memories. It is empty if the text only corroborates an old one.
    stored: list[str]


@operation("store_reviewed_learning", Effect.WRITE)
def store_reviewed_learning(
    context: Context,
    title: Line,
    content: Content,
    category: LearningCategory,
    session: Line,
    *,
    scope: Scope | None = None,
    namespace: Name | None = None,
    recall_when: Annotated[list[LongText], Field(max_length=100)] | None = None,
    confidence: Share = _CONFIDENCE,
) -> Learned:
    new = draft(
        context,
        content,
        scope,
        namespace,
        title=title,
        # Secrets go first, since half of one would no longer be recognised.
        recall_when=fitted(without_secrets(context, recall_when or [])),
        tags=["auto-extracted", category],
        document_type=category,
        source=f"session-{session}",
        provenance="learning_extraction",
        confidence_score=confidence,
        metadata={"learning_type": category, "extraction_confidence": confidence, "corroboration_count": 0},
    )
    return {"stored": store_or_corroborate(context, new)}
