"""Every test here stands in a git repository, with a stand-in for `claude`."""

import json
import time

import pytest

from memwell.agents import worker
from memwell.agents.hooks import capture
from memwell.log import set_level
from tests.support.agent import Client, Reviewer, repository, write


@pytest.fixture
def clock():
    """Hooks run in other processes, and so by the real time."""
    return time.time


@pytest.fixture(autouse=True)
def reviewer(home, tmp_path, db_path, monkeypatch):
    stand_in = Reviewer(tmp_path / "reviewer")
    monkeypatch.setenv("CLAUDE_BIN", str(stand_in.program))
    monkeypatch.setenv("CLAUDECODE", "1")
    monkeypatch.setenv("MCP_MEMORY_DB_PATH", str(db_path))
    # A hook that runs in this process does the worker's job at once.
    monkeypatch.setattr(capture, "_start_worker", lambda home: worker.main())
    yield stand_in
    set_level("info")


@pytest.fixture(autouse=True)
def project(home, tmp_path, monkeypatch):
    folder = repository(tmp_path / "my wörk" / "shop")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def client(project):
    return Client(project)


@pytest.fixture
def configure(home):
    return lambda **sections: write(home / ".mcp-memory" / "config.json", json.dumps(sections))
