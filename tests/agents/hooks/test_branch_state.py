from tests.support.agent import Client, git


def test_each_branch_resumes_its_own_state(project, memory):
    for branch in ("feat/a", "feat/b"):
        git(project, "checkout", "-b", branch)
        assert not memory.call("memory_session_state")["found"]
        assert memory.call("memory_session_state", action="save", summary=f"Work on {branch}")["session_key"] == branch
    git(project, "checkout", "feat/a")
    assert memory.call("memory_session_state")["state"]["summary"] == "Work on feat/a"
    shown = Client(project).start()
    assert "Work on feat/a" in shown
    assert "Work on feat/b" not in shown


def test_a_state_without_a_branch_is_offered_as_such_until_the_branch_has_its_own(project, memory):
    memory.call("memory_session_state", action="save", session_key="default", summary="From before")
    resumed = memory.call("memory_session_state")
    assert (resumed["session_key"], resumed["state"]["summary"]) == ("default", "From before")
    assert "names no branch" in resumed["warnings"][0]
    assert "From before" in Client(project).start()
    memory.call("memory_session_state", action="save", summary="On main")
    assert "From before" not in Client(project).start()
    assert memory.call("memory_session_state", session_key="default")["state"]["summary"] == "From before"
