"""Which memories may leave the database for a file."""

from typing import NamedTuple

from memwell.records import Memory, View
from memwell.settings import Settings
from memwell.vault.folder import note_path
from memwell.workspace.code import matches


class Policy(NamedTuple):
    settings: Settings
    # None for all.
    namespaces: frozenset[str] | None = None
    # What is shared through git holds nothing that is for one user.
    is_shared: bool = False

    def forbids(self, memory: Memory) -> bool:
        """Whether even a copy that exists has to go."""
        denied = self.settings.egress_denied or ()
        return (
            memory.access_level not in View(ceiling=self.settings.egress_ceiling).levels
            or (self.is_shared and memory.scope == "user")
            or any(matches(pattern, note_path(memory)) for pattern in denied)
        )

    def admits(self, memory: Memory) -> bool:
        return (self.namespaces is None or memory.namespace in self.namespaces) and not self.forbids(memory)
