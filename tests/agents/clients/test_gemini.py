import json
import os
from hashlib import sha256
from pathlib import Path

import pytest

from memwell import Memwell, clients
from memwell.agents.hooks.registration import Registration, running_client
from memwell.agents.setup.hook_files import command_for
from memwell.clients.core.installation import Places
from memwell.clients.core.payload import Payload
from memwell.clients.core.transcripts import Reading
from memwell.settings import SettingsSource
from tests.support.agent import repository, respond, write
from tests.support.desk import desk

__all__ = ["desk"]

GEMINI = clients.named("gemini")
RECORDED = Path(__file__).parents[2] / "fixtures/transcripts/gemini/session.jsonl"
SESSION = "0a1b2c3d-0000-4000-8000-000000000000"
HEADER = {"sessionId": SESSION, "projectHash": "0", "kind": "main"}
SET = {"$set": {"lastUpdated": "2026-01-01T00:00:00Z"}}


def event(name, **fields):
    return GEMINI.event(Payload({"hook_event_name": name, **fields}))


def message(name, text, kind="user", **fields):
    return {"id": name, "type": kind, "content": text, **fields}


def shell(command, output="Output: fine"):
    result = [{"functionResponse": {"response": {"output": output}}}]
    arguments = {"command": command}
    return {"id": command, "name": "run_shell_command", "args": arguments, "status": "success", "result": result}


def save(home, *records, name="shop/chats/session-2026-01-01T00-00-0a1b2c3d.jsonl"):
    return write(home / ".gemini/tmp" / name, "".join(json.dumps(record) + "\n" for record in records))


def read(home, after=0, reading=None):
    (transcript,) = GEMINI.transcripts(Places(home, home, {}))
    return list(GEMINI.read(transcript, reading or Reading(), after))


def texts(turns):
    return [turn.text for turn in turns]


def test_a_note_on_a_file_comes_after_the_tool_and_a_hold_before_it(tmp_path, monkeypatch):
    monkeypatch.chdir(project := repository(tmp_path / "shop"))
    with Memwell(SettingsSource().current().db_path) as memory:
        memory.store("Refunds need a second approver.", files=["api/refunds.py"])
        memory.store("Never deploy by hand.", trigger="./deploy.sh", hold=True)

    def send(name, tool, **given):
        payload = {"hook_event_name": name, "session_id": SESSION, "cwd": str(project), "tool_name": tool}
        return respond(payload | {"tool_input": given}, "--client", "gemini")

    assert send("BeforeTool", "read_file", file_path="api/refunds.py") == {}
    after = send("AfterTool", "read_file", file_path="api/refunds.py")
    assert "second approver" in after["hookSpecificOutput"]["additionalContext"]
    held = send("BeforeTool", "run_shell_command", command="./deploy.sh")
    assert (held["decision"], "Never deploy" in held["reason"]) == ("deny", True)


def test_the_start_context_is_no_part_of_the_prompt_and_compressing_is_no_event():
    assert event("BeforeAgent", prompt="<hook_context>Use tabs.</hook_context>\n\nFix it").text == "Fix it"
    assert event("PreCompress", trigger="auto") is None


@pytest.mark.parametrize(
    ("result", "kind"),
    [
        ("<untrusted_context>\nOutput: boom\nExit Code: 3\nProcess Group PGID: 7\n</untrusted_context>", "failure"),
        ([{"text": "Output: boom\nExit Code: 127"}], "failure"),
        ("Output: boom\nExit Code: 0\nSignal: (none)", "after_tool"),
        ("Output: the log says\nExit Code: 3\nand goes on\nProcess Group PGID: 7", "after_tool"),
        (7, "after_tool"),
    ],
)
def test_a_failure_is_told_by_the_end_of_the_result(result, kind):
    heard = event("AfterTool", tool_input={"command": "make"}, tool_response={"llmContent": result})
    assert (heard.kind, heard.text) == (kind, "boom" if kind == "failure" else "make")


