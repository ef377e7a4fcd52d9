"""What a person should look at, and their verdicts."""

from itertools import islice
from typing import Literal

from memwell.errors import InvalidInput, VersionConflict
from memwell.operations import changing
from memwell.operations.context import Context
from memwell.operations.merging import close_pairs
from memwell.operations.parameters import MemoryId, Name, top_level
from memwell.operations.results import Result
from memwell.operations.viewing import card
from memwell.records import Memory
from memwell.storage import conflicts, memories, search_log

_SHOWN = 20
_COMPARED_CHARACTERS = 2_000


def review(context: Context, *, namespace: Name | None = None) -> Result:
    """The first conflicts, stale memories, near-duplicates and knowledge gaps."""
    wanted = top_level(None, namespace)
    with context.read() as tx:
        open = conflicts.unresolved(tx, wanted)
        sides = memories.by_key(tx, [key for one in open[:_SHOWN] for key in (one.earlier, one.later)])
        flagged = {frozenset((one.earlier, one.later)) for one in open}
        close = close_pairs(tx, wanted, context.settings.similarity_threshold)
        alike = (pair for pair in close if frozenset(memory.key for memory in pair) not in flagged)
        stale = wanted._replace(is_stale=True)
        return {
            "conflicts": [
                _pair(sides[one.earlier], sides[one.later]) | {"type": one.type, "description": one.description}
                for one in open[:_SHOWN]
            ],
            "conflict_count": len(open),
            "stale": list(map(card, memories.page(tx, stale, _SHOWN))),
            "stale_count": memories.count(tx, stale),
            "duplicates": [
                _pair(*sorted(pair, key=lambda memory: (memory.asserted_at, memory.key)))
                for pair in islice(alike, _SHOWN)
            ],
            "gaps": [{"query": query, "count": count} for query, count in search_log.gaps(tx, wanted, _SHOWN)],
        }


def _pair(earlier: Memory, later: Memory) -> Result:
    return {"earlier": card(earlier, _COMPARED_CHARACTERS), "later": card(later, _COMPARED_CHARACTERS)}


def settle(context: Context, *, id: MemoryId, earlier_id: MemoryId, keep: Literal["new", "old", "both"]) -> Result:
    """Settle the pair of a memory and an earlier one. `retired` names the one that restoring would bring back."""
    with context.write() as tx:
        later, earlier = memories.require(tx, id), memories.require(tx, earlier_id)
        if later.key == earlier.key:
            raise InvalidInput("Give two different memories.")
        if not (later.is_live and earlier.is_live):
            raise VersionConflict("One of the two has been retired in the meantime. Nothing was changed.")
        if keep == "both":
            conflicts.settle_as_both_true(tx, later, earlier)
            return {"retired": None}
        kept, outdated = (later, earlier) if keep == "new" else (earlier, later)
        _, retired = changing.supersede(context, tx, kept, [outdated])
        return {"retired": next(iter(retired), None)}
