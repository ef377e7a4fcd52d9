import json
import os
import shutil
import sys
import time

import pytest
from filelock import FileLock

from memwell import clients, journal
from memwell.agents import review, worker
from memwell.agents.hooks import capture
from memwell.agents.hooks.sessions import file_name
from memwell.clients import claude
from memwell.clients.core.client import Client as Description
from memwell.clients.core.events import Event
from memwell.clients.core.installation import Places
from memwell.clients.core.reviews import ReviewCommand
from memwell.clients.core.transcripts import files, said
from memwell.settings import SettingsSource
from tests.support.agent import HOOK, Client, Reviewer, git, is_running, jobs, problems, wait_until, write
from tests.support.server import posix_only

pytestmark = posix_only

TALK = "We talked at length about how invoices are numbered. " * 12
LEARNED = "Invoice numbers come from one sequence per country, because the tax office demands it."
DECIDED = "We decided to use one queue for each tenant of the billing service."


@pytest.fixture
def runs(home):
    return lambda: journal.read(journal.reviews_path(home))


@pytest.fixture
def stored(memory):
    return lambda: memory.list()["items"]


def session(folder, text=TALK):
    client = Client(folder)
    client.say(text)
    client.end()
    return client


def age(*files, seconds):
    for file in files:
        os.utime(file, (time.time() - seconds,) * 2)


def test_what_is_learned_is_stored_with_its_source_and_cost(project, home, reviewer, stored, runs):
    reviewer.proposes(LEARNED)
    client = session(project)
    (note,) = stored()
    assert (note["content"], note["namespace"], note["source"]) == (LEARNED, "shop", f"session-{client.session}")
    assert [(run["outcome"], run["stored"], run["cost_usd"]) for run in runs()] == [("ok", 1, 0.01)]
    assert jobs(home) == []


def test_the_reviewer_gets_no_tools_secrets_tool_results_or_recalled_notes(client, reviewer, remember):
    remember(LEARNED, importance_score=0.9)
    assert LEARNED in client.start()
    client.say([{"type": "tool_result", "content": "Tool output"}])
    client.say(f"{TALK} DEPLOY_TOKEN=q8Zr4Lm2Xv9Tb7Kd and postgres://app:hunter2pass@db/shop")
    client.end()
    (call,) = reviewer.calls
    assert TALK in call["input"]
    assert not any(text in call["input"] for text in (LEARNED, "Tool output", "q8Zr4", "hunter2"))
    assert call["arguments"][call["arguments"].index("--tools") + 1] == ""
    assert call["files"] == []
    assert "CLAUDECODE" not in call["environ"]


def test_the_reviewer_works_below_the_users_own_folder_and_nothing_is_left_there(project, home, reviewer):
    parent = home / ".mcp-memory/hooks/reviewing"
    write(parent / "memwell-review-killed/in", TALK)
    reviewer.does("import os\n(here / 'folder').write_text(os.getcwd())")
    session(project)
    assert (reviewer.folder / "folder").read_text().startswith(str(parent.resolve()))
    assert list(parent.iterdir()) == []


def test_nothing_is_reviewed_twice_and_a_little_is_not_reviewed(client, reviewer):
    for text in ("Too short. ", TALK, "", f"Later. {TALK}"):
        client.say(text)
        client.send("Stop")
        client.end()
    first, second = (call["input"] for call in reviewer.calls)
    assert first.startswith("Developer: Too short.")
    assert second == f"Developer: Later. {TALK}".strip()


def test_only_the_end_of_a_long_session_is_sent(project, reviewer):
    session(project, "Grüße aus Łódź. " * 15_000 + "The end.")
    (call,) = reviewer.calls
    assert call["input"].endswith("The end.")
    assert len(call["input"].encode()) <= 200_000


def test_the_reviewers_own_hooks_do_nothing(client, home, reviewer, remember):
    remember(LEARNED)
    inner = [json.dumps(Client(client.folder).payload(event)) for event in ("SessionStart", "Stop")]
    reviewer.does(
        f"said = [subprocess.check_output([{str(HOOK)!r}], input=text, text=True) for text in {inner!r}]\n"
        "(here / 'said').write_text(json.dumps(said))\n"
        "print(json.dumps({'structured_output': {'learnings': []}}))"
    )
    session(client.folder)
    assert json.loads((reviewer.folder / "said").read_text()) == ["", ""]
    assert jobs(home) == []


