"""These payloads and transcripts follow VS Code's documentation and source. The editor itself is not run."""

import json

import pytest

from memwell import Memwell
from memwell.clients.core.installation import Places
from memwell.clients.core.payload import Payload
from memwell.clients.core.transcripts import Reading
from memwell.clients.vscode import CLIENT
from tests.support.agent import repository, respond, write


@pytest.mark.parametrize(
    ("tool", "given"),
    [
        ("multi_replace_string_in_file", {"replacements": [{"filePath": "a.py"}, {"filePath": "b.py"}, 7]}),
        ("apply_patch", {"input": "*** Begin Patch\n*** Add File: a.py\n+x\n*** Update File: b.py\n*** End Patch"}),
        ("editFiles", {"files": ["a.py", "b.py"]}),
    ],
)
def test_an_edit_names_every_file(tool, given):
    event = CLIENT.event(Payload({"hookEventName": "PreToolUse", "tool_name": tool, "tool_input": given}))

    assert (event.action, event.paths) == ("edit", ("a.py", "b.py"))


def test_a_prompts_note_comes_with_the_next_tool_and_a_hold_reaches_the_model(home, db_path, monkeypatch):
    project = repository(home / "shop")
    monkeypatch.chdir(project)
    monkeypatch.setenv("MCP_MEMORY_DB_PATH", str(db_path))
    note, rule = "Stripe webhooks are verified with the signing secret from Vault.", "Never deploy by hand."
    with Memwell(db_path) as memory:
        memory.store(note)
        memory.store(rule, trigger="./deploy.sh", hold=True)

    def send(name, **fields):
        common = {"hook_event_name": name, "session_id": "s", "cwd": str(project), "timestamp": "2026-01-01T00:00:00Z"}
        return respond(common | fields, "--client", "copilot").get("hookSpecificOutput")

    assert send("UserPromptSubmit", prompt="Which signing secret are the Stripe webhooks verified with?") is None
    assert note in send("PreToolUse", tool_name="list_dir", tool_input={"path": "."})["additionalContext"]
    held = send("PreToolUse", tool_name="run_in_terminal", tool_input={"command": "./deploy.sh"})
    assert (held["permissionDecision"], rule in held["additionalContext"]) == ("deny", True)


def test_a_transcript_is_found_and_read(tmp_path):
    places, project = Places(tmp_path, tmp_path, {}, "linux"), tmp_path / "my wörk"
    storage = tmp_path / ".config/Code/User/workspaceStorage/abc"
    write(storage / "workspace.json", json.dumps({"folder": project.as_uri()}))
    output = {"content": "No rule\n\nCommand exited with code 2"}
    records = [
        ("session.start", {"sessionId": "s"}),
        ("user.message", {"content": "Build it"}),
        ("tool.execution_start", {"toolCallId": "1", "toolName": "run_in_terminal", "arguments": {"command": "make"}}),
        ("tool.execution_start", {"toolCallId": "2", "toolName": "create_file", "arguments": {"filePath": "Makefile"}}),
        ("tool.execution_complete", {"toolCallId": "1", "success": True, "result": output}),
        ("tool.execution_complete", {"toolCallId": "2", "success": True}),
        ("something.new", 7),
    ]
    lines = "\n".join(json.dumps({"type": kind, "data": data}) for kind, data in records)
    file, reading = write(storage / "GitHub.copilot-chat/transcripts/s.jsonl", lines), Reading()

    (transcript,) = CLIENT.transcripts(places)

    for path in (file, "", write(tmp_path / "s.jsonl", "")):
        assert CLIENT.transcript_of(places, "s", str(path)) == transcript
    assert [(turn.kind, turn.text or turn.paths, turn.output) for turn in CLIENT.read(transcript, reading)] == [
        ("said", "Build it", ""),
        ("failed", "make", "No rule"),
        ("edited", ("Makefile",), ""),
    ]
    assert reading.folder == str(project)
