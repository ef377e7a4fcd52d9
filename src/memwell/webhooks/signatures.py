"""The headers of a delivery: our own, and those of Standard Webhooks."""

import base64
import binascii
import hmac
from contextlib import suppress

from memwell import __version__
from memwell.storage.webhooks import Delivery


def headers(delivery: Delivery, secret: str | None, now: int) -> dict[str, str]:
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
