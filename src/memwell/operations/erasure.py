"""Erasing a memory from everywhere that its text may have reached."""

import json
from pathlib import Path
from typing import Self

from memwell import journal
from memwell.errors import InvalidInput, StorageError
from memwell.operations import mirroring, promotion
from memwell.operations.context import Context
from memwell.operations.recalling import take_in_receipts
from memwell.records import Filter, Memory
from memwell.storage import candidates, copies, links, search_log, vault_files, versions, writes
from memwell.storage.engine import Transaction
from memwell.storage.vault_files import VaultFile
from memwell.text.terms import terms_of

_MOST_NAMED = 10


class Erasure:
    """Enter it outside the transactions that erase. On leaving, it clears the logs and the file."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._terms: set[str] | None = None
        self._kin: set[str] = set()
        self._erased = copies.Traces()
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
        self._terms.update(terms_of(" ".join([*filter(None, fields), memory.content])))
        for text in versions.stored_texts(tx, memory):
            self._terms.update(terms_of(text))
        self._erased.ids.add(memory.id)
        self._erased.texts.add(memory.content)
        self._erased.creation_times.add(memory.created_at)
        self._kin.update(link.target_id for link in links.at(tx, memory, "source") if link.relation == "supersedes")
        promotion.withdraw(tx, memory)
        warn_of_own_note(self._context, tx, memory)
        self._files += mirroring.mark_erased(tx, memory)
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
            mirroring.remove_erased(self._context, self._files)
        store = self._context.store
        try:
            self._warn_of_copies()
            store.usage.flush(wait=True)
            take_in_receipts(store)
            _erase_logged_searches(journal.searches(self._context.settings.home), self._terms)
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
        warnings = list(copies.holding(store.database, store.configured, self._erased))
        # The server's paths are not for a remote caller.
        if warnings and self._context.caller.is_remote:
            warnings = ["A backup or an earlier copy of the store may still hold what was erased. Tell its operator."]
        for warning in warnings:
            self._context.warn(warning)


def warn_of_own_note(context: Context, tx: Transaction, memory: Memory) -> None:
    if note := vault_files.own_note(tx, memory):
        context.warn(f"Your note {note.path} remains in its vault, and will be read again if it changes.")


def _erase_searches(tx: Transaction, erased: set[str]) -> None:
    """Drop the logged queries that are mostly erased words, or hold one that no memory has any more."""
    queries = {query: set(terms_of(query)) for query in search_log.queries(tx)}
    shared = erased & set().union(*queries.values())
    gone = shared - candidates.term_counts(tx, candidates.corpus(tx, Filter()), list(shared)).keys()
    telling = [query for query, terms in queries.items() if terms & gone or 2 * len(terms & erased) > len(terms)]
    search_log.erase(tx, telling)


def _erase_logged_searches(path: Path, erased: set[str]) -> None:
    """The hook's own log cannot tell which words are gone for good, so it loses each query that has any."""
    for file in (path, Path(f"{path}.1")):
        records = journal.read(file)
        kept = [record for record in records if erased.isdisjoint(terms_of(str(record.get("query"))))]
        if len(kept) < len(records):
            journal.write_private(file, "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in kept))
