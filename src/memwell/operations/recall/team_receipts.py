"""The receipts of a team's member. They are files on that member's machine, and name each note by its id alone."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from typing_extensions import TypedDict

from memwell.operations.core.context import Context
from memwell.operations.core.registry import Effect, local_operation
from memwell.operations.core.results import Reply, opening
from memwell.records import Memory
from memwell.settings.team import Team
from memwell.storage.memories import by_id
from memwell.team import kept, transport
from memwell.team.asking import RECALLED_PATH
from memwell.text.times import DAY

MOST_IDS = 10_000
_SECONDS = 30


class Summary(TypedDict):
    id: str
    label: str
    title: str | None
    opening: str
    muted: bool


class Summaries(Reply):
    notes: list[Summary]


class Receipt(NamedTuple):
    at: int
    hook: str
    session: str
    namespace: str
    route: str
    # The id, cost and reason of each note. One line has no id, and stands for the rest.
    lines: list[tuple[str | None, int, str]]
    event: str | None = None
    asked: str | None = None

    @property
    def tokens(self) -> int:
        return sum(cost for _, cost, _ in self.lines)


def summary(memory: Memory) -> Summary:
    shown = opening(memory)
    return {"id": memory.id, "label": memory.label, "title": memory.title, "opening": shown, "muted": memory.is_muted}


@local_operation("recalled_notes", Effect.READ)
def recalled_notes(context: Context, memories: Sequence[str]) -> Summaries:
    """It is asked for the ids in a member's receipts. Those that are gone or out of view are left out."""
    with context.snapshot() as tx:
        found = by_id(tx, memories)
    return {"notes": [summary(found[id]) for id in memories if id in found]}


def kept_receipts(context: Context, team: Team) -> list[Receipt]:
    """The newest first."""
    receipts = []
    for file in sorted(kept.receipts_folder(context.settings.home, team).glob("*.json"), reverse=True):
        with suppress(OSError, ValueError, TypeError):
            receipts.append(Receipt(**json.loads(file.read_bytes())))
    return [one for one in receipts if one.at >= context.now() - kept.RECEIPT_DAYS * DAY]


def summaries(context: Context, team: Team, receipts: Sequence[Receipt]) -> dict[str, Summary]:
    """From the personal store, or else from the team's."""
    ids = list(dict.fromkeys(id for one in receipts for id, _, _ in one.lines if id))
    found = {one["id"]: one for one in recalled_notes(context, ids)["notes"]}
    if others := [id for id in ids if id not in found]:
        answer = transport.post(team, RECALLED_PATH, {"ids": others[:MOST_IDS]}, seconds=_SECONDS)
        found |= {one["id"]: one for one in answer["notes"]}
    return found