GOOD = {"category": "decision", "title": "Invoices", "content": LEARNED}


@pytest.mark.parametrize(
    "reply",
    [
        "print('Hello')",
        "sys.exit('Not logged in')",
        {"is_error": True, "result": "Limit reached", "structured_output": {"learnings": [GOOD]}},
        {"subtype": "error_max_budget_usd"},
        {"result": "Nothing to report."},
        {"structured_output": {"learnings": [GOOD] * 6}},
        {"structured_output": {"learnings": [GOOD, GOOD | {"category": "order"}]}},
        None,
    ],
)
def test_a_reviewer_that_fails_stores_nothing(project, home, reviewer, stored, runs, reply):
    if reply is None:
        reviewer.program.unlink()
    elif isinstance(reply, str):
        reviewer.does(reply)
    else:
        reviewer.replies(**reply)
    session(project)
    assert (stored(), [run["outcome"] for run in runs()], len(jobs(home))) == ([], ["failed"], 1)


def test_a_reviewer_that_hangs_is_stopped_with_its_children(project, reviewer, stored, runs, monkeypatch):
    monkeypatch.setattr(review, "SECONDS", 2)
    reviewer.does("(here / 'child').write_text(str(subprocess.Popen(['sleep', '100']).pid))\ntime.sleep(100)")
    session(project)
    assert "stopped" in runs()[0]["detail"]
    assert stored() == []
    wait_until(lambda: not is_running((reviewer.folder / "child").read_text()))


def test_three_failures_pause_reviews_for_a_day(project, home, reviewer, runs):
    reviewer.replies(is_error=True, result="Limit reached")
    for _ in range(5):
        session(project)
    assert len(reviewer.calls) == 3
    write(
        journal.reviews_path(home), "".join(json.dumps(run | {"time": run["time"] - 90_000}) + "\n" for run in runs())
    )
    reviewer.proposes()
    worker.main()
    assert (len(reviewer.calls), jobs(home)) == (8, [])


def test_the_daily_cap_holds(project, home, reviewer, configure):
    configure(hooks={"reviews_per_day": 2})
    for _ in range(4):
        session(project)
    assert (len(reviewer.calls), len(jobs(home))) == (2, 2)


def test_a_worker_leaves_if_another_already_waits(project, home, reviewer):
    with FileLock(write(home / ".mcp-memory" / "hooks" / "next.lock", "")):
        session(project)
    assert (reviewer.calls, len(jobs(home))) == ([], 1)


def test_a_missed_end_is_caught_up_at_a_later_start(client, home, reviewer):
    client.say(TALK)
    assert client.send("Stop") == {}
    Client(client.folder).start()
    assert reviewer.calls == []
    age(client.transcript, *jobs(home), seconds=3_600)
    Client(client.folder).start()
    assert len(reviewer.calls) == 1


@pytest.mark.parametrize("config", [{"hooks": {"review_on_stop": False}}, {"capture": {"auto_capture": False}}])
def test_it_can_be_turned_off_and_a_broken_config_does_not_turn_it_on(project, home, reviewer, configure, config):
    write(configure(), json.dumps(config)[:-1])
    session(project)
    assert "config is broken" in problems(home)[0]
    configure(**config)
    session(project)
    worker.main()
    assert (reviewer.calls, jobs(home)) == ([], [])


def test_a_job_keeps_its_own_config(client, home, tmp_path, reviewer, monkeypatch):
    client.say(TALK)
    client.send("Stop")
    age(client.transcript, *jobs(home), seconds=3_600)
    monkeypatch.setenv(
        "MCP_MEMORY_CONFIG_PATH", str(write(tmp_path / "c.json", '{"hooks": {"review_on_stop": false}}'))
    )
    worker.main()
    assert len(reviewer.calls) == 1


