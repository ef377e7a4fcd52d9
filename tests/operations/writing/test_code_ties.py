import os
import sys

import pytest

from memwell.errors import InvalidInput
from memwell.workspace import code
from tests.support.agent import git, repository, write

REFUNDS = "Refunds need a second approver; see api/refunds.py:12, not api/missing.py."


@pytest.fixture(autouse=True)
def project(home, tmp_path, monkeypatch):
    folder = repository(tmp_path / "my wörk" / "shop")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(folder))
    return folder


@pytest.fixture
def labels(memory):
    def labels(id):
        result = memory.get(id)
        return {name: result[name] for name in ("code_status", "code_files", "branch") if name in result}

    return labels


def test_files_are_given_or_found_in_the_text(project, remember, read):
    id = remember(REFUNDS, files=[str(project / "api" / "orders.py"), "./docs/", "web\\*.ts"])
    assert read(id)["files"] == ["api/orders.py", "docs", "web/*.ts", "api/refunds.py"]
    assert not {"files", "trigger", "hold"} & read(remember(REFUNDS, scope="global")).keys()


@pytest.mark.parametrize("path", ["../other/a.py", "/srv/a.py", "api/../../a"])
def test_a_path_outside_the_project_is_refused(memory, listed, path):
    with pytest.raises(InvalidInput, match="not within the project"):
        memory.store("A note", files=[path])
    assert listed() == []


def test_the_status_follows_the_code_and_filters_nothing(project, memory, remember, labels):
    id = remember(REFUNDS, files=["api/orders.py"])
    (project / "api" / "refunds.py").write_bytes(b"LIMIT = 500\r\n")
    assert labels(id)["code_status"] == "unchanged"
    (project / "api" / "refunds.py").unlink()
    assert labels(id) == labels(id) == {"code_status": "changed", "code_files": ["api/refunds.py"]}
    (project / "api" / "orders.py").unlink()
    assert [hit["code_status"] for hit in memory.search("refunds approver")["results"]] == ["gone"]


def test_an_edit_a_confirmation_or_a_repeat_takes_the_code_as_it_is(project, memory, remember, labels):
    id = remember(REFUNDS)
    actions = [
        lambda: memory.update(id, title="Refunds"),
        lambda: memory.call("memory_revalidate", action="confirm", id=id),
        lambda: remember(REFUNDS),
    ]
    for number, act in enumerate(actions):
        write(project / "api" / "refunds.py", f"LIMIT = {number}")
        assert labels(id)["code_status"] == "changed"
        act()
        assert labels(id)["code_status"] == "unchanged"
    assert memory.get(id)["memory"]["version"] == 2


def test_a_note_from_an_unmerged_branch_says_so(project, remember, labels):
    on_main = remember("Orders are retried three times.")
    git(project, "switch", "-c", "feature/limits")
    git(project, "commit", "--allow-empty", "-m", "Raise the limit")
    id = remember("The limit is 900 now.")
    assert labels(id) == labels(on_main) == {}
    git(project, "switch", "main")
    git(project, "pack-refs", "--all")
    assert labels(id) == {"branch": "feature/limits"}
    git(project, "merge", "--no-ff", "feature/limits", "-m", "Merge")
    assert labels(id) == {}


def test_an_update_replaces_and_clears_ties(memory, remember, read, labels):
    id = remember(REFUNDS, trigger=" git push* ", hold=True)
    assert memory.update(id, title="Refunds")["memory"]["trigger"] == "git push*"
    assert "no effect" in memory.update(id, files=[], trigger="")["warnings"][0]
    memory.update(id, hold=False)
    assert not {"files", "trigger", "hold"} & read(id).keys()
    assert labels(id) == {}


def test_a_repeat_adds_its_ties(remember, read):
    id = remember("Lint first.", files=["api"])
    assert remember("Lint first.", files=["web"], trigger="git push", hold=True) == remember("Lint first.") == id
    assert [read(id)[name] for name in ("files", "trigger", "hold")] == [["api", "web"], "git push", True]


def test_an_import_never_sets_a_hold_and_clears_it_with_a_change(memory, remember, read, load):
    id = remember(REFUNDS, trigger="git push", hold=True)
    (item,) = memory.call("memory_export")["memories"]
    assert "hold" not in item
    load([item, item | {"id": "copy", "hold": True, "files": ["../x", "api"]}], overwrite=True)
    assert read(id)["hold"]
    assert [read("copy").get(name) for name in ("files", "trigger", "hold")] == [["api"], "git push", None]
    load([item | {"trigger": "*", "hold": True}], overwrite=True)
    assert "hold" not in read(id)


def test_a_file_that_is_no_longer_tied_is_no_longer_compared(project, remember, load, labels):
    id = remember(REFUNDS)
    load([{"id": id, "content": "Refunds are free.", "files": []}], overwrite=True)
    write(project / "api" / "refunds.py", "")
    assert labels(id) == {}


def test_all_the_files_of_a_note_survive_an_export(memory, remember, read, load):
    remember(REFUNDS, files=[f"part{number}" for number in range(100)])
    load([item | {"id": "copy"} for item in memory.call("memory_export")["memories"]])
    assert len(read("copy")["files"]) == 101


def test_notes_with_different_ties_are_not_merged(memory, remember, listed):
    remember("Always run the linter first. It is quick.", trigger="git push")
    remember("Always run the linter first. It is quick. Really.", trigger="git commit")
    memory.call("memory_consolidate")
    assert len(listed()) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems refuse such a name")
def test_a_file_name_that_is_not_utf8_is_passed_over(project, remember, labels):
    write(project / "api" / os.fsdecode(b"caf\xe9.py"), "")
    assert labels(remember("Keep it small.", files=["api"]))["code_files"] == ["api/orders.py", "api/refunds.py"]


@pytest.mark.parametrize(
    ("pattern", "covered", "other"),
    [
        ("api", "api/v1/a.py", "apiary/a.py"),
        ("*.py", "api/v1/a.py", "a.pyc"),
        ("api/*.py", "api/a.py", "api/v1/a.py"),
        ("api/**/*.py", "api/a.py", "web/api/a.py"),
        ("app/[id]/*.tsx", "app/[id]/page.tsx", "app/i/page.tsx"),
    ],
)
def test_globs(pattern, covered, other):
    assert code.matches(pattern, covered)
    assert not code.matches(pattern, other)


@pytest.mark.parametrize("way", ["supersedes", "on_conflict", "update", "repeat"])
def test_a_correction_takes_over_the_ties(project, memory, remember, read, labels, way):
    old = remember("The pool size is 20.", files=["api/orders.py"], trigger="git push*", hold=True)
    write(project / "api" / "orders.py", "POOL = 200")
    if way in ("update", "repeat"):
        new = remember("The pool size is 200.")
    if way == "update":
        memory.update(new, supersedes=[old])
    else:
        how = {"on_conflict": "supersede"} if way == "on_conflict" else {"supersedes": [old]}
        new = remember("The pool size is 200.", **how)
    assert read(old)["valid_to"]
    assert [read(new)[name] for name in ("files", "trigger", "hold")] == [["api/orders.py"], "git push*", True]
    assert labels(new)["code_status"] == "unchanged"


@pytest.mark.parametrize("given", [{"files": [], "trigger": "", "hold": False}, {"namespace": "blog"}])
def test_ties_are_not_taken_over_against_the_call_or_into_another_project(remember, read, given):
    old = remember("Lint first.", files=["api"], trigger="git push*", hold=True)
    assert not {"files", "trigger", "hold"} & read(remember("Lint is optional.", supersedes=[old], **given)).keys()
