"""Changed code, exceptions, proposals and learned notes are cases too, and every verdict can be undone."""

import pytest

from memwell import Memwell
from memwell.errors import NotFound, VersionConflict
from memwell.operations.recall.tuning import try_prompt
from memwell.text.times import DAY
from tests.support.agent import git, repository, write
from tests.support.archive import MARCH, add_session


def cases(memory, **options):
    return memory.call("memory_review", **options)["cases"]


def settle(memory, case, keep):
    settled = memory.call("memory_review", action="settle", id=case["id"], keep=keep, seen=case["seen"])["settled"]
    return settled["action"]


def undo(memory, action):
    memory.call("memory_review", action="undo", id=action)


@pytest.fixture
def changed(address, clock, home, tmp_path, monkeypatch):
    """A note whose file has changed since. The tests then work in another folder."""
    project = repository(tmp_path / "shop")
    write(project / "api" / "pay.py", "RETRIES = 3\n")
    git(project, "add", ".")
    git(project, "commit", "-m", "Pay")
    monkeypatch.chdir(project)
    with Memwell(address, clock=clock) as agent:
        id = agent.store("Payments are tried three times; see api/pay.py.")["memory"]["id"]
    monkeypatch.chdir(home)
    write(project / "api" / "pay.py", "RETRIES = 5\n")
    return id, project / "api" / "pay.py"


def test_changed_code_is_shown_confirmed_and_the_confirmation_undone(changed, memory):
    (case,) = cases(memory)
    assert (case["kind"], case["code"][0]["path"]) == ("code_changed", "api/pay.py")
    assert "-RETRIES = 3\n+RETRIES = 5" in case["code"][0]["diff"]
    assert memory.call("memory_revalidate")["stale"][0]["code_files"] == ["api/pay.py"]
    action = settle(memory, case, "live")
    assert cases(memory) == []
    undo(memory, action)
    assert cases(memory) == [case]
    assert memory.call("memory_revalidate", action="confirm", id=changed[0])["confirmed"]
    assert cases(memory) == []


def test_an_edit_clears_the_case_and_a_later_change_is_not_confirmed_unseen(changed, memory):
    id, file = changed
    (case,) = cases(memory)
    write(file, "RETRIES = 7\n")
    with pytest.raises(NotFound):
        settle(memory, case, "live")
    memory.update(id, content="Payments are tried seven times; see api/pay.py.")
    assert cases(memory) == []
    file.unlink()
    assert cases(memory)[0]["code"] == [{"path": "api/pay.py", "status": "gone", "diff": None}]


def test_a_project_makes_an_exception_to_a_global_rule(memory, remember):
    general = remember("The indentation width is 4 spaces.", scope="global", access_level="public")
    own = remember("The indentation width is 2 spaces.", scope="project", namespace="blog")
    (case,) = cases(memory)
    assert "every project" in case["caution"]
    assert "wiki" in case["caution"]

    def recalled(namespace):
        trial = memory._runtime.run(try_prompt, {"text": "what is the indentation width?", "namespace": namespace})
        return {one["id"] for one in trial["recalled"]}

    action = settle(memory, case, "exception")
    assert (cases(memory), recalled("blog"), recalled("shop")) == ([], {own}, {general})
    with pytest.raises(NotFound):
        settle(memory, case, "exception")
    undo(memory, action)
    assert (cases(memory), recalled("blog")) == ([case], {own, general})
    with pytest.raises(VersionConflict):
        undo(memory, action)


@pytest.mark.parametrize(("keep", "notes"), [("live", 1), ("none", 0)])
def test_a_learned_note_is_kept_or_forgotten(memory, clock, keep, notes):
    transcript = "We decided to use Postgres for the orders because it has transactions."
    memory.call("memory_extract_learnings", transcript=transcript, auto_store=True)
    (case,) = cases(memory, kind="learned")
    action = settle(memory, case, keep)
    assert (cases(memory), memory.list()["total"]) == ([], notes)
    undo(memory, action)
    assert [one["id"] for one in cases(memory)] == [case["id"]]
    clock.advance(days=15)
    assert cases(memory) == []


@pytest.mark.parametrize(("keep", "notes"), [("live", 1), ("none", 0)])
def test_a_proposal_is_accepted_or_dismissed(memory, home, keep, notes):
    for day in range(3):
        turns = [("user", "no, use pnpm, not npm"), ("agent", f"Done {day}.")]
        add_session(home, home, f"day-{day}", turns, time=MARCH + day * DAY)
    (case,) = cases(memory)
    assert "pnpm" in case["proposal"]["text"]
    action = settle(memory, case, keep)
    assert (cases(memory), memory.list()["total"]) == ([], notes)
    undo(memory, action)
    assert (cases(memory), memory.list()["total"]) == ([case], 0)
