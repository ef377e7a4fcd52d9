"""The actions that can be undone: the state of each memory before and after, and the steps in other tables."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from memwell.records import Memory
from memwell.storage import memories
from memwell.storage.engine import Transaction, placeholders, to_json
from memwell.storage.filters import visible
from memwell.storage.recording import Recording, Step

KEPT_DAYS = 30
_DAY = 86_400_000
_CONFLICT = ("older", "newer", "id", "type", "description", "created_at", "resolved_at", "resolved_by")
_PAIR = "older IN (:one, :other) AND newer IN (:one, :other)"


class State(NamedTuple):
    """The number of a memory's version, and what versions do not keep."""

    version: int
    valid_to: int | None
    superseded_at: int | None
    updated_at: int
    asserted_at: int
    is_author_verified: bool
    is_stale: bool
    is_muted: bool
    is_pinned: bool
    code: dict[str, Any] | None

    @classmethod
    def of(cls, memory: Memory) -> "State":
        return cls._make(getattr(memory, name) for name in cls._fields)


class Action(NamedTuple):
    number: int
    id: str
    description: str
    created_at: int
    undone_at: int | None


class Open(NamedTuple):
    """An action that is still being recorded."""

    id: str
    description: str


class Change(NamedTuple):
    memory: int
    # None if the action created the memory.
    before: State | None
    after: State


@contextmanager
def recorded(tx: Transaction, action: Open | None, actor: str) -> Iterator[None]:
    """Add what the block changes to the action, if there is one."""
    tx.recording = Recording(action.id) if action else None
    yield
    if action and tx.recording:
        _save(tx, tx.recording, action.description, actor)


def _save(tx: Transaction, recording: Recording, description: str, actor: str) -> None:
    """Keep what was recorded. If an action has that id already, this is added to it."""
    present = memories.by_key(tx, sorted(recording.before.keys() | recording.involved))
    is_changed = any(recording.before.get(key) != now for key, now in present.items())
    if not (is_changed or recording.involved or recording.steps or recording.origins):
        return
    tx.run("DELETE FROM actions WHERE created_at < :oldest", oldest=tx.now - KEPT_DAYS * _DAY)
    sql = """
        INSERT INTO actions (id, actor, description, created_at) VALUES (:id, :actor, :description, :now)
        ON CONFLICT (id) DO UPDATE SET description = excluded.description RETURNING number
    """
    number = tx.value(sql, id=recording.id, actor=actor, description=description, now=tx.now)
    if recording.origins:
        recording.steps.append(Step("imported", None, {"origins": recording.origins}))
    tx.run_many(
        """
        INSERT INTO action_memories VALUES (:action, :key, :before, :after)
        ON CONFLICT (action, memory) DO UPDATE SET state_after = excluded.state_after
        """,
        (
            {"action": number, "key": key, "before": _encoded(recording.before.get(key, now)), "after": _encoded(now)}
            for key, now in present.items()
        ),
    )
    tx.run_many(
        """
        INSERT INTO action_steps (action, kind, memory, other, detail)
        VALUES (:action, :kind, :memory, :other, :detail)
        """,
        (step._asdict() | {"action": number, "detail": to_json(step.detail)} for step in recording.steps),
    )


def _encoded(memory: Memory | None) -> str | None:
    return to_json(State.of(memory)) if memory else None


def with_id(tx: Transaction, id: str) -> Action | None:
    return next(iter(_select(tx, "a.id = :id", 1, id=id)), None)


def latest(tx: Transaction, actor: str, limit: int) -> list[Action]:
    """What this actor has done and not undone, newest first."""
    return _select(tx, "a.actor = :actor AND a.undone_at IS NULL", limit, actor=actor)


