"""A team server's answer to a hook. It searches, and leaves to the hook all that needs the checkout or the session."""

import hashlib
import json
import threading
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, Field

from memwell.operations.core.context import Context
from memwell.operations.core.registry import Effect, local_operation
from memwell.operations.core.results import Reply
from memwell.operations.recall.hooks import by_meaning
from memwell.recall import failure, prompt, start
from memwell.recall.context import RecallContext
from memwell.recall.found import Found
from memwell.recall.request import Request
from memwell.records import Memory
from memwell.retrieval.query import read_query
from memwell.settings.options import Eagerness
from memwell.storage import changes, code_ties, core_memory, index
from memwell.team.notes import LONGEST, packed
from memwell.workspace import Workspace

_MOST_TIES = 5_000
# Links between notes are made in the background, and leave no trace in the log of changes.
_TIES_KEPT_MILLISECONDS = 60_000
_MOST_KEPT = 32


class Question(BaseModel):
    event: Literal["start", "prompt", "failure"]
    text: Annotated[str, Field(max_length=50_000)] = ""
    eagerness: Eagerness | None = None
    # For the start: the first of the uncommitted files, and of those in the branch's commits.
    files: Annotated[
        list[Annotated[list[Annotated[str, Field(max_length=4_096)]], Field(max_length=start.NAMES_SOUGHT)]],
        Field(max_length=2),
    ] = []
    # The version of the ties that the hook has.
    ties: Annotated[str, Field(max_length=64)] | None = None


class TeamRecalled(Reply):
    found: dict[str, Any]
    # None if the hook has them already.
    ties: dict[str, Any] | None


class _Search(RecallContext):
    """Only the hook knows what its session has seen and what its rule files say, so nothing is left out for that."""

    principal: str | None = None

    def is_new(self, memory: Memory) -> bool:
        return self.is_for_caller(memory) and not self.is_unhelpful(memory)

    def is_for_caller(self, memory: Memory) -> bool:
        # What somebody has noted about themselves says nothing of the one who asks.
        return memory.scope != "user" or memory.author == self.principal

    def core_blocks(self) -> list[core_memory.Block]:
        # A block has no author.
        return [block for block in super().core_blocks() if block.scope != "user" or self.principal is None]

    def packed_related(self, notes: Sequence[Memory]) -> dict[str, dict[str, Any]]:
        return {
            name: {id: packed(other) for id, other in others.items() if self.is_for_caller(other)}
            for name, others in self.related(notes)._asdict().items()
        }


@local_operation("team_recall", Effect.READ, manages_store=True)
def team_recall(context: Context, question: Question, namespace: str | None = None) -> TeamRecalled:
    namespace = namespace or context.settings.default_namespace or context.project_namespace()
    eagerness = question.eagerness or context.settings.eagerness
    settings = context.settings._replace(pin=None, default_namespace=namespace, eagerness=eagerness)
    embedder = context.embedder if question.event == "prompt" and question.text.strip() else None
    query = read_query(question.text).embedded(embedder) if embedder else None
    with context.snapshot() as tx:
        # Without a project, nothing looks at this machine's files.
        search = _Search(tx, Request(question.event, question.text), settings, Workspace())
        search.principal = context.caller.principal
        match question.event:
            case "start":
                found = start.find(search, context.given_workspace.branch, question.files)
            case "prompt":
                is_usable = embedder and index.space(tx).admits(embedder.name, embedder.dimensions)
                found = prompt.find(search, partial(by_meaning, query) if query and is_usable else None)
            case "failure":
                found = failure.find(search)
        ties = _ties(search)
        return {"found": _packed(search, found), "ties": None if ties["version"] == question.ties else ties}


def _packed(search: _Search, found: Found) -> dict[str, Any]:
    groups = {name: [note for note in notes if search.is_new(note[0])] for name, notes in found.groups.items()}
    notes = {memory.id: memory for group in groups.values() for memory, _, _ in group}
    return {
        "notes": {id: packed(memory) for id, memory in notes.items()},
        "groups": {
            name: [[one.id, None if text == one.content else text[:LONGEST], reason] for one, text, reason in group]
            for name, group in groups.items()
        },
        "related": search.packed_related(list(notes.values())) if notes else None,
        "core": list(found.core),
        "total": found.total,
        "conflicts": found.conflicts,
    }


class _Kept(NamedTuple):
    ties: dict[str, Any]
    made_at: int
    position: changes.Position


_kept: dict[object, _Kept] = {}
_lock = threading.Lock()


def _ties(search: _Search) -> dict[str, Any]:
    """They are worked out again only after a write."""
    tx = search.tx
    position = changes.position(tx)
    key = search.settings.database, tx.view, search.namespace, search.principal
    kept = _kept.get(key)
    if not kept or kept.position != position or abs(tx.now - kept.made_at) > _TIES_KEPT_MILLISECONDS:
        kept = _Kept(_fresh_ties(search), tx.now, position)
    with _lock:
        _kept.pop(key, None)
        _kept[key] = kept
        if len(_kept) > _MOST_KEPT:
            del _kept[next(iter(_kept))]
    return kept.ties


def _fresh_ties(search: _Search) -> dict[str, Any]:
    tied = code_ties.tied_notes(search.tx, search.wanted, _MOST_TIES + 1)
    notes = sorted(filter(search.is_for_caller, tied[:_MOST_TIES]), key=lambda one: one.key)
    ties = {
        "namespace": search.namespace,
        "notes": [packed(one) for one in notes],
        "related": search.packed_related(notes) if notes else None,
        "is_cut": len(tied) > _MOST_TIES,
    }
    return ties | {"version": hashlib.sha256(json.dumps(ties, sort_keys=True).encode()).hexdigest()[:32]}
