"""Consolidation: rescoring, retiring what has lapsed, and merging memories whose texts are the same.

Each stage works in short transactions and reads again what it is about to change, so a run may be
killed, or share the store with writers. Whatever it removes is only retired, and can be restored.
"""

import shlex
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from memwell.errors import MemwellError, StorageError
from memwell.operations.core.context import Context
from memwell.operations.core.finding import wait_for_indexing
from memwell.operations.core.parameters import Name, Share, between, doc, top_level
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import Reply
from memwell.operations.recall.receipts import take_in_receipts
from memwell.operations.upkeep import merging
from memwell.operations.writing import changing
from memwell.operations.writing.promoted_lessons import promote_lessons
from memwell.records import Filter, Memory, Scope
from memwell.retrieval.neighbours import similar_to
from memwell.storage import cases, derived_links, memories, reports, search_log, usage
from memwell.storage.engine import Transaction
from memwell.storage.filters import TOP_LEVEL
from memwell.storage.reports import ScoreInputs
from memwell.text.times import DAY
from memwell.trust.scores import has_faded, nightly_importance

_TIME_LIMIT_SECONDS = 300
_SCORED_AT_ONCE = 2_000
_LOG_DAYS = 90
_MOST_GAPS = 20
_MOST_PROPOSED = 100
# A dry run makes no links, so it searches for the neighbours of up to this many unlinked memories instead.
_UNLINKED_IN_DRY_RUN = 2_000
# Why a memory is retired, by the count that it adds to.
_REASONS = {
    "expired_pruned": "It has expired.",
    "low_quality_pruned": "It was extracted automatically, is old and unimportant, and was never read or edited.",
    "forgetting_pruned": "It is unimportant, and its retention is below `forgetting_floor`.",
    "duplicates_merged": "Another memory has the same text.",
}


class RetiredMemory(TypedDict):
    id: str
    label: str
    reason: str
    merged_into: str | None
    undo: str


class Consolidation(Reply):
    duplicates_found: int
    duplicates_merged: int
    left_for_review: int
    expired_pruned: int
    low_quality_pruned: int
    forgetting_pruned: int
    lessons_promoted: int
    scores_updated: int
    retired: list[RetiredMemory]
    errors: list[str]
    knowledge_gaps: list[str]
    duration_ms: int


@operation("memory_consolidate", Effect.WRITE, tool_set="full")
def consolidate(
    context: Context,
    *,
    scope: Scope | None = None,
    namespace: Name | None = None,
    dry_run: bool = False,
    similarity_threshold: Annotated[float, Field(ge=0.5, le=1, description="0.5..1, default 0.85")] = 0.85,
    prune_expired: bool = True,
    prune_low_quality: bool = False,
    forgetting_floor: Annotated[Share, doc("Retire unimportant memories whose retention is below this")] | None = None,
    max_operations: Annotated[int, between(1, 1000, 100, "Removals plus merges")] = 100,
) -> Consolidation:
    """Tidy the store: rescore, retire expired memories, merge identical texts and report knowledge gaps.

    It erases nothing: memory_restore brings back each memory that `retired` names.
    """
    run = Run(context, top_level(scope, namespace), similarity_threshold, max_operations, dry_run)
    return run.stages(expired=prune_expired, low_quality=prune_low_quality, floor=forgetting_floor)


@operation("nightly", Effect.WRITE, command="consolidate")
def nightly(context: Context, *, dry_run: bool = False) -> Consolidation:
    """Tidy the whole store by the config file's thresholds, and wipe erased text from the database files."""
    context.settings.check_vault()
    settings = context.settings
    run = Run(context, TOP_LEVEL, settings.similarity_threshold, settings.max_operations, dry_run)
    result = run.stages(expired=True, low_quality=True, promote=settings.promote_lessons)
    try:
        if not dry_run and not context.store.database.scrub(at_any_cost=True):
            context.warn("Another process was still reading, so the write-ahead log was not emptied.")
    except StorageError as error:
        result["errors"].append(f"scrub: {error}")
    return result


