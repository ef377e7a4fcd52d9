"""What the write gate does with a new memory, given all that was found out about it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from memwell.records import ConflictType, Memory
from memwell.trust.same_fact import Doubt, doubt

Policy = Literal["add", "update", "supersede", "skip"]
Operation = Literal["ADD", "UPDATE", "DELETE", "NOOP"]

_VERY_CLOSE = 0.85
_DOUBTS: dict[Doubt, str] = {
    "another fact": "{id} may be about another fact, or say more than the new text does",
    "old says more": "{id} says other things too",
    "new says more": "the new text says more than {id} does",
}


class JudgedNeighbour(NamedTuple):
    """How a new memory bears on one of its neighbours."""

    memory: Memory
    snippet: str
    closeness: float
    conflict: ConflictType | None = None
    description: str = ""
    # The two share a template, and seem to fill it for different things. They may be flagged all the same.
    is_another_subject: bool = False


class Decision(NamedTuple):
    operation: Operation
    reason: str
    # The memory that is returned, edited or retired in place of a plain insert.
    target: Memory | None = None


def decide(
    new: Memory, policy: Policy, repeat: Memory | None, supersedes: bool, findings: Sequence[JudgedNeighbour]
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
    candidates = [found for found in within if found.conflict and policy != "add"]
    if policy == "supersede":
        very_close = (found for found in within if found.closeness >= _VERY_CLOSE and not found.is_another_subject)
        candidates += [found for found in very_close if not found.conflict]
    doubts = []
    for found in candidates:
        why = doubt(found.memory, new, say_the_same=found.conflict == "duplicate", drops_new=policy == "skip")
        if found.is_another_subject:
            why = "another fact"
        if why is None:
            return _by_policy(policy, found.memory)
        doubts.append(_DOUBTS[why].format(id=found.memory.id))
    if doubts:
        return Decision(
            "ADD",
            f"Stored as a new memory. `on_conflict: {policy}` was not applied, because {doubts[0]}. "
            "If all of that memory is outdated, call memory_update on the new one with that id in `supersedes`. "
            "If a part is, correct its `content` with memory_update. To drop the new one, call memory_forget.",
        )
    return Decision("ADD", "Stored as a new memory.")


def _by_policy(policy: Policy, old: Memory) -> Decision:
    if policy == "skip":
        return Decision("NOOP", "Not stored: it conflicts with this memory, and on_conflict is skip.", old)
    if policy == "update":
        return Decision("UPDATE", "The memory that it conflicts with was given the new text.", old)
    return Decision("DELETE", "Stored in place of the closest memory.", old)