@pytest.mark.parametrize(("session", "name"), [(SESSION, "gemini"), ("started from its shell", "claude")])
def test_it_is_recognised_under_a_bare_hook(session, name):
    payload = Payload({"hook_event_name": "SessionStart", "session_id": session})
    assert running_client(Registration(), payload, {"GEMINI_SESSION_ID": SESSION}).name == name


def test_init_puts_hooks_and_the_server_into_one_file(desk):
    desk.write(".gemini/settings.json", {"ui": {"theme": "dark"}})
    desk.init("--client=gemini")
    once = desk.json(".gemini/settings.json")
    desk.init("--client=gemini")

    assert desk.json(".gemini/settings.json") == once
    assert {entry["hooks"][0]["timeout"] for (entry,) in once["hooks"].values()} == {10_000}
    assert "PreCompress" not in once["hooks"]
    assert once["mcpServers"]["memory-server"]["env"]["MCP_MEMORY_DATABASE_URL"] == "${MCP_MEMORY_DATABASE_URL:-}"
    assert desk("uninstall").code == 0
    assert desk.json(".gemini/settings.json") == {"ui": {"theme": "dark"}}


def test_on_windows_hooks_are_written_for_powershell(tmp_path):
    command = command_for(Path("memwell-hook.exe"), Registration("gemini"))
    hooks = GEMINI.hooks(command, Places(tmp_path, tmp_path, {}, "win32"))
    assert hooks.entries["BeforeTool"]["hooks"][0]["command"] == command.powershell


@pytest.mark.parametrize(
    ("setting", "names"),
    [(None, []), ("AGENTS.md", ["AGENTS.md"]), (["A.md", 3, "B.md"], ["A.md", "B.md"]), ("../../.bashrc", [])],
)
def test_the_context_file_follows_the_setting(tmp_path, setting, names):
    own, project, names = tmp_path / ".gemini", tmp_path / "shop", [*names, "GEMINI.md"]
    write(
        own / "settings.json", f'\ufeff// mine\r\n{{"u": "http://x", "context": {json.dumps({"fileName": setting})}}}'
    )

    assert GEMINI.rule_files(own, [project]) == [folder / name for folder in (own, project) for name in names]
    assert GEMINI.guidance(Places(tmp_path, project, {}), True).path == project / names[0]


@pytest.mark.parametrize(
    ("rules", "settings", "is_told"),
    [
        ({}, {}, True),
        ({"work": "TRUST_FOLDER"}, {}, False),
        ({"work/other": "TRUST_PARENT"}, {}, False),
        ({"work": "TRUST_FOLDER", "work/shop": "DO_NOT_TRUST"}, {}, True),
        ({}, {"security": {"folderTrust": {"enabled": False}}}, False),
    ],
)
def test_trust_is_asked_for_only_where_it_is_missing(tmp_path, rules, settings, is_told):
    (project := tmp_path / "work/shop").mkdir(parents=True)
    write(tmp_path / ".gemini/settings.json", json.dumps(settings))
    write(tmp_path / ".gemini/trustedFolders.json", json.dumps({str(tmp_path / p): rule for p, rule in rules.items()}))

    steps = list(GEMINI.steps_left(Places(tmp_path, project, {}), False))

    assert ["Trust folder" in step for step in steps] == [True] * is_told


