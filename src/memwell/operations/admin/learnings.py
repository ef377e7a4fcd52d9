"""Storing what the review of a session's transcript proposes."""

from memwell.operations.core.context import Context
from memwell.operations.core.registry import Effect, local_operation
from memwell.operations.core.results import Reply
from memwell.operations.tools.lessons import store_or_corroborate
from memwell.operations.writing.drafts import draft
from memwell.operations.writing.secrets import without_secrets
from memwell.text.cues import fitted

_CONFIDENCE = 0.6


class Learned(Reply):
    # The ids of new memories. It is empty if the text only corroborates an old one.
    stored: list[str]


@local_operation("store_reviewed_learning", Effect.WRITE)
def store_reviewed_learning(
    context: Context,
    title: str,
    content: str,
    category: str,
    session: str,
    namespace: str | None = None,
    recall_when: list[str] | None = None,
) -> Learned:
    new = draft(
        context,
        content,
        None,
        namespace,
        title=title,
        # Secrets go first, since half of one would no longer be recognised.
        recall_when=fitted(without_secrets(context, recall_when or [])),
        tags=["auto-extracted", category],
        document_type=category,
        source=f"session-{session}",
        provenance="learning_extraction",
        confidence_score=_CONFIDENCE,
        metadata={"learning_type": category, "extraction_confidence": _CONFIDENCE, "corroboration_count": 0},
    )
    return {"stored": store_or_corroborate(context, new)}
