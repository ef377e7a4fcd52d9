"""All that an operation may use during one call."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, cast

from memwell.errors import ModelError
from memwell.inference.governor import Governor, Work
from memwell.operations.store import Store
from memwell.records import Memory, Scope, View
from memwell.retrieval.indexer import WrongModel
from memwell.settings import Settings
from memwell.storage.engine import Transaction
from memwell.storage.writes import Prepared
from memwell.text.entries import Entry

if TYPE_CHECKING:
    from memwell.inference.embedder import Embedder

KEYWORDS_ONLY = "Until it is ready, memories are stored and found by keyword only."

# A write embeds this many passages before it answers; more are left to the background.
_PASSAGES_AT_ONCE = 128


@dataclass
class Context:
    store: Store
    governor: Governor
    settings: Settings
    view: View
    now: Callable[[], int]
    wait_for_downloads: bool
    warnings: list[str] = field(default_factory=list)

    def read(self) -> AbstractContextManager[Transaction]:
        """A snapshot with this process's own reads counted in, unless that would mean waiting."""
        self.store.usage.flush()
        return self.snapshot()

    def snapshot(self) -> AbstractContextManager[Transaction]:
        """A snapshot in which access counts may lag by a second."""
        return self.store.database.read(self.view)

    def write(self) -> AbstractContextManager[Transaction]:
        self.store.usage.flush()
        return self.store.database.write(self.view)

    @cached_property
    def embedder(self) -> "Embedder | None":
        """None, and a warning with the cause, while the model is missing or downloading."""
        with self.without_model_on_failure(KEYWORDS_ONLY):
            return self.store.indexer.embedder(wait_for_download=self.wait_for_downloads)
        return None

    @contextmanager
    def without_model_on_failure(self, consequence: str) -> Iterator[None]:
        """Turn a model's failure within the block into a warning."""
        try:
            yield
        except WrongModel:
            raise
        except ModelError as error:
            self.warn(f"{error} {consequence}")

    def warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings.append(text)

    def may_spend(self, work: Work) -> bool:
        """Ask the compute governor about work that a call can do without."""
        if self.governor.spend(work):
            return True
        goes_on = self.settings.governor_mode == "warn"
        self.warn("The compute budget is used up" + ("." if goes_on else f", so the {work} step was skipped."))
        return goes_on

    def prepare(self, batch: Sequence[Memory]) -> list[Prepared]:
        """The index data of memories that are about to be written."""
        entries = [Entry.of(memory) for memory in batch]
        if self.embedder and sum(entry.passage_count for entry in entries) <= _PASSAGES_AT_ONCE:
            self.governor.spend("embedding", len(batch))
            with self.without_model_on_failure(KEYWORDS_ONLY):
                return list(map(Prepared, batch, entries, self.store.indexer.embed(self.embedder, batch)))
        return list(map(Prepared, batch, entries))

    def project_namespace(self, *, claim: bool = False) -> str | None:
        project = self.settings.project
        return self.store.namespace_of(project, claim=claim) if project else None

    def place(self, scope: Scope | None, namespace: str | None) -> tuple[Scope, str]:
        """Where a new memory goes: by the call, then the config file, then the current project."""
        settings = self.settings
        if scope in ("global", "user"):
            return scope, namespace or ""
        scope = scope or cast(Scope | None, settings.default_scope)
        namespace = namespace or settings.default_namespace
        if not namespace and scope not in ("global", "user"):
            namespace = self.project_namespace(claim=True)
        return scope or ("project" if settings.project else "global"), namespace or ""
