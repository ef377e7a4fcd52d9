"""Webhook targets, and the queue of events to deliver to them."""

import json
import uuid
from collections.abc import Sequence
from typing import Literal, NamedTuple

from memwell.records import AccessLevel, Memory, View
from memwell.storage.engine import Transaction, placeholders
from memwell.text.times import to_iso

Status = Literal["pending", "sending", "failed", "delivered", "dead"]

_UNDELIVERED = "status IN ('pending', 'sending', 'failed')"


class Target(NamedTuple):
    id: str
    url: str
    secret: str | None
    events: str
    scope: str | None
    namespace: str | None
    ceiling: AccessLevel
    created_at: int
    active: bool = True
    failure_count: int = 0
    circuit_open_until: int | None = None
    last_delivery_at: int | None = None

    def is_paused(self, now: int) -> bool:
        return self.circuit_open_until is not None and self.circuit_open_until > now


class Delivery(NamedTuple):
    number: int
    id: str
    target: str
    event: str
    payload: str
    attempts: int
    due_at: int


def _all_targets(tx: Transaction) -> list[Target]:
    rows = tx.rows(f"SELECT {', '.join(Target._fields)} FROM webhook_targets ORDER BY created_at, id")
    return [target._replace(active=bool(target.active)) for target in map(Target._make, rows)]


def targets(tx: Transaction) -> list[Target]:
    """The targets that receive events only about memories which the caller may see."""
    view = tx.view
    return [
        target
        for target in _all_targets(tx)
        if target.ceiling in view.levels and (view.namespaces is None or target.namespace in view.namespaces)
    ]


def save_target(tx: Transaction, target: Target) -> None:
    changing = ", ".join(f"{name} = excluded.{name}" for name in Target._field_defaults)
    sql = f"""
        INSERT INTO webhook_targets ({", ".join(Target._fields)}) VALUES ({placeholders(Target._fields)})
        ON CONFLICT (id) DO UPDATE SET {changing}
    """
    tx.run(sql, **target._asdict())


def delete_target(tx: Transaction, target: Target) -> None:
    tx.run("DELETE FROM webhook_targets WHERE id = :id", id=target.id)


def queue(tx: Transaction, event: str, memory: Memory) -> None:
    """Call this in the transaction of the change itself, so that each event is queued exactly once."""
    # A tenant's events go to its own targets only.
    namespaces = (memory.namespace, None) if tx.view.namespaces is None else (memory.namespace,)
    listening = [
        target
        for target in _all_targets(tx)
        if target.active
        and (target.events == "*" or event in target.events.split(","))
        and target.scope in (None, memory.scope)
        and target.namespace in namespaces
        and memory.access_level in View(ceiling=target.ceiling).levels
    ]
    fields = ("id", "scope", "namespace", "document_type", "access_level", "agent_id", "version")
    about = {name: getattr(memory, name) or None for name in fields}
    payload = json.dumps({"event": event, "memory": about, "timestamp": to_iso(tx.now)}, separators=(",", ":"))
    sql = """
        INSERT INTO webhook_deliveries (id, target, event, payload, status, attempts, due_at)
        VALUES (:id, :target, :event, :payload, 'pending', 0, :now)
    """
    for target in listening:
        tx.run(sql, id=str(uuid.uuid4()), target=target.id, event=event, payload=payload, now=tx.now)


def due(tx: Transaction, among: Sequence[Target], limit: int) -> list[Delivery]:
    """The deliveries that are due, the most overdue first. One whose lease has run out is due again."""
    sql = f"""
        SELECT {", ".join(Delivery._fields)} FROM webhook_deliveries
        WHERE {_UNDELIVERED} AND due_at <= :now AND target IN (SELECT value FROM each(:targets))
        ORDER BY due_at, number LIMIT :limit
    """
    ready = [target.id for target in among if target.active and not target.is_paused(tx.now)]
    return [Delivery._make(row) for row in tx.rows(sql, now=tx.now, targets=ready, limit=limit)]


def move(tx: Transaction, delivery: Delivery, status: Status, due_at: int, error: str | None = None) -> Delivery:
    """Set a delivery's status, unless another dispatcher has taken it over since it was read."""
    sql = """
        UPDATE webhook_deliveries
        SET status = :status, attempts = :attempts, due_at = :due_at, last_error = coalesce(:error, last_error)
        WHERE number = :number AND due_at = :held
    """
    fields = {"number": delivery.number, "attempts": delivery.attempts, "held": delivery.due_at}
    tx.run(sql, status=status, due_at=due_at, error=error, **fields)
    return delivery._replace(due_at=due_at)


def give_up(tx: Transaction, target: Target, error: str) -> None:
    sql = f"UPDATE webhook_deliveries SET status = 'dead', last_error = :error WHERE target = :id AND {_UNDELIVERED}"
    tx.run(sql, id=target.id, error=error)


def drop_delivered_before(tx: Transaction, moment: int) -> None:
    tx.run("DELETE FROM webhook_deliveries WHERE status = 'delivered' AND due_at < :moment", moment=moment)


def tally(tx: Transaction, namespace: str | None) -> dict[str, int]:
    seen = [target for target in targets(tx) if not namespace or target.namespace in (None, namespace)]
    sql = f"""
        SELECT count(*) FILTER (WHERE {_UNDELIVERED}), count(*) FILTER (WHERE status = 'dead') FROM webhook_deliveries
        WHERE target IN (SELECT value FROM each(:targets))
    """
    ((pending, dead),) = tx.rows(sql, targets=[target.id for target in seen])
    paused = sum(target.is_paused(tx.now) for target in seen)
    return {"targets": len(seen), "circuit_open": paused, "pending": pending, "dead": dead}
