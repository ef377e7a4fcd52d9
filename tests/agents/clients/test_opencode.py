import json
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from memwell import clients
from memwell.agents.hooks.registration import Registration, is_outranked
from memwell.clients.core.installation import HookCommand, Launch, Places, Remote
from memwell.clients.core.payload import Payload
from memwell.clients.core.transcripts import Reading
from memwell.errors import StorageError
from tests.support.agent import write
from tests.support.desk import desk  # noqa: F401

CLIENT = clients.named("opencode")
DUMP = Path(__file__).parents[2] / "fixtures/transcripts/opencode/session.sql"


@pytest.fixture
def places(tmp_path):
    return Places(tmp_path, tmp_path / "shop", {})


def saved(places, changes=""):
    path = write(places.home / ".local/share/opencode/opencode.db", "")
    with closing(sqlite3.connect(path)) as database:
        database.executescript(DUMP.read_text(encoding="utf-8") + changes)
    return path


def turns_of(places, after=0):
    (transcript,), reading = CLIENT.transcripts(places), Reading()
    return list(CLIENT.read(transcript, reading, after)), reading


def test_a_real_session_is_read_without_its_subagent_or_our_notes(places):
    before = saved(places).read_bytes()

    turns, reading = turns_of(places)

    assert [(turn.kind, turn.text, turn.output, turn.paths) for turn in turns] == [
        ("said", "Raise the number to 900", "", ()),
        ("edited", "", "", ("/home/user/shop/api/refunds.py",)),
        ("failed", "echo 'No such table'; exit 3", "No such table", ()),
        ("ran", "true", "", ()),
        ("said", "Done.", "", ()),
    ]
    assert (reading.folder, reading.model, reading.is_understood) == ("/home/user/shop", "mock/m", True)
    for number, turn in enumerate(turns):
        later, reading = turns_of(places, turn.position)
        assert (later, reading.is_understood) == (turns[number + 1 :], True)
    (transcript,) = CLIENT.transcripts(places)
    assert CLIENT.transcript_of(places, transcript.session, "") == transcript
    assert CLIENT.transcript_of(places, "ses_other", "") is None
    assert transcript.path.read_bytes() == before


def test_an_answer_that_is_still_being_written_waits_for_the_next_reading(places):
    saved(
        places,
        "UPDATE message SET data = json_remove(data, '$.time.completed');"
        "UPDATE part SET data = json_remove(data, '$.time.end') WHERE data ->> 'text' = 'Done.';",
    )

    assert turns_of(places)[0][-1].text == "true"


@pytest.mark.parametrize(
    "change",
    [
        "ALTER TABLE session RENAME TO sessions",
        "ALTER TABLE session RENAME directory TO folder",
        "ALTER TABLE part RENAME data TO body",
        "DROP TABLE part",
        "DELETE FROM part; DELETE FROM message",
        "UPDATE message SET data = json_remove(data, '$.role')",
        "UPDATE part SET data = 'another format'",
    ],
)
def test_a_changed_format_is_not_taken_for_an_empty_history(places, change):
    saved(places, change)

    turns, reading = turns_of(places)

    assert (turns, reading.is_understood) == ([], False)


def test_a_damaged_database_is_an_error(places):
    saved(places).write_bytes(b"damaged" * 100)

    with pytest.raises(StorageError, match="not an SQLite database"):
        turns_of(places)


def test_a_patch_names_its_files_and_a_subagent_neither_types_nor_ends_the_session():
    def event(name, **fields):
        return CLIENT.event(Payload({"hook_event_name": name, "session_id": "s", **fields}))

    patch = "*** Begin Patch\r\n*** Update File: a b.py\r\n*** Move to: c.py\r\n+*** Add File: no\r\n"
    edit = event("tool.execute.before", tool_name="apply_patch", tool_input={"patchText": patch})
    assert (edit.action, edit.paths) == ("edit", ("a b.py", "c.py"))
    assert event("chat.message", prompt="Look", agent_id="child").text == ""
    assert (event("dispose").kind, event("dispose", agent_id="child")) == ("end", None)


def test_init_uses_the_settings_in_use_hides_no_rules_and_is_undone(desk):  # noqa: F811
    settings = desk.write(".config/opencode/opencode.jsonc", '// Mine\n{"model": "a/b",}\n')
    desk.write(".claude/CLAUDE.md", "Mine\n")
    before = desk.snapshot(".mcp-memory", ".claude", ".cache")

    desk.init("--client", "opencode")
    once = desk.snapshot(".mcp-memory")
    desk.init("--client", "opencode")

    assert desk.snapshot(".mcp-memory") == once
    assert sorted(file.name for file in settings.parent.rglob("*.*")) == ["memwell.js", "opencode.jsonc"]
    assert '"type": "local"' in settings.read_text()
    assert desk("uninstall").code == 0
    assert desk.snapshot(".mcp-memory", ".claude", ".cache") == before


def test_a_projects_claude_md_is_not_hidden(places):
    assert CLIENT.guidance(places, True).path == places.root / "AGENTS.md"
    rules = write(places.root / "CLAUDE.md", "Mine")

    assert CLIENT.guidance(places, True) is None
    assert CLIENT.rule_files(places.home, [places.root]) == [places.home / "AGENTS.md", rules]


def test_entries():
    launch = Launch(["memwell", "--tools", "core"], {"A": "b"})

    assert CLIENT.launch_of(CLIENT.local_entry(launch, False)) == launch
    assert CLIENT.remote_entry(Remote("https://example.com/mcp", "TOKEN", None)) == {
        "type": "remote",
        "url": "https://example.com/mcp",
        "headers": {"Authorization": "Bearer {env:TOKEN}"},
    }


def test_the_projects_plugin_gives_way_to_the_users(places):
    project = Registration("opencode", True)
    for registration, is_silent in ((project, False), (Registration("opencode"), True)):
        command = HookCommand(["memwell-hook", *registration.arguments], "", "")
        write(CLIENT.hook_file(places, registration.in_project), CLIENT.hooks(command, places))

        assert is_outranked(project, CLIENT, places) == is_silent


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
@pytest.mark.parametrize(
    "script", [None, "echo nonsense", "echo null", 'echo \'{"hold": "No"}\'; exit 1', "exec sleep 60"]
)
def test_a_missing_broken_or_slow_memwell_blocks_nothing(places, script):
    program = places.home / "memwell-hook"
    if script:
        write(program, f"#!/bin/sh\n{script}\n").chmod(0o755)
    plugin = CLIENT.hooks(HookCommand([str(program)], "", ""), places)
    calls = """
        settings.seconds = 0.2
        const handlers = await Memwell({ directory: "." })
        const input = { tool: "bash", sessionID: "s" }
        const output = { args: { command: "x".repeat(200000) }, output: "Fine", message: {}, parts: [] }
        for (const name of ["chat.message", "tool.execute.before", "tool.execute.after"]) {
          await handlers[name](input, output)
        }
        console.log(JSON.stringify([output.output, output.parts]))
    """

    done = subprocess.run(["node", write(places.home / "plugin.mjs", plugin + calls)], capture_output=True, timeout=30)

    assert (done.stderr, json.loads(done.stdout)) == (b"", ["Fine", []])


def test_a_review_that_fails_says_why():
    error = {"type": "error", "error": {"name": "APIError", "data": {"message": "No credit"}}}

    assert CLIENT.review_reply(f"A warning\n{json.dumps(error)}\n").failure == "No credit"
    assert CLIENT.review_reply("").failure == "OpenCode gave no answer."
