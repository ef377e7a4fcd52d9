"""Taking one note of a vault into the store."""

import re
import uuid
from contextlib import suppress
from typing import Any, NamedTuple

from memwell.errors import InvalidInput
from memwell.operations.core.context import Context
from memwell.operations.core.parameters import MAX_CONTENT
from memwell.operations.writing import changing, document_chunks
from memwell.records import Memory
from memwell.storage import index, links, memories, vault_files, versions, writes
from memwell.storage.documents import Chunking
from memwell.storage.engine import Transaction
from memwell.text.initial_scores import derive_volatility, initial_importance
from memwell.text.link_resolver import Resolver
from memwell.text.wikilinks import link_targets
from memwell.vault import graph_file, notes
from memwell.vault.folder import Folder, digest
from memwell.vault.notes import Note

NOTE_KINDS = ("own", "read", "written")

_CONFIDENCE = 0.6


class Conflicted(InvalidInput):
    """The file has git's conflict markers."""

    has_id = False


class NoteFile(NamedTuple):
    path: str
    stamp: str
    hash: str
    note: Note


def read_note(folder: Folder, path: str) -> NoteFile:
    try:
        data, stamp = folder.read(path) or (None, "")
        if data is None:
            raise InvalidInput("it went away while it was being read")
        text = data.decode("utf-8-sig")
    except OSError as error:
        raise InvalidInput(f"it cannot be read ({error.strerror})") from error
    except UnicodeDecodeError:
        raise InvalidInput("it is not UTF-8 text") from None
    note = notes.parse(text, path)
    if notes.is_conflicted(text) and not _is_in_graph_file(folder, note):
        conflicted = Conflicted("it has git conflict markers (to quote some, put them in a code fence)")
        conflicted.has_id = bool(re.search(r"(?m)^id:", text))
        raise conflicted
    if len(note.fields["content"]) > MAX_CONTENT:
        raise InvalidInput(f"it is longer than {MAX_CONTENT} characters")
    return NoteFile(path, stamp, digest(data), note)


def _is_in_graph_file(folder: Folder, note: Note) -> bool:
    """Whether a store exported this very text. Not every writer marks a note that only quotes conflict markers."""
    with suppress(InvalidInput, OSError):
        if note.id and (found := folder.read(graph_file.IN_VAULT)):
            records = graph_file.decode(found[0], graph_file.IN_VAULT)["memories"]
            return any((one["id"], one.get("content")) == (note.id, note.fields["content"]) for one in records)
    return False


def said_by(tx: Transaction, note: Note) -> dict[str, Any]:
    """The fields that a note states. In a note with an id, a missing key means the default value."""
    fields = _fields(tx, note)
    if not note.id:
        return {name: value for name, value in fields.items() if name not in ("created_at", "updated_at")}
    said = notes.stated(Memory(note.id, "")._replace(**fields)) | {"updated_at": fields.get("updated_at")}
    if "importance_score" not in fields:
        del said["importance_score"]
    return said


def _fields(tx: Transaction, note: Note) -> dict[str, Any]:
    """Under tenancy, every note goes to the caller's namespace."""
    fields = note.fields | ({"namespace": tx.view.namespaces[0]} if tx.view.namespaces else {})
    if fields.get("access_level", "internal") not in tx.view.levels:
        raise InvalidInput("its access level is above this key's")
    return fields


def with_derived(metadata: dict[str, Any] | None, note: Note) -> dict[str, Any] | None:
    own = {key: value for key, value in (metadata or {}).items() if key != "_vault"}
    return own | ({"_vault": note.derived} if note.derived else {}) or None


def _as_new(tx: Transaction, note: Note, vault_name: str) -> Memory:
    fields = _fields(tx, note)
    memory = Memory(id=note.id or str(uuid.uuid4()), content="", confidence_score=_CONFIDENCE)
    if note.id:
        either = fields.get("created_at") or fields.get("updated_at") or 0
        memory = memory._replace(
            importance_score=initial_importance(fields["content"]), created_at=either, updated_at=either
        )
    else:
        memory = memory._replace(scope="project", namespace=vault_name, document_type="note")
    memory = memory._replace(**fields)._replace(valid_to=None)
    return memory._replace(volatility=derive_volatility(memory.content, memory.document_type))


def add(tx: Transaction, note: Note, vault_name: str, chunking: Chunking) -> Memory:
    memory = _as_new(tx, note, vault_name)
    if memories.is_taken(tx, memory.id):
        raise InvalidInput("its id cannot be used here")
    is_long = len(memory.content) > chunking.chunk_size
    memory = writes.insert(tx, memory._replace(metadata=with_derived(memory.metadata, note)), searchable=not is_long)
    if is_long:
        document_chunks.replace_chunks(tx, memory, chunking)
    return memory


def cut_if_long(tx: Transaction, memory: Memory, chunking: Chunking) -> None:
    if len(memory.content) > chunking.chunk_size and index.is_searchable(tx, memory):
        index.remove(tx, memory)
        document_chunks.replace_chunks(tx, memory, chunking)


def edit(context: Context, tx: Transaction, old: Memory, changes: dict[str, Any], note: Note) -> Memory:
    new = old._replace(**changes)
    if "importance_score" in changes:
        changes = changes | {"first_importance": new.importance_score}
    derived = with_derived(new.metadata, note)
    if new == old:
        return old if derived == old.metadata else writes.amend(tx, old, old._replace(metadata=derived))
    changes = changes | {"_vault": note.derived}
    return changing.edit(context, tx, old, changes, seen=old.version, editor="vault", is_from_outside=True)


def keep_unread_edit(tx: Transaction, memory: Memory, note: Note) -> Memory:
    """Save the note's text as a version, unless the memory has had that text at some time."""
    content = note.fields["content"]
    if content in map(
        notes.trimmed, (memory.content, *(one.state.content for one in versions.newest_first(tx, memory)))
    ):
        return memory
    return writes.keep_as_version(tx, memory, memory._replace(title=note.fields.get("title"), content=content), "vault")


def link_notes(tx: Transaction, vault: str) -> None:
    """Resolve the links among the notes of one vault. A link that a mere title led elsewhere is removed."""
    files = [file for file in vault_files.in_vault(tx, vault) if file.kind in NOTE_KINDS]
    found = memories.by_id(tx, [file.memory_id for file in files])
    live = {file.path: memory for file in files if (memory := found.get(file.memory_id)) and memory.is_live}
    resolver = Resolver((path, _other_names(memory)) for path, memory in live.items())
    pairs, linking = set(), []
    for path, memory in live.items():
        if names := {*map(str, _derived(memory).get("links", ())), *link_targets(memory.content)}:
            linking.append(memory.key)
            pairs |= {(memory.key, live[target].key) for name in names if (target := resolver.resolve(name, path))}
    present, keys = vault_files.linked_pairs(tx, linking), {memory.key for memory in live.values()}
    links.unlink(tx, "links_to", [pair for pair in present - pairs if pair[1] in keys])
    links.add(tx, "links_to", ((source, target, 1.0) for source, target in sorted(pairs - present)))


def _derived(memory: Memory) -> dict[str, Any]:
    derived = (memory.metadata or {}).get("_vault")
    return derived if isinstance(derived, dict) else {}


def _other_names(memory: Memory) -> list[str]:
    keys = _derived(memory).get("frontmatter")
    return [memory.title or "", *notes.aliases_in(keys if isinstance(keys, dict) else {})]