@pytest.mark.parametrize(("is_project_gone", "namespaces"), [(False, ["shop"]), (True, [])])
def test_a_removed_folder_does_not_make_its_learnings_global(
    project, home, tmp_path, reviewer, stored, monkeypatch, is_project_gone, namespaces
):
    git(project, "worktree", "add", tmp_path / "task")
    reviewer.proposes(LEARNED)
    client = Client(tmp_path / "task")
    client.say(TALK)
    client.send("Stop")
    age(client.transcript, *jobs(home), seconds=3_600)
    monkeypatch.chdir(home)
    shutil.rmtree(client.folder)
    if is_project_gone:
        shutil.rmtree(project)
    worker.main()
    assert [note["namespace"] for note in stored()] == namespaces


def test_a_damaged_job_does_not_hold_up_the_others(project, home, reviewer):
    write(home / ".mcp-memory" / "hooks" / "pending" / "0.json", "{")
    session(project)
    assert (len(reviewer.calls), jobs(home)) == (1, [])


@pytest.mark.parametrize(
    ("event", "key"), [("PreCompact", "extract_on_compact"), ("SessionEnd", "extract_on_session_end")]
)
def test_extraction_by_rule_runs_only_if_asked_for(client, reviewer, stored, configure, event, key):
    client.say(DECIDED, "assistant")
    client.send(event)
    assert stored() == []
    configure(hooks={key: True})
    client.send(event)
    assert [(note["namespace"], note["document_type"]) for note in stored()] == [("shop", "decision")]
    assert reviewer.calls == []


def test_the_reviewer_is_asked_for_cues_and_too_many_cost_no_learning(project, reviewer, stored):
    cues = [f"situation {number}" for number in range(25)]
    reviewer.replies(structured_output={"learnings": [GOOD | {"recall_when": cues}]})
    session(project)
    arguments = reviewer.calls[0]["arguments"]
    schema = json.loads(arguments[arguments.index("--json-schema") + 1])
    assert "recall_when" in schema["properties"]["learnings"]["items"]["required"]
    assert [note["recall_when"] for note in stored()] == [cues[:20]]


def test_a_learning_that_is_known_gives_its_cues_to_a_note_without_any(project, reviewer, stored):
    for cues in ([], ["gap in invoice numbers"], ["in other words"]):
        reviewer.replies(structured_output={"learnings": [GOOD | {"recall_when": cues}]})
        session(project)
    assert [note["recall_when"] for note in stored()] == [["gap in invoice numbers"]]


@pytest.fixture
def other(project, tmp_path, monkeypatch):
    """An agent without an end event, whose folder is named by a variable and whose reviewer answers in prose."""
    stand_in = Reviewer(tmp_path / "other")
    answer = f"Here {{it}} is:\n```json\n{json.dumps({'learnings': [GOOD]})}\n```"
    stand_in.does(f"print({answer!r})")

    class Other(Description):
        name, title, program, can_review = "other", "Other", str(stand_in.program), True

        def transcripts(self, places):
            return files(self.name, ((path.parent.name, path) for path in places.folder("OTHER_HOME", "o").glob("*/*")))

        def turns(self, transcript, reading, after):
            reading.model = "small"
            return said(transcript.path.read_text(), 1, None, is_users=True)

        def review_command(self, request, places):
            return ReviewCommand([request.model], request.text)

    def stops(session, path=""):
        transcript = write(tmp_path / "sessions" / session / "events", TALK)
        source = SettingsSource(environ=os.environ | {"OTHER_HOME": str(tmp_path / "sessions")})
        event = Event("stop", "idle", session, transcript=path)
        capture.note(stand_in.client, event, source, Places(source.home, project, source.environ))
        age(transcript, *jobs(source.home), seconds=3_600)

    stand_in.client, stand_in.stops = Other(), stops
    monkeypatch.setitem(clients.known(), "other", stand_in.client)
    return stand_in


