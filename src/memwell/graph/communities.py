"""Grouping entities into themes, by label propagation."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from memwell.storage.entities import Relationship

_ROUNDS = 20


def communities(names: Sequence[str], ties: Iterable[Relationship]) -> list[list[str]]:
    """Groups of `names`, the largest first, each in the order of `names`. The same input gives the same groups."""
    places = {name: place for place, name in enumerate(names)}
    neighbours: defaultdict[int, Counter[int]] = defaultdict(Counter)
    for source, target, _, evidence in ties:
        if source in places and target in places:
            neighbours[places[source]][places[target]] += evidence
            neighbours[places[target]][places[source]] += evidence

    labels = list(range(len(names)))
    unsettled = set(neighbours)
    for _ in range(_ROUNDS):
        # The least mentioned go first, so that a hub's label does not spread before small groups have formed.
        turn, unsettled = sorted(unsettled, reverse=True), set()
        for node in turn:
            votes = Counter[int]()
            for other, weight in neighbours[node].items():
                votes[labels[other]] += weight
            most = max(votes.values())
            if votes[labels[node]] < most:
                labels[node] = max(label for label, weight in votes.items() if weight == most)
                unsettled.update(neighbours[node])

    groups: defaultdict[int, list[str]] = defaultdict(list)
    for name, label in zip(names, labels, strict=True):
        groups[label].append(name)
    return sorted(groups.values(), key=len, reverse=True)
