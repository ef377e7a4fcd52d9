"""Sending what is due. No lock is held while a receiver is waited for."""

import base64
import binascii
import hmac
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from memwell import __version__
from memwell.errors import InvalidInput
from memwell.log import log
from memwell.records import View
from memwell.storage import webhooks
from memwell.storage.engine import Database
from memwell.storage.webhooks import Delivery, Status, Target
from memwell.text.times import DAY
from memwell.webhooks import network
from memwell.webhooks.network import Courier

BATCH = 50

_LEASE = 60_000
# No sending starts this close to the end of the lease.
_MARGIN = 20_000
_FIRST_RETRY, _LONGEST_RETRY = 30_000, 3_600_000
_ATTEMPTS = 6
_BREAKER_FAILURES, _BREAKER_PAUSE = 5, 300_000
_GONE = 410
_DELIVERED_KEPT = 7 * DAY


class Dispatcher:
    def __init__(
        self,
        database: Database,
        view: View,
        courier: Courier,
        now: Callable[[], int],
        stopping: threading.Event | None = None,
    ) -> None:
        self._database = database
        self._view = view
        self._courier = courier
        self._now = now
        self._stopping = stopping or threading.Event()

    def run(self) -> dict[str, int]:
        """Send one batch: each target's deliveries in order, and the targets side by side."""
        with self._database.read(self._view) as tx:
            is_due = webhooks.due(tx, webhooks.targets(tx), 1)
        outcomes = Counter[Status]()
        if is_due:
            with self._database.write(self._view) as tx:
                targets = webhooks.targets(tx)
                leased = [
                    webhooks.move(tx, one, "sending", tx.now + _LEASE) for one in webhooks.due(tx, targets, BATCH)
                ]
                webhooks.drop_delivered_before(tx, tx.now - _DELIVERED_KEPT)
            shares = [[one for one in leased if one.target == target.id] for target in targets]
            with ThreadPoolExecutor(BATCH, thread_name_prefix="memwell-webhook") as pool:
                for statuses in pool.map(self._serve, targets, shares):
                    outcomes.update(statuses)
        return {name: outcomes[name] for name in ("delivered", "failed", "dead")} | {"attempted": outcomes.total()}

    def _serve(self, target: Target, deliveries: Sequence[Delivery]) -> list[Status]:
        statuses: list[Status] = []
        for delivery in deliveries:
            now = self._now()
            if not target.active or target.is_paused(now) or now > delivery.due_at - _MARGIN or self._stopping.is_set():
                break
            target, status = self._record(target, delivery, *self._send(target, delivery))
            statuses.append(status)
        if unsent := deliveries[len(statuses) :]:
            with self._database.write(self._view) as tx:
                for delivery in unsent if target.active else ():
                    webhooks.move(tx, delivery, "failed" if delivery.attempts else "pending", delivery.due_at - _LEASE)
        return statuses

    def _send(self, target: Target, delivery: Delivery) -> tuple[int | None, str | None]:
        """The receiver's status if it answered, and what went wrong if anything did."""
        try:
            destination = network.check(target.url, self._courier.resolve)
            headers = signed_headers(delivery, target.secret, self._now())
            code = self._courier.post(destination, headers, delivery.payload.encode())
        except (InvalidInput, OSError) as error:
            # An empty reason would read as success.
            return None, str(error)[:300] or type(error).__name__
        return code, None if 200 <= code < 300 else f"The receiver answered {code}."

    def _record(self, target: Target, delivery: Delivery, code: int | None, error: str | None) -> tuple[Target, Status]:
        delivery = delivery._replace(attempts=delivery.attempts + 1)
        status: Status = "delivered" if error is None else "failed"
        if error:
            status = "dead" if delivery.attempts >= _ATTEMPTS or code == _GONE else status
            log("warn", "webhook_failed", target=target.id, delivery=delivery.id, status=status, reason=error)
        with self._database.write(self._view) as tx:
            present = next((one for one in webhooks.targets(tx) if one.id == target.id), None)
            if present is None:
                return target._replace(active=False), status
            wait = min(_LONGEST_RETRY, _FIRST_RETRY * 2 ** (delivery.attempts - 1)) if status == "failed" else 0
            webhooks.move(tx, delivery, status, tx.now + wait, error)
            failures = present.failure_count + 1 if error else 0
            present = present._replace(
                active=present.active and code != _GONE,
                failure_count=failures,
                circuit_open_until=tx.now + _BREAKER_PAUSE if failures >= _BREAKER_FAILURES else None,
                last_delivery_at=present.last_delivery_at if error else tx.now,
            )
            webhooks.save_target(tx, present)
            if code == _GONE:
                webhooks.give_up(tx, present, "The receiver is gone.")
        return present, status


def signed_headers(delivery: Delivery, secret: str | None, now: int) -> dict[str, str]:
    seconds, body = now // 1000, delivery.payload.encode()
    plain = {
        "Content-Type": "application/json",
        "User-Agent": f"memwell/{__version__}",
        "X-Memory-Event": delivery.event,
        "X-Memory-Delivery": delivery.id,
        "webhook-id": delivery.id,
        "webhook-timestamp": str(seconds),
    }
    if not secret:
        return plain
    standard = hmac.digest(_standard_key(secret), f"{delivery.id}.{seconds}.".encode() + body, "sha256")
    return plain | {
        "X-Memory-Signature": f"sha256={hmac.digest(secret.encode(), body, 'sha256').hex()}",
        "webhook-signature": f"v1,{base64.b64encode(standard).decode()}",
    }


def _standard_key(secret: str) -> bytes:
    """A secret in the standard's own form is decoded; any other is used as it is."""
    if secret.startswith("whsec_") and secret.isascii():
        with suppress(binascii.Error):
            return base64.b64decode(secret.removeprefix("whsec_") + "==")
    return secret.encode()
