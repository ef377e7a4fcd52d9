"""The one write path. A row commits together with its version, index entry, links, signature and change."""

from typing import NamedTuple

from memwell.errors import NotPermitted
from memwell.records import ChangeKind, Envelope, Memory, Vectors, changed_fields
from memwell.storage import (
    actions,
    authorship,
    changes,
    derived_links,
    index,
    integer_ids,
    links,
    memories,
    tagging,
    versions,
)
from memwell.storage.derived_links import Similar
from memwell.storage.engine import Transaction, placeholders, to_json
from memwell.storage.filters import ANY_STATE
from memwell.text.entries import Entry
from memwell.text.sameness import fingerprint, folded

_COLUMNS = [*(name for name in Memory._fields if name != "key"), "fingerprint", "title_fingerprint"]
_INSERT = f"INSERT INTO memories ({', '.join(_COLUMNS)}) VALUES ({placeholders(_COLUMNS)}) RETURNING key"
_UPDATE = f"UPDATE memories SET {', '.join(f'{name} = :{name}' for name in _COLUMNS[1:])} WHERE key = :key"


class Prepared(NamedTuple):
    """Index data worked out before the write lock was taken, and the memory it was made for."""

    memory: Memory
    entry: Entry
    vectors: Vectors | None = None
    similar: Similar | None = None


def insert(
    tx: Transaction,
    memory: Memory,
    prepared: Prepared | None = None,
    *,
    searchable: bool = True,
    numbering: integer_ids.Numbering = integer_ids.NEXT,
) -> Memory:
    """Add a memory. One that comes without times is created now."""
    _check_permitted(tx, memory)
    memory = authorship.of_new(tx.principal, memory)
    created_at = memory.created_at or tx.now
    updated_at = memory.updated_at or created_at
    memory = memory._replace(
        created_at=created_at,
        updated_at=updated_at,
        asserted_at=updated_at,
        live_since=created_at,
        first_importance=memory.importance_score,
    )
    memory = _insert_row(tx, memory, numbering)
    if searchable:
        index.add(tx, memory, *_index_data(memory, prepared))
    if memory.parent_id is None:
        derived_links.connect(tx, memory, prepared.similar if prepared else None)
    _sign(tx, memory)
    changes.record(tx, memory, "created")
    return memory


def adopt(tx: Transaction, memory: Memory, envelope: Envelope | None, *, searchable: bool) -> Memory:
    """Add a memory of another store, with its own times and signature. Its mentions and links are to follow."""
    memory = _insert_row(tx, memory, integer_ids.NEXT)
    if searchable:
        index.add(tx, memory, Entry.of(memory), None)
    if memory.parent_id is None and memory.is_live:
        derived_links.link_by_title(tx, memory)
        derived_links.queue(tx, memory)
    _save_signature(tx, memory, envelope)
    changes.record(tx, memory, "created")
    return memory


def _insert_row(tx: Transaction, memory: Memory, numbering: integer_ids.Numbering) -> Memory:
    memory = memory._replace(key=tx.value(_INSERT, **_row(memory)))
    _touch(tx, memory, is_new=True)
    integer_ids.assign(tx, memory.key, numbering)
    index.set_labels(tx, memory)
    return memory


def edit(
    tx: Transaction, old: Memory, new: Memory, prepared: Prepared | None = None, changed_by: str | None = None
) -> Memory:
    """Replace `old`, as read in this transaction, with `new`, and keep it as a version."""
    _touch(tx, old)
    new = authorship.of_edited(tx.principal, old, new)
    if not changed_fields(old, new):
        if new != old:
            tx.run(_UPDATE, **_row(new))
        return new
    versions.save(tx, old, new, changed_by)
    # A memory's age is counted from `updated_at`, and new cues make what it says no younger.
    is_cues_only = changed_fields(old, new) == ("recall_when",)
    new = new._replace(version=old.version + 1, updated_at=old.updated_at if is_cues_only else tx.now)
    if new.content != old.content:
        new = new._replace(asserted_at=tx.now, is_stale=False)
        tx.run("DELETE FROM originals WHERE memory = :key", key=old.key)
        _flag_dependants(tx, old)
    signature_still_holds = (new.content, new.partition, new.agent_id) == (old.content, old.partition, old.agent_id)
    # Without a key at hand the memory becomes unsigned, since its old signature would read as tampering.
    if not signature_still_holds and tx.rows(
        "DELETE FROM signatures WHERE memory = :key RETURNING memory", key=old.key
    ):
        _sign(tx, new)
    _overwrite(tx, old, new, prepared)
    return new


