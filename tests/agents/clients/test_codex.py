import json
import tomllib
from pathlib import Path

import pytest

from memwell.agents.hooks.registration import Registration, running_client
from memwell.clients.codex import CLIENT
from memwell.clients.core.installation import Places
from memwell.clients.core.payload import Payload
from memwell.clients.core.transcripts import Reading
from tests.clients.drivers.codex import Codex
from tests.support.agent import write
from tests.support.desk import desk

__all__ = ["desk"]

RECORDED = (Path(__file__).parents[2] / "fixtures/transcripts/codex/0.177.3.jsonl").read_text(encoding="utf-8")
SESSION = "01a2c3e2-eb7b-74e0-8847-2c61cbdec9d7"
SHOP = "/home/user/shop"


def save(home, text=RECORDED, folder="sessions/2026/12/29", session=SESSION):
    return write(home / ".codex" / folder / f"rollout-2026-12-29T22-19-18-{session}.jsonl", text)


def lines(*records):
    return "".join(json.dumps({"type": kind, "payload": payload}) + "\n" for kind, payload in records)


def read(home, after=0):
    (transcript,) = CLIENT.transcripts(Places(home, home, {}))
    reading = Reading()
    return list(CLIENT.read(transcript, reading, after)), reading


def config(desk):
    return tomllib.loads((desk.home / ".codex/config.toml").read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("fields", "name"),
    [
        ({"transcript_path": f"/x/rollout-1-{SESSION}.jsonl"}, "codex"),
        ({"transcript_path": None, "turn_id": "t"}, "codex"),
        ({"transcript_path": f"/x/{SESSION}.jsonl", "turn_id": "t"}, "claude"),
    ],
)
def test_a_bare_hook_tells_codex_from_claude_code(fields, name):
    assert running_client(Registration(), Payload(fields | {"hook_event_name": "Stop"}), {}).name == name


def test_every_file_of_a_patch_is_edited():
    patch = "*** Add File: a b\r\n+*** Add File: no\n*** Update File: c\n*** Move to: d\n*** Delete File: e\n"
    fields = {"hook_event_name": "PreToolUse", "tool_name": "apply_patch", "tool_input": {"command": patch}}
    event = CLIENT.event(Payload(fields))
    assert (event.action, event.paths) == ("edit", ("a b", "c", "d", "e"))


@pytest.mark.parametrize(
    ("call", "kind"), [("call_e4110b93c930", "failure"), ("call_f81f749907d6", "after_tool"), ("", "after_tool")]
)
def test_only_the_recorded_exit_code_makes_a_failure(tmp_path, call, kind):
    fields = {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_response": "Error: x", "tool_use_id": call}
    assert CLIENT.event(Payload(fields | {"transcript_path": str(save(tmp_path))})).kind == kind
    assert CLIENT.event(Payload(fields)).kind == "after_tool"


def test_a_recorded_session_gives_each_turn_once(tmp_path):
    save(tmp_path)
    turns, reading = read(tmp_path)
    assert [(turn.kind, turn.text or turn.paths, turn.output) for turn in turns] == [
        ("said", "Raise the refund limit to 900", ""),
        ("ran", "cat api/refunds.py", ""),
        ("failed", "echo 'ledger is not listening'; exit 3", "ledger is not listening"),
        ("edited", (f"{SHOP}/api/refunds.py", f"{SHOP}/api/limits.py", f"{SHOP}/NOTES.md"), ""),
        ("said", "Done.", ""),
    ]
    assert (reading.folder, reading.branch, reading.model) == (SHOP, "main", "mock/gpt-5.5")
    assert read(tmp_path, turns[1].position)[0] == turns[2:]


def test_an_older_session_is_read_from_the_models_calls(tmp_path):
    def call(name, output, **arguments):
        yield "response_item", {"type": "function_call", "call_id": name, "name": name, "arguments": arguments}
        yield "response_item", {"type": "function_call_output", "call_id": name, "output": output}

    text = lines(
        ("event_msg", {"type": "user_message", "message": "# Open tabs\n## My request for Codex:\nFix it"}),
        *call("shell", json.dumps({"output": "ok", "metadata": {"exit_code": 0}}), command=["bash", "-lc", "ls"]),
        *call("exec_command", "Process running with session ID 7\nOutput:\n", cmd="make"),
        *call("write_stdin", "Process exited with code 2\nOutput:\nno rule", session_id=7),
        *call("shell_command", "rejected by user", command="rm x"),
    )
    save(tmp_path, text, "archived_sessions")
    turns = [(turn.kind, turn.text, turn.output) for turn in read(tmp_path)[0]]
    assert turns == [("said", "Fix it", ""), ("ran", "ls", ""), ("failed", "make", "no rule")]


def test_an_event_leads_only_to_a_main_transcript_in_codexs_folder(tmp_path):
    places, main = Places(tmp_path, tmp_path, {}), save(tmp_path)
    subagent = lines(("session_meta", {"source": {"subagent": "review"}}))
    others = save(tmp_path, subagent, session=SESSION.replace("0", "1")), save(tmp_path, folder="elsewhere")
    assert CLIENT.transcript_of(places, "", str(main)).session == SESSION
    for other in others:
        assert CLIENT.transcript_of(places, "*", str(other)) is None
        assert CLIENT.transcript_of(places, SESSION, str(other)).path == main


def test_init_makes_codex_wait_and_keeps_what_the_user_set(desk):
    desk.init("--client=codex")
    assert config(desk)["mcp_optional_startup_grace_ms"] > 1000
    assert "required" not in config(desk)["mcp_servers"]["memory-server"]

    mine = 'mcp_optional_startup_grace_ms = 5\n[mcp_servers.memory-server]\ncommand = "memwell"\nenv_vars = ["MINE"]\n'
    desk.write(".codex/config.toml", mine)
    desk.init("--client=codex")
    assert config(desk)["mcp_optional_startup_grace_ms"] == 5
    assert {"MINE", "HF_HOME", "MCP_MEMORY_DB_PATH"} < set(config(desk)["mcp_servers"]["memory-server"]["env_vars"])


def test_approval_is_asked_for_and_never_written(desk):
    desk.write(".codex/config.toml", '[hooks.state."x:stop:0:0"]\ntrusted_hash = "sha256:0"\n')
    assert "/hooks" in desk.init("--client=codex").err
    assert config(desk)["hooks"] == {"state": {"x:stop:0:0": {"trusted_hash": "sha256:0"}}}


def test_approval_is_asked_for_again_when_init_changes_the_hooks(desk):
    desk.init("--client=codex")
    file = desk.home / ".codex/hooks.json"
    file.write_text(file.read_text().replace("memwell-hook", "old/memwell-hook"))
    Codex().approve(desk)
    assert list(CLIENT.steps_left(Places(desk.home, desk.home, {}), False)) == []
    assert "/hooks" in desk.init().err


@pytest.mark.parametrize("name", ["AGENTS.override.md", "TEAM.md"])
def test_guidance_goes_into_the_file_that_codex_reads(tmp_path, name):
    write(tmp_path / ".codex/config.toml", 'project_doc_fallback_filenames = ["TEAM.md"]')
    rules = write(tmp_path / "shop" / name, "Use tabs.")
    assert CLIENT.guidance(Places(tmp_path, rules.parent, {}), in_project=True).path == rules


def test_a_failed_review_is_not_an_empty_one():
    assert CLIENT.review_reply('{"type": "turn.failed", "error": {"message": "Log in"}}').failure == "Log in"
    assert CLIENT.review_reply("").failure
