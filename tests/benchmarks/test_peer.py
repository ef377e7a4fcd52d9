import sys
from pathlib import Path

import pytest

from benchmarks import peer, stdio
from benchmarks.errors import BenchmarkError
from benchmarks.servers import MemwellServer, PeerServer

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the client waits on pipes with select")


@pytest.fixture
def stand_in(tmp_path):
    executable = tmp_path / "memory"
    executable.write_text(f'#!/bin/sh\nexec "{sys.executable}" "{Path(__file__).with_name("stand_in_peer.py")}" "$@"\n')
    executable.chmod(0o755)
    return executable


def test_both_servers_are_measured_in_homes_of_their_own(report, stand_in, home):
    result = report(peer, "--peer", stand_in, "--size", 5, "--turns", 2, "--warm-up", 1, "--starts", 1)
    ours, theirs = result["figures"]["memwell"], result["figures"]["mcp-memory-service"]
    assert {"search p95, ms", "store median, ms", "start to first answer, ms", "resident memory, MB"} <= set(ours)
    assert result["ratios"]["mcp-memory-service / memwell"] == pytest.approx({k: theirs[k] / ours[k] for k in ours})
    assert ours["resident memory, MB"] > theirs["resident memory, MB"]
    assert not list(home.iterdir())


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("crash", "(?s)exited.*no sqlite extensions"),
        ("full", "did not store a new note: Error storing"),
        ("blind", "did not find a note by its meaning"),
        ("silent", "gave no answer"),
    ],
)
def test_a_failing_peer_gives_no_figures(stand_in, tmp_path, monkeypatch, fault, message):
    monkeypatch.setenv("STAND_IN_FAULT", fault)
    if fault == "silent":
        monkeypatch.setattr(stdio, "PATIENCE_SECONDS", 0.1)
    with pytest.raises(BenchmarkError, match=message):
        peer.fill(PeerServer(tmp_path / "home", stand_in), ["A note."])


def test_a_tool_error_gives_no_figures(tmp_path):
    with MemwellServer(tmp_path, {"limit": 0}).running() as server, pytest.raises(BenchmarkError, match="limit"):
        server.search("anything")


def test_a_missing_peer_is_named(tmp_path, capsys):
    with pytest.raises(SystemExit):
        peer.main(["--peer", str(tmp_path / "absent")])
    assert "absent is not an executable" in capsys.readouterr().err