def backdate(tx: Transaction, memory: Memory, updated_at: int) -> Memory:
    """Give a change that was made elsewhere the time at which it was really made."""
    _touch(tx, memory)
    memory = memory._replace(updated_at=updated_at, asserted_at=min(memory.asserted_at, updated_at))
    tx.run(_UPDATE, **_row(memory))
    return memory


def keep_as_version(tx: Transaction, memory: Memory, other: Memory, changed_by: str) -> Memory:
    """Save another state of the memory, as if it had been made and undone in one instant.

    That state becomes the last version before the present one.
    """
    _touch(tx, memory)
    other = other._replace(key=memory.key, version=memory.version + 1)
    versions.save(tx, memory, other, changed_by)
    versions.save(tx, other, memory, changed_by)
    tx.run("UPDATE memories SET version = version + 2 WHERE key = :key", key=memory.key)
    return memory._replace(version=memory.version + 2)


def amend(tx: Transaction, old: Memory, new: Memory) -> Memory:
    """Change counts, scores or flags, which need no version. The text and its author stay."""
    _touch(tx, old)
    new = new._replace(title=old.title, content=old.content, author=old.author)
    _overwrite(tx, old, new, None)
    return new


def mark_condensed(tx: Transaction, old: Memory, original: str | None, level: str) -> None:
    """Follow an edit that shortened the text or, without an `original`, restored it. The fact keeps its date."""
    tx.run("UPDATE memories SET asserted_at = :at WHERE key = :key", key=old.key, at=old.asserted_at)
    tx.run("DELETE FROM originals WHERE memory = :key", key=old.key)
    if original:
        tx.run("INSERT INTO originals VALUES (:key, :level, :original)", key=old.key, level=level, original=original)


def _overwrite(tx: Transaction, old: Memory, new: Memory, prepared: Prepared | None) -> None:
    _check_permitted(tx, new)
    tx.run(_UPDATE, **_row(new))
    index.set_labels(tx, new)
    if _indexed_fields(new) != _indexed_fields(old) and index.is_searchable(tx, old):
        if _embedded_fields(new) == _embedded_fields(old) and (vectors := index.vectors_of(tx, old)):
            prepared = Prepared(new, Entry.of(new), vectors)
        index.replace(tx, new, *_index_data(new, prepared))
    if new.partition != old.partition:
        tx.run("UPDATE mentions SET namespace = :namespace WHERE memory = :key", key=new.key, namespace=new.namespace)
    if (new.title, new.content, new.partition) != (old.title, old.content, old.partition) and new.parent_id is None:
        derived_links.disconnect(tx, old, is_renamed=new.title != old.title)
        derived_links.connect(tx, new, None)
    changes.record(tx, new, "updated")


def retire(tx: Transaction, memory: Memory, *, superseded: bool, kind: ChangeKind | None = None) -> None:
    """End the validity of a memory and its chunks. They stay indexed, for questions about the past."""
    _touch(tx, memory)
    tx.run(
        "UPDATE memories SET valid_to = coalesce(valid_to, :now), superseded_at = :superseded_at WHERE key = :key",
        key=memory.key,
        now=tx.now,
        superseded_at=tx.now if superseded else None,
    )
    if kind is None:
        kind = "superseded" if superseded else "forgotten"
    changes.record(tx, memory, kind)
    _flag_dependants(tx, memory)
    for chunk in memories.chunks(tx, memory):
        if chunk.is_live:
            retire(tx, chunk, superseded=False)


def reinstate(tx: Transaction, memory: Memory) -> Memory:
    """Open a new interval of validity for a retired memory, and for the chunks that were retired with it."""
    _touch(tx, memory)
    for chunk in memories.chunks(tx, memory):
        if chunk.valid_to == memory.valid_to:
            reinstate(tx, chunk)
    sql = """
        INSERT INTO past_intervals SELECT key, live_since, valid_to FROM memories
        WHERE key = :key AND live_since < valid_to ON CONFLICT DO NOTHING
    """
    tx.run(sql, key=memory.key)
    memory = memory._replace(live_since=tx.now, updated_at=tx.now, valid_to=None, superseded_at=None)
    tx.run(_UPDATE, **_row(memory))
    if memory.parent_id is None:
        derived_links.link_by_title(tx, memory)
    changes.record(tx, memory, "updated")
    return memory


