import json
import shlex

import pytest

from memwell.storage.archive import archive_path

ASKED = ["Why are refunds above the limit rejected?", "How do we rotate the signing keys?"]


@pytest.fixture
def started(desk, monkeypatch):
    """Two past sessions, and the background runs that were asked for."""
    for number, text in enumerate(ASKED):
        turn = {"type": "user", "sessionId": f"s{number}", "cwd": str(desk.project), "uuid": f"u{number}"}
        turn |= {"timestamp": f"2026-03-0{number + 1}T10:00:00Z", "message": {"role": "user", "content": text}}
        desk.write(f".claude/projects/shop/s{number}.jsonl", json.dumps(turn) + "\n")
    runs = []
    monkeypatch.setattr("memwell.agents.detached.start_detached", lambda module, **how: runs.append(module))
    return runs


def test_only_a_clear_yes_turns_the_archive_on(desk, started):
    assert "memwell archive" in desk.init().err
    assert desk("init", stdin="\n" * 30).code == 0
    assert "Archive" not in desk("init", "--no-archive", terminal=True).err
    assert "2 sessions of Claude Code" in desk("init", "--archive", "--dry-run", "-y").err
    assert desk("init", "--archive", "--no-archive").failed_with("contradict")
    offer = desk("init", terminal=True).err
    assert f"2 sessions of Claude Code, in {desk.home}/.claude/projects" in offer
    assert f"the commits of {desk.project}" in offer
    assert not archive_path(desk.home).exists()
    assert not started


def test_init_ends_with_a_search_that_finds_something(desk, started):
    shown = desk.init("--archive").out
    assert "Read 2 sessions (Claude Code: 2)" in shown
    assert len(started) == 1
    search = shlex.split(shown.partition("Try: memwell ")[2])
    assert desk(*search, "--json").json["results"][0]["session_id"] == "s1"
    assert "memwell archive forget --all" in desk("uninstall").err
    assert archive_path(desk.home).exists()


def test_a_long_history_is_left_to_the_background(desk, started, monkeypatch):
    monkeypatch.setattr("memwell.cli.first_archive.SECONDS_TO_READ", 0)
    assert "The other sessions, and search by meaning, follow" in desk.init("--archive").out
    assert len(started) == 1
