"""The receipts of hooks: taking them in from the spool, reading them, and muting a memory."""

import json
import re
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Annotated

from typing_extensions import TypedDict

from memwell.operations.core.context import Context
from memwell.operations.core.open_store import Store
from memwell.operations.core.parameters import MemoryId, Name, Offset, between, top_level
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import Reply
from memwell.operations.recall.team_receipts import Summary, kept_receipts, summaries, summary
from memwell.operations.writing import changing
from memwell.records import EVERYTHING
from memwell.settings.team import Team
from memwell.storage import memories, receipts
from memwell.storage.engine import Transaction
from memwell.storage.receipts import Recall
from memwell.storage.usage import Access, save_accesses
from memwell.text.times import DAY, to_iso

SUMMED_DAYS = 7

_KEPT_DAYS = 90
_ARCHIVE_IDS = re.compile(r" \((?:session|commit):[^)]*\)")


def take_in_receipts(store: Store, *, wait: bool = True) -> None:
    """Hooks only read the database, and leave each receipt as a file."""
    files = sorted(store.receipts_folder.glob("*.json"))
    if not files:
        return
    write = store.database.write if wait else store.database.write_if_free
    with write(EVERYTHING) as tx:
        if tx is None:
            return
        for file in files:
            # Another server may have taken it, and a file that is not a receipt is of no use.
            with suppress(OSError, ValueError, LookupError, TypeError):
                if not receipts.is_saved(tx, file.stem):
                    _take_in(tx, file)
        receipts.drop_before(tx, tx.now - _KEPT_DAYS * DAY)
    for file in files:
        with suppress(OSError):
            file.unlink()


def _take_in(tx: Transaction, file: Path) -> None:
    receipt = json.loads(file.read_bytes())
    at, hook = int(receipt["at"]), str(receipt["hook"])
    # An older hook names no route.
    route = str(receipt.get("route", "keywords"))
    shared = file.stem, at, hook, str(receipt["session"]), str(receipt["namespace"]), route
    lines, accesses = [], []
    texts, total = iter(receipt.get("texts", ())), sum(int(tokens) for _, tokens, _ in receipt["lines"])
    for id, tokens, reason in receipt["lines"]:
        memory, shown = (memories.with_id(tx, str(id)), next(texts, None)) if id else (None, None)
        if memory:
            lines.append(Recall(*shared, memory.key, int(tokens), str(reason), shown))
        elif not id:
            about = receipt.get("event"), receipt.get("asked"), total
            lines.append(Recall(*shared, None, int(tokens), str(reason), None, *about))
        # SessionStart picks memories by importance, so counting it as an access would keep raising the same ones.
        if memory and hook != "SessionStart":
            accesses.append(Access(memory.key, memory.id, "recall", at))
    receipts.save(tx, lines)
    save_accesses(tx, accesses)


class RecalledMemory(Summary):
    reason: str
    tokens: int
    # The line as the agent read it. None where only the id was kept.
    shown: str | None


class Injection(TypedDict):
    at: str
    hook: str
    session: str
    namespace: str | None
    # "server" if a running server answered the hook, "team" if the team's did, or else "keywords".
    route: str
    tokens: int
    # The parts that are not a single memory, separated by commas. One from the archive has its id in brackets.
    also: str
    memories: list[RecalledMemory]
    # The part of `tokens` that went to memories which have been erased since.
    erased_tokens: int
    # The kind of request, and its prompt, command or path. Only the user of this machine is shown that.
    event: str | None
    asked: str | None


class HookTotals(TypedDict):
    times: int
    tokens: int


class Receipts(Reply):
    recalls: list[Injection]
    last_7_days: dict[str, HookTotals]


@operation("list_recalls", Effect.READ, dashboard="GET /recalls", command="recalls")
def list_recalls(
    context: Context,
    *,
    namespace: Name | None = None,
    session: Name | None = None,
    limit: Annotated[int, between(1, 200, 20)] = 20,
    offset: Offset = 0,
) -> Receipts:
    """What hooks put before agents: when, why, and at what cost in tokens."""
    if context.settings.team and context.caller.is_local_user:
        return _of_member(context, context.settings.team, namespace, session, slice(offset, offset + limit))
    take_in_receipts(context.store)
    wanted = top_level(None, namespace)
    with context.snapshot() as tx:
        lines = receipts.latest(tx, wanted, limit, offset, session)
        shown = memories.by_key(tx, [line.memory for line in lines if line.memory])
        totals = receipts.totals(tx, wanted, tx.now - SUMMED_DAYS * DAY)
    injections: list[Injection] = []
    # An earlier text may have been hidden from a narrower view.
    is_owner = context.view == EVERYTHING
    for _, group in groupby(lines, key=lambda line: line.id):
        parts = list(group)
        first = parts[0]
        rest = next(part for part in parts if part.memory is None)
        listed = sum(part.tokens for part in parts)
        total = (rest.total or listed) if is_owner else listed
        items: list[RecalledMemory] = [
            {**summary(memory), "reason": part.reason, "tokens": part.tokens, "shown": part.shown if is_owner else None}
            for part in parts
            if (memory := shown.get(part.memory or 0))
        ]
        injections.append(
            {
                "at": to_iso(first.at),
                "hook": first.hook,
                "session": first.session,
                "namespace": first.namespace or None,
                "route": first.route,
                "tokens": total,
                "also": rest.reason if context.caller.is_local_user else _ARCHIVE_IDS.sub("", rest.reason),
                "memories": items,
                "erased_tokens": total - listed,
                "event": rest.event,
                "asked": rest.asked if context.caller.is_local_user else None,
            }
        )
    week: dict[str, HookTotals] = {hook: {"times": times, "tokens": tokens} for hook, (times, tokens) in totals.items()}
    return {"recalls": injections, "last_7_days": week}


def _of_member(context: Context, team: Team, namespace: str | None, session: str | None, page: slice) -> Receipts:
    kept = [one for one in kept_receipts(context, team) if namespace in (None, one.namespace)]
    kept = [one for one in kept if one.session.startswith(session or "")]
    notes = summaries(context, team, kept[page])
    injections: list[Injection] = [
        {
            "at": to_iso(one.at),
            "hook": one.hook,
            "session": one.session,
            "namespace": one.namespace or None,
            "route": one.route,
            "tokens": one.tokens,
            "also": next((reason for id, _, reason in one.lines if id is None), ""),
            "memories": [
                {**notes[id], "reason": why, "tokens": cost, "shown": None}
                for id, cost, why in one.lines
                if id in notes
            ],
            "erased_tokens": sum(cost for id, cost, _ in one.lines if id and id not in notes),
            "event": one.event,
            "asked": one.asked,
        }
        for one in kept[page]
    ]
    week: dict[str, HookTotals] = {}
    for one in kept:
        if one.at >= context.now() - SUMMED_DAYS * DAY:
            totals = week.setdefault(one.hook, {"times": 0, "tokens": 0})
            totals["times"] += 1
            totals["tokens"] += one.tokens
    return {"recalls": injections, "last_7_days": dict(sorted(week.items()))}


class Muted(Reply):
    id: str
    muted: bool


@operation("mute", Effect.WRITE, dashboard="POST /memories/{id}/mute", command="recalls")
def mute(context: Context, *, id: MemoryId, muted: bool = True) -> Muted:
    """Keep a memory out of what hooks show, or let it back in. Searches still find it."""
    with context.write() as tx:
        memory = memories.require(tx, id)
        changing.edit(context, tx, memory, {"is_muted": muted}, seen=None)
    return {"id": memory.id, "muted": muted}
