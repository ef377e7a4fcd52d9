"""Starting a process that outlives this one."""

import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO


def start_detached(
    module: str, *arguments: str, folder: Path, environ: Mapping[str, str] | None = None, log: BinaryIO | None = None
) -> "subprocess.Popen[bytes]":
    """It inherits no stream, since a client waits for a hook until all of the hook's pipes are closed."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    return subprocess.Popen(
        # -P keeps the files in `folder` from being imported in place of ours.
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=log or subprocess.DEVNULL,
        stderr=subprocess.STDOUT,
        cwd=folder,
        env=environ,
        start_new_session=True,
        creationflags=flags,
    )
