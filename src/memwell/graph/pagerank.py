"""Personalized PageRank, from the entities that a query names to the memories around them."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from memwell.graph.walk import around, idf_strength
from memwell.records import Filter, Memory
from memwell.storage import entities, index, memories
from memwell.storage.engine import Transaction
from memwell.text.entities import normalized

_DAMPING = 0.5
_TOLERANCE = 1e-6
_ROUNDS = 50

# At this damping, little is left after two hops, and an entity with more mentions than this weighs next to nothing.
_HOPS = 2
_MOST_MENTIONS = 1_000
_SEEDS = 10
_ENTITIES = 60
_SAMPLE = 25
_MEMORIES = 40
_CHUNKS = 3


def pagerank(edges: Mapping[str, Mapping[str, float]], restart: Mapping[str, float]) -> dict[str, float]:
    """`edges` has each weight under both of its ends. A walk that has nowhere to go starts again."""
    total = sum(restart.values())
    start = {node: weight / total for node, weight in restart.items()}
    degrees = {node: sum(others.values()) for node, others in edges.items()}
    scores = start
    for _ in range(_ROUNDS):
        following: defaultdict[str, float] = defaultdict(float)
        for node, score in scores.items():
            for other, weight in edges.get(node, {}).items():
                following[other] += _DAMPING * score * weight / degrees[node]
        returning = 1 - sum(following.values())
        for node, share in start.items():
            following[node] += returning * share
        change = sum(abs(score - scores.get(node, 0.0)) for node, score in following.items())
        scores = dict(following)
        if change < _TOLERANCE:
            break
    return scores


def connected_memories(tx: Transaction, query: str, wanted: Filter) -> dict[int, float]:
    """The keys of the searchable memories that the graph leads to, and their scores."""
    named = [mention.entity for mention in entities.named_in(tx, query)]
    counts = entities.count_mentions(tx, named, _MOST_MENTIONS)
    seeds = sorted((name for name in named if counts[name]), key=lambda name: counts[name])[:_SEEDS]
    if not seeds:
        return {}
    # The walk may pass through memories that the filter leaves out of the results.
    passable = Filter(namespaces=wanted.namespaces, as_of=wanted.as_of, unexpired_at=wanted.unexpired_at)
    reached, ties = around(tx, seeds, passable, depth=_HOPS, most=_ENTITIES, sample=_SAMPLE)
    counts = entities.count_mentions(tx, list(reached), _MOST_MENTIONS)
    edges: defaultdict[str, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
    for source, target, _, evidence in ties:
        weight = idf_strength(evidence, counts[source], counts[target])
        edges[source][target] += weight
        edges[target][source] += weight
    ranks = pagerank(edges, {seed: 1 / (1 + counts[seed]) for seed in seeds})

    scores: defaultdict[int, float] = defaultdict(float)
    for entity, rank in ranks.items():
        for key, _ in entities.mentioning(tx, entity, _SAMPLE, wanted):
            scores[key] += rank / (1 + counts[entity])
    best = memories.by_key(tx, sorted(scores, key=lambda key: (-scores[key], -key))[:_MEMORIES])
    return {part: scores[key] for key, memory in best.items() for part in _searched_parts(tx, memory, ranks)}


def _searched_parts(tx: Transaction, memory: Memory, ranks: Mapping[str, float]) -> list[int]:
    """The memory itself or, of a document, the chunks that name the highest-ranked entities."""
    if index.is_searchable(tx, memory):
        return [memory.key]
    weights = Counter[int]()
    names = [entity for _, entity, _ in entities.of_memories(tx, [memory.key]) if entity in ranks]
    for chunk in memories.chunks(tx, memory)[:200]:
        letters = normalized(chunk.content)
        weights[chunk.key] = round(1e6 * sum(ranks[name] for name in names if name in letters))
    return [key for key, weight in weights.most_common(_CHUNKS) if weight > 0]
