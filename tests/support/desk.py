"""A computer for init to set up: an awkward home folder, and a PATH that holds only stand-ins."""

import json
import os
import sys

import pytest

from memwell import cli
from memwell.agents.setup import machine
from memwell.log import set_level
from tests.cli.conftest import Input, Run

_RECORDER = '#!/bin/sh\necho "${0##*/} $*" >> "$CALLS"\n'
# Keeps the user's servers as `claude mcp add` and `remove` do.
_CLAUDE = """
import json, os, sys
path, words = os.environ["CLAUDE_CONFIG_DIR"] + "/.claude.json", sys.argv[1:]
state = json.load(open(path)) if os.path.exists(path) else {}
place = state.setdefault("projects", {}).setdefault(os.getcwd(), {}) if words[3] == "local" else state
servers, name = place.setdefault("mcpServers", {}), words[4]
if words[1] == "remove":
    del servers[name]
else:
    assert name not in servers
    end = words.index("--")
    env = dict(word.split("=", 1) for word in words[6:end:2])
    servers[name] = {"type": "stdio", "command": words[end + 1], "args": words[end + 2 :], "env": env}
os.makedirs(os.path.dirname(path), exist_ok=True)
json.dump(state, open(path, "w"))
"""


class Desk:
    def __init__(self, folder, monkeypatch, capsys):
        self.home, self.bin = folder / "Zoë 名前", folder / "my bïn"
        self.project = self.home / "wörk shop"
        self._calls, self._monkeypatch, self._capsys = folder / "calls", monkeypatch, capsys
        (self.project / ".git").mkdir(parents=True)
        (self.project / ".git/HEAD").write_text("ref: refs/heads/main\n")
        for name in ("launchctl", "systemctl", "schtasks"):
            self.program(name, _RECORDER)
        for name in ("memwell", "memwell-hook"):
            self.program(name, "#!/bin/sh\n")
        (folder / "claude.py").write_text(_CLAUDE)
        self.program("claude", f'{_RECORDER}exec "{sys.executable}" -SI "{folder}/claude.py" "$@"\n')
        variables = {"HOME": self.home, "CLAUDE_CONFIG_DIR": self.home / ".claude", "PATH": self.bin}
        for name, value in (variables | {"CALLS": self._calls}).items():
            monkeypatch.setenv(name, str(value))
        monkeypatch.delenv("GEMINI_CLI_HOME", raising=False)
        monkeypatch.setattr("sys.argv", [str(self.bin / "memwell")])
        monkeypatch.chdir(self.project)
        self.pretend("linux")

    def pretend(self, system):
        self._monkeypatch.setattr(machine.Machine.__new__, "__defaults__", (system,))

    def program(self, name, script):
        self.write(self.bin / name, script).chmod(0o755)

    def __call__(self, *arguments, stdin="", terminal=False):
        self._monkeypatch.setattr("sys.stdin", Input(stdin.encode(), terminal))
        self._capsys.readouterr()
        return Run(cli.run(list(map(str, arguments))), *self._capsys.readouterr())

    def init(self, *arguments):
        run = self("init", "-y", *arguments)
        assert run.code == 0, run.err
        return run

    def write(self, path, content):
        path = self.home / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((content if isinstance(content, str) else json.dumps(content, indent=2)).encode())
        return path

    def json(self, path):
        return json.loads((self.home / path).read_bytes())

    def calls(self):
        """What the stand-ins were asked since the last look."""
        lines = self._calls.read_text().splitlines() if self._calls.exists() else []
        self._calls.write_text("")
        return lines

    def registered(self):
        return self.json(".claude/.claude.json")["mcpServers"].get("memory-server")

    def snapshot(self, *left_out):
        """Every file's bytes and mode, and every folder."""
        paths = (path for path in self.home.rglob("*") if not set(path.parts) & set(left_out))
        return {path: path.is_file() and (path.read_bytes(), path.stat().st_mode) for path in paths}


@pytest.fixture
def desk(tmp_path, monkeypatch, capsys):
    if os.name != "posix":
        pytest.skip("the stand-ins are shell scripts")
    yield Desk(tmp_path, monkeypatch, capsys)
    set_level("info")
