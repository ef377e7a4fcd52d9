"""All that an operation may use during one call."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar, cast

from memwell.errors import ModelError, ReadOnly
from memwell.inference import models
from memwell.inference.files import DEFAULT_NLI
from memwell.inference.governor import Governor, Work
from memwell.operations.core.caller import Caller
from memwell.operations.core.open_store import Store
from memwell.records import Inference, Memory, Principal, Scope, View
from memwell.retrieval.indexer import WrongModel
from memwell.settings import Settings
from memwell.storage import actions, index, memories, project_claims
from memwell.storage.engine import Transaction
from memwell.storage.usage import UncountedUsage, UsageLog
from memwell.storage.writes import Prepared
from memwell.text.entries import Entry, passage_texts
from memwell.webhooks.network import Courier
from memwell.workspace import Workspace
from memwell.workspace.projects import enclosing_project

if TYPE_CHECKING:
    from memwell.graph.entity_graph import EntityGraph
    from memwell.inference.embedder import Embedder

KEYWORDS_ONLY = "Until it is ready, memories are stored and found by keyword only."

# A write embeds this many passages before it answers; more are left to the background.
_PASSAGES_AT_ONCE = 128
_MODEL_THREADS = ThreadPoolExecutor(thread_name_prefix="memwell-embedding")

Done = TypeVar("Done")


@dataclass
class Context:
    open_store: Callable[[], Store]
    governor: Governor
    settings: Settings
    caller: Caller
    given_workspace: Workspace
    now: Callable[[], int]
    wait_for_downloads: bool
    courier: Courier
    warnings: list[str] = field(default_factory=list)
    # The memories from the user's own files that this call has edited. Their files follow once it has committed.
    edited_notes: list[Memory] = field(default_factory=list)
    # The namespace of the project on a remote caller's machine.
    remote_namespace: str | None = None
    # From then on, the call cannot be broken off and repeated.
    has_written: bool = False
    # While it is set, every write is recorded as a part of this action. See `writing/undo.py`.
    action: actions.Open | None = None

    @cached_property
    def store(self) -> Store:
        """Opened on first use, since restoring a backup must work on a database that cannot be opened."""
        return self.open_store()

    @cached_property
    def workspace(self) -> Workspace:
        """Only the store knows whether a plain folder lies within a project."""
        project = self.given_workspace.project
        if not (project and project.is_unmarked):
            return self.given_workspace
        with self.snapshot() as tx:
            return Workspace(enclosing_project(project, project_claims.all_claims(tx)))

    @property
    def view(self) -> View:
        return self.caller.view

    @property
    def usage(self) -> UsageLog:
        """Where this call's reads are counted. Counts move what others find, so a read-only caller's are dropped."""
        return UncountedUsage(self.store.database) if self.caller.is_read_only else self.store.usage

    def read(self) -> AbstractContextManager[Transaction]:
        """A snapshot with this process's own reads counted in, unless that would mean waiting."""
        self.store.usage.flush()
        return self.snapshot()

    def snapshot(self) -> AbstractContextManager[Transaction]:
        """A snapshot in which access counts may lag by a second."""
        return self.store.database.read(self.view)

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        if self.caller.is_read_only:
            raise ReadOnly
        self.has_written = True
        signer = None
        if self.settings.sign_memories:
            from memwell.trust.signing import Signer  # Few use it, and it is slow to import.

            signer = Signer(self.settings.key_dir)
        self.store.usage.flush()
        with self.store.database.write(self.view) as tx:
            tx.signer, tx.sends_events = signer, self.settings.sends_webhooks
            tx.principal = Principal(self.caller.principal, self.warn) if self.caller.principal else None
            with actions.recorded(tx, self.action, self.caller.principal or ""):
                yield tx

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

    def in_other_thread(self, work: Callable[[], Done]) -> Future[Done]:
        """Start model work in another thread. A model frees the interpreter, so this one can query meanwhile."""
        return _MODEL_THREADS.submit(work)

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

    def prepare(self, batch: Sequence[Memory], earlier: Memory | None = None) -> list[Prepared]:
        """The index data of memories that are about to be written. Passages kept from `earlier` keep their vectors."""
        entries = [Entry.of(memory) for memory in batch]
        known = self._vectors_by_passage(earlier) if earlier and self.embedder else {}
        missing = sum(text not in known for memory in batch for text in passage_texts(memory))
        missing += len({cue for memory in batch for cue in memory.recall_when})
        if self.embedder and missing <= _PASSAGES_AT_ONCE:
            self.governor.spend("embedding", len(batch))
            with self.without_model_on_failure(KEYWORDS_ONLY):
                return list(map(Prepared, batch, entries, self.store.indexer.embed(self.embedder, batch, known)))
        return list(map(Prepared, batch, entries))

    def _vectors_by_passage(self, memory: Memory) -> dict[str, bytes]:
        with self.snapshot() as tx:
            present = memories.with_id(tx, memory.id)
            held = index.vectors_of(tx, present) if present else None
        if not (present and held and self.embedder):
            return {}
        if held[:2] != (self.embedder.name, self.embedder.dimensions):
            return {}
        texts, rows = passage_texts(present), held.without_cues().rows()
        return dict(zip(texts, rows, strict=True)) if len(texts) == len(rows) else {}

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference] | None:
        """The NLI model's view of pairs of an old and a new text; None if it is off, over budget or missing."""
        if self.settings.nli_disabled or not self.may_spend("nli"):
            return None
        from memwell.inference import nli  # It needs numpy, which a server starts without.

        with self.without_model_on_failure("Texts were compared by rules alone."):
            slot = models.nli(self.settings.nli_model or DEFAULT_NLI)
            found = nli.infer(slot.get(wait_for_download=False), pairs)
            self.in_other_thread(models.return_freed_memory)
            return found
        return None

    @contextmanager
    def graph(self) -> Iterator["EntityGraph"]:
        """The entities in a snapshot."""
        project = self.project_namespace()
        with self.snapshot() as tx:
            yield self.graph_in(tx, project)

    def graph_in(self, tx: Transaction, project: str | None) -> "EntityGraph":
        from memwell.graph.entity_graph import EntityGraph

        own = self.view.namespaces[0] if self.view.namespaces else self.settings.default_namespace or project
        return EntityGraph(tx, self.store.vocabularies.of(tx, own))

    def project_namespace(self, *, claim: bool = False) -> str | None:
        project = self.workspace.project
        return (
            self.store.namespace_of(project, claim=claim and not self.caller.is_read_only)
            if project
            else self.remote_namespace
        )

    def place(self, scope: Scope | None, namespace: str | None, *, claim: bool = True) -> tuple[Scope, str]:
        """Where a new memory goes: by the call, then the config file, then the current project."""
        settings = self.settings
        if scope in ("global", "user"):
            return scope, namespace or ""
        if claim:
            settings.check_default_location(scope, namespace)
        scope = scope or cast(Scope | None, settings.default_scope)
        namespace = namespace or self.remote_namespace or settings.default_namespace
        if not namespace and scope not in ("global", "user"):
            namespace = self.project_namespace(claim=claim)
        return scope or ("project" if self.workspace.is_in_project else "global"), namespace or ""
