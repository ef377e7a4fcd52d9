"""Which memories may leave the database for a file."""

from typing import NamedTuple

from memwell.records import Memory, View
from memwell.settings import Settings
from memwell.vault.folder import note_path
from memwell.workspace.code import matches


class Policy(NamedTuple):
    settings: Settings
    # None allows every namespace.
    namespaces: frozenset[str] | None = None
    # A vault that is shared through git must not hold memories meant for one user.
    is_shared: bool = False

    def forbids(self, memory: Memory) -> bool:
        """Whether the memory is barred from files, so that an existing copy must be removed too."""
        denied = self.settings.egress_denied or ()
        return (
            memory.access_level not in View(ceiling=self.settings.egress_ceiling).levels
            or (self.is_shared and memory.scope == "user")
            or any(matches(pattern, note_path(memory)) for pattern in denied)
        )

    def admits(self, memory: Memory) -> bool:
        return (self.namespaces is None or memory.namespace in self.namespaces) and not self.forbids(memory)
