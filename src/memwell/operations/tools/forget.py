"""Retiring memories, and erasing them for good."""

import json
from pathlib import Path
from typing import Annotated, Literal, Self

from typing_extensions import TypedDict

from memwell import journal
from memwell.errors import InvalidInput, StorageError
from memwell.operations.core.context import Context
from memwell.operations.core.parameters import ExpectedVersion, FilledName, MemoryId, Time, doc, only, start_of
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import (
    MemoryRecord,
    Reply,
    VersionRecord,
    memory_record,
    version_records,
)
from memwell.operations.recall.receipts import take_in_receipts
from memwell.operations.vault import mirror
from memwell.operations.writing import changing, promoted_lessons
from memwell.records import EVERYTHING, Filter, Memory, Scope
from memwell.storage import (
    candidates,
    links,
    memories,
    outside_copies,
    receipts,
    search_log,
    versions,
    writes,
)
from memwell.storage.engine import Transaction
from memwell.storage.filters import ANY_STATE
from memwell.storage.vault_files import VaultFile
from memwell.text.terms import terms_of

_ERASED_AT_ONCE = 500
_VERSIONS_IN_COPY = 100


class LastCopy(TypedDict, total=False):
    export: MemoryRecord
    versions: list[VersionRecord]


class ForgetResult(Reply, LastCopy):
    forgotten: bool
    mode: Literal["hard", "soft"]
    recoverable: bool


class DeleteResult(Reply):
    deleted: int


@operation(
    "memory_forget", Effect.DESTRUCTIVE, tool_set="core", dashboard="POST /memories/{id}/forget", command="forget"
)
def forget(
    context: Context,
    id: MemoryId,
    *,
    hard: Annotated[bool, doc("Erase it and its history")] = False,
    expected_version: ExpectedVersion | None = None,
) -> ForgetResult:
    """Retire a wrong or unwanted memory; memory_restore undoes that.

    Use `hard` only for text that must not be kept, such as a secret. It returns a last copy.
    """
    copy: LastCopy = {}
    with Erasure(context) as erasure, context.write() as tx:
        memory = memories.find_or_refuse(tx, id)
        if memory is None:
            context.warn("Nothing was forgotten: no memory has this id.")
        elif hard:
            changing.check_version(tx, memory, expected_version)
            earlier = version_records(versions.visible(tx, memory), _VERSIONS_IN_COPY)
            copy = {"export": memory_record(memory), "versions": earlier}
            if left_out := versions.count(tx, memory) - len(earlier):
                context.warn(f"The last copy has only the newest versions; {left_out} older ones are not in it.")
            erasure.erase(tx, memory)
        elif memory.is_live:
            changing.retire(context, tx, memory, seen=expected_version)
            changing.warn_of_own_note(context, tx, memory)
        elif memory.parent_id and memory.superseded_at is not None:
            context.warn(
                f"Nothing was forgotten. This is an earlier chunk of {memory.parent_id}, which has been cut anew, "
                "so its text may be live under another id. Search for it again, or edit the document."
            )
        else:
            context.warn("This memory was retired already.")
    result: ForgetResult = {
        "forgotten": memory is not None and (hard or memory.is_live),
        "mode": "hard" if hard else "soft",
        "recoverable": memory is not None and not hard,
    }
    return {**result, **copy}


# Elsewhere an empty name means "any". Here that would erase more than was meant, so it is refused.
class DeleteFilter(TypedDict, total=False):
    scope: Scope
    namespace: FilledName
    department: FilledName
    document_type: FilledName
    before_date: Annotated[Time, doc("Created before this ISO date or instant")]
    expired_only: bool


@operation("memory_delete", Effect.DESTRUCTIVE, tool_set="full", command="delete")
def delete(context: Context, id: MemoryId | None = None, *, filter: DeleteFilter | None = None) -> DeleteResult:
    """Erase memories for good, with their history: one by `id`, or all that meet every part of `filter`.

    This cannot be undone. For a fact that is merely outdated, use memory_forget.
    """
    if id is None and filter is None:
        raise InvalidInput("Give `id` or `filter`.")
    deleted = _delete_one(context, id) if id else _delete_matching(context, filter or {})
    if not deleted:
        context.warn("Nothing was deleted: no memory matched.")
    return {"deleted": deleted}


def _delete_one(context: Context, id: str) -> int:
    with Erasure(context) as erasure, context.write() as tx:
        memory = memories.find_or_refuse(tx, id)
        if memory:
            erasure.erase(tx, memory)
    return 1 if memory else 0


def _delete_matching(context: Context, filter: DeleteFilter) -> int:
    before = start_of(filter.get("before_date"))
    wanted = ANY_STATE._replace(
        scope=filter.get("scope"),
        namespaces=only(filter.get("namespace")),
        department=filter.get("department"),
        document_type=filter.get("document_type"),
        created_to=None if before is None else before - 1,
        expired_at=context.now() if filter.get("expired_only") else None,
    )
    if wanted == ANY_STATE:
        context.warn("A filter without a condition matches nothing.")
        return 0
    return _erase_all(context, wanted._replace(top_level=True))


