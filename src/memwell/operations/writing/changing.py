"""The one edit and the one retire. Every route changes a memory through these, and they see to all that follows.

Here that is the check for a stale version, a document's chunks, ties and holds, core memory, conflicts and the user's
own notes. `storage.writes` adds the version, the index, links, staleness, the signature and the change log, which
feeds webhooks and the mirrored vault.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from memwell.errors import InvalidInput, VersionConflict
from memwell.operations.core.context import Context
from memwell.operations.core.results import compact_json, field_changes
from memwell.operations.writing import document_chunks, promoted_lessons
from memwell.operations.writing.code_ties import inherited, without_hold_if_changed
from memwell.operations.writing.secrets import without_secrets
from memwell.records import Memory, changed_fields
from memwell.storage import conflicts, index, links, memories, tagging, vault_files, versions, writes
from memwell.storage.engine import Transaction
from memwell.storage.writes import Prepared
from memwell.text import templates
from memwell.text.diffs import first_difference
from memwell.text.initial_scores import derive_volatility
from memwell.workspace.code import narrowed

# The fields in which an empty value and no value mean the same.
_NONE_IF_EMPTY = {"title", "trigger", "metadata", "verification_detail"}


def edit(
    context: Context,
    tx: Transaction,
    memory: Memory,
    changes: Mapping[str, Any],
    *,
    seen: int | None,
    editor: str | None = None,
    prepared: Prepared | None = None,
    recut: document_chunks.Recut | None = None,
    is_from_outside: bool = False,
    counts_tags: bool = True,
) -> Memory:
    """Apply `changes` to a memory that was read in this transaction, and return it as it is now.

    `seen` is the version that the caller saw, or None if it named none. `prepared` is the result of `prepare`, and
    `recut` the same for a document. Text that comes from outside, such as a file, may not hold an agent back.
    """
    check_version(tx, memory, seen)
    new = revised(memory, changes)
    if is_from_outside:
        new = without_hold_if_changed(memory, new)
    if memory.parent_id:
        new = _edited_chunk(context, memory, new)
    new = replace(context, tx, memory, new, editor=editor, prepared=prepared, recut=recut)
    if counts_tags and new.tags != memory.tags:
        tagging.follow_edit(tx, memory, new)
    is_reworded_here = new.content != memory.content and not (is_from_outside or recut or new.is_agent_state)
    if is_reworded_here and (words := templates.outdated_words(memory, new)):
        context.warn(
            f"The title still says «{' '.join(words[:10])}», which the text no longer does. Give a new `title`."
        )
    return new


def replace(
    context: Context,
    tx: Transaction,
    memory: Memory,
    new: Memory,
    *,
    editor: str | None,
    prepared: Prepared | None = None,
    recut: document_chunks.Recut | None = None,
) -> Memory:
    """Write `new` just as it is, and bring in step all that follows the memory."""
    new = writes.edit(tx, memory, new, prepared, editor)
    document_chunks.follow_edit(tx, memory, new, editor, recut)
    if new.version != memory.version:
        promoted_lessons.follow_edit(tx, memory, new)
        if vault_files.own_note(tx, new):
            context.edited_notes.append(new)
    return new


def retire(
    context: Context,
    tx: Transaction,
    memory: Memory,
    *,
    seen: int | None,
    replaced_by: Memory | None = None,
    stated_ties: Collection[str] = (),
    is_merge: bool = False,
) -> Memory | None:
    """End the validity of a live memory that was read in this transaction. `reinstate` undoes that.

    The memory that replaces it takes over its ties, except those that the caller has stated, and is returned.
    """
    check_version(tx, memory, seen)
    if memory.parent_id:
        context.warn(
            f"{memory.id} is a chunk. Its text stays in the document {memory.parent_id}, and is found again if an "
            "edit there changes this chunk. To be rid of the text, edit the document."
        )
    if replaced_by:
        replaced_by = _hand_on_ties(context, tx, memory, replaced_by, stated_ties)
        conflicts.resolve(tx, replaced_by, memory, "merge" if is_merge else "supersede")
        links.add(tx, "supersedes", [(replaced_by.key, memory.key, 1.0)])
    # On a chunk, this mark means that its document has been cut anew.
    is_superseded = replaced_by is not None and not memory.parent_id
    writes.retire(tx, memory, superseded=is_superseded, kind="forgotten" if is_merge else None)
    promoted_lessons.withdraw(tx, memory)
    return replaced_by


def supersede(
    context: Context, tx: Transaction, memory: Memory, outdated: Sequence[Memory], stated_ties: Collection[str] = ()
) -> tuple[Memory, list[str]]:
    """Retire those of `outdated` that are live in favour of `memory`. Returns it as it is now, and their ids."""
    retired = []
    for old in outdated:
        if old.is_live and old.id not in (memory.id, memory.parent_id) and old.parent_id != memory.id:
            memory = retire(context, tx, old, seen=old.version, replaced_by=memory, stated_ties=stated_ties) or memory
            retired.append(old.id)
    return memory, retired


def reinstate(context: Context, tx: Transaction, memory: Memory) -> Memory:
    """Make a retired memory live again. If what replaced it is live too, someone has to say which holds."""
    memory = writes.reinstate(tx, memory)
    pairs = [(memory, successor) for successor in _live_along_supersedes(tx, memory, "target")]
    pairs += [(predecessor, memory) for predecessor in _live_along_supersedes(tx, memory, "source")]
    for older, newer in pairs:
        if not conflicts.keeps_apart(tx, older, newer):
            conflicts.save(tx, older, newer, "contradicted", "A superseded memory was restored.")
            context.warn(f"{newer.id} had replaced {older.id}. Both are live, so the two are now in conflict.")
    return memory


def warn_of_own_note(context: Context, tx: Transaction, memory: Memory) -> None:
    if note := vault_files.own_note(tx, memory):
        context.warn(f"Your note {note.path} remains in its vault, and will be read again if it changes.")


def editor_named(context: Context, given: str | None) -> str | None:
    """The `editor` of a call that may name one. The version records a key's holder instead, and the caller is told."""
    given, principal = without_secrets(context, given), context.caller.principal
    if principal and given and given != principal:
        context.warn(
            f"The editor is recorded as {principal}, the name on this key. "
            "The version keeps the name that was given, as `given_editor`."
        )
    return given or principal or context.caller.editor


