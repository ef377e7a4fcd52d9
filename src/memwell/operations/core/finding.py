"""Running a search with whatever works now, and warning of what does not."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from memwell.errors import ModelError
from memwell.inference import models
from memwell.inference.files import DEFAULT_RERANKER
from memwell.operations.core.context import KEYWORDS_ONLY, Context
from memwell.records import Filter
from memwell.retrieval import reranking
from memwell.retrieval.query import Query, read_query
from memwell.retrieval.ranking import DEPTHS, Ranked, by_keywords
from memwell.retrieval.search import Found, Options, search
from memwell.storage import derived_links, index
from memwell.storage.engine import Transaction
from memwell.workspace.code import Checkout

# A search waits a moment for this many memories to get their vectors, and not at all for more.
_SHORT_QUEUE = 300
_PATIENCE_SECONDS = 3

_TURN = threading.Lock()
_TURN_SECONDS = 0.15


def find(context: Context, text: str, wanted: Filter, options: Options) -> Found:
    return find_with_query(context, text, wanted, options)[0]


def find_with_query(context: Context, text: str, wanted: Filter, options: Options) -> tuple[Found, Query]:
    """The query comes back with its vector, for a search that goes on elsewhere."""
    query = read_query(text, now=wanted.as_of or context.now(), shorten=context.settings.shorten_queries)
    options = options._replace(eagerness=context.settings.eagerness)
    embedder = None if options.mode == "keyword" else context.embedder
    embedding = context.in_other_thread(partial(query.embedded, embedder)) if embedder else None
    wait_for_indexing(context, by_meaning=embedder is not None)
    with _in_turn(context), context.snapshot() as tx:
        begun = None
        if embedder and embedding:
            if not index.space(tx).admits(embedder.name, embedder.dimensions):
                raise ModelError("The database has just switched to another model. Search again.")
            context.governor.spend("embedding")
            with context.without_model_on_failure(KEYWORDS_ONLY):
                begun, query = by_keywords(tx, query, wanted, options.depth or DEPTHS[options.mode]), embedding.result()
        if begun is None:
            options = options._replace(mode="keyword")
            begun = by_keywords(tx, query, wanted, DEPTHS["keyword"])
        graph = context.graph_in(tx, options.project) if options.use_graph else None
        return search(tx, query, begun, options, partial(_rerank, context, tx, query, options), graph), query


@contextmanager
def _in_turn(context: Context) -> Iterator[None]:
    """Let searches of SQLite run one after another, unless one takes long.

    Its driver hands the interpreter to another thread at every row, so searches side by side spend most of their
    time in switching.
    """
    has_turn = context.store.file is not None and _TURN.acquire(timeout=_TURN_SECONDS)
    try:
        yield
    finally:
        if has_turn:
            _TURN.release()


def from_here(context: Context, wanted: Filter, options: Options) -> Options:
    """The options for a search that puts the caller's project first, and finds what is tied to a path."""
    project = context.project_namespace()
    own: tuple[str, ...] = ()
    # A tenant's namespaces are all its own.
    if project and wanted.namespaces is None and context.view.namespaces is None:
        own = tuple({project, context.settings.default_namespace or project, ""})
    settings, workspace = context.settings, context.workspace
    namespace = settings.pin or settings.default_namespace or project or ""
    checkout = Checkout.of(workspace.project, namespace, settings.home) if workspace.project else None
    return options._replace(project=project, own=own, checkout=checkout, follows_paths=True)


def _rerank(context: Context, tx: Transaction, query: Query, options: Options, results: Sequence[Ranked]) -> None:
    is_wanted = options.rerank
    if is_wanted is None:
        is_wanted = options.mode == "hybrid" and reranking.is_likely_to_help(query, results)
    if not (is_wanted and results and context.may_spend("rerank")):
        return
    with context.without_model_on_failure("The results were not reranked."):
        slot = models.cross_encoder(context.settings.reranker_model or DEFAULT_RERANKER)
        model = slot.get(wait_for_download=context.wait_for_downloads)
        # With a multilingual embedder, the query may be in a language that only the embedder knows.
        if options.rerank or model.readability(query.text) == 1:
            reranking.rerank(tx, model, query, results, options.rerank_passages)


def wait_for_indexing(context: Context, *, by_meaning: bool) -> None:
    def queue() -> tuple[int, bool]:
        with context.snapshot() as tx:
            waiting = index.count_waiting(tx, _SHORT_QUEUE + 1)
            return waiting, bool(waiting and index.waiting_for_entries(tx, 1))

    waiting, rebuilding = queue()
    if waiting and (by_meaning or rebuilding):
        # On a server, what waits may be somebody else's document, which must not hold this search up.
        is_worth_waiting = waiting <= _SHORT_QUEUE and context.caller.is_local_user
        context.store.indexer.settle(_PATIENCE_SECONDS if is_worth_waiting else 0)
        waiting, rebuilding = queue()
    if rebuilding:
        context.warn("The indexes are being rebuilt, so some memories cannot be found yet.")
    elif waiting and by_meaning:
        count = waiting if waiting <= _SHORT_QUEUE else f"Over {_SHORT_QUEUE}"
        context.warn(f"{count} memories are waiting to be embedded; until then only keywords find them.")


def wait_for_links(context: Context) -> None:
    """Before links are read: make those that are still due, if they are few."""
    with context.snapshot() as tx:
        due, is_embedding = len(derived_links.unlinked(tx, _SHORT_QUEUE + 1)), index.count_waiting(tx, at_most=1)
    if not 0 < due <= _SHORT_QUEUE:
        return
    if is_embedding:
        context.store.indexer.settle(_PATIENCE_SECONDS)
    while due > 0 and (done := context.store.linker.step(wait=False)):
        due -= done
