"""A session that began in the main checkout and works in another worktree."""

import json
import os
from types import SimpleNamespace

import pytest

from memwell import clients
from memwell.agents.hooks.folder import settings_for
from memwell.clients.core.events import Event
from memwell.settings import SettingsSource
from memwell.workspace.tree import last_change
from tests.support.agent import Client, git, jobs, repository, write

RULE = "Never raise the refund limit without the finance team."


@pytest.fixture(params=["shop/.claude/worktrees/fix", "shop-fix"])
def worktree(project, monkeypatch, request):
    folder = project.parent / request.param
    git(project, "worktree", "add", "-b", "fix", folder)
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project))
    return folder


def test_a_held_file_is_held_in_any_worktree(project, worktree, remember):
    remember(RULE, files=["api/refunds.py"], hold=True)
    file = write(worktree / "api" / "refunds.py", "LIMIT = 900\n")
    # A config file there must not take the hooks away from the database of the session's server.
    write(worktree / ".mcp-memory" / "config.json", '{"defaults": {"namespace": "other"}}')
    answers = [
        Client(worktree).touch("Edit", "api/refunds.py"),
        Client(project).touch("Edit", file),
        Client(worktree).run("sed -i s/9/8/ api/refunds.py"),
        Client(project).run(f"cd '{worktree}' && rm api/refunds.py"),
    ]
    for answer in answers:
        assert RULE in answer["permissionDecisionReason"]
        assert "changed" in answer["permissionDecisionReason"]
    in_main = Client(worktree).touch("Edit", project / "api" / "refunds.py")["permissionDecisionReason"]
    assert "changed" not in in_main


def test_a_session_is_reviewed_in_the_worktree_where_it_ended(project, worktree, home, tmp_path):
    def noted(folder):
        client = Client(folder)
        client.say("Refunds need a second approver.")
        client.send("Stop")
        (job,) = jobs(home)
        cwd = json.loads(job.read_bytes())["cwd"]
        job.unlink()
        return cwd

    assert noted(worktree) == str(worktree)
    assert noted(project / "api") == noted(repository(tmp_path / "blog")) == str(project)


def test_another_repository_is_no_worktree(project, worktree, remember, tmp_path):
    remember(RULE, files=["api/refunds.py"], hold=True)
    assert Client(repository(tmp_path / "blog")).touch("Edit", "api/refunds.py") == {}


def test_a_tool_call_follows_its_files(worktree, memory):
    file = str(write(worktree / "api" / "refunds.py", "LIMIT = 900\n"))
    assert memory.store(RULE, files=[file])["memory"]["files"] == ["api/refunds.py"]
    assert memory.search("refund limit", files=[file])["results"][0].get("code_status") != "changed"
    assert memory.search("refund limit")["results"][0]["code_status"] == "changed"


def test_a_listed_subfolder_lies_in_the_worktree(project, worktree, configure):
    configure(projects=[{"path": str(project / "api")}])
    workspace = SettingsSource(flags={"CLAUDE_PROJECT_DIR": worktree / "api"}).workspace()
    assert (workspace.root, workspace.branch, workspace.project.path) == (worktree / "api", "fix", str(project / "api"))


def test_an_inherited_folder_does_not_misplace_another_agent(project, tmp_path, monkeypatch):
    blog = repository(tmp_path / "blog")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(blog))
    event = Event("start", "SessionStart", cwd=str(project))
    assert settings_for(clients.named("codex"), event).workspace().root == project
    assert settings_for(clients.named("claude"), event).workspace().root == blog


def test_an_edit_counts_where_ctime_is_the_time_of_creation(project):
    assert last_change(SimpleNamespace(stat=lambda: SimpleNamespace(st_ctime=1, st_mtime=9))) == 9
    os.utime(project / "api", (1, 1))
    assert last_change(project / "api") > 1
