"""What the write gate does with a new memory, given all that was found out about it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from memwell.records import ConflictType, Memory

Policy = Literal["add", "update", "supersede", "skip"]
Operation = Literal["ADD", "UPDATE", "DELETE", "NOOP"]

_VERY_CLOSE = 0.85


class Finding(NamedTuple):
    """How a new memory bears on one of its neighbours."""

    memory: Memory
    snippet: str
    closeness: float
    conflict: ConflictType | None = None
    description: str = ""
    # The two share a template, and fill it for different things.
    is_another_subject: bool = False


class Decision(NamedTuple):
    operation: Operation
    reason: str
    # The memory that is returned, edited or retired in place of a plain insert.
    target: Memory | None = None


def decide(
    new: Memory, policy: Policy, repeat: Memory | None, supersedes: bool, findings: Sequence[Finding]
) -> Decision:
    """No score and no model discards or retires a memory unless the caller asked for that."""
    if repeat:
        return Decision("NOOP", "This is already stored.", repeat)
    if supersedes:
        return Decision("DELETE", "Stored in place of the memories named in supersedes.")
    within = sorted(
        (found for found in findings if found.memory.partition == new.partition and not found.memory.is_agent_state),
        key=lambda found: -found.closeness,
    )
    conflicting = [found.memory for found in within if found.conflict]
    very_close = [found.memory for found in within if found.closeness >= _VERY_CLOSE and not found.is_another_subject]
    if policy == "skip" and conflicting:
        return Decision("NOOP", "Not stored: it conflicts with this memory, and on_conflict is skip.", conflicting[0])
    if policy == "update" and conflicting:
        return Decision("UPDATE", "The memory that it conflicts with was given the new text.", conflicting[0])
    if policy == "supersede" and (conflicting or very_close):
        return Decision("DELETE", "Stored in place of the closest memory.", (conflicting or very_close)[0])
    return Decision("ADD", "Stored as a new memory.")
