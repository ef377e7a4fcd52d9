"""The installed `memwell-hook`, given what clients send and what they should not."""

import json
import os
import subprocess
from contextlib import closing

import apsw
import pytest

from memwell import Memwell
from tests.support.agent import HOOK, Client, jobs, problems, respond, run_hook, write
from tests.support.server import posix_only

RULE = "Stripe webhooks must be verified against the raw body."


@pytest.fixture
def client(project):
    return Client(project, installed=True)


@pytest.mark.parametrize(
    ("stdin", "problem"),
    [
        (b"", "empty"),
        (b'{"hook_event_name": "SessionStart", "tool_input": {}', "not one whole"),
        (b"\xff\xfe\x00}", "not one whole"),
        (b"[1, 2]", "not one whole"),
        (b'{"a":' * 50_000 + b"1}", "not one whole"),
        (b'{"prompt": "' + b"x" * 17_000_000 + b'"}', "larger"),
        (b'{"kind": "other", "hook_event_name": 7}', "no event"),
    ],
    ids=["empty", "cut", "binary", "list", "deep", "huge", "foreign"],
)
def test_bad_input_is_only_noted(home, stdin, problem):
    assert run_hook(stdin, "--unknown") == {}
    (noted,) = problems(home)
    assert problem in noted


def test_fields_of_the_wrong_type_are_ignored(client, home, remember):
    remember(RULE, trigger="make")
    odd = {"cwd": 3, "workspace_roots": [None], "session_id": ["a"], "tool_input": "x", "prompt": "\ud83d"}
    assert client.send("PreToolUse", **odd) == client.send("UserPromptSubmit", **odd) == {}
    assert problems(home) == []


def test_a_huge_prompt_is_read_at_its_ends(client, remember):
    remember(RULE)
    assert RULE in client.prompt("log " * 500_000 + "verify Stripe webhooks against the raw body")


@pytest.mark.parametrize("is_whole", [True, False])
def test_input_that_is_left_open_does_not_keep_it_waiting(client, home, is_whole):
    with subprocess.Popen([HOOK], stdin=subprocess.PIPE) as process:
        process.stdin.write(json.dumps(client.payload("Stop")).encode()[: None if is_whole else 20])
        process.stdin.flush()
        assert process.wait(60) == 0
    assert ["gave up" in problem for problem in problems(home)] == ([] if is_whole else [True])


def test_a_missing_database_is_not_created(client, db_path):
    assert client.start() == ""
    assert not db_path.exists()


def test_a_damaged_database_is_noted_and_left_alone(client, home, db_path):
    write(db_path, "Not a database. " * 100)
    assert client.start() == ""
    assert str(db_path) in problems(home)[0]
    assert db_path.read_text() == "Not a database. " * 100


def test_a_writer_does_not_silence_hooks_and_a_full_lock_blocks_nothing(client, home, db_path, memory, remember):
    remember(RULE, trigger="make", hold=True)
    memory.close()
    with closing(apsw.Connection(str(db_path))) as other:
        other.execute("BEGIN IMMEDIATE")
        assert RULE in client.start()
    with closing(apsw.Connection(str(db_path))) as other:
        other.execute("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE").fetchall()
        assert client.run("make") == client.send("PreCompact", trigger="auto") == {}
    assert len(problems(home)) == 1


def test_hooks_settle_on_no_database_that_a_broken_config_may_have_moved(client, home, monkeypatch):
    monkeypatch.delenv("MCP_MEMORY_DB_PATH")
    with Memwell() as default:
        default.store(RULE)
    write(home / ".mcp-memory" / "config.json", '{"storage": {"db_path": "own.db"},}')
    assert client.start() == ""
    transcript = write(home / ".claude" / "projects" / "shop" / "one.jsonl", "")
    client.send("Stop", transcript_path=str(transcript))
    assert [json.loads(job.read_bytes())["db"] for job in jobs(home)] == [None]


def test_a_broken_config_is_noted_and_recall_goes_on(client, home, remember):
    remember(RULE)
    write(home / ".mcp-memory" / "config.json", '{"hooks": ')
    assert RULE in client.start()
    assert "not valid JSON" in problems(home)[0]


def test_a_hold_that_cannot_be_recorded_holds_nothing(client, home, remember):
    remember(RULE, trigger="make", hold=True)
    write(home / ".mcp-memory" / "hooks", "A file where the folder should be")
    assert client.run("make") == {}


def test_the_payloads_of_other_clients_are_understood(project, home, remember, monkeypatch):
    remember(RULE, trigger="make", files=["api/orders.py"], importance_score=0.9)
    monkeypatch.chdir(home)
    codex = {"cwd": str(project), "turn_id": "t", "transcript_path": None}
    payloads = [
        codex | {"session_id": "c", "hook_event_name": "UserPromptSubmit", "prompt": RULE},
        {"cwd": str(project), "sessionId": "d", "hookEventName": "SessionStart", "source": "new"},
        {"cwd": str(project), "sessionId": "e", "hookEventName": "PreToolUse", "tool_name": "read_file"}
        | {"tool_input": {"filePath": "api\\orders.py"}},
    ]
    for payload in payloads:
        assert RULE in run_hook(json.dumps(payload).encode("utf-8-sig"))["additionalContext"]
    cursor = {"cursor_version": "3.1", "cwd": "", "workspace_roots": [str(project)], "conversation_id": "a"}
    assert respond(cursor | {"hook_event_name": "preToolUse", "tool_input": '{"command": "make"}'}) == {}
    assert RULE in respond(cursor | {"hook_event_name": "postToolUse"})["additional_context"]


@posix_only
def test_only_claude_codes_own_transcripts_are_taken(client, home, monkeypatch):
    elsewhere = write(home / ".codex" / "rollout.jsonl", "")
    link = client.transcript.with_name("link.jsonl")
    link.symlink_to(elsewhere)
    client.send("Stop", cursor_version="3.1")
    client.send("Stop", transcript_path=str(link))
    monkeypatch.delenv("CLAUDECODE")
    client.send("Stop", transcript_path=str(elsewhere))
    assert jobs(home) == []
    assert ["MCP_MEMORY_TRANSCRIPT_BASE" in problem for problem in problems(home)] == [True]


def test_it_loads_nothing_heavy(client, remember):
    remember(RULE)
    stdin = json.dumps(client.payload("UserPromptSubmit", prompt=RULE))
    environ = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = subprocess.run([HOOK], input=stdin, env=environ, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert RULE in done.stdout
    assert "apsw" in imported
    assert not imported & {"numpy", "pydantic", "mcp", "onnxruntime", "subprocess"}
