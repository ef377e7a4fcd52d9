"""Turning what was learned into memories: from an outline, or from a transcript."""

from typing import Annotated, get_args

from pydantic import Field
from typing_extensions import TypedDict

from memwell.errors import InvalidInput
from memwell.importers.transcripts import spoken_text
from memwell.operations.core.context import Context
from memwell.operations.core.parameters import (
    MAX_CONTENT,
    FilledName,
    Line,
    LongText,
    Name,
    RecallWhen,
    Share,
    Tags,
    doc,
)
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import (
    Reply,
)
from memwell.operations.writing import changing, gate
from memwell.operations.writing.drafts import draft, scrubbed
from memwell.operations.writing.promoted_lessons import corroboration
from memwell.records import AccessLevel, LearningCategory, Memory, Scope
from memwell.storage import memories, writes
from memwell.text import templates
from memwell.text.learnings import learnings_in
from memwell.trust.write_decision import Operation

MAX_TRANSCRIPT = 20_000_000


class Template(Reply):
    document_type: str
    template: str
    fields: list[str]
    known: bool


class LessonResult(Reply, gate.Remarks):
    stored: bool
    memory_id: str
    operation: Operation
    document_type: str
    template_known: bool
    fields_used: list[str]


class ExtractedLearning(TypedDict):
    type: LearningCategory
    title: str
    content: str
    tags: list[str]
    confidence: float


class ExtractionResult(Reply):
    learnings: list[ExtractedLearning]
    stored_count: int
    memory_ids: list[str]


@operation("memory_template", Effect.READ, tool_set="full")
def template(
    context: Context,
    document_type: Annotated[FilledName, doc("decision, incident, lesson, bug-fix, meeting, session or any other")],
) -> Template:
    """Get the outline for a kind of note, with the section names that memory_lesson takes."""
    sections, is_known = templates.sections_of(document_type)
    outline = templates.render(templates.fill(sections, {}))
    return {"document_type": document_type, "template": outline, "fields": list(sections), "known": is_known}


@operation("memory_lesson", Effect.WRITE, tool_set="full")
def lesson(
    context: Context,
    fields: Annotated[
        dict[Name, LongText | None],
        Field(max_length=100),
        doc("By section. lesson: what, why_it_matters, how_to_apply. incident: symptom, root_cause, fix, prevention"),
    ],
    *,
    document_type: FilledName = "lesson",
    title: Line | None = None,
    recall_when: RecallWhen | None = None,
    tags: Tags | None = None,
    scope: Scope | None = None,
    namespace: Name | None = None,
    department: Name | None = None,
    source: Line | None = None,
    access_level: AccessLevel | None = None,
    importance_score: Share | None = None,
) -> LessonResult:
    """Store a lesson, incident or decision in a fixed outline. The most useful lessons reach core memory."""
    document_type = document_type.strip().lower()
    sections, is_known = templates.sections_of(document_type)
    given, redactions = scrubbed(context, {name: text for name, text in fields.items() if text})
    filled = templates.fill(sections, given)
    content, first = templates.render(filled), next(filter(None, filled.values()), None)
    if first is None or len(content) > MAX_CONTENT:
        raise InvalidInput(f"`fields` must hold 1 to {MAX_CONTENT} characters, under: {', '.join(sections)}.")
    memory = draft(
        context,
        content,
        scope,
        namespace,
        title=title or templates.outline_title(document_type, content),
        recall_when=recall_when,
        tags=[*(tags or ()), document_type],
        document_type=document_type,
        department=department,
        source=source,
        access_level=access_level,
        importance_score=importance_score,
        metadata=redactions,
    )
    stored = gate.admit(context, memory, stated=["access_level"] if access_level else [])
    result: LessonResult = {
        "stored": stored["stored"],
        "memory_id": stored["memory"]["id"],
        "operation": stored["operation"],
        "document_type": document_type,
        "template_known": is_known,
        "fields_used": list(sections),
    }
    if "conflicts" in stored:
        result["conflicts"] = stored["conflicts"]
    if "similar" in stored:
        result["similar"] = stored["similar"]
    if "changed" in stored:
        result["changed"] = stored["changed"]
    return result


@operation("memory_extract_learnings", Effect.WRITE, tool_set="full")
def extract_learnings(
    context: Context,
    transcript: Annotated[str, Field(min_length=1, max_length=MAX_TRANSCRIPT), doc("Plain text or an agent's JSONL")],
    *,
    categories: list[LearningCategory] | None = None,
    auto_store: bool = True,
    tags: Tags | None = None,
    scope: Scope | None = None,
    namespace: Name | None = None,
    department: Name | None = None,
    source: Line | None = None,
) -> ExtractionResult:
    """Mine a transcript for up to 20 decisions, fixes and conventions, by cue phrases.

    It is rough: what you have learned yourself, write with memory_store.
    """
    found = learnings_in(spoken_text(transcript), categories or get_args(LearningCategory))
    # All are checked before any is stored, so that a refusal means that nothing was.
    clean = [scrubbed(context, learning.content) for learning in found]
    learnings: list[ExtractedLearning] = []
    ids: list[str] = []
    for learning, (content, redactions) in zip(found, clean, strict=True):
        all_tags = list(dict.fromkeys(["auto-extracted", learning.type, *(tags or ())]))
        title = templates.learning_title(content)
        learnings.append(
            {
                "type": learning.type,
                "title": title,
                "content": content,
                "tags": all_tags,
                "confidence": learning.confidence,
            }
        )
        if auto_store:
            noted = {"learning_type": learning.type, "extraction_confidence": learning.confidence}
            new = draft(
                context,
                content,
                scope,
                namespace,
                title=title,
                tags=all_tags,
                document_type=learning.type,
                department=department,
                source=source,
                provenance="learning_extraction",
                confidence_score=learning.confidence,
                metadata=noted | {"corroboration_count": 0} | redactions,
            )
            ids += store_or_corroborate(context, new)
    return {"learnings": learnings, "stored_count": len(ids), "memory_ids": ids}


def store_or_corroborate(context: Context, new: Memory) -> list[str]:
    """Only the same text corroborates a memory. One that merely resembles it may be a correction, and is stored."""
    examined = gate.examine(context, new)
    untitled = examined.prepared.memory._replace(title=None)
    with context.write() as tx:
        if old := memories.repeat_of(tx, untitled):
            counted = (old.metadata or {}) | {"corroboration_count": corroboration(old) + 1}
            old = writes.amend(tx, old, old._replace(metadata=counted))
            # Each review words its cues anew, so they would pile up if they were added to those that are there.
            cues = {"recall_when": old.recall_when or untitled.recall_when}
            changing.edit(context, tx, old, cues, seen=old.version, prepared=examined.repeated)
            return []
        admission = gate.carry_out(context, tx, examined)
    gate.report(context, admission)
    return [admission.memory.id]
