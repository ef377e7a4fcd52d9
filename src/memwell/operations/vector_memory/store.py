"""Storing a memory."""

from collections.abc import Sequence
from typing import Annotated, Literal

from memwell.operations.core.context import Context
from memwell.operations.core.parameters import LongText, doc
from memwell.operations.core.registry import Effect
from memwell.operations.core.results import Reply
from memwell.operations.vector_memory import shared
from memwell.operations.vector_memory.shared import Refusal, tool
from memwell.operations.writing import changing, gate
from memwell.operations.writing.drafts import draft
from memwell.operations.writing.secrets import without_secrets
from memwell.records import Filter
from memwell.retrieval.tag_matching import CanonicalTags, nearest_category
from memwell.storage import conflicts, integer_ids, tagging, writes
from memwell.storage.integer_ids import Numbering
from memwell.text import categories, tags
from memwell.text.tags import cleaned


class StoredMemory(Reply):
    memory_id: int
    content_preview: str
    category: str
    tags: list[str]
    created_at: str


class NotStored(Reply):
    success: Literal[False]
    message: str
    memory_id: int | None


@tool("store_memory", Effect.WRITE, failure="Storage failed")
def store(
    context: Context,
    content: Annotated[LongText, doc("One self-contained fact, with its reason")],
    category: Annotated[LongText, doc(f"One of {', '.join(categories.ANCHORS)}")] = categories.OTHER,
    tags: Annotated[list[LongText], doc("Up to 10, such as postgresql or type:bug")] | None = None,
) -> StoredMemory | NotStored:
    """Remember a solution, decision or lesson that a later session will need.

    A tag that means the same as an earlier one takes its spelling. The same text is never stored twice.
    """
    if not (content := cleaned(content)):
        raise Refusal("Security validation failed", "`content` is empty. Nothing was stored.")
    spelt = valid_tags(context, tags or ())
    forms = canonical_forms(context, spelt)
    category = category_of(context, category)
    scope, namespace = shared.place(context, claim=True)
    fields = {"document_type": categories.as_type(category), "tags": [forms.get(tag, tag) for tag in spelt]}
    examined = gate.examine(context, draft(context, content, scope, namespace, **fields))
    prepared, new = examined.prepared, examined.prepared.memory
    holding, limit = shared.holding(context), context.settings.memory_limit
    with context.write() as tx:
        if same := integer_ids.with_text(tx, new.content, Filter(namespaces=(namespace, ""), top_level=True)):
            id = integer_ids.numberings(tx, [same])[same.key].number
            if added := [tag for tag in new.tags if tag not in same.tags]:
                changing.edit(context, tx, same, {"tags": (*same.tags, *added)}, seen=None)
                context.warn(f"Memory {id} has this text already, and gained the tags {', '.join(added)}.")
            return {"success": False, "message": "Memory already exists", "memory_id": id}
        if integer_ids.has_at_least(tx, holding, limit):
            message = (
                f"Memory limit reached ({integer_ids.count(tx, holding)}/{limit}). "
                f"Make room with clear_old_memories and a `max_to_keep` below {limit}, or raise --memory-limit."
            )
            return {"success": False, "message": message, "memory_id": None}
        memory = writes.insert(tx, new, prepared, numbering=Numbering(is_vector=True))
        tagging.count_uses(tx, memory, set(forms.values()) & set(memory.tags))
        record = shared.records(tx, [memory])[memory.key]
        for found in gate.still_true(tx, examined.findings):
            if found.conflict:
                conflicts.save(tx, found.memory, memory, found.conflict, found.description)
                number = integer_ids.numberings(tx, [found.memory])[found.memory.key].number
                context.warn(
                    f'{found.description} See memory {number} ("{found.memory.label}"). '
                    "If that is outdated, remove it with delete_by_memory_id."
                )
    for tag in spelt:
        if forms.get(tag, tag) != tag:
            context.warn(f"The tag `{tag}` was stored as `{forms[tag]}`, an earlier tag that is much like it.")
    return {
        "memory_id": record["id"],
        "content_preview": shared.preview(memory.content),
        "category": record["category"],
        "tags": record["tags"],
        "created_at": record["created_at"],
    }


def category_of(context: Context, given: str) -> str:
    name = tags.cleaned(given).lower()
    if known := categories.by_name(name):
        return known
    consequence = "The category could not be compared with the nine, so `other` was used."
    with context.without_model_on_failure(consequence):
        if context.embedder:
            embedder = context.store.indexer.tag_embedder(wait_for_download=context.wait_for_downloads)
            return nearest_category(embedder, name)
        context.warn(consequence)
    return categories.OTHER


def valid_tags(context: Context, given: Sequence[str]) -> list[str]:
    """The tags as they can be stored. Each one that is cut or dropped gives a warning."""
    if len(given) > tags.MOST_TAGS:
        context.warn(f"A memory takes {tags.MOST_TAGS} tags, so the last {len(given) - tags.MOST_TAGS} were dropped.")
    valid = []
    # In lower case or cut short, a secret would no longer be recognised.
    for tag in map(tags.spelling, without_secrets(context, list(map(tags.cleaned, given[: tags.MOST_TAGS])))):
        short = tag[: tags.LONGEST_TAG].rstrip()
        if not tags.is_allowed(short):
            context.warn(f"The tag `{short}` was dropped: before a colon goes one of {', '.join(tags.PREFIXES)}.")
        elif short:
            valid.append(short)
            if short != tag:
                context.warn(f"The tag `{short}` was cut to {tags.LONGEST_TAG} characters.")
    return list(dict.fromkeys(valid))


def canonical_forms(context: Context, spelt: Sequence[str]) -> dict[str, str]:
    """The canonical tag for each. Without the model, new tags are left out, so that a later merge can find them."""
    if not spelt:
        return {}
    with context.snapshot() as tx:
        known = tagging.frequencies(tx, among=spelt)
        new = [tag for tag in spelt if tag not in known]
        canonical = sorted(tagging.frequencies(tx)) if new else []
    forms = {tag: tag for tag in known}
    if new and context.embedder:
        with context.without_model_on_failure("New tags were not merged."):
            embedder = context.store.indexer.tag_embedder(wait_for_download=context.wait_for_downloads)
            forms |= CanonicalTags(embedder, canonical).absorb(new)
    return forms
