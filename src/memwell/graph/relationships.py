"""The relationships around some entities, read in bounded time however often each is mentioned."""

from collections.abc import Sequence
from typing import NamedTuple

from memwell.records import Filter
from memwell.storage import entities
from memwell.storage.engine import Transaction
from memwell.storage.entities import Tie


class Neighbourhood(NamedTuple):
    # The hops from the start to each entity, nearest first.
    depths: dict[str, int]
    ties: list[Tie]


def strength(evidence: int) -> float:
    return 1 - 1 / (1 + evidence)


def idf_strength(evidence: int, mentions: int, other_mentions: int) -> float:
    """A tie between two things that are mentioned everywhere says less."""
    return strength(evidence) * (0.5 + 1 / (2 + mentions + other_mentions))


def around(
    tx: Transaction, start: Sequence[str], wanted: Filter, *, depth: int, most: int, sample: int
) -> Neighbourhood:
    """At most `most` entities within `depth` hops, the best attested first, and the ties among them."""
    depths = dict.fromkeys(start[:most], 0)
    evidence: dict[tuple[str, str, str], int] = {}
    frontier = list(depths)
    for hop in range(1, depth + 2):
        found = [tie for entity in frontier for tie in entities.ties(tx, entity, sample, wanted)]
        frontier = []
        for tie in sorted(found, key=lambda tie: (tie.type == "co_occurs", -tie.evidence)):
            source, target = sorted(tie[:2]) if tie.type == "co_occurs" else tie[:2]
            # Each end has sampled its own memories, and the rarer end has seen more of the shared ones.
            evidence[source, target, tie.type] = max(tie.evidence, evidence.get((source, target, tie.type), 0))
            for end in (source, target):
                if end not in depths and hop <= depth and len(depths) < most:
                    depths[end] = hop
                    frontier.append(end)
    among = (Tie(*ends, count) for ends, count in evidence.items() if ends[0] in depths and ends[1] in depths)
    return Neighbourhood(depths, list(among))
