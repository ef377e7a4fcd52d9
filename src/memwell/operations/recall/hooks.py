"""Answering a hook, with the model that this process has loaded."""

from functools import partial
from typing import Any

from memwell.operations.core.context import Context
from memwell.operations.core.registry import Effect, local_operation
from memwell.operations.core.results import Reply
from memwell.recall.answering import answer
from memwell.recall.context import RecallContext
from memwell.recall.prompt import Match
from memwell.recall.request import Request, Route
from memwell.retrieval.confidence import Confidence
from memwell.retrieval.query import Query, read_query
from memwell.retrieval.ranking import Depth, by_keywords, rank
from memwell.storage import index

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
    with context.snapshot() as tx:
        if embedder and not index.space(tx).admits(embedder.name, embedder.dimensions):
            query = None
        recalling = RecallContext(tx, request, context.settings, context.workspace)
        found = answer(recalling, partial(_by_meaning, query) if query else None)
    return {"answer": found._asdict(), "route": "keywords" if is_prompt and not query else "server"}


def _by_meaning(query: Query, context: RecallContext) -> list[Match]:
    begun = by_keywords(context.tx, query, context.wanted, PROMPT_DEPTH)
    ranking = rank(context.tx, query, begun)
    confidence = Confidence(query, ranking, begun.keywords)
    eagerness = context.settings.eagerness
    return [Match(one.candidate, confidence.of(one, eagerness), one.best_passage()) for one in ranking.results]
