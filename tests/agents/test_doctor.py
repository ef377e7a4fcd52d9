from contextlib import closing

import pytest

from memwell import Memwell, journal
from memwell.records import EVERYTHING
from memwell.storage import checks
from memwell.storage.opening import open_database
from tests.support.desk import desk

__all__ = ["desk"]

on_both_engines = pytest.mark.parametrize("address", ["sqlite", "postgres"], indirect=True)


def found(desk, status, *flags):
    """The details of that status, by check."""
    run = desk("doctor", "--json", *flags)
    findings = run.json["findings"]
    assert run.code == (not run.json["ok"]) == any(one["status"] == "fault" for one in findings)
    assert all(one["fix"] for one in findings if one["status"] != "ok")
    return {one["check"]: one["detail"] for one in findings if one["status"] == status}


def test_before_init_it_says_to_run_it_and_creates_nothing(desk):
    before = desk.snapshot()
    run = desk("doctor")
    assert (run.code, "Fix: Run `memwell init`." in run.out, desk.snapshot()) == (1, True, before)


def test_after_init_all_is_well_until_the_programs_move(desk):
    desk.init("--client", "codex")
    assert (found(desk, "fault"), set(found(desk, "warning")) - {"models"}) == ({}, {"database"})
    for name in ("memwell", "memwell-hook"):
        (desk.bin / name).unlink()
    assert set(found(desk, "fault")) == {"registration", "hooks", "schedule"}


@pytest.mark.parametrize(
    ("path", "content", "check", "words"),
    [
        (".mcp-memory/config.json", "{", "config", "not valid JSON"),
        (".mcp-memory/config.json", {"consolidation": {"schedule": [{"hour": 5}]}}, "schedule", "other times"),
        (".mcp-memory/memory.db", "not a database" * 99, "database", "not an SQLite database"),
        (".claude/settings.json", "{", "hooks", "cannot be parsed"),
        (".claude/settings.json", {"hooks": {"Stop": [{"hooks": [{"command": "memwell-hook"}]}]}}, "hooks", "lacks"),
        (".claude/.claude.json", {"mcpServers": {"memory-server": {"command": "npx"}}}, "registration", "another"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_fault_is_named(desk, path, content, check, words):
    desk.init()
    desk.write(path, content)
    faults = found(desk, "fault")
    assert list(faults) == [check]
    assert words in faults[check]


def test_hook_problems_and_failing_reviews_are_told(desk):
    desk.init()
    journal.note(journal.hook_problems_path(desk.home), event="Stop", problem="The input was empty.")
    journal.append(journal.hook_problems_path(desk.home), {"time": 1, "event": "Stop", "problem": "Long ago."})
    for status in ("warning", "warning", "fault"):
        journal.note(journal.reviews_path(desk.home), outcome="failed", detail="Not logged in")
        assert "Not logged in" in found(desk, status)["review"]
    assert "The input was empty." in found(desk, "warning")["hooks"]
    journal.note(journal.reviews_path(desk.home), outcome="ok", stored=2, cost_usd=0.012)
    assert "stored 2 for $0.012" in found(desk, "ok")["review"]


def test_a_missing_model_is_not_fetched(desk, monkeypatch):
    monkeypatch.setenv("MCP_MEMORY_MODEL", "nobody/nothing")
    monkeypatch.setenv("MCP_MEMORY_RERANKER_MODEL", str(desk.project))
    assert "not downloaded" in found(desk, "warning")["models"]
    assert "lacks" in found(desk, "fault")["models"]


@on_both_engines
def test_indexes_are_compared_with_the_rows(desk, address):
    assert "none yet" in found(desk, "warning", "--db", address)["database"]
    with checks.inspect(address if "://" in address else desk.home / address) as inspection:
        assert inspection.format == 0
    with Memwell(address) as memory:
        edited, retired, erased = (memory.store(text)["memory"]["id"] for text in ("Use tabs", "Ship daily", "???"))
        memory.update(edited, content="Use spaces")
        memory.forget(retired)
        memory.delete(erased)
        memory.ingest("# Guide\n\nRestart the cache first.")
        memory.embed_waiting()
    assert "indexes" in found(desk, "ok", "--db", address)
    for table in ("term_counts", "postings", "entries"):
        with (
            closing(open_database(address if "://" in address else desk.home / address, int)) as database,
            database.write(EVERYTHING) as tx,
        ):
            tx.run(f"DELETE FROM {table}")
        assert "disagree" in found(desk, "fault", "--db", address)["indexes"]
    assert desk("reindex", "--db", address).code == 0
    assert "indexes" in found(desk, "ok", "--db", address)
