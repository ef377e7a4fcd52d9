import json
import os
from contextlib import closing

import pytest

from memwell import Memwell, clients, journal
from memwell.clients.core.installation import Places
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
    assert (found(desk, "fault"), set(found(desk, "warning")) - {"models", "approval", "review"}) == ({}, {"database"})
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


WITH_HOOKS = [name for name, one in clients.known().items() if one.events]


def hook_file(desk, name):
    return clients.named(name).hook_file(Places(desk.home, desk.project, os.environ, "linux"), False)


@pytest.mark.parametrize("name", WITH_HOOKS)
def test_each_clients_hooks_are_checked(desk, name):
    desk.init("--client", name)
    file = hook_file(desk, name)
    assert (found(desk, "fault"), found(desk, "warning").get("hooks")) == ({}, None)
    (desk.bin / "memwell-hook").rename(desk.bin / "moved")
    assert f"{file} runs {desk.bin / 'memwell-hook'}, which is not there" in desk("doctor").out
    (desk.bin / "moved").rename(desk.bin / "memwell-hook")
    if file.name == "settings.json":
        desk.write(file, desk.json(file) | {"hooks": {}})
    else:
        file.unlink()
    assert "has the server but no hooks" in found(desk, "warning")["hooks"]


def test_missing_and_outdated_hooks_are_told_apart(desk):
    desk.init("--client", "cursor")
    hooks = desk.json(".cursor/hooks.json")
    hooks["hooks"]["preToolUse"][0]["matcher"] = "Shell"
    desk.write(".cursor/hooks.json", hooks)
    assert "other hooks than this version" in found(desk, "warning")["hooks"]
    del hooks["hooks"]["stop"]
    desk.write(".cursor/hooks.json", hooks)
    assert "lacks stop" in found(desk, "fault")["hooks"]


def test_the_hooks_of_release_1_are_fine(desk):
    desk.init()
    group = [{"hooks": [{"type": "command", "command": f'"{desk.bin}/memwell-hook"'}]}]
    desk.write(".claude/settings.json", {"hooks": dict.fromkeys(clients.named("claude").events, group)})
    assert (found(desk, "fault"), "init updates them" in found(desk, "hint")["hooks"]) == ({}, True)


def test_without_claude_code_it_is_not_mentioned_and_other_agents_are_offered(desk):
    (desk.bin / "claude").unlink()
    desk.program("codex", "#!/bin/sh\n")
    desk.write(".cursor/mcp.json", {"mcpServers": {"memory-server": {"command": "memwell"}}})
    run = desk("doctor")
    assert (run.code, "Claude Code" in run.out, "`claude" in run.out) == (0, False, False)
    assert "Codex" in found(desk, "hint")["registration"]


def test_a_server_with_another_database_is_a_fault(desk):
    entry = {"command": "memwell", "args": ["--db", "other.db"]}
    desk.write(".cursor/mcp.json", {"mcpServers": {"memory-server": entry}})
    assert "another database" in found(desk, "fault")["registration"]


def test_a_step_that_is_left_to_the_user_is_a_warning(desk):
    desk.init("--client", "gemini")
    assert "Gemini CLI" in found(desk, "warning")["approval"]


SAID = {"role": "user", "message": {"content": [{"type": "text", "text": "Hello"}]}}


@pytest.mark.parametrize(
    ("records", "status"),
    [
        ([SAID], "ok"),
        ([], "ok"),
        ([{"type": "turn_ended"}], "ok"),
        ([{"speaker": "user"}], "warning"),
        ([{"type": "turn_ended"}, {"speaker": "user", "words": "Hello " * 20_000}], "warning"),
    ],
)
def test_a_transcript_format_that_has_changed_is_told(desk, records, status):
    desk.init("--client", "cursor")
    for name in "abc":
        desk.write(f".cursor/projects/p/agent-transcripts/{name}/{name}.jsonl", "\n".join(map(json.dumps, records)))
    assert ("no longer understood" in found(desk, status)["transcripts"]) == (status == "warning")


def test_the_review_is_checked_for_the_agent_that_does_it(desk):
    desk.init("--client", "cursor", "--client", "gemini")
    assert "Cursor are not reviewed" in found(desk, "hint")["review"]
    assert "`gemini` is not on PATH" in found(desk, "warning")["review"]
    desk.program("gemini", "#!/bin/sh\n")
    desk.write(".mcp-memory/config.json", {"hooks": {"review_with": "gemini"}})
    journal.note(journal.reviews_path(desk.home), outcome="failed", reviewer="claude")
    assert found(desk, "ok")["review"] == "Gemini CLI reviews every session. No review has run yet."
    desk.write(".mcp-memory/config.json", {"hooks": {"review_with": "cursor"}})
    assert "No session is reviewed" in found(desk, "fault")["review"]


def test_a_projects_server_brings_no_complaint_about_an_agent_that_is_not_here(desk):
    (desk.bin / "claude").unlink()
    desk.program("copilot", "#!/bin/sh\n")
    desk.write(desk.project / ".mcp.json", {"mcpServers": {"memory-server": {"command": "memwell"}}})
    out = desk("doctor").out
    assert ("Copilot CLI" in out, "Claude Code" in out) == (True, False)
