"""Answering a hook, with the model that this process has loaded."""

from functools import partial
from typing import Any

from memwell.archive.hits import Hit
from memwell.archive.search import search
from memwell.operations.core.context import Context
from memwell.operations.core.registry import Effect, local_operation
from memwell.operations.core.results import Reply
from memwell.recall.answering import answer
from memwell.recall.context import RecallContext
from memwell.recall.past import add_past
from memwell.recall.prompt import Match
from memwell.recall.request import Request, Route
from memwell.retrieval.confidence import Confidence
from memwell.retrieval.query import Query, read_query
from memwell.retrieval.ranking import Depth, by_keywords, rank
from memwell.storage import index
from memwell.storage.archive.records import Wanted
from memwell.storage.engine import Transaction

# A hook shows at most three notes, so it draws fewer than a search does.
PROMPT_DEPTH = Depth(nearest=40, matching=20, postings=1_000)


class Recalled(Reply):
    # The fields of an `Answer`.
    answer: dict[str, Any]
    route: Route


# Nobody reads its warnings, so it leaves the store's notices for a call that an agent makes.
@local_operation("recall", Effect.READ, manages_store=True)
def recall(context: Context, request: Request) -> Recalled:
    is_prompt = request.event == "prompt"
    embedder = context.embedder if is_prompt else None
    query = read_query(request.text).embedded(embedder) if embedder else None
    for_notes = query
    with context.snapshot() as tx:
        if embedder and not index.space(tx).admits(embedder.name, embedder.dimensions):
            for_notes = None
        recalling = RecallContext(tx, request, context.settings, context.workspace)
        found = answer(recalling, partial(by_meaning, for_notes) if for_notes else None)
    if request.with_archive and context.caller.is_local_user:
        searcher = partial(archive_by_meaning, query) if query else None
        found = add_past(found, request, context.settings, context.given_workspace, searcher)
    return {"answer": found._asdict(), "route": "keywords" if is_prompt and not for_notes else "server"}


def archive_by_meaning(query: Query, tx: Transaction, wanted: Wanted, limit: int) -> list[Hit]:
    return search(tx, query, wanted, limit=limit)


def by_meaning(query: Query, context: RecallContext) -> list[Match]:
    begun = by_keywords(context.tx, query, context.wanted, PROMPT_DEPTH)
    ranking = rank(context.tx, query, begun)
    confidence = Confidence(query, ranking, begun.keywords)
    eagerness = context.settings.eagerness
    return [Match(one.candidate, confidence.of(one, eagerness), one.best_passage()) for one in ranking.results]