def _erase_all(context: Context, wanted: Filter) -> int:
    with context.snapshot() as tx:
        keys = memories.keys(tx, wanted)
    deleted = 0
    with Erasure(context) as erasure:
        # In batches, so that other writers get their turn.
        for start in range(0, len(keys), _ERASED_AT_ONCE):
            with context.write() as tx:
                for memory in memories.by_key(tx, keys[start : start + _ERASED_AT_ONCE], wanted).values():
                    erasure.erase(tx, memory)
                    deleted += 1
    return deleted


_MOST_NAMED = 10


class Erasure:
    """Enter it outside the transactions that erase. On leaving, it clears the logs and the file."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._terms: set[str] | None = None
        self._kin: set[str] = set()
        self._erased = outside_copies.Traces()
        self._files: list[VaultFile] = []

    def erase(self, tx: Transaction, memory: Memory) -> None:
        if memory.parent_id:
            raise InvalidInput(
                f"{memory.id} is a chunk, and its text is also in the document {memory.parent_id} and that one's "
                "versions. Nothing was erased. Erase the document, and ingest it again without this text."
            )
        self._terms = self._terms or set()
        metadata = json.dumps(memory.metadata or {}, ensure_ascii=False)
        fields = [memory.title, memory.source, memory.author, memory.verification_detail, *memory.tags, metadata]
        self._terms.update(terms_of(" ".join([*filter(None, fields), *memory.recall_when, memory.content])))
        for text in versions.stored_texts(tx, memory):
            self._terms.update(terms_of(text))
        self._erased.ids.add(memory.id)
        self._erased.texts.add(memory.content)
        self._erased.creation_times.add(memory.created_at)
        self._kin.update(link.target_id for link in links.at(tx, memory, "source") if link.relation == "supersedes")
        promoted_lessons.withdraw(tx, memory)
        changing.warn_of_own_note(self._context, tx, memory)
        self._files += mirror.mark_erased(tx, memory)
        writes.erase(tx, memory)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._terms is None:
            return
        # No search shows a retired memory, and a merged duplicate holds the very same text.
        if kept := sorted(self._kin - self._erased.ids):
            self._context.warn(
                f"What it had replaced is kept, and may hold the same text: {', '.join(kept[:_MOST_NAMED])}"
                + (" and more." if len(kept) > _MOST_NAMED else ".")
            )
        if exception[0] is None:
            mirror.remove_erased(self._context, self._files)
        store = self._context.store
        try:
            self._warn_of_copies()
            store.usage.flush(wait=True)
            take_in_receipts(store)
            _erase_logged_searches(journal.search_log_path(self._context.settings.home), self._terms)
            with store.database.write(self._context.view) as tx:
                _erase_searches(tx, self._terms)
            is_clean = store.database.scrub(at_any_cost=False)
        except (StorageError, OSError) as error:
            # The memory is gone, so the call must not look as if it had failed.
            self._context.warn(str(error))
            is_clean = False
        if not is_clean:
            self._context.warn(
                "It is erased, but fragments may remain in unused parts of the database's files "
                "until the next `memwell consolidate`."
            )

    def _warn_of_copies(self) -> None:
        store = self._context.store
        warnings = list(outside_copies.erasure_warnings(store.database, store.configured, self._erased))
        # The server's paths are not for a remote caller.
        if warnings and self._context.caller.is_remote:
            warnings = ["A backup or an earlier copy of the store may still hold what was erased. Tell its operator."]
        for warning in warnings:
            self._context.warn(warning)


def _erase_searches(tx: Transaction, erased: set[str]) -> None:
    """Drop the logged queries and prompts that are mostly erased words, or hold one that no memory has any more."""
    prompts = receipts.prompts(tx) if tx.view == EVERYTHING else []
    queries = {query: set(terms_of(query)) for query in (*search_log.queries(tx), *prompts)}
    shared = erased & set().union(*queries.values())
    gone = shared - candidates.term_counts(tx, candidates.corpus(tx, Filter()), list(shared)).keys()
    telling = [query for query, terms in queries.items() if terms & gone or 2 * len(terms & erased) > len(terms)]
    search_log.erase(tx, telling)
    if prompts:
        receipts.erase_prompts(tx, telling)


def _erase_logged_searches(path: Path, erased: set[str]) -> None:
    """The hook's own log cannot tell which words are gone for good, so it loses each query that has any."""
    for file in (path, Path(f"{path}.1")):
        records = journal.read(file)
        kept = [record for record in records if erased.isdisjoint(terms_of(str(record.get("query"))))]
        if len(kept) < len(records):
            journal.write_private(file, "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in kept))
