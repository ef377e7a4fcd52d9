"""Listing tags, and merging those that mean the same, in any store."""

from collections import Counter
from collections.abc import Iterable, Mapping

from typing_extensions import TypedDict

from memwell.errors import InvalidInput, NotFound
from memwell.operations.core.context import Context
from memwell.operations.core.parameters import FilledName, Name, Share, top_level
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import Reply
from memwell.operations.writing import changing, undo
from memwell.retrieval.tag_matching import CanonicalTags
from memwell.storage import memories, tagging
from memwell.storage.engine import Transaction
from memwell.storage.tagging import Saved, Snapshot, Tagging
from memwell.text.tags import weight

TagChange = TypedDict("TagChange", {"from": str, "to": str, "affected_memories": int})


class TagUse(TypedDict):
    tag: str
    memories: int
    weight: float


class TagList(Reply):
    tags: list[TagUse]


class MergePreview(Reply):
    changes: list[TagChange]


class AppliedMerge(MergePreview):
    memories_updated: int


class UndoneMerge(Reply):
    memories_updated: int
    changed_since: int


def canonical_tags(context: Context, canonical: Iterable[str]) -> CanonicalTags:
    """It fails without the model, since an empty plan would say that there is nothing to merge."""
    return CanonicalTags(context.store.indexer.tag_embedder(wait_for_download=context.wait_for_downloads), canonical)


def merged(tags: Iterable[str], mapping: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(mapping.get(tag, tag) for tag in tags))


def affected(state: Iterable[Tagging], mapping: Mapping[str, str]) -> list[Saved]:
    return [Saved(key, tags, merged(tags, mapping)) for key, _, tags in state if not mapping.keys().isdisjoint(tags)]


def changes(mapping: Mapping[str, str], counts: Counter[str]) -> list[TagChange]:
    most_first = sorted(mapping, key=lambda tag: (-counts[tag], tag))
    return [{"from": tag, "to": mapping[tag], "affected_memories": counts[tag]} for tag in most_first]


def retag(
    context: Context, tx: Transaction, tags_by_key: Mapping[int, tuple[str, ...]], *, counts_tags: bool = True
) -> int:
    """Returns how many memories changed. In vector-memory-mcp, a merge leaves the frequencies as they are."""
    changed = 0
    for key, tags in tags_by_key.items():
        if (old := memories.by_key(tx, [key]).get(key)) and old.tags != tags:
            changing.edit(context, tx, old, {"tags": tags}, seen=None, counts_tags=counts_tags)
            changed += 1
    return changed


@operation("list_tags", Effect.READ, command="tags")
def list_tags(context: Context, *, namespace: Name | None = None) -> TagList:
    with context.snapshot() as tx:
        counts = tagging.in_use(tx, top_level(None, namespace))
    most_first = sorted(counts, key=lambda tag: (-counts[tag], tag))
    return {"tags": [{"tag": tag, "memories": counts[tag], "weight": weight(counts[tag])} for tag in most_first]}


def _plan(context: Context, namespace: str | None, threshold: float) -> tuple[dict[str, str], Counter[str]]:
    """A canonical spelling wins, and otherwise the one that more memories have."""
    with context.snapshot() as tx:
        counts, canonical = tagging.in_use(tx, top_level(None, namespace)), tagging.frequencies(tx).keys()
    strays = sorted(counts.keys() - canonical, key=lambda tag: (-counts[tag], tag != tag.lower(), len(tag), tag))
    outcome = canonical_tags(context, sorted(canonical)).absorb(strays, threshold) if strays else {}
    return {tag: kept for tag, kept in outcome.items() if tag != kept}, counts


@operation("preview_merge", Effect.READ, command="tags")
def preview_merge(context: Context, *, namespace: Name | None = None, threshold: Share = 0.0) -> MergePreview:
    return {"changes": changes(*_plan(context, namespace, threshold))}


@operation("apply_merge", Effect.WRITE, command="tags")
def apply_merge(context: Context, *, namespace: Name | None = None, threshold: Share = 0.0) -> AppliedMerge:
    return _apply(context, namespace, *_plan(context, namespace, threshold))


@operation("rename_tag", Effect.WRITE, command="tags")
def rename_tag(context: Context, *, old: FilledName, new: FilledName, namespace: Name | None = None) -> AppliedMerge:
    """If the new name is in use, the two tags become one."""
    with context.snapshot() as tx:
        counts = tagging.in_use(tx, top_level(None, namespace))
    mapping = {tag: new.strip() for tag in counts if tag.casefold() == old.strip().casefold()}
    if not mapping:
        raise NotFound(f"No memory has the tag {old}. `memwell tags` lists them.")
    return _apply(context, namespace, mapping, counts)


def _apply(context: Context, namespace: str | None, mapping: dict[str, str], counts: Counter[str]) -> AppliedMerge:
    with undo.recording(context, "Changed tags"), context.write() as tx:
        entries = affected(tagging.taggings(tx, top_level(None, namespace)), mapping)
        if entries:
            tagging.save(tx, Snapshot(None, "", len(entries), tx.now), entries)
        updated = retag(context, tx, {saved.key: saved.merged for saved in entries})
    return {"changes": changes(mapping, counts), "memories_updated": updated}


@operation("undo_merge", Effect.WRITE, command="tags")
def undo_merge(context: Context) -> UndoneMerge:
    """The latest merge that is not undone yet. Tags that someone has changed since then stay."""
    with context.write() as tx:
        if (stored := tagging.find(tx, None)) is None:
            raise InvalidInput("There is no merge to undo.")
        entries = tagging.differing(tx, stored)
        present = memories.by_key(tx, [saved.key for saved in entries])
        untouched = {key: tags for key, tags, after in entries if key in present and present[key].tags == after}
        restored = retag(context, tx, untouched)
        tagging.drop(tx, stored)
    return {"memories_updated": restored, "changed_since": len(present) - restored}
