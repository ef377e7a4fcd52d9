"""The folders and programs of this computer that init, uninstall and doctor need."""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from memwell.clients.core.installation import Places
from memwell.settings import SettingsSource
from memwell.workspace.projects import Project, find_repository, real_path


class Machine(NamedTuple):
    source: SettingsSource
    system: str = sys.platform

    @property
    def home(self) -> Path:
        return self.source.home

    @property
    def root(self) -> Path:
        """Where the project's files go: the root of its repository, or else the working directory."""
        repository = find_repository(self.source.start, real_path(self.home))
        return repository.root if repository else self.source.start

    @property
    def project(self) -> Project | None:
        return self.source.workspace().project

    @property
    def places(self) -> Places:
        return Places(self.home, self.root, self.source.environ, self.system)

    def claude_folder(self, in_project: bool) -> Path:
        return self.root / ".claude" if in_project else self.source.claude_folder

    def which(self, program: str) -> str | None:
        return shutil.which(program, path=self.source.environ.get("PATH", ""))

    def own_program(self, name: str) -> Path | None:
        """One of this installation's programs. Links are kept, since an upgrade may move what they point to."""
        folders = [str(Path(sys.argv[0]).absolute().parent), sysconfig.get_path("scripts")]
        found = shutil.which(name, path=os.pathsep.join(folders)) or self.which(name)
        return Path(found).absolute() if found else None

    @property
    def command(self) -> list[str]:
        """What starts Memwell from any folder and with any PATH."""
        program = self.own_program("memwell")
        return [str(program)] if program else [sys.executable, "-m", "memwell"]

    def typed(self, words: Sequence[str]) -> str:
        """The command, quoted for this system's shell."""
        return subprocess.list2cmdline(words) if self.system == "win32" else shlex.join(words)
