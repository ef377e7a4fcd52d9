"""Ties follow files and folders that are renamed, in a real repository."""

import shutil
import subprocess

import pytest

from tests.support.agent import Client, git, write

CODE = "".join(f"STEP_{number} = {number}\n" for number in range(30))
NOTE = "Money is counted in cents."


@pytest.fixture(autouse=True)
def pay(project):
    write(project / "api" / "pay.py", CODE)
    commit(project)


def commit(project):
    git(project, "add", "-A")
    git(project, "commit", "-m", "Work")


@pytest.fixture
def comes(project):
    return lambda path: NOTE in Client(project).read(path)


@pytest.fixture
def status(memory):
    return lambda id: (memory.get(id)["code_status"], *memory.get(id)["code_files"])


@pytest.mark.parametrize("is_edited", [False, True])
@pytest.mark.parametrize("way", ["git mv", "mv"])
def test_a_file_is_followed_before_and_after_the_commit(project, remember, comes, status, way, is_edited):
    id = remember(NOTE, files=["api/pay.py"])
    assert comes("api/pay.py")
    subprocess.run([*way.split(), "api/pay.py", "api/bïll ing.py"], check=True)
    if is_edited:
        write(project / "api" / "bïll ing.py", CODE + "MORE = 1\n")
    for _ in ("before", "after"):
        assert comes("api/bïll ing.py")
        assert not comes("api/orders.py")
        assert status(id) == ("changed" if is_edited else "unchanged", "api/bïll ing.py")
        git(project, "add", "-A")
        git(project, "commit", "--allow-empty", "-m", "Move")


def test_a_plain_move_is_noticed_by_a_label_and_leaves_the_repository_alone(project, remember, comes, status):
    id = remember(NOTE, files=["api/pay.py"])
    assert comes("api/pay.py")
    write(project / "billing.py", CODE + "MORE = 1\n")
    (project / "api" / "pay.py").unlink()
    before = {file: file.read_bytes() for file in (project / ".git").rglob("*") if file.is_file()}
    assert status(id) == ("changed", "billing.py")
    assert before == {file: file.read_bytes() for file in (project / ".git").rglob("*") if file.is_file()}


def test_a_move_that_is_committed_in_two_halves(project, remember, comes):
    remember(NOTE, files=["api/pay.py"])
    (project / "api" / "pay.py").rename(project / "billing.py")
    git(project, "commit", "-am", "Only the deletion")
    commit(project)
    assert comes("billing.py")


def test_a_chain_of_renames_keeps_a_hold_and_ends_with_a_deletion(project, client, memory, remember, status):
    id = remember(NOTE, files=["api/pay.py"], hold=True)
    for old, new in [("api/pay.py", "api/bill.py"), ("api", "server"), ("server/bill.py", "money.py")]:
        git(project, "mv", old, new)
        commit(project)
    write(project / "money.py", "")
    assert "changed since: money.py" in client.touch("Edit", "money.py")["permissionDecisionReason"]
    memory.call("memory_revalidate", action="confirm", id=id)
    assert status(id) == ("unchanged", "money.py")
    git(project, "rm", "-f", "money.py")
    assert status(id) == ("gone", "api/pay.py")


@pytest.mark.parametrize("way", ["git mv", "mv"])
@pytest.mark.parametrize("tie", ["api", "api/*.py", "**/api/**/*.py"])
def test_a_folder_is_followed_also_for_its_new_files(project, memory, remember, comes, status, tie, way):
    id = remember(NOTE, files=[tie])
    subprocess.run([*way.split(), "api", "server"], check=True)
    write(project / "api" / "__pycache__" / "pay.pyc", "")
    for _ in ("before", "after"):
        assert comes("server/pay.py")
        assert comes("server/new.py")
        assert not comes("web/pay.py")
        assert status(id) == ("unchanged", "server/orders.py", "server/pay.py", "server/refunds.py")
        shutil.rmtree(project / "api", ignore_errors=True)
        git(project, "add", "-A")
        git(project, "commit", "--allow-empty", "-m", "Move")


def test_a_folder_s_note_stays_when_one_file_leaves(project, remember, comes):
    remember(NOTE, files=["api"])
    (project / "web").mkdir()
    git(project, "mv", "api/pay.py", "web/pay.py")
    commit(project)
    assert comes("api/orders.py")
    assert not comes("web/pay.py")


@pytest.mark.parametrize("written_on", ["main", "tidy"])
def test_each_branch_has_its_own_name(project, remember, comes, status, written_on):
    names = {"main": "api/pay.py", "tidy": "api/bill.py"}
    git(project, "switch", "-c", "tidy")
    git(project, "mv", *names.values())
    commit(project)
    git(project, "switch", written_on)
    id = remember(NOTE, files=[names[written_on]])
    for branch in ("main", "tidy", "main"):
        git(project, "switch", branch)
        assert comes(names[branch])
        assert status(id) == ("unchanged", names[branch])


def test_a_name_that_is_used_again_is_another_file(project, remember, comes, status):
    earlier = remember(NOTE, files=["api/pay.py"])
    git(project, "mv", "api/pay.py", "api/bill.py")
    commit(project)
    write(project / "api" / "pay.py", "from api.bill import *\n")
    commit(project)
    later = remember("This is only a shim.", files=["api/pay.py"])
    assert comes("api/bill.py")
    assert "shim" not in Client(project).read("api/bill.py")
    assert status(earlier) == ("unchanged", "api/bill.py")
    git(project, "rm", "api/pay.py")
    assert status(later) == ("gone", "api/pay.py")


def test_git_runs_only_after_the_repository_has_changed(project, home, remember, comes, monkeypatch):
    remember(NOTE, files=["api/pay.py"])
    git(project, "switch", "-c", "tidy")
    git(project, "mv", "api/pay.py", "api/bill.py")
    commit(project)
    assert "now at: api/bill.py] Money" in Client(project).read("api/bill.py")
    (cache,) = (home / ".mcp-memory" / "git").glob("renames-*")
    cache.write_text("damaged")
    assert comes("api/bill.py")
    write(project / "api" / "bill.py", "")
    monkeypatch.setattr(subprocess, "run", lambda *command, **_: pytest.fail(f"It ran {command}"))
    assert not comes("api/orders.py")
    assert comes("api/bill.py")


def test_a_start_knows_the_new_name(project, remember, client):
    remember(NOTE, files=["api/pay.py"], importance_score=0.2)
    git(project, "mv", "api/pay.py", "api/bill.py")
    commit(project)
    git(project, "switch", "-c", "work")
    write(project / "api" / "bill.py", CODE + "MORE = 1\n")
    assert "changed since: api/bill.py] Money" in client.start()