def check_version(tx: Transaction, memory: Memory, seen: int | None) -> None:
    """Refuse a write from someone who has not seen the present version, and show them what they missed."""
    if seen is None or seen == memory.version:
        return
    then = versions.visible_numbered(tx, memory, seen)
    editors = " and ".join(versions.editors_since(tx, memory, min(seen, memory.version))) or "someone else"
    changes = field_changes(then, memory) if then else {}
    told = [f"The memory {memory.id} is at version {memory.version}, not {seen}: {editors} has edited it."]
    for name, values in changes.items():
        before, after = (value if isinstance(value, str) else compact_json(value) for value in values.values())
        before, after = first_difference(before, after)
        told.append(f"`{name}` went from «{before}» to «{after}».")
    told.append("Nothing was changed. Read it again and repeat what you meant to do.")
    raise VersionConflict(" ".join(told), changes)


def revised(old: Memory, changes: Mapping[str, Any]) -> Memory:
    """`old` with the changes, and with what is derived from the changed fields brought up to date.

    What was read from a vault file stays in the metadata, unless the changes name it as `_vault`.
    """
    values = dict(changes)
    from_vault = values.pop("_vault", (old.metadata or {}).get("_vault"))
    metadata = {key: value for key, value in (values.get("metadata", old.metadata) or {}).items() if key != "_vault"}
    values["metadata"] = metadata | {"_vault": from_vault} if from_vault else metadata
    for name in values.keys() & _NONE_IF_EMPTY:
        values[name] = values[name] or None
    new = old._replace(**values)
    if new.content != old.content:
        if "volatility" not in changes:
            new = new._replace(volatility=derive_volatility(new.content, new.document_type))
        if new.title == old.title and not old.parent_id:
            new = new._replace(title=templates.title_after_edit(old, new.content))
    if new.code and new.files != old.files:
        new = new._replace(code=narrowed(new.code, new.files))
    return new


def prepare(context: Context, old: Memory, changes: Mapping[str, Any]) -> Prepared | None:
    """Embed an edited text. This runs a model, so call it before the write lock is taken."""
    new = revised(old, changes)
    if (new.title, new.content, new.recall_when) == (old.title, old.content, old.recall_when):
        return None
    with context.snapshot() as tx:
        is_searchable = index.is_searchable(tx, old)
    return context.prepare([new], earlier=old)[0] if is_searchable else None


def _edited_chunk(context: Context, old: Memory, new: Memory) -> Memory:
    """Chunks are cut anew whenever their document changes, so their text can only be changed there."""
    if new.content != old.content:
        raise InvalidInput(f"{old.id} is a chunk. Nothing was changed; edit its document, {old.parent_id}.")
    new = document_chunks.located(new, document_chunks.location_of(old))
    if old.superseded_at is not None and changed_fields(old, new):
        raise InvalidInput(
            f"{old.id} is an earlier chunk of {old.parent_id}, which has been cut anew. "
            "Nothing was changed; search for the present chunk, or edit the document."
        )
    if changed_fields(old, new):
        context.warn(
            f"{old.id} is a chunk, and keeps this change only until its own text changes. "
            f"For a lasting change, edit its document, {old.parent_id}."
        )
    return new


def _hand_on_ties(context: Context, tx: Transaction, old: Memory, heir: Memory, stated: Collection[str]) -> Memory:
    ties = inherited(heir, [old], stated)
    if "files" in ties and old.code:
        checksums = old.code.get("checksums", {}) | (heir.code or {}).get("checksums", {})
        ties["code"] = (heir.code or old.code) | {"checksums": checksums}
    if ties:
        heir = edit(context, tx, heir, ties, seen=heir.version)
    if old.trigger and old.trigger != heir.trigger and "trigger" not in stated:
        context.warn(f"No memory takes over the trigger `{old.trigger}` of {old.id}, so it no longer fires.")
    if old.files and old.namespace != heir.namespace and "files" not in stated:
        context.warn(f"The files of {old.id} were not handed on, because {heir.id} belongs to another namespace.")
    return heir


def _live_along_supersedes(tx: Transaction, memory: Memory, end: links.End) -> Iterator[Memory]:
    """The nearest live memories in one direction, past those that are retired."""
    seen, chain = {memory.id}, [memory]
    for retired in chain:
        for link in links.at(tx, retired, end):
            id = link.source_id if end == "target" else link.target_id
            if link.relation == "supersedes" and id not in seen:
                seen.add(id)
                other = memories.require(tx, id)
                if other.is_live:
                    yield other
                else:
                    chain.append(other)
