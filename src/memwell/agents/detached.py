"""Starting a process that outlives this one."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path


def start_detached(command: Sequence[str], folder: Path) -> None:
    """It inherits no stream, since a client waits for a hook until all of the hook's pipes are closed."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    nothing = subprocess.DEVNULL
    subprocess.Popen(
        command, stdin=nothing, stdout=nothing, stderr=nothing, cwd=folder, start_new_session=True, creationflags=flags
    )
