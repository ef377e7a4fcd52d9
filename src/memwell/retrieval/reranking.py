"""The second ranking: a cross-encoder reads the query together with the best passages."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from memwell.errors import ModelError
from memwell.retrieval.query import Query
from memwell.retrieval.ranking import Ranked, mean_passages
from memwell.storage import memories
from memwell.storage.engine import Transaction
from memwell.text.entries import passage_text

if TYPE_CHECKING:
    from memwell.inference.cross_encoder import CrossEncoder

PASSAGES = 12

_PER_MEMORY = 3
# What one unit of the model's logit adds to a score. It is small because the model alone
# orders technical notes worse than the first ranking does.
_WEIGHT = 0.02
_CLOSE_CALL = 0.1


def is_likely_to_help(query: Query, results: Sequence[Ranked]) -> bool:
    """Reranking helps on long, conversational text, and there only when the first ranking was a close call."""
    return (
        len(results) > 1
        and results[0].score - results[1].score < _CLOSE_CALL
        and mean_passages(results[:5]) >= 2
        and query.readability == 1
        and not query.identifiers
    )


def rerank(tx: Transaction, model: "CrossEncoder", query: Query, results: Sequence[Ranked], passages: int) -> None:
    """Raise the leading results by how much the model prefers each to the least of them."""
    if len(model.labels) > 2:
        raise ModelError(f"The model {model.name} sorts pairs into classes, and cannot rank. Choose a reranker.")
    chosen = _choose(results[:passages], passages)
    loaded = memories.by_key(tx, list({result.key for result, _ in chosen}))
    texts = [passage_text(loaded[result.key], result.candidate.entry.span(number)) for result, number in chosen]
    logits: list[float] = model.logits([(query.text, text) for text in texts])[:, -1].tolist()
    for (result, number), logit in zip(chosen, logits, strict=True):
        result.reranked[number] = logit
    read = [result for result in results if result.reranked]
    least = min(max(result.reranked.values()) for result in read)
    for result in read:
        result.from_rerank = _WEIGHT * (max(result.reranked.values()) - least)
        result.score += result.from_rerank


def _choose(results: Sequence[Ranked], count: int) -> list[tuple[Ranked, int]]:
    """The best passages of the best memories."""
    scored = [
        (result.score + score, result, number)
        for result in results
        for number, score in enumerate(result.passage_scores())
    ]
    taken = Counter[int]()
    chosen = []
    for _, result, number in sorted(scored, key=lambda passage: -passage[0]):
        taken[result.key] += 1
        if taken[result.key] <= _PER_MEMORY:
            chosen.append((result, number))
    return chosen[:count]
