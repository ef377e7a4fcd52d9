import json
from pathlib import Path

import pytest

from memwell.clients.copilot import CLIENT
from memwell.clients.core.installation import Places
from memwell.clients.core.payload import Payload
from memwell.clients.core.reviews import ReviewRequest
from memwell.clients.core.transcripts import Reading
from tests.support.agent import write

RECORDED = Path(__file__).parents[2] / "fixtures/transcripts/copilot/events.jsonl"
PATCH = (
    "*** Begin Patch\r\n*** Update File: a.py\r\n*** Move to: b.py\r\n+*** Add File: no\r\n*** Delete File: c d.py\r\n"
)


@pytest.fixture
def places(tmp_path):
    return Places(tmp_path, tmp_path / "shop", {})


def event(name, tool, given, **fields):
    return CLIENT.event(Payload({"hook_event_name": name, "tool_name": tool, "tool_input": given, **fields}))


@pytest.mark.parametrize(
    ("tool", "given", "action", "paths"),
    [
        ("Read", {"path": "a.py"}, "read", ("a.py",)),
        ("Write", {"path": "a.py", "file_text": PATCH}, "edit", ("a.py",)),
        ("Edit", {"command": "view", "path": "a.py"}, "read", ("a.py",)),
        ("Edit", PATCH, "edit", ("a.py", "b.py", "c d.py")),
        ("Grep", {"path": "api"}, "other", ()),
        ("Edit", [7], "edit", ()),
    ],
)
def test_a_tool_call_names_its_files(tool, given, action, paths):
    heard = event("PreToolUse", tool, given)

    assert (heard.action, heard.paths) == (action, paths)


@pytest.mark.parametrize(("code", "kind"), [(3, "failure"), (0, "after_tool")])
def test_the_last_exit_code_tells_whether_a_command_failed(code, kind):
    text = f"<shellId: 9 completed with exit code 1>\n<shellId: 0 completed with exit code {code}>"

    assert event("PostToolUse", "Bash", {"command": "x"}, tool_result={"text_result_for_llm": text}).kind == kind


@pytest.mark.parametrize(("start", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_a_recorded_session_is_read_without_its_subagent_or_our_notes(places, start, line_end):
    write(places.home / ".copilot/session-state/s-1/events.jsonl", start + RECORDED.read_text().replace("\n", line_end))
    transcript, reading = CLIENT.transcript_of(places, "s-1", ""), Reading()

    turns = list(CLIENT.read(transcript, reading))

    assert list(CLIENT.transcripts(places)) == [transcript]
    assert (reading.folder, reading.branch, reading.model) == ("/home/user/shop", "main", "mock")
    assert [(turn.kind, turn.text or turn.paths, turn.output) for turn in turns] == [
        ("said", "Raise the refund limit to 900", ""),
        ("edited", ("/home/user/shop/api/refunds.py",), ""),
        ("edited", ("/home/user/shop/NOTES.md",), ""),
        ("failed", "echo 'ledger is down'; exit 3", "ledger is down"),
        ("ran", "grep LIMIT api/refunds.py", ""),
        ("said", "Done.", ""),
    ]
    assert list(CLIENT.read(transcript, Reading(), turns[2].position)) == turns[3:]


def test_a_file_elsewhere_is_not_taken_for_a_transcript(places):
    file = write(places.home / "events.jsonl", "{}")
    (places.home / ".copilot/session-state").mkdir(parents=True)

    assert CLIENT.transcript_of(places, "../..", str(file)) is None


def test_the_review_gets_the_login_and_the_providers_but_no_plugins(places, tmp_path):
    login = {"lastLoggedInUser": {"host": "https://example.com", "login": "user"}}
    write(places.home / ".copilot/config.json", "// Managed\n" + json.dumps(login | {"installedPlugins": [{}]}))
    providers = write(places.home / ".copilot/providers.json", "{}")

    command = CLIENT.review_command(ReviewRequest("Review.", {}, "Text", tmp_path), places)

    assert json.loads(Path(command.variables["COPILOT_HOME"], "config.json").read_text()) == login
    assert command.variables["COPILOT_PROVIDERS_CONFIG"] == str(providers)


def test_a_review_without_an_answer_is_a_failure():
    assert CLIENT.review_reply('{"type": "session.error", "data": {"message": "No quota"}}').failure == "No quota"
    assert CLIENT.review_reply("Please log in\n").failure


@pytest.mark.parametrize(
    ("command", "warnings"), [('"/x/memwell-hook"', 1), ("memwell-hook --client claude || true", 0)]
)
def test_a_committed_hook_that_could_deny_calls_is_pointed_out(places, command, warnings):
    write(places.root / ".claude/settings.json", json.dumps({"hooks": {"PreToolUse": [{"command": command}]}}))

    assert len(list(CLIENT.steps_left(places, False))) == warnings


def test_trusting_the_folder_is_left_to_the_user_until_it_is_done(places):
    (step,) = CLIENT.steps_left(places, True)
    write(places.home / ".copilot/config.json", json.dumps({"trustedFolders": [str(places.root)]}))

    assert ("trust" in step, list(CLIENT.steps_left(places, True))) == (True, [])
