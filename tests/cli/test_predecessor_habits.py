"""What the users of the two earlier products are used to."""

import json
import subprocess

import pytest

from memwell import Memwell
from tests.support import memory_graph
from tests.support.agent import Client, repository, write

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(folder := repository(tmp_path / "shop"))
    return folder


def test_store_memory_ties_flags_and_adds_tags(project, memory, cli):
    def keep(text, **fields):
        return memory.call("store_memory", content=text, **fields)

    number = keep("Refunds are capped in api/refunds.py.")["memory_id"]
    assert cli("show", number, "--json").json["memory"]["files"] == ["api/refunds.py"]
    old = keep("CI runs on Node 20.")["memory_id"]
    assert f"See memory {old}" in keep("CI runs on Node 22.")["warnings"][0]
    assert "gained the tags ci" in keep("CI runs on Node 22.", tags=["ci"])["warnings"][0]


def test_frequencies_follow_a_rename_an_edit_and_forgetting(memory, cli):
    def frequencies():
        return memory.call("get_tag_frequencies")["frequencies"]

    memory.call("store_memory", content="The shop is drawn by components", tags=["react"])
    memory.call("store_memory", content="Hooks may not be called in loops", tags=["frontend"])
    assert cli("tags", "rename", "frontend", "react").code == 0
    assert frequencies() == {"react": 2}
    assert cli("undo").code == 0
    assert frequencies() == {"frontend": 1, "react": 1}
    cli("tags", "rename", "frontend", "react")
    cli("edit", 2, "--tag", "hooks")
    assert frequencies() == {"hooks": 1, "react": 1}
    cli("forget", 1)
    assert frequencies() == {"hooks": 1}


def test_clearing_nothing_says_why_and_what_to_pass(memory):
    memory.call("store_memory", content="A note")
    assert "`max_to_keep` is 1000" in memory.call("clear_old_memories")["message"]


def test_a_takeover_warns_of_secrets_and_old_backup_scripts_and_keeps_entities(db_path):
    rows = memory_graph.sample()
    rows["memories"].append(memory_graph.memory("token", f"The token is {TOKEN}"))
    rows["entities"].append({"id": "e", "name": "Till", "type": "tool", "namespace": "", "description": "Takes cash"})
    memory_graph.build(db_path, rows)
    with Memwell(db_path) as memory:
        said = " ".join(memory.call("memory_stats")["warnings"])
        assert ("seem to hold a secret" in said, "backup script" in said) == (True, True)
        assert (
            "Takes cash"
            in memory.call("memory_get", id=memory.call("memory_graph", entity="Till")["memories"][0]["id"])["memory"][
                "content"
            ]
        )


def test_the_old_variables_name_the_project(project, home, db_path, monkeypatch):
    monkeypatch.chdir(home)
    monkeypatch.setenv("MCP_MEMORY_CWD", str(project))
    with Memwell(db_path) as memory:
        assert memory.store("A note")["memory"]["namespace"] == "shop"


def test_import_takes_all_that_export_gives(no_model, memory):
    rows = [{"content": f"Note {number}"} for number in range(600)]
    assert memory.call("memory_import", data=rows)["imported"] == 600
    assert memory.call("memory_import", data=memory.call("memory_export")["memories"])["skipped"] == 600


def test_the_vault_tools_default_to_the_configured_vault(home, db_path, no_model, monkeypatch):
    write(home / "vault" / "plan.md", "---\ntitle: Plan\ntags: [a]\nstatus: draft\n---\nShip it.")
    monkeypatch.setenv("MCP_VAULT_PATH", str(home / "vault"))
    with Memwell(db_path) as memory:
        assert memory.call("vault_sync")["files_added"] == 1
        (note,) = memory.call("memory_export")["memories"]
    assert note["metadata"]["frontmatter"] == {"title": "Plan", "tags": ["a"], "status": "draft"}


def test_vault_init_needs_something_to_share_and_its_clone_needs_no_flag(cli, add, home, monkeypatch):
    vault = home / "vault"
    subprocess.run(["git", "init", "--quiet", vault], check=True)
    assert cli("vault-init", "--vault", vault).failed_with("--namespaces")
    add("A note", "--namespace", "shop")
    assert cli("vault-init", "--vault", vault, "--namespaces", "shop").code == 0
    cli("sync", "--vault", vault)
    monkeypatch.chdir(vault)
    assert cli("rebuild").code == 0
    monkeypatch.setenv("MCP_MEMORY_MODEL", "sentence-transformers/all-MiniLM-L6-v2")
    assert cli("rebuild").failed_with("reembed")


def test_an_ingested_text_is_reported_when_its_source_changes(project, home, db_path, cli, no_model):
    write(home / ".mcp-memory/config.json", json.dumps({"projects": [{"path": str(project), "watch": ["*.md"]}]}))
    file = write(project / "guide.md", "Drain the pool first.")
    with Memwell(db_path) as memory:
        memory.call("memory_ingest", content=file.read_text(), source="guide.md")
    assert "Watched" not in Client(project).start()
    write(file, "Restart first.")
    assert "(guide.md)" in Client(project).start()


def test_an_old_unread_import_is_proposed_for_review(no_model, memory):
    old = {"content": "The fax is broken", "importance_score": 0.02, "created_at": "2024-01-01"}
    memory.call("memory_import", data=[old])
    memory.call("memory_consolidate", prune_low_quality=True, dry_run=False)
    assert [case["kind"] for case in memory.call("memory_review")["cases"]] == ["unused"]
