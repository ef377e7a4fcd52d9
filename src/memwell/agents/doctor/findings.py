"""What a check reports."""

from typing import Literal, NamedTuple


class CheckResult(NamedTuple):
    check: str
    # A warning is something that may be meant, or that mends itself.
    status: Literal["ok", "warning", "fault"]
    detail: str
    fix: str | None = None
