"""Cursor, on payloads in the shape of its documentation. The real one cannot run without an account."""

import json
import re
from pathlib import Path

import pytest

from memwell.agents.hooks import capture
from memwell.clients.core.installation import Places
from memwell.clients.core.transcripts import Reading
from memwell.clients.cursor import CLIENT
from tests.support.agent import repository, respond, write
from tests.support.desk import desk

__all__ = ["desk"]

RULE = "Never run migrations against the shared database."
FIX = "On ECONNRESET from the registry, set the proxy."
OWN = ("--client", "cursor")


@pytest.fixture
def project(home, tmp_path, db_path, monkeypatch):
    monkeypatch.setenv("MCP_MEMORY_DB_PATH", str(db_path))
    monkeypatch.setattr(capture, "_start_worker", lambda home: None)
    folder = repository(tmp_path / "my wörk" / "shop")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def send(project, home, monkeypatch):
    def send(event, arguments=OWN, **fields):
        common = {"conversation_id": "c", "cursor_version": "3.1", "workspace_roots": [str(project)]}
        with monkeypatch.context() as patch:
            patch.chdir(home)
            return respond(common | {"hook_event_name": event, "transcript_path": None} | fields, *arguments)

    return send


def shell(command, **fields):
    return {"tool_name": "Shell", "tool_input": {"command": command}} | fields


def test_the_start_is_answered_flat_and_once_until_a_compaction(send, remember):
    remember(RULE)
    assert RULE in send("sessionStart", session_id="c")["additional_context"]
    assert send("beforeSubmitPrompt", prompt=RULE) == send("postToolUse") == {}
    assert send("preCompact") == send("beforeSubmitPrompt", prompt=RULE) == {}
    assert RULE in send("postToolUse")["additional_context"]


def test_a_hold_tells_the_agent_and_lets_the_second_try_pass(send, remember):
    remember(RULE, trigger="migrate", hold=True)
    assert send("preToolUse", tool_name="MCP:run", tool_input={"command": "migrate"}) == {}
    held = send("preToolUse", **shell("migrate"))
    assert (held["permission"], RULE in held["agent_message"]) == ("deny", True)
    assert send("postToolUseFailure", error_message=RULE, failure_type="permission_denied") == {}
    assert send("preToolUse", **shell("migrate")) == {}


def test_a_file_belongs_to_the_root_that_holds_it(send, remember, project, tmp_path):
    remember(RULE, files=["api/orders.py"], hold=True)
    roots, given = [str(repository(tmp_path / "other")), str(project)], {"file_path": str(project / "api/orders.py")}
    assert RULE in send("preToolUse", tool_name="Write", tool_input=given, workspace_roots=roots)["agent_message"]


@pytest.mark.parametrize(
    ("event", "fields", "is_shown"),
    [
        ("postToolUse", {"tool_output": json.dumps({"exitCode": 1, "stderr": "npm error code ECONNRESET"})}, True),
        ("postToolUse", {"tool_output": json.dumps({"exitCode": 0, "stdout": "npm error code ECONNRESET"})}, False),
        ("postToolUseFailure", {"error_message": "npm error code ECONNRESET", "failure_type": "error"}, True),
        ("postToolUseFailure", {"error_message": "npm error code ECONNRESET", "is_interrupt": True}, False),
        ("postToolUse", {"tool_output": "{", "workspace_roots": [None, 3]}, False),
    ],
)
def test_a_failed_command_brings_its_fix(send, remember, event, fields, is_shown):
    remember(FIX)
    assert (FIX in send(event, **shell("npm ci", **fields)).get("additional_context", "")) == is_shown


@pytest.mark.parametrize("has_own", [False, True])
@pytest.mark.parametrize("claudes", [(), ("--client", "claude")])
def test_with_claude_codes_hooks_exactly_one_answers(send, remember, home, has_own, claudes):
    remember(RULE)
    registered = {".claude/settings.json": claudes} | ({".cursor/hooks.json": OWN} if has_own else {})
    for file, words in registered.items():
        write(home / file, json.dumps({"hooks": {"stop": [{"command": " ".join(["memwell-hook", *words])}]}}))
    replies = [list(send("sessionStart", words, conversation_id=file)) for file, words in registered.items()]
    assert replies == [[]] * has_own + [["additional_context"]]


@pytest.mark.parametrize(
    ("file", "header", "is_loaded"),
    [
        ("AGENTS.md", "", True),
        (".cursor/rules/db.mdc", "\ufeff---\r\nglobs:\r\nalwaysApply: true\r\n---\r\n", True),
        (".cursor/rules/db.mdc", "---\nalwaysApply: false\n---\nalwaysApply: true\n", False),
    ],
)
def test_what_its_rules_say_is_left_out(send, remember, project, file, header, is_loaded):
    remember(RULE)
    write(project / file, header + RULE)
    assert (RULE in send("sessionStart").get("additional_context", "")) != is_loaded


@pytest.mark.parametrize("flags", [(), ("--project",)])
def test_init_keeps_the_users_hooks_and_names_the_workspace(desk, flags):
    folder = (desk.project if flags else desk.home) / ".cursor"
    theirs = {"version": 1, "hooks": {"stop": [{"command": "./notify.sh"}]}}
    desk.write(folder / "hooks.json", theirs)
    desk.init(*OWN, *flags)
    hooks = desk.json(folder / "hooks.json")["hooks"]
    assert (set(hooks), hooks["stop"][0]) == (set(CLIENT.events), {"command": "./notify.sh"})
    assert "matcher" not in hooks["postToolUse"][0]
    env = desk.json(folder / "mcp.json")["mcpServers"]["memory-server"]["env"]
    assert env["MCP_MEMORY_PROJECT_DIR"] == "${workspaceFolder}"
    assert desk("uninstall").code == 0
    assert desk.json(folder / "hooks.json") == theirs


def test_a_transcript_gives_what_was_said_and_edited(home):
    def record(role, text, *calls):
        uses = [{"type": "tool_use", "name": name, "input": given} for name, given in calls]
        return {"role": role, "message": {"content": [{"type": "text", "text": text}, *uses]}}

    workspace = home / "my.shop"
    path = str(workspace / "api/orders.py")
    records = [
        record("user", "<timestamp>Monday</timestamp>\n<user_query>\nWhy </user_query> here?\n</user_query>"),
        record("assistant", "Mended.\n\n[REDACTED]", ("Shell", {"command": "make"}), ("StrReplace", {"path": path})),
        {"type": "turn_ended"},
        {"role": 3},
    ]
    folder = home / ".cursor/projects" / re.sub(r"\W+", "-", str(workspace)).strip("-") / "agent-transcripts/one"
    write(folder / "one.jsonl", "\n".join(map(json.dumps, records)))
    write(folder / "subagents/two.jsonl", "")
    (transcript,), reading = CLIENT.transcripts(Places(home, home, {})), Reading()
    assert [(turn.kind, turn.text, turn.is_users, turn.paths) for turn in CLIENT.read(transcript, reading)] == [
        ("said", "Why </user_query> here?", True, ()),
        ("said", "Mended.", False, ()),
        ("edited", "", False, (path,)),
    ]
    assert (transcript.session, Path(reading.folder), reading.known) == ("one", workspace, 3)
