"""Score rankings. A ranking lists distinct document ids, best first; `gold` holds the right ones."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import partial
from math import log2
from statistics import fmean

from benchmarks.datasets import Question

DEPTH = 10
"""How many results are asked for and scored."""

Ranking = Sequence[str]


def any_at(ranking: Ranking, gold: Set[str], k: int) -> float:
    """1 if the top k hold a gold item."""
    return float(_found(ranking, gold, k) > 0)


def cover_at(ranking: Ranking, gold: Set[str], k: int) -> float:
    """The share of the gold items that are in the top k."""
    return _found(ranking, gold, k) / len(gold)


def all_at(ranking: Ranking, gold: Set[str], k: int) -> float:
    """1 if the top k hold every gold item."""
    return float(_found(ranking, gold, k) == len(gold))


def precision_at(ranking: Ranking, gold: Set[str], k: int) -> float:
    """The share of the top k places that hold a gold item; at most 1/k where there is one answer."""
    return _found(ranking, gold, k) / k


def ndcg_at(ranking: Ranking, gold: Set[str], k: int) -> float:
    """Normalised discounted cumulative gain, with every gold item worth the same."""
    gain = sum(1 / log2(rank + 1) for rank, item in enumerate(ranking[:k], 1) if item in gold)
    return gain / sum(1 / log2(rank + 1) for rank in range(1, min(k, len(gold)) + 1))


def reciprocal_rank(ranking: Ranking, gold: Set[str], k: int) -> float:
    """1 / the rank of the first gold item, or 0 if the top k hold none."""
    rank = first_rank(ranking[:k], gold)
    return 1 / rank if rank else 0.0


def first_rank(ranking: Ranking, gold: Set[str]) -> int | None:
    """Where the first gold item is, counting from 1."""
    return next((rank for rank, item in enumerate(ranking, 1) if item in gold), None)


def _found(ranking: Ranking, gold: Set[str], k: int) -> int:
    return len(set(ranking[:k]).intersection(gold))


METRICS: Mapping[str, Callable[[Ranking, Set[str]], float]] = {
    **{
        f"{name}@{k}": partial(metric, k=k)
        for name, metric in (("any", any_at), ("cover", cover_at), ("all", all_at))
        for k in (1, 3, 5, DEPTH)
    },
    f"nDCG@{DEPTH}": partial(ndcg_at, k=DEPTH),
    "precision@1": partial(precision_at, k=1),
    "precision@3": partial(precision_at, k=3),
    f"MRR@{DEPTH}": partial(reciprocal_rank, k=DEPTH),
}


@dataclass(frozen=True)
class Outcome:
    """What a system answered to one question."""

    question: Question
    ranking: Ranking
    no_good_match: bool = False


def summarise(outcomes: Sequence[Outcome]) -> dict[str, float]:
    """Average every metric over the questions that have an answer. Values run from 0 to 1."""
    scored = [(outcome.ranking, outcome.question.gold) for outcome in outcomes if outcome.question.gold]
    if not scored:
        return {}
    return {name: fmean(metric(*pair) for pair in scored) for name, metric in METRICS.items()}


def silence(outcomes: Sequence[Outcome]) -> dict[str, float]:
    """Whether a system knows when it knows nothing. Either figure alone is trivial to max out.

    `silent` is the share of unanswerable prompts flagged `no_good_match`.
    `confident@3` is the share of real queries with an answer in the top 3 and no such flag.
    """
    shares = {
        "silent": [outcome.no_good_match for outcome in outcomes if not outcome.question.gold],
        "confident@3": [
            not outcome.no_good_match and _found(outcome.ranking, outcome.question.gold, 3) > 0
            for outcome in outcomes
            if outcome.question.gold
        ],
    }
    return {name: fmean(flags) for name, flags in shares.items() if flags}
