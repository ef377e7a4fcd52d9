"""Putting the current side of a conflict before the side that it may have outdated."""

from collections import defaultdict

from memwell.records import Filter
from memwell.retrieval.ranking import Ranked
from memwell.storage import conflicts
from memwell.storage.engine import Transaction


def latest_first(tx: Transaction, results: list[Ranked], wanted: Filter) -> list[Ranked]:
    """Label the earlier side of each open conflict, and move the later up to just before it."""
    by_key = {result.key: result for result in results}
    later: defaultdict[int, list[Ranked]] = defaultdict(list)
    for conflict in conflicts.unresolved(tx, wanted, list(by_key)):
        if conflict.type == "contradicted" and (earlier := by_key.get(conflict.earlier)):
            earlier.outdated_by = earlier.outdated_by or conflict.later_id
            if conflict.later in by_key:
                later[earlier.key].append(by_key[conflict.later])
    if not later:
        return results

    ordered: list[Ranked] = []
    seen: set[int] = set()

    def place(result: Ranked, score: float) -> None:
        if result.key not in seen:
            seen.add(result.key)
            for other in later[result.key]:
                place(other, score)
            if 0 < result.score < score:
                result.factors["newer in a conflict"] = score / result.score
            result.score = score
            ordered.append(result)

    for result in results:
        place(result, result.score)
    return ordered
