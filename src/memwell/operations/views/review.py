"""The first cases of each kind at a glance, and verdicts that name memories rather than a case."""

from itertools import islice
from typing import Literal

from typing_extensions import TypedDict

from memwell.errors import InvalidInput, VersionConflict
from memwell.operations.core.context import Context
from memwell.operations.core.parameters import ExpectedVersion, MemoryId, Name, top_level
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import (
    Reply,
)
from memwell.operations.tools.revalidate import revalidate
from memwell.operations.upkeep import open_cases, verdicts
from memwell.operations.upkeep.inbox import CaseSummary, summary
from memwell.operations.upkeep.open_cases import Case
from memwell.operations.views.dashboard import Card, card
from memwell.operations.writing import changing, undo
from memwell.storage import conflicts, memories, search_log

_SHOWN = 20
_COMPARED_CHARACTERS = 2_000


class CardPair(TypedDict):
    earlier: Card
    later: Card
    description: str


class CaseWithCards(CaseSummary):
    sides: list[Card]


class KnowledgeGap(TypedDict):
    query: str
    count: int


class ReviewQueue(Reply):
    conflicts: list[CardPair]
    conflict_count: int
    cases: list[CaseWithCards]
    case_count: int
    stale: list[Card]
    stale_count: int
    duplicates: list[CardPair]
    gaps: list[KnowledgeGap]


@operation("dashboard_review", Effect.READ, dashboard="GET /review")
def review(context: Context, *, namespace: Name | None = None) -> ReviewQueue:
    """The first cases of each kind and the knowledge gaps, for the dashboard."""
    wanted = top_level(None, namespace)
    with context.read() as tx:
        recorded = list(open_cases.recorded(tx, wanted))
        alike = open_cases.near_duplicates(tx, wanted, context.settings.similarity_threshold)
        stale = wanted._replace(is_stale=True)
        return {
            "conflicts": list(map(_pair, islice(open_cases.in_conflict(tx, wanted), _SHOWN))),
            "conflict_count": len(conflicts.unresolved(tx, wanted)),
            "cases": list(map(_with_cards, recorded[:_SHOWN])),
            "case_count": len(recorded),
            "stale": list(map(card, memories.page(tx, stale, _SHOWN))),
            "stale_count": memories.count(tx, stale),
            "duplicates": list(map(_pair, islice(alike, _SHOWN))),
            "gaps": gaps(context, namespace=namespace)["gaps"],
        }


class Gaps(Reply):
    gaps: list[KnowledgeGap]


@operation("dashboard_gaps", Effect.READ, dashboard="GET /gaps")
def gaps(context: Context, *, namespace: Name | None = None) -> Gaps:
    """The queries that keep finding nothing."""
    with context.read() as tx:
        found = search_log.gaps(tx, top_level(None, namespace), _SHOWN)
    return {"gaps": [{"query": query, "count": count} for query, count in found]}


def _pair(case: Case) -> CardPair:
    earlier, later = (card(memory, _COMPARED_CHARACTERS) for memory in case.memories)
    return {"earlier": earlier, "later": later, "description": case.description}


def _with_cards(case: Case) -> CaseWithCards:
    sides = [card(side, _COMPARED_CHARACTERS) for side in case.sides]
    return {**summary(case), "sides": sides}


class SettledPair(Reply):
    retired: str | None


@operation("settle_pair", Effect.WRITE, dashboard="POST /memories/{id}/settle")
def settle(
    context: Context,
    *,
    id: MemoryId,
    earlier_id: MemoryId,
    keep: Literal["new", "old", "both"],
    expected_version: ExpectedVersion | None = None,
    earlier_version: ExpectedVersion | None = None,
) -> SettledPair:
    """Settle the pair of a memory and an earlier one. `retired` names the one that restoring would bring back."""
    with context.write() as tx:
        later, earlier = memories.require(tx, id), memories.require(tx, earlier_id)
        if later.key == earlier.key:
            raise InvalidInput("Give two different memories.")
        changing.check_version(tx, later, expected_version)
        changing.check_version(tx, earlier, earlier_version)
        if not (later.is_live and earlier.is_live):
            raise VersionConflict("One of the two has been retired in the meantime. Nothing was changed.")
        return {"retired": verdicts.settle_pair(context, tx, earlier, later, keep)}


class Confirmation(Reply):
    action: Literal["confirm"]
    confirmed: bool
    # Give this to `undo_action` to take the confirmation back.
    undo: str


@operation("confirm_stale", Effect.WRITE, dashboard="POST /memories/{id}/confirm")
def confirm(context: Context, *, id: MemoryId, expected_version: ExpectedVersion | None = None) -> Confirmation:
    """Say that a memory still holds, although it is stale or its code has changed."""
    with undo.recording(context, "Marked a memory as still true") as action:
        result = revalidate(context, "confirm", id=id, expected_version=expected_version)
    return {"action": "confirm", "confirmed": result["confirmed"], "undo": action}