def put_validity_back(tx: Transaction, memory: Memory, valid_to: int | None, superseded_at: int | None) -> Memory:
    """Undo `retire` or `reinstate`, so that questions about the past are answered as if it had not happened."""
    for chunk in memories.chunks(tx, memory):
        if chunk.valid_to == memory.valid_to:
            put_validity_back(tx, chunk, valid_to, None)
    if valid_to is not None:
        sql = "DELETE FROM past_intervals WHERE memory = :key AND valid_to = :valid_to RETURNING valid_from"
        memory = memory._replace(live_since=tx.value(sql, key=memory.key, valid_to=valid_to) or valid_to)
    memory = memory._replace(valid_to=valid_to, superseded_at=superseded_at)
    tx.run(_UPDATE, **_row(memory))
    if memory.is_live and memory.parent_id is None:
        derived_links.link_by_title(tx, memory)
    changes.record(tx, memory, "updated" if memory.is_live else "superseded" if superseded_at else "forgotten")
    return memory


def erase(tx: Transaction, memory: Memory) -> None:
    """Remove a memory for good, with its chunks, versions, links and index entries."""
    for chunk in memories.select(tx, ANY_STATE, "m.parent_id = :parent", parent=memory.id):
        erase(tx, chunk)
    _flag_dependants(tx, memory)
    derived_links.drop_aliases(tx, memory)
    tagging.drop_last_uses(tx, memory)
    index.remove(tx, memory)
    index.set_labels(tx, memory._replace(tags=(), files=(), trigger=None))
    tx.run("DELETE FROM memories WHERE key = :key", key=memory.key)
    tx.run("UPDATE state SET erased = erased + 1")
    changes.record(tx, memory, "deleted")


def _touch(tx: Transaction, memory: Memory, *, is_new: bool = False) -> None:
    if tx.recording:
        tx.recording.touch(memory, is_new=is_new)


def _check_permitted(tx: Transaction, memory: Memory) -> None:
    """A caller may not write a memory that its own view would hide."""
    if tx.view.namespaces is not None and memory.namespace not in tx.view.namespaces:
        raise NotPermitted("Namespace not permitted")
    if memory.access_level not in tx.view.levels:
        raise NotPermitted(
            f"The access level {memory.access_level} is above this key's, which is {tx.view.ceiling}. "
            "Nothing was written; give a lower `access_level`."
        )


def _flag_dependants(tx: Transaction, memory: Memory) -> None:
    if memory.parent_id is None and (keys := list(links.dependants(tx, memory))):
        actions.note_stale(tx, keys)
        tx.run("UPDATE memories SET is_stale = TRUE WHERE key IN (SELECT value FROM each(:keys))", keys=keys)


def _sign(tx: Transaction, memory: Memory) -> None:
    _save_signature(tx, memory, tx.signer(memory) if tx.signer else None)


def _save_signature(tx: Transaction, memory: Memory, envelope: Envelope | None) -> None:
    if envelope:
        sql = "INSERT INTO signatures VALUES (:key, :content_hash, :signature, :pubkey, :spellings)"
        tx.run(sql, key=memory.key, **envelope._asdict())


def _index_data(memory: Memory, prepared: Prepared | None) -> tuple[Entry, Vectors | None]:
    # Another writer may have changed the memory since its index data was prepared.
    if prepared is None or _embedded_fields(prepared.memory) != _embedded_fields(memory):
        prepared = Prepared(memory, Entry.of(memory))
    entry = prepared.entry if _indexed_fields(prepared.memory) == _indexed_fields(memory) else Entry.of(memory)
    return entry, prepared.vectors


def _embedded_fields(memory: Memory) -> tuple[object, ...]:
    return memory.title, memory.content, memory.recall_when


def _indexed_fields(memory: Memory) -> tuple[object, ...]:
    shelf = memory.namespace, memory.scope, memory.access_level
    return *_embedded_fields(memory), memory.tags, memory.searchable_author, memory.department, shelf


def _row(memory: Memory) -> dict[str, object]:
    return memory._asdict() | {
        "tags": to_json(memory.tags),
        "files": to_json(memory.files) if memory.files else None,
        "recall_when": to_json(memory.recall_when) if memory.recall_when else None,
        "code": to_json(memory.code) if memory.code else None,
        "metadata": to_json(memory.metadata) if memory.metadata else None,
        "fingerprint": fingerprint(memory.content),
        "title_fingerprint": fingerprint(folded(memory.title)) if memory.title and not memory.parent_id else None,
    }