def _select(tx: Transaction, condition: str, limit: int, **parameters: object) -> list[Action]:
    """An action is hidden from whoever may not see one of its memories, and is gone once all of them are erased."""
    is_visible, view_parameters = visible(tx.view, "m")
    sql = f"""
        SELECT a.number, a.id, a.description, a.created_at, a.undone_at FROM actions a
        WHERE {condition} AND NOT EXISTS (
            SELECT 1 FROM action_memories x CROSS JOIN memories m
            WHERE x.action = a.number AND m.key = x.memory AND NOT ({is_visible})
        ) AND (
            EXISTS (SELECT 1 FROM action_memories x WHERE x.action = a.number)
            OR a.actor = :own AND EXISTS (SELECT 1 FROM action_steps s WHERE s.action = a.number)
        )
        ORDER BY a.number DESC LIMIT :limit
    """
    own = tx.principal.name if tx.principal else ""
    return [Action._make(row) for row in tx.rows(sql, limit=limit, own=own, **view_parameters, **parameters)]


def changes_of(tx: Transaction, action: Action) -> list[Change]:
    sql = "SELECT memory, state_before, state_after FROM action_memories WHERE action = :action ORDER BY memory"
    return [
        Change(key, State._make(json.loads(before)) if before else None, State._make(json.loads(after)))
        for key, before, after in tx.rows(sql, action=action.number)
    ]


def steps_of(tx: Transaction, action: Action) -> list[Step]:
    """The last comes first."""
    sql = "SELECT kind, memory, detail FROM action_steps WHERE action = :action ORDER BY number DESC"
    return [Step(kind, key, json.loads(detail)) for kind, key, detail in tx.rows(sql, action=action.number)]


def mark_undone(tx: Transaction, action: Action) -> None:
    tx.run("UPDATE actions SET undone_at = :now WHERE number = :action", action=action.number, now=tx.now)


def note_conflict(tx: Transaction, one: int, other: int) -> None:
    """Call this before the conflict between the memories with these keys is opened, settled or replaced."""
    if tx.recording:
        rows = tx.rows(f"SELECT {', '.join(_CONFLICT)} FROM conflicts WHERE {_PAIR}", one=one, other=other)
        was = dict(zip(_CONFLICT, rows[0], strict=True)) if rows else None
        tx.recording.steps.append(Step("conflict", one, {"other": other, "was": was}, other))
        tx.recording.involved |= {one, other}


def put_conflict_back(tx: Transaction, memory: Memory, detail: dict[str, Any]) -> None:
    tx.run(f"DELETE FROM conflicts WHERE {_PAIR}", one=memory.key, other=detail["other"])
    if detail["was"]:
        tx.run(f"INSERT INTO conflicts ({', '.join(_CONFLICT)}) VALUES ({placeholders(_CONFLICT)})", **detail["was"])


def note_case(tx: Transaction, id: str) -> None:
    """Call this before a recorded case gets its verdict."""
    if tx.recording:
        for (key,) in tx.rows("SELECT memory FROM cases WHERE id = :id AND resolved_at IS NULL", id=id):
            tx.recording.steps.append(Step("case", key, {"id": id}))
            tx.recording.involved.add(key)


def reopen_case(tx: Transaction, memory: Memory, detail: dict[str, Any]) -> None:
    sql = "UPDATE cases SET resolved_at = NULL, resolved_by = NULL WHERE id = :id AND memory = :key"
    tx.run(sql, id=detail["id"], key=memory.key)


def note_link(tx: Transaction, source: int, target: int, relation: str) -> None:
    """Call this before a link is added that no text gives rise to."""
    sql = "SELECT 1 FROM links WHERE source = :source AND target = :target AND relation = :relation"
    if tx.recording and not tx.rows(sql, source=source, target=target, relation=relation):
        tx.recording.steps.append(Step("link", source, {"target": target, "relation": relation}))


def remove_link(tx: Transaction, memory: Memory, detail: dict[str, Any]) -> None:
    sql = "DELETE FROM links WHERE source = :source AND target = :target AND relation = :relation"
    tx.run(sql, source=memory.key, **detail)


def note_stale(tx: Transaction, keys: list[int]) -> None:
    """Call this before memories are marked as stale because of another one."""
    if tx.recording:
        fresh = (memory for memory in memories.by_key(tx, keys).values() if not memory.is_stale)
        tx.recording.steps += [Step("stale", memory.key, {}) for memory in fresh]


def clear_stale(tx: Transaction, memory: Memory, detail: dict[str, Any]) -> None:
    tx.run("UPDATE memories SET is_stale = FALSE WHERE key = :key", key=memory.key)
