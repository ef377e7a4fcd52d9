import json
import re

import pytest

from tests.support.desk import desk

__all__ = ["desk"]
pytestmark = pytest.mark.usefixtures("no_model")

TOKEN = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5"
NOTE = """---
name: task-runner
description: Tests go through the task runner
metadata:
  type: feedback
  modified: 2026-08-20T14:02:11.000Z
---
Run `just test`."""


@pytest.fixture
def keep(desk):
    """Write a file where Claude Code keeps that project's."""
    return lambda project, name, text: desk.write(
        f".claude/projects/{re.sub('[^A-Za-z0-9]', '-', str(project))}/{name}", text
    )


@pytest.fixture
def stored(desk):
    return lambda *words: {memory["content"]: memory for memory in desk("export", *words).json["memories"]}


def repository(desk, path):
    return desk.write(f"{path}/.git/HEAD", "ref: refs/heads/main\n").parent.parent


def said(folder, text):
    return json.dumps({"type": "user", "cwd": str(folder), "message": {"role": "user", "content": text}}) + "\n"


def test_auto_memory_goes_where_a_server_in_its_project_looks(desk, keep, stored, monkeypatch):
    twin, gone = repository(desk, "other/wörk shop"), desk.home / "gone"
    desk.write(".claude/.claude.json", {"projects": {str(gone): {}}})
    keep(desk.project, "memory/runner.md", NOTE)
    keep(desk.project, "memory/MEMORY.md", "# Index\n- [Runner](runner.md) — hook\n\n## Ports\nThe API is on 8080.")
    keep(twin, "memory/broken.md", f"---\ndescription: a: b\n---\nUse {TOKEN}")
    keep(twin, "one.jsonl", said(twin / "src", "Hello"))
    keep(gone, "memory/old.md", "From a deleted project")
    desk.write(".claude/agent-memory/reviewer/style.md", "Prefer small diffs")
    desk.write(desk.project / ".claude/agent-memory-local/tester/flaky.md", "The mail test is flaky")
    assert desk("import", "--claude", "--json").json["imported"] == {"memories": 6}
    assert desk("import", "--claude", "--json").json["imported"] == {}

    monkeypatch.chdir(twin)
    twins = desk("add", "A note", "--json").json["memory"]["namespace"]
    memories = stored()
    assert {text: memory["namespace"] for text, memory in memories.items()} == {
        "Run `just test`.": memories["The API is on 8080."]["namespace"],
        "The API is on 8080.": memories["The mail test is flaky"]["namespace"],
        "The mail test is flaky": memories["Run `just test`."]["namespace"],
        next(text for text in memories if "REDACTED" in text): twins,
        "A note": twins,
        "From a deleted project": "gone",
        "Prefer small diffs": None,
    }
    note = memories["Run `just test`."]
    assert note["namespace"].startswith("wörk shop")
    assert note["namespace"] != twins
    assert (note["document_type"], note["created_at"]) == ("feedback", "2026-08-20T14:02:11.000Z")
    assert memories["Prefer small diffs"]["agent_id"] == "reviewer"


def test_a_project_with_its_own_database_gets_its_share(desk, keep, stored):
    blog = repository(desk, "blog")
    config = {"storage": {"db_path": "own.db"}, "defaults": {"namespace": "diary"}}
    desk.write(blog / ".mcp-memory/config.json", config)
    desk.write(blog / ".claude/settings.local.json", {"autoMemoryDirectory": "~/moved"})
    desk.write("moved/a.md", "Posts are in Markdown")
    keep(blog, "one.jsonl", said(blog, "Hello"))
    before = desk.snapshot()
    assert desk("import", "--claude", "--dry-run", "--json").json["imported"] == {"memories": 1}
    assert desk.snapshot() == before
    desk("import", "--claude")
    assert (stored(), stored("--db", blog / "own.db")["Posts are in Markdown"]["namespace"]) == ({}, "diary")


def test_an_unknown_project_is_named_with_a_way_out(desk, keep, stored):
    folder = keep("/nobody/knows", "memory/a.md", "One").parent
    assert desk("import", "--claude").failed_with(f"memwell import {folder} --namespace")
    assert desk("import", folder, "--namespace", "shop", "--json").json["format"] == "Claude Code"
    assert stored()["One"]["namespace"] == "shop"


def test_transcripts_are_learned_from_on_request_and_always_scrubbed(desk, keep, stored, monkeypatch):
    monkeypatch.setenv("MCP_REDACT_MODE", "off")
    decided = said(desk.project, f"We decided to publish every release of the shop with the token {TOKEN} from CI.")
    known = "We agreed to keep all invoices in the ledger database."
    keep(desk.project, "one.jsonl", decided + '{"cut\n' + said(desk.project, known))
    keep(desk.project, "two.jsonl", decided)
    desk("add", known)
    assert desk("import", "--claude", "--json").json["imported"] == {}
    report = desk("import", "--claude", "--transcripts", "--json").json
    assert (report["imported"], report["skipped"]) == ({"learnings": 1}, {"learnings": 2})
    assert desk("import", "--claude", "--transcripts", "--json").json["imported"] == {}
    assert TOKEN[:10] not in json.dumps(stored())
    assert {memory["namespace"] for memory in stored().values()} == {"wörk shop"}


@pytest.mark.parametrize(
    ("flags", "answers", "count"),
    [((), "\n\n", 1), ((), "y\ny\n", 2), ((), "n\n", 0), ((), "", 0), (["-y"], "y\n", 0), (["--dry-run"], "y\n", 0)],
)
def test_init_offers_it(desk, keep, stored, flags, answers, count):
    keep(desk.project, "memory/runner.md", NOTE)
    keep(desk.project, "one.jsonl", said(desk.project, "We agreed to keep all invoices in the ledger database."))
    run = desk("init", *flags, stdin="\n" * 7 + answers)
    assert (run.code, len(stored()), "memwell import --claude" in run.err) == (0, count, not count)
