"""What a store offers for an event, before the checkout and the session have their say."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from memwell.records import Memory

# A memory, the part of it to show, and why.
Note = tuple[Memory, str, str]


class Found(NamedTuple):
    # Each event has its own names for its groups of notes.
    groups: Mapping[str, list[Note]]
    # The rest is for the start of a session: the blocks of core memory, and the numbers of memories and conflicts.
    core: Sequence[str] = ()
    total: int = 0
    conflicts: int = 0
    changed_watched_files: Sequence[str] = ()
    # The uncommitted files, and those of the branch's commits.
    worked_on: Sequence[list[str]] = ()

    def notes(self, group: str) -> list[Note]:
        return self.groups.get(group, [])


class Related(NamedTuple):
    """By a note's id: the latest note that seems to change it, or else a newer one about the same fact."""

    changed_by: dict[str, Memory]
    close: dict[str, Memory]
