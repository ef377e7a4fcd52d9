"""Who is calling, and from where."""

from typing import NamedTuple

from memwell.records import EVERYTHING, View
from memwell.settings import Settings
from memwell.workspace import Workspace


class Caller(NamedTuple):
    # The first of the view's namespaces is the caller's default.
    view: View = EVERYTHING
    # The name on the API key.
    principal: str | None = None
    # A caller on the network may not read the server's files, and is not in the server's project.
    is_remote: bool = False
    # Without one, a local caller works where this process was started, and a remote caller in no project.
    workspace: Workspace | None = None
    # For a caller in another project, whose config file applies in place of this process's.
    settings: Settings | None = None
    # Whom a version names as its editor if neither the call nor a key gives a name.
    editor: str | None = None
    # Set for the person at `memwell ui`, who comes over HTTP but is this machine's user.
    is_at_dashboard: bool = False
    # Nothing that such a caller does may change the store, not even a count of reads.
    is_read_only: bool = False

    @property
    def is_local_user(self) -> bool:
        """Only this caller is shown the archive."""
        return self.is_at_dashboard or not self.is_remote


OWNER = Caller()