@dataclass
class Run:
    context: Context
    wanted: Filter
    threshold: float
    operations_left: int
    dry_run: bool
    started: float = field(default_factory=time.monotonic)
    counts: Counter[str] = field(default_factory=Counter)
    gaps: list[str] = field(default_factory=list)
    # The top-level memories that are unimportant after rescoring, and the keys of those removed since.
    unimportant: list[ScoreInputs] = field(default_factory=list)
    removed: set[int] = field(default_factory=set)
    retired: list[RetiredMemory] = field(default_factory=list)

    def stages(
        self, *, expired: bool, low_quality: bool, floor: float | None = None, promote: bool = False
    ) -> Consolidation:
        stages: dict[str, tuple[bool, Callable[[], None]]] = {
            "score": (True, self._score),
            "expire": (expired, self._expire),
            "link": (not self.dry_run, self._link),
            "prune": (low_quality, self._prune),
            "forget": (floor is not None, lambda: self._forget(floor or 0.0)),
            "dedup": (True, self._dedup),
            "promote": (promote and not self.dry_run, self._promote),
            "gaps": (True, self._find_gaps),
            "rotate": (not self.dry_run, self._rotate),
        }
        errors = []
        if not self.dry_run:
            self.context.store.usage.flush(wait=True)
            take_in_receipts(self.context.store)
        for name, (is_wanted, stage) in stages.items():
            try:
                if is_wanted:
                    stage()
            except (MemwellError, TimeoutError) as error:
                errors.append(f"{name}: {error}")
        return {
            "duplicates_found": self.counts["duplicates_found"],
            "duplicates_merged": self.counts["duplicates_merged"],
            "left_for_review": self.counts["left_for_review"],
            "expired_pruned": self.counts["expired_pruned"],
            "low_quality_pruned": self.counts["low_quality_pruned"],
            "forgetting_pruned": self.counts["forgetting_pruned"],
            "lessons_promoted": self.counts["lessons_promoted"],
            "scores_updated": self.counts["scores_updated"],
            "retired": self.retired,
            "errors": errors,
            "knowledge_gaps": self.gaps,
            "duration_ms": round(1000 * (time.monotonic() - self.started)),
        }

    def _transaction(self) -> AbstractContextManager[Transaction]:
        return self.context.snapshot() if self.dry_run else self.context.write()

    def _check_time(self, share: float = 1.0) -> None:
        if time.monotonic() - self.started > _TIME_LIMIT_SECONDS * share:
            raise TimeoutError("The time for one run is up. What was done is kept.")

    def _score(self) -> None:
        wanted = self.wanted._replace(top_level=False)
        with self.context.snapshot() as tx:
            keys, most = memories.keys(tx, wanted), reports.most_accesses(tx, wanted)
        for start in range(0, len(keys), _SCORED_AT_ONCE):
            self._check_time()
            with self._transaction() as tx:
                before = reports.score_inputs(tx, wanted, keys[start : start + _SCORED_AT_ONCE])
                scored = [(old, nightly_importance(old, most, tx.now)) for old in before]
                changed = [(old.key, score) for old, score in scored if abs(score - old.importance) > 1e-6]
                if not self.dry_run:
                    reports.set_importance(tx, changed)
            self.counts["scores_updated"] += len(changed)
            least = self.context.settings.min_importance
            self.unimportant += (old for old, score in scored if old.is_top_level and score < least)

    def _expire(self) -> None:
        with self.context.snapshot() as tx:
            keys = memories.keys(tx, self.wanted._replace(expired_at=tx.now))
        self._remove("expired_pruned", keys, lambda tx, memory: memory.has_expired(tx.now))

    def _link(self) -> None:
        """Duplicates are found along similarity links, so those that are due are made first."""
        with self.context.snapshot() as tx:
            is_due = derived_links.unlinked(tx, 1)
        if is_due:
            wait_for_indexing(self.context, by_meaning=self.context.embedder is not None)
        while is_due and self.context.store.linker.step():
            self._check_time(share=0.5)

    def _prune(self) -> None:
        before = self.context.now() - self.context.settings.prune_after_days * DAY
        unused = [old for old in self.unimportant if not old.access_count and old.created_at < before]
        due = {old.key: old for old in unused if old.is_extracted}
        self._propose([old.key for old in unused if not old.is_extracted])
        # A memory that someone has edited is kept, since the edit shows that it matters.
        self._remove("low_quality_pruned", due, lambda _, memory: _is_untouched(memory, due) and memory.version == 1)

    def _propose(self, keys: list[int]) -> None:
        """What a person wrote or imported is theirs to retire. They are asked once, about a few at a time."""
        proposed = 0
        with self._transaction() as tx:
            for memory in memories.by_key(tx, keys, self.wanted).values():
                if proposed < _MOST_PROPOSED and not (memory.is_pinned or cases.was_ever_opened(tx, "unused", memory)):
                    proposed += 1
                    if not self.dry_run:
                        cases.open_case(tx, "unused", memory, "It is old and unimportant, and has never been read.")
        self.counts["left_for_review"] += proposed

    def _forget(self, floor: float) -> None:
        now = self.context.now()
        due = {old.key: old for old in self.unimportant if has_faded(old, floor, now)}
        self._remove("forgetting_pruned", due, lambda _, memory: _is_untouched(memory, due))

    def _remove(self, count: str, keys: Iterable[int], still_applies: Callable[[Transaction, Memory], bool]) -> None:
        for key in keys:
            if not self.operations_left:
                return
            self._check_time()
            with self._transaction() as tx:
                memory = memories.by_key(tx, [key], self.wanted).get(key)
                if memory is None or key in self.removed or not still_applies(tx, memory):
                    continue
                if not self.dry_run:
                    changing.retire(self.context, tx, memory, seen=memory.version)
            self._note_removal(count, memory)

    def _note_removal(self, count: str, memory: Memory, keeper: Memory | None = None) -> None:
        self.removed.add(memory.key)
        self.counts[count] += 1
        self.operations_left -= 1
        self.retired.append(
            {
                "id": memory.id,
                "label": memory.label,
                "reason": _REASONS[count],
                "merged_into": keeper.id if keeper else None,
                "undo": f"memwell forget --undo {shlex.quote(memory.id)}",
            }
        )

    def _dedup(self) -> None:
        with self.context.snapshot() as tx:
            found = (*merging.close_pairs(tx, self.wanted, self.threshold), *self._pairs_not_linked(tx))
            pairs = {frozenset((one.key, other.key)): (one, other) for one, other in found}
            same = {keys for keys, pair in pairs.items() if merging.can_merge(tx, *pair)}
        for keys in pairs:
            if keys in same and not keys & self.removed:
                self.counts["duplicates_found"] += 1
                if self.operations_left:
                    self._check_time()
                    self._merge(list(keys))
        different = sum(keys not in same and not keys & self.removed for keys in pairs)
        self.counts["duplicates_found"] += different
        self.counts["left_for_review"] = different

    def _pairs_not_linked(self, tx: Transaction) -> Iterator[tuple[Memory, Memory]]:
        due = derived_links.unlinked(tx, _UNLINKED_IN_DRY_RUN) if self.dry_run else []
        for memory in memories.by_key(tx, due, self.wanted).values():
            close = [key for key, cosine in similar_to(tx, memory) if cosine >= self.threshold]
            others = memories.by_key(tx, close).values()
            yield from ((memory, other) for other in others if merging.may_be_duplicates(tx, memory, other))

    def _merge(self, keys: list[int]) -> None:
        with self._transaction() as tx:
            present = memories.by_key(tx, keys, self.wanted).values()
            if len(present) < len(keys) or not merging.can_merge(tx, *present):
                return
            keeper, absorbed = merging.keeper_first(*present)
            if not self.dry_run:
                merging.merge(self.context, tx, absorbed, keeper)
        self._note_removal("duplicates_merged", absorbed, keeper)

    def _promote(self) -> None:
        self.counts["lessons_promoted"] = promote_lessons(self.context)

    def _find_gaps(self) -> None:
        self.gaps = knowledge_gaps(self.context, self.wanted)

    def _rotate(self) -> None:
        with self.context.write() as tx:
            usage.drop_accesses_before(tx, self.wanted, tx.now - _LOG_DAYS * DAY)
            search_log.drop_before(tx, self.wanted, tx.now - _LOG_DAYS * DAY)


def _is_untouched(memory: Memory, scored: dict[int, ScoreInputs]) -> bool:
    """Whether nobody has read or edited it since it was scored."""
    then = scored[memory.key]
    return (memory.access_count, memory.updated_at) == (then.access_count, then.updated_at)


def knowledge_gaps(context: Context, wanted: Filter) -> list[str]:
    with context.read() as tx:
        found = search_log.gaps(tx, wanted, _MOST_GAPS)
    return [f'Knowledge gap: "{query}" ({count} zero-result searches)' for query, count in found]
