"""What a session is told at its start, on both engines."""

import pytest

from memwell.recall.answering import answer
from memwell.recall.context import RecallContext
from memwell.recall.frame import tokens
from memwell.recall.request import Request
from memwell.records import EVERYTHING
from memwell.settings import SettingsSource
from memwell.storage.opening import open_database
from tests.support.agent import git, repository, write

COMMITS = "Commit messages are one line, without a prefix."
TRIVIA = ["The coffee machine is always broken.", "The logo was teal because Ann chose it, which was an error."]


@pytest.fixture
def project(home, tmp_path, monkeypatch):
    folder = repository(tmp_path / "shop")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def ask(project, memory, address, clock):
    """Answers one session's requests. Each start begins a new session."""
    database = open_database(address if "://" in address else project / address, lambda: int(clock() * 1000))
    marks = []

    def ask(event="start", text=""):
        if event == "start":
            marks.clear()
        settings, workspace = SettingsSource(cwd=project).current_with_workspace()
        with database.read(EVERYTHING) as tx:
            told = answer(RecallContext(tx, Request(event, text, cwd=str(project), marks=marks), settings, workspace))
        marks.extend(told.marks)
        return told.text

    yield ask
    database.close()


@pytest.mark.parametrize("namespace", [None, "shop", "blog"])
def test_a_preference_comes_at_the_start_and_once_more_before_its_command(ask, remember, namespace):
    remember(COMMITS, scope="user", namespace=namespace, trigger="git commit*")
    remember("The blog must be built with Hugo.", namespace="blog", trigger="git commit*", importance_score=1)
    for shown in (ask(), ask("command", "git commit -m Fix")):
        assert COMMITS in shown
        assert "Hugo" not in shown
    assert ask("command", "git commit --amend") == ""


def test_the_users_notes_of_another_namespace_reach_every_hook_but_no_tenant(ask, memory, remember, monkeypatch):
    remember("On ECONNRESET from the registry, set my proxy.", scope="user", namespace="blog")
    memory.call("core_memory_append", text="Call me Sam", scope="user", namespace="blog")
    assert "my proxy" in ask("failure", "npm error code ECONNRESET")
    assert "Call me Sam" in ask()
    monkeypatch.setenv("MCP_API_NAMESPACE", "shop")
    assert ask() == ""


def test_trivia_is_left_out_and_what_is_worth_every_session_is_not(ask, memory, remember):
    for text in TRIVIA:
        remember(text)
    remember("Never edit this file by hand.", files=["api/orders.py"])
    remember("Always water the plants.", importance_score=0.1)
    memory.call("memory_extract_learnings", transcript="We decided to look at the other branch of that function first.")
    worthy = {
        "Staging is shared with the sales team.": {"importance_score": 0.8},
        "Money is kept in whole cents.": {"document_type": "convention"},
        "Never produce to Kafka from a request handler.": {},
        "User said: never push unless asked.": {},
        "The user prefers short answers.": {},
    }
    for text, fields in worthy.items():
        remember(text, **fields)
    notes = [line.partition("] ")[2] for line in ask().splitlines() if line.startswith("- [")]
    assert sorted(notes) == sorted(worthy)
    assert all("user" in note.lower() for note in notes[:2])


def test_a_note_that_is_opened_again_and_again_earns_its_place(ask, memory, remember):
    id = remember("The test database listens on port 5544.")
    assert "5544" not in ask()
    for _ in range(3):
        memory.get(id)
    memory.close()
    assert "5544" in ask()


def test_core_memory_preferences_and_state_do_not_starve_each_other(ask, memory):
    for scope in ("global", "user", "project"):
        memory.call("core_memory_append", text=f"Block {scope} " + "word " * 380, scope=scope)
    items = [{"content": f"Wish {number} " + "word " * 30, "scope": "user"} for number in range(25)]
    memory.call("memory_import", data=items)
    memory.call("memory_session_state", action="save", summary="Half done " + "word " * 300)
    shown = ask()
    for part in ("Block global", "Block user", "Block project", "Half done", "Preferences left out for room"):
        assert part in shown
    assert shown.count("Wish") >= 4
    assert tokens(shown) <= 800


def test_notes_on_the_files_being_worked_on_are_shown(ask, project, remember):
    notes = {"api/refunds.py": "Second approver", "api/orders.py": "Three retries", "docs/**": "British spelling"}
    for file, text in notes.items():
        remember(text, files=[file])

    def shown():
        text = ask()
        return sorted((note for note in notes.values() if note in text), key=text.index)

    assert shown() == []
    git(project, "switch", "-c", "work")
    write(project / "api" / "orders.py", "RETRIES = 4\n")
    assert shown() == ["Three retries"]
    git(project, "commit", "-am", "Retry more")
    write(project / "docs" / "größe.md", "New")
    assert shown() == ["British spelling", "Three retries"]
    git(project, "add", ".")
    write(project / ".git" / "index.lock", "")
    assert shown() == ["British spelling", "Three retries"]
    (project / ".git" / "index.lock").unlink()
    git(project, "commit", "-m", "Explain")
    git(project, "switch", "-C", "main")
    assert shown() == ["Three retries", "British spelling"]
    git(project, "switch", "-c", "other")
    assert shown() == []


def test_a_note_without_ties_is_shown_if_it_names_a_changed_file(ask, project, memory):
    texts = ["The retries in orders.py are counted per day.", "See web/orders.py for the form.", "Orders ship daily."]
    memory.call("memory_import", data=[{"content": text} for text in texts])
    write(project / "api" / "orders.py", "RETRIES = 4\n")
    shown = ask()
    assert [text for text in texts if text in shown] == texts[:1]


def test_the_start_works_without_git(ask, remember, monkeypatch):
    remember(COMMITS, scope="user")
    remember("Second approver", files=["api/refunds.py"])
    monkeypatch.setenv("PATH", "")
    assert COMMITS in ask()
