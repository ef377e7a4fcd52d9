"""Writing many memories out at once: as notes with their manifest, and as a graph file."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from memwell.errors import InvalidInput
from memwell.operations.core.context import Context
from memwell.operations.core.results import entity_id, time_or_none
from memwell.operations.vault.merging import Merger
from memwell.operations.vault.moves import follow_move
from memwell.operations.vault.note_memories import read_note
from memwell.operations.vault.writer import Writer
from memwell.records import Filter, Memory
from memwell.storage import entities, links, memories, vault_files
from memwell.storage.engine import Transaction
from memwell.text.times import to_iso
from memwell.trust import integrity
from memwell.vault import graph_file, notes
from memwell.vault.folder import Folder
from memwell.vault.graph_file import Record
from memwell.vault.policy import Policy

MANIFEST = ".memory/manifest.json"

# This is part of the manifest's format, and does not follow the database's schema.
_MANIFEST_SCHEMA = 19
_AT_ONCE = 200


@dataclass
class Export:
    files: list[str] = field(default_factory=list)
    # Files that were left alone, because they were edited by hand since they were last read or written.
    kept: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    namespaces: set[str] = field(default_factory=set)


def export_notes(context: Context, folder: Folder, policy: Policy, wanted: Filter, *, force: bool = False) -> Export:
    follow_move(context, folder)
    writer = Writer(Merger(context, folder), policy, "overwrite" if force else "keep", is_export=True)
    export, leaves = Export(), []
    wanted = wanted._replace(with_retired=True)
    with context.snapshot() as tx:
        keys = sorted(memories.keys(tx, wanted))
    for start in range(0, len(keys), _AT_ONCE):
        with context.write() as tx:
            for memory in memories.by_key(tx, keys[start : start + _AT_ONCE], wanted).values():
                try:
                    outcome = writer.update_file(tx, memory)
                except (OSError, InvalidInput) as error:
                    export.errors.append(f"{memory.id}: not written, since {getattr(error, 'strerror', error)}")
                    continue
                if outcome != "left out":
                    paths = export.kept if outcome == "kept" else export.files
                    paths.append(writer.paths[memory.id])
                    export.namespaces.add(memory.namespace)
                    leaves.append(integrity.memory_hash(memory._replace(content=notes.trimmed(memory.content))))
    if writer.own_elsewhere:
        context.warn(f"Your own notes in other vaults are never copied; {writer.own_elsewhere} were left out.")
    # The check before a rebuild covers every note with an id, so those that were left as they are count too.
    with context.snapshot() as tx:
        others = [file for file in vault_files.in_vault(tx, folder.key) if file.memory_id not in writer.paths]
    leaves += map(
        integrity.memory_hash, stated_in(folder, (file.path for file in others if file.kind in ("read", "written")))
    )
    write_manifest(folder, leaves, context.now())
    return export


def stated_in(folder: Folder, paths: Iterable[str]) -> list[Memory]:
    """The notes with an id among these files, as far as the manifest needs them."""
    found = []
    for path in paths:
        with suppress(InvalidInput):
            if (note := read_note(folder, path).note).id:
                found.append(Memory(note.id, "")._replace(**note.fields))
    return found


def write_manifest(folder: Folder, leaves: list[str], now: int) -> None:
    manifest = {
        "schema_version": _MANIFEST_SCHEMA,
        "total": len(leaves),
        "memories_merkle_root": integrity.combined_hash(leaves),
        "generated_at": to_iso(now),
    }
    write_file(folder, MANIFEST, graph_file.encode(manifest))


def write_file(folder: Folder, path: str, data: bytes) -> None:
    try:
        folder.write(path, data)
    except OSError as error:
        raise InvalidInput(f"{folder.root / path} cannot be written: {error.strerror}.") from error


def admitted(tx: Transaction, policy: Policy, wanted: Filter) -> Iterator[Memory]:
    """The memories that the policy allows in files, oldest first."""
    offset = 0
    while found := memories.page(tx, wanted, 10 * _AT_ONCE, offset, order="asc"):
        yield from filter(policy.admits, found)
        offset += len(found)


def graph_of(tx: Transaction, policy: Policy, wanted: Filter, folder: Folder | None = None) -> Record:
    """The content of a graph file. For a vault, the user's own notes and those with missing files are left out."""
    aside: set[str] = set()
    if folder:
        missing = (file.memory_id for file in vault_files.in_vault(tx, folder.key) if file.is_missing)
        aside = vault_files.own_ids(tx).union(missing)
    found = [one for one in admitted(tx, policy, wanted._replace(with_retired=True)) if one.id not in aside]
    named = entities.mentioned_by(tx, [memory.key for memory in found if memory.is_live])
    return {
        "version": 1,
        "memories": [_memory(memory) for memory in sorted(found, key=lambda memory: memory.id)],
        "links": [
            {
                "source": link.source_id,
                "target": link.target_id,
                **{name: getattr(link, name) for name in ("relation", "confidence", "confidence_score", "source_kind")},
                "evidence_count": link.evidence_count,
                "last_seen_at": to_iso(link.last_seen_at),
            }
            for link in sorted(links.stated_among(tx, [memory.key for memory in found]))
        ],
        "entities": [
            {
                "id": entity_id(one.entity),
                "name": one.name,
                "normalized_name": one.entity,
                "type": one.type,
                "mention_count": one.mentions,
                "namespace": "",
            }
            for one in sorted(named, key=lambda one: entity_id(one.entity))
        ],
    }


def _memory(memory: Memory) -> Record:
    record = {
        "id": memory.id,
        "title": memory.title,
        "content": notes.trimmed(memory.content),
        "scope": memory.scope,
        "namespace": memory.namespace or None,
        "tags": list(notes.stated(memory)["tags"]),
        "document_type": memory.document_type,
        "created_at": to_iso(memory.created_at),
        "updated_at": to_iso(memory.updated_at),
        "valid_to": time_or_none(memory.valid_to),
        "provenance": memory.provenance,
        "access_level": memory.access_level,
    }
    return record if memory.is_live else graph_file.tombstone(record, "")