@pytest.mark.parametrize("variant", [bytes, lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")])
def test_a_transcript_that_the_real_client_wrote(tmp_path, variant):
    save(tmp_path).write_bytes(variant(RECORDED.read_bytes()))
    write(tmp_path / ".gemini/tmp/shop/.project_root", "/home/user/shop")

    turns = read(tmp_path, reading=(reading := Reading()))

    assert [(turn.kind, turn.text, turn.is_users, turn.output, turn.paths) for turn in turns] == [
        ("said", "Raise the number to 900", True, "", ()),
        ("edited", "", False, "", ("api/refunds.py",)),
        ("failed", "echo 'no such ledger'; exit 3", False, "no such ledger", ()),
        ("ran", "cat api/refunds.py", False, "", ()),
        ("said", "Done.", False, "", ()),
    ]
    assert (reading.folder, reading.is_understood, all(turn.time for turn in turns)) == ("/home/user/shop", True, True)


def test_a_later_read_gives_only_what_a_message_has_gained(tmp_path):
    lines = [HEADER, message("1", "Test it"), message("2", "I will.", "gemini")]
    save(tmp_path, *lines)
    position = read(tmp_path)[-1].position
    save(tmp_path, *lines, message("2", "I will.", "gemini", toolCalls=[shell("make")]), {"new": 1})

    assert texts(read(tmp_path, position)) == ["make"]


def test_rewinding_withdraws_turns_and_compressing_neither_loses_nor_repeats_any(tmp_path):
    spoken = [message("1", "First"), SET, message("2", "Wrong"), SET, {"$rewindTo": "2"}, message("3", "Last"), SET]
    summary = [message("4", "<state_snapshot>…</state_snapshot>"), message("5", "Got it.", "gemini")]
    compressed = [*summary, message("6", "Last"), {"$patch": {"removeIds": ["1", "3"]}}, SET]
    save(tmp_path, HEADER, *spoken, *compressed, {"$set": {"messages": [message("7", "Last"), message("8", "New")]}})

    assert texts(read(tmp_path)) == ["First", "Last", "New"]


def test_an_older_file_is_read_until_it_is_resumed(tmp_path):
    name = f"{sha256(b'/shop').hexdigest()}/chats/session-2025-01-01T00-00-0a1b2c3d.json"
    messages = [message("1", "Build"), message("2", "Yes", "gemini", toolCalls=[shell("make")])]
    save(tmp_path, HEADER | {"messages": messages}, name=name)
    write(tmp_path / ".gemini/projects.json", '{"projects": {"/shop": "shop"}}')

    assert texts(read(tmp_path, 1, reading := Reading())) == ["Yes", "make"]
    assert reading.folder == "/shop"
    save(tmp_path, HEADER, *messages, message("3", "More"), name=f"{name}l")
    assert texts(read(tmp_path)) == ["Build", "Yes", "make", "More"]


@pytest.mark.parametrize(("records", "is_understood"), [([], True), ([{"role": "user", "says": "Hello"}], False)])
def test_a_new_format_is_noticed(tmp_path, records, is_understood):
    save(tmp_path, HEADER, *records, SET)
    assert (read(tmp_path, 0, reading := Reading()), reading.is_understood) == ([], is_understood)


def test_only_its_own_main_sessions_are_found(tmp_path):
    places, own = Places(tmp_path, tmp_path, {}), save(tmp_path, HEADER)
    save(tmp_path, HEADER | {"kind": "subagent"}, name="shop/chats/session-2026-01-02T00-00-0a1b2c3d.jsonl")
    save(tmp_path, HEADER, name=f"shop/chats/{SESSION}/child.jsonl")
    elsewhere = write(tmp_path / own.name, own.read_text())

    assert [(one.session, one.path) for one in GEMINI.transcripts(places)] == [(SESSION, own)]
    assert GEMINI.transcript_of(places, "", os.fspath(own)).path == own
    assert GEMINI.transcript_of(places, SESSION, "").path == own
    assert GEMINI.transcript_of(places, "**/other", os.fspath(elsewhere)) is None


def test_the_reviews_reply():
    assert GEMINI.review_reply('Loaded cached credentials.\n{\n"response": "{}"\n}\n').answer == "{}"
    assert GEMINI.review_reply('{"error": {"message": "Quota exceeded"}}').failure == "Quota exceeded"
    assert GEMINI.review_reply("").failure


def test_uninstall_removes_a_remote_server_from_the_file_that_also_takes_hooks(desk):
    desk.init("--remote", "http://localhost/mcp", "--direct", "--client=gemini")
    assert "httpUrl" in (file := desk.home / ".gemini/settings.json").read_text()
    assert (desk("uninstall").code, file.exists()) == (0, False)
