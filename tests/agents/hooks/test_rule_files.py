"""Hooks do not repeat what the agent has loaded from its rule files."""

import json
import os
from pathlib import Path

import pytest

from memwell.recall.request import Request
from memwell.recall.rule_files import RuleFiles
from memwell.workspace.claude_code import project_name
from memwell.workspace.projects import find_project
from tests.support.agent import Client, git, write

RULE = "Never run migrations against the shared database."
FIX = "On ECONNRESET from the registry, set the proxy."


@pytest.fixture
def lay_out(project, home):
    own = Path(os.environ["CLAUDE_CONFIG_DIR"])
    places = {"own": own, "home": home, "auto": own / "projects" / project_name(project) / "memory"}

    def lay_out(files):
        for name, text in files.items():
            write(project / name.format(**places), text)

    return lay_out


LOADED = [
    {"CLAUDE.md": RULE},
    {"CLAUDE.md": "\ufeff# Rules\r\n\r\n- Be kind. **Never** run `migrations` against\r\n  the shared database\r\n"},
    {"CLAUDE.local.md": RULE},
    {".claude/CLAUDE.md": RULE},
    {"../CLAUDE.md": RULE},
    {"{own}/CLAUDE.md": RULE},
    {"{own}/rules/db.md": RULE},
    {".claude/rules/deep/db.md": f"---\ndescription: Database\n---\n{RULE}"},
    {"CLAUDE.md": "See @docs/a.md", "docs/a.md": "@b.md @../CLAUDE.md", "docs/b.md": RULE},
    {"CLAUDE.md": "@~/mine.md", "{home}/mine.md": RULE},
    {"AGENTS.md": RULE, "{own}/CLAUDE.md": "Be kind."},
    {"AGENTS.md": RULE, "CLAUDE.md": "@AGENTS.md"},
    {"{auto}/MEMORY.md": f"- {RULE}"},
]
NOT_LOADED = [
    {"AGENTS.md": RULE, "CLAUDE.md": "Be kind."},
    {"api/CLAUDE.md": RULE},
    {".claude/rules/db.md": f"---\npaths:\n  - 'db/**'\n---\n{RULE}"},
    {"CLAUDE.md": "Write `@docs/a.md`, or to me@docs/a.md. @docs @missing", "docs/a.md": RULE},
    {"CLAUDE.md": f"<!--\n{RULE}\n-->"},
    {"CLAUDE.md": "Never run migrations against the shared database on Fridays."},
    {"CLAUDE.md": RULE, ".claude/settings.json": json.dumps({"claudeMdExcludes": ["**/shop/CLAUDE.md"]})},
    {"{auto}/MEMORY.md": "- Other\n" * 200 + RULE},
    {"{auto}/MEMORY.md": "- [Database](db.md)", "{auto}/db.md": RULE},
    {"{auto}/MEMORY.md": RULE, "{own}/settings.json": json.dumps({"autoMemoryEnabled": False})},
]


@pytest.mark.parametrize("files", LOADED + NOT_LOADED, ids=lambda files: "+".join(files))
def test_a_note_is_left_out_only_if_the_agent_has_loaded_its_text(client, memory, lay_out, files):
    memory.call("memory_import", data=[{"content": RULE}])
    lay_out(files)
    assert (RULE in client.start()) == (files in NOT_LOADED)


def test_every_hook_leaves_it_out_except_for_a_hold(project, memory, remember):
    remember(FIX, trigger="npm", files=["api"])
    remember(RULE, trigger="migrate", hold=True)
    memory.call("core_memory_append", text="Answer briefly\nCall me Sam")

    def shown():
        return [
            Client(project).prompt("ECONNRESET from the registry, which proxy do I set?"),
            Client(project).run("npm ci").get("additionalContext", ""),
            Client(project).read("api/orders.py"),
            Client(project).fail("npm error code ECONNRESET"),
        ]

    assert all(FIX in text for text in shown())
    write(project / "CLAUDE.md", f"- {FIX}\n- {RULE}\n- Answer briefly.")
    assert shown() == [""] * 4
    assert "Core memory: Call me Sam\n" in Client(project).start()
    assert RULE in Client(project).run("migrate")["permissionDecisionReason"]


def test_an_ingested_rule_file_is_left_out_even_after_an_edit_and_in_a_worktree(project, tmp_path, memory):
    memory.ingest(path=str(write(project / "AGENTS.md", f"# Network\n\n{FIX}")))
    write(project / "AGENTS.md", "# Network\n\nOn ECONNRESET, try again.")
    git(project, "add", ".")
    git(project, "commit", "-m", "Rules")
    git(project, "worktree", "add", tmp_path / "other")
    for folder in (project, project / "api", tmp_path / "other"):
        assert Client(folder).fail("npm error code ECONNRESET") == ""
    write(project / "CLAUDE.md", "Be kind.")
    assert FIX in Client(project).fail("npm error code ECONNRESET")


def test_another_agent_has_loaded_agents_md_and_not_claude_md(project, home):
    write(project / "AGENTS.md", RULE)
    write(project / "CLAUDE.md", FIX)
    loaded = RuleFiles(Request("start", cwd=str(project / "api"), client="cursor"), home, find_project(project, home))
    assert (loaded.says(RULE), loaded.says(FIX)) == (True, False)
