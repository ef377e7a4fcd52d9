"""What a transaction has changed so far, which the write path notes while an undoable action is being recorded."""

from typing import Any, NamedTuple

from memwell.records import Memory


class Step(NamedTuple):
    kind: str
    # The key of the memory with which the step is erased.
    memory: int | None
    detail: dict[str, Any]
    # That of a second one, for a step about a pair.
    other: int | None = None


class Recording:
    def __init__(self, id: str) -> None:
        self.id = id
        # Each memory as it was when it was first touched, by key. None for one that was created.
        self.before: dict[int, Memory | None] = {}
        # The keys of memories that matter to the action, although it may have left their rows alone.
        self.involved: set[int] = set()
        self.steps: list[Step] = []
        # The rows of other programs that were marked as imported.
        self.origins: list[int] = []
        self._ids: set[str] = set()

    def touch(self, memory: Memory, *, is_new: bool = False) -> None:
        # Chunks follow their document back, as they followed it here.
        if memory.parent_id not in self._ids:
            self.before.setdefault(memory.key, None if is_new else memory)
            self._ids.add(memory.id)
