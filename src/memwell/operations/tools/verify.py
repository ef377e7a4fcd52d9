"""Checking the signatures of memories."""

from typing import Annotated, Literal

from pydantic import Field
from typing_extensions import TypedDict

from memwell.errors import InvalidInput
from memwell.operations.core.context import Context
from memwell.operations.core.parameters import Line, MemoryId, Name, between, doc, only
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import Reply
from memwell.records import Filter, Scope
from memwell.storage import memories

Status = Literal["verified", "unsigned", "tampered", "untrusted"]

_STATUSES: dict[str, Status] = {
    "ok": "verified",
    "unsigned": "unsigned",
    "content_mismatch": "tampered",
    "bad_signature": "tampered",
    "untrusted": "untrusted",
}


class SignatureCheck(TypedDict):
    id: str
    status: Status
    reason: str


class Verification(Reply):
    results: list[SignatureCheck]
    summary: dict[Status, int]


@operation("memory_verify", Effect.READ, tool_set="full")
def verify(
    context: Context,
    id: Annotated[MemoryId, doc("Default: the newest memories")] | None = None,
    *,
    scope: Scope | None = None,
    namespace: Name | None = None,
    limit: Annotated[int, between(1, 1000, 100)] = 100,
    trusted_pubkeys: Annotated[list[Line], Field(max_length=100), doc("More public keys to trust, as PEM")]
    | None = None,
) -> Verification:
    """Check that signed memories have not been altered, and were signed with a trusted key."""
    from memwell.trust import signing  # Few use it, and it is slow to import.

    trusted = signing.trusted_keys(context.settings.key_dir, context.settings.trusted_keys or ())
    for number, pem in enumerate(trusted_pubkeys or ()):
        if (key := signing.key_bytes(pem.encode())) is None:
            raise InvalidInput(f"`trusted_pubkeys.{number}` is not a public Ed25519 key in PEM form.")
        trusted.add(key)
    with context.snapshot() as tx:
        if id:
            named = memories.find_or_refuse(tx, id)
            found = [named] if named else []
        else:
            found = memories.page(tx, Filter(scope, only(namespace)), limit)
        reasons = {memory.id: signing.check(memory, memories.envelope(tx, memory), trusted) for memory in found}
    statuses = [_STATUSES[reason] for reason in reasons.values()]
    return {
        "results": [{"id": id, "status": _STATUSES[reason], "reason": reason} for id, reason in reasons.items()],
        "summary": {status: statuses.count(status) for status in _STATUSES.values()},
    }
