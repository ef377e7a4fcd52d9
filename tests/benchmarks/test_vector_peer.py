import sys

import pytest

from benchmarks import peer, vector_peer
from benchmarks.vector_answers import ABSENT, compare
from benchmarks.vector_script import SCRIPT, TAG_CHARACTERS, call
from memwell.operations.vector_memory import TOOLS


@pytest.mark.skipif(sys.platform == "win32", reason="the client waits on pipes with select")
def test_memwell_agrees_with_itself_and_targets_are_ratios(report, tmp_path, home, monkeypatch):
    def measure(servers, options):
        """The timing has its own test, and takes six starts."""
        peer.fill(servers[vector_peer.THEIRS], ["A note."])
        return {name: dict.fromkeys(vector_peer.TARGETS, figure) for name, figure in zip(servers, (2, 5), strict=True)}

    monkeypatch.setattr(peer, "measure", measure)
    stand_in = tmp_path / "stand-in"
    stand_in.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m memwell "$@"\n')
    stand_in.chmod(0o755)
    result = report(vector_peer, "--peer", stand_in)
    assert result["quirks"] == result["unexpected"] == []
    assert set(result["ratios"]["vector-memory-mcp / memwell"].values()) == {2.5}
    assert [key for key, is_met in result["targets_met"].items() if is_met] == ["resident memory, MB"]
    assert not list(home.iterdir())


def test_the_script_calls_every_tool():
    assert {step.tool for step in SCRIPT} >= set(TOOLS)


def test_a_quirk_excuses_only_its_own_fields():
    found = compare(call("store_memory", TAG_CHARACTERS), {"tags": ["c++"], "memory_id": 1}, {"tags": []})
    assert [(one.field, one.theirs, one.quirk) for one in found] == [
        ("tags", [], TAG_CHARACTERS.reason),
        ("memory_id", ABSENT, None),
    ]


@pytest.mark.parametrize(
    ("field", "ours", "theirs", "agree"),
    [
        ("message", "Found one.", "1 result", True),
        ("message", "It is there.", "Memory already exists", False),
        ("error", "Not found", "Retrieval failed", False),
        ("memory.content", "a", "b", False),
        ("memory.created_at", "2026-03-01T09:30:00+00:00", "2026-03-02T09:30:00.123456+00:00", True),
        ("memory.created_at", "2026-03-01T09:30:00.123Z", "2026-03-01T09:30:00.123000+00:00", False),
        ("results.0.similarity", 0.51, 0.52, True),
        ("results.0.similarity", 0.51, 0.61, False),
        ("weights.jwt", 1.44, 1.4427, False),
        ("success", 1, True, False),
    ],
)
def test_only_wording_times_and_rounding_may_differ(field, ours, theirs, agree):
    assert (not list(compare(call("any"), {field: ours}, {field: theirs}))) == agree
