import io
import json
from typing import NamedTuple

import pytest

from memwell import cli as command_line
from memwell.log import set_level


class Run(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def failed_with(self, text):
        return self.code == 1 and text in self.err and len(self.err.splitlines()) == 1


class Input(io.TextIOWrapper):
    def __init__(self, data, terminal):
        super().__init__(io.BytesIO(data), encoding="utf-8")
        self.isatty = lambda: terminal


@pytest.fixture
def cli(db_path, capsys, monkeypatch):
    """Run the command line in this process, on the database that the `memory` fixture uses."""
    monkeypatch.setenv("MCP_MEMORY_DB_PATH", str(db_path))
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE", "VISUAL"):
        monkeypatch.delenv(name, raising=False)

    def run(*arguments, stdin=b"", terminal=False):
        monkeypatch.setattr("sys.stdin", Input(stdin, terminal))
        capsys.readouterr()
        code = command_line.run([str(argument) for argument in arguments])
        return Run(code, *capsys.readouterr())

    yield run
    set_level("info")


@pytest.fixture
def add(cli):
    """Store a note and return its id."""
    return lambda *arguments: cli("add", "--json", *arguments).json["memory"]["id"]


@pytest.fixture
def found(cli):
    """The ids that a search gives, best first."""
    return lambda *arguments: [hit["id"] for hit in cli("search", "--json", *arguments).json["results"]]


@pytest.fixture
def no_model(tmp_path, monkeypatch):
    folder = tmp_path / "empty-model"
    folder.mkdir()
    monkeypatch.setenv("MCP_MEMORY_MODEL", str(folder))
