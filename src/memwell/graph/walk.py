"""Breadth-first walks: along the links between memories, and along the ties between entities."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from memwell.records import Filter
from memwell.storage import entities, links
from memwell.storage.engine import Transaction
from memwell.storage.entities import Relationship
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


class Neighbourhood(NamedTuple):
    # The hops from the start to each entity, nearest first.
    depths: dict[str, int]
    ties: list[Relationship]


def strength(evidence: int) -> float:
    return 1 - 1 / (1 + evidence)


def idf_strength(evidence: int, mentions: int, other_mentions: int) -> float:
    """A tie between two things that are mentioned everywhere says less."""
    return strength(evidence) * (0.5 + 1 / (2 + mentions + other_mentions))


def around(
    tx: Transaction, start: Sequence[str], wanted: Filter, *, depth: int, most: int, sample: int
) -> Neighbourhood:
    """At most `most` entities within `depth` hops, those with the most evidence first, and the ties among them."""
    depths = dict.fromkeys(start[:most], 0)
    evidence: dict[tuple[str, str, str], int] = {}
    frontier = list(depths)
    for hop in range(1, depth + 2):
        found = [tie for entity in frontier for tie in entities.relationships(tx, entity, sample, wanted)]
        frontier = []
        for tie in sorted(found, key=lambda tie: (tie.type == "co_occurs", -tie.evidence)):
            source, target = sorted(tie[:2]) if tie.type == "co_occurs" else tie[:2]
            # Each end has sampled its own memories, and the rarer end has seen more of the shared ones.
            evidence[source, target, tie.type] = max(tie.evidence, evidence.get((source, target, tie.type), 0))
            for end in (source, target):
                if end not in depths and hop <= depth and len(depths) < most:
                    depths[end] = hop
                    frontier.append(end)
    among = (Relationship(*ends, count) for ends, count in evidence.items() if ends[0] in depths and ends[1] in depths)
    return Neighbourhood(depths, list(among))
