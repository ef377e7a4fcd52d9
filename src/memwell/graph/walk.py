"""A breadth-first walk along the links between memories."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from memwell.records import Filter
from memwell.storage import links
from memwell.storage.engine import Transaction
from memwell.storage.links import Edge

MOST_NODES = 1_000
_LEAST_HUB_DEGREE = 10


class Node(NamedTuple):
    key: int
    degree: int
    hops: int
    # The link that led here; None for a starting node.
    via: Edge | None


def walk(tx: Transaction, seeds: Sequence[int], wanted: Filter, max_hops: int) -> list[Node]:
    """The starting nodes, and then the others by degree. A hub, which has unusually many links, is not expanded."""
    nodes: dict[int, Node] = {}
    frontier: dict[int, Edge | None] = dict.fromkeys(seeds)
    for hops in range(max_hops + 1):
        edges: defaultdict[int, list[Edge]] = defaultdict(list)
        for edge in links.edges(tx, list(frontier), wanted):
            edges[edge.key].append(edge)
        for key, via in frontier.items():
            nodes[key] = Node(key, len({edge.other for edge in edges[key]}), hops, via)
        highest = _highest_ordinary_degree([node.degree for node in nodes.values()])
        expanded = [key for key in frontier if hops == 0 or nodes[key].degree <= highest]
        frontier = {}
        for edge in (edge for key in expanded for edge in edges[key]):
            if edge.other not in nodes and len(nodes) + len(frontier) < MOST_NODES:
                frontier.setdefault(edge.other, edge)
    reached = list(nodes.values())
    return reached[: len(seeds)] + sorted(reached[len(seeds) :], key=lambda node: -node.degree)


def _highest_ordinary_degree(degrees: list[int]) -> int:
    """The 99th percentile, without the largest degree, so that a single hub does not raise the limit for itself."""
    others = sorted(degrees)[:-1]
    return max(_LEAST_HUB_DEGREE, others[len(others) * 99 // 100] if others else 0)
