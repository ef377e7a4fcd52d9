"""Running a real coding agent against a scripted model, with a temporary home and no network but loopback."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.clients.inside import PORT
from tests.support.agent import repository, write

MODULES = Path(__file__).parent / "node_modules"
BASE = f"http://127.0.0.1:{PORT}"
_SECONDS = 240
# The processes of the namespace end with its first one.
_ISOLATED = ("unshare", "--user", "--map-root-user", "--net", "--pid", "--fork", "--kill-child")


def events(*values):
    """The body of a stream of server-sent events."""
    return "".join(f"data: {value if isinstance(value, str) else json.dumps(value)}\n\n" for value in values)


class Driver:
    """How one agent is pointed at the scripted model, and how that model speaks to it."""

    name: str

    def program(self):
        """The agent's executable."""
        return MODULES / ".bin" / self.name

    def prepare(self, rig):
        """Write the settings that a user has before `init`. Returns the variables that the agent needs."""
        raise NotImplementedError

    def approve(self, rig):
        """Do what `init` leaves to the user."""

    def arguments(self, prompt):
        raise NotImplementedError

    def say(self, text):
        raise NotImplementedError

    def shell(self, command):
        raise NotImplementedError

    def memory_tool(self, tool, arguments):
        raise NotImplementedError

    def offers(self, request, tool):
        return tool in json.dumps(request["tools"])


class Run(NamedTuple):
    requests: list
    output: str

    def shown(self, number):
        """All that the model was given in one request."""
        return json.dumps(self.requests[number], ensure_ascii=False)


class Rig:
    def __init__(self, folder, programs):
        """`programs` is the folder of `memwell` and `memwell-hook`."""
        if not (node := shutil.which("node")) or not MODULES.is_dir() or not _can_isolate():
            give_up = pytest.fail if os.environ.get("CI") else pytest.skip
            give_up("needs Node, user namespaces, and `npm install --ignore-scripts` in tests/clients")
        self.folder, self.home, self.programs = folder, folder / "home", programs
        self.project = repository(self.home / "shop")
        self.bin = folder / "bin"
        for name in ("claude", "systemctl"):
            write(self.bin / name, "#!/bin/sh\n").chmod(0o755)
        (self.bin / "node").symlink_to(node)
        self.environ = {
            "HOME": str(self.home),
            "CLAUDE_CONFIG_DIR": str(self.home / ".claude"),
            "PATH": os.pathsep.join([str(self.bin), "/usr/bin", "/bin"]),
            "HF_HOME": os.environ["HF_HOME"],
            "HF_HUB_OFFLINE": "1",
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
        }

    def add(self, driver):
        """Make the agent one that this user has."""
        (self.bin / driver.name).symlink_to(driver.program())
        self.environ |= driver.prepare(self)

    def memwell(self, *arguments):
        command = [self.programs / "memwell", *arguments]
        done = subprocess.run(command, cwd=self.project, env=self.environ, input="", capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def run(self, driver, prompt, *steps):
        """One session, in which the model answers with each step in turn, and then says that it is done."""
        return self.beside_model([str(self.bin / driver.name), *driver.arguments(prompt)], steps, driver.say("Done."))

    def beside_model(self, command, steps, otherwise, *, counts_every_request=False):
        folder = Path(tempfile.mkdtemp(dir=self.folder, prefix="run-"))
        job = {
            "command": command,
            "cwd": str(self.project),
            "environ": self.environ,
            "seconds": _SECONDS,
            "steps": steps,
            "otherwise": otherwise,
            "counts_every_request": counts_every_request,
        }
        write(folder / "job.json", json.dumps(job))
        inside = [*_ISOLATED, "--mount-proc", sys.executable, Path(__file__).with_name("inside.py"), folder]
        done = subprocess.run(inside, capture_output=True, text=True)
        output = (folder / "output").read_text(errors="replace") if (folder / "output").exists() else ""
        assert done.returncode == 0, done.stderr + output
        return Run(json.loads((folder / "requests.json").read_bytes()), output)


def _can_isolate():
    return bool(shutil.which("unshare")) and subprocess.run([*_ISOLATED, "true"], capture_output=True).returncode == 0
