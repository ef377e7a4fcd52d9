"""Storing a memory."""

from typing import Annotated

from memwell.operations.context import Context
from memwell.operations.drafts import draft
from memwell.operations.parameters import LongText, doc
from memwell.operations.registry import Effect
from memwell.operations.results import Result
from memwell.operations.secrets import redacted
from memwell.operations.vector import normalising, shared
from memwell.operations.vector.envelope import Refusal, tool
from memwell.records import Filter
from memwell.storage import numbers, vocabulary, writes
from memwell.storage.numbers import Numbering
from memwell.text import categories
from memwell.text.tags import cleaned


@tool("store_memory", Effect.WRITE, failure="Storage failed")
def store(
    context: Context,
    content: Annotated[LongText, doc("One self-contained fact, with its reason")],
    category: Annotated[LongText, doc(f"One of {', '.join(categories.ANCHORS)}")] = categories.OTHER,
    tags: Annotated[list[LongText], doc("Up to 10, such as postgresql or type:bug")] | None = None,
) -> Result:
    """Remember a solution, decision or lesson that a later session will need.

    A tag that means the same as an earlier one takes its spelling. The same text is never stored twice.
    """
    if not (content := cleaned(content)):
        raise Refusal("Security validation failed", "`content` is empty. Nothing was stored.")
    spelt = normalising.valid_tags(context, tags or ())
    forms = normalising.canonical_forms(context, spelt)
    category = normalising.category_of(context, category)
    scope, namespace = shared.place(context, claim=True)
    fields = {"document_type": categories.as_type(category), "tags": [forms.get(tag, tag) for tag in spelt]}
    new = redacted(context, draft(context, content, scope, namespace, **fields))
    (prepared,) = context.prepare([new])
    holding, limit = shared.holding(context), context.settings.memory_limit
    with context.write() as tx:
        if same := numbers.with_text(tx, new.content, Filter(namespaces=(namespace, ""), top_level=True)):
            id = numbers.of(tx, [same])[same.key].number
            return {"success": False, "message": "Memory already exists", "memory_id": id}
        if numbers.reaches(tx, holding, limit):
            message = (
                f"Memory limit reached ({numbers.count(tx, holding)}/{limit}). "
                "Make room with clear_old_memories, or raise --memory-limit."
            )
            return {"success": False, "message": message, "memory_id": None}
        memory = writes.insert(tx, new, prepared, numbering=Numbering(is_vector=True))
        vocabulary.count_uses(tx, memory, set(forms.values()) & set(memory.tags))
        record = shared.records(tx, [memory])[memory.key]
    for tag in spelt:
        if forms.get(tag, tag) != tag:
            context.warn(f"The tag `{tag}` was stored as `{forms[tag]}`, an earlier tag that is much like it.")
    return {"memory_id": record["id"], "content_preview": shared.preview(memory.content)} | {
        name: record[name] for name in ("category", "tags", "created_at")
    }