def test_each_agent_reviews_its_own_sessions_whatever_the_worker_inherited(
    project, home, tmp_path, other, reviewer, stored, monkeypatch
):
    reviewer.replies(is_error=True)
    for _ in range(3):
        session(project)
    monkeypatch.setenv("OTHER_HOME", str(home))
    other.stops("one")
    other.stops("two")
    worker.main()
    seen = [(call["arguments"], call["environ"]["OTHER_HOME"]) for call in other.calls]
    assert seen == [(["small"], str(tmp_path / "sessions"))] * 2
    assert (len(reviewer.calls), [note["content"] for note in stored()]) == (3, [LEARNED])


def test_an_agent_that_cannot_review_is_reviewed_only_by_choice(home, other, reviewer, configure):
    other.client.can_review = False
    other.stops("one")
    assert jobs(home) == []
    configure(hooks={"review_with": "other"})
    other.stops("one")
    worker.main()
    assert "hooks.review_with" in problems(home)[0]
    assert reviewer.calls == []
    configure(hooks={"review_with": "claude"})
    worker.main()
    assert (len(reviewer.calls), other.calls) == (1, [])


def test_a_path_outside_the_agents_own_files_is_not_read(tmp_path, other):
    other.stops("one", str(write(tmp_path / "diary", "Private. " * 100)))
    worker.main()
    assert [call["input"] for call in other.calls] == [f"Developer: {TALK.strip()}"]


def test_a_session_is_not_sent_to_the_provider_of_another(client, home, reviewer, monkeypatch):
    client.say(TALK)
    client.send("Stop")
    age(client.transcript, *jobs(home), seconds=3_600)
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:1")
        worker.main()
    assert reviewer.calls == []
    worker.main()
    assert len(reviewer.calls) == 1


def test_a_failure_is_sent_with_what_followed(client, reviewer):
    client.say(TALK)
    for command, output in (("ls", ""), ("make", "Exit code 2\nDEPLOY_TOKEN=q8Zr4Lm2Xv9Tb7Kd"), ("make -B", "")):
        client.say([{"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": command}}], "assistant")
        client.say([{"type": "tool_result", "tool_use_id": "1", "content": output, "is_error": bool(output)}])
    client.end()
    _, failed, fixed = reviewer.calls[0]["input"].split("\n\n---\n\n")
    assert failed.startswith("Command that failed: make\nExit code 2")
    assert "q8Zr4" not in failed
    assert fixed == "Command that succeeded: make -B"


def test_managed_servers_do_not_fail_the_review(project, tmp_path, reviewer, monkeypatch):
    monkeypatch.setitem(claude.MANAGED_SERVERS, sys.platform, str(tmp_path / "managed-mcp.json"))
    session(project)
    write(tmp_path / "managed-mcp.json", "{}")
    session(project)
    flags = {"--strict-mcp-config", "--mcp-config", "--disallowedTools"}
    assert [flags & set(call["arguments"]) for call in reviewer.calls] == [flags, {"--disallowedTools"}]


def test_an_unknown_format_is_reported_and_kept_for_later(client, home):
    write(client.transcript, json.dumps({"type": "turn", "words": TALK}) + "\n")
    client.end()
    assert "not understood" in problems(home)[0]
    assert len(jobs(home)) == 1


def test_a_job_and_a_mark_that_name_no_client_are_claude_codes(client, home, db_path, reviewer):
    client.say("Read before.")
    folder = home / ".mcp-memory" / "hooks"
    write(folder / "read" / f"{file_name(client.transcript.name)}.reviewed", str(client.transcript.stat().st_size))
    client.say(TALK)
    job = {"event": "SessionEnd", "session": "s", "transcript": str(client.transcript), "cwd": str(client.folder)}
    job |= {"project": None, "config": None, "db": str(db_path), "pin": None}
    write(folder / "pending" / "old.json", json.dumps(job))
    worker.main()
    assert [call["input"] for call in reviewer.calls] == [f"Developer: {TALK.strip()}"]


def test_transcripts_may_be_kept_elsewhere(client, tmp_path, reviewer, monkeypatch):
    monkeypatch.setenv("MCP_MEMORY_TRANSCRIPT_BASE", str(tmp_path / "kept"))
    client.transcript = write(tmp_path / "kept" / "s.jsonl", "")
    client.say(TALK)
    client.end()
    assert len(reviewer.calls) == 1
