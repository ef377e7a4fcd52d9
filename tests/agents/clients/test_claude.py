import json

import pytest

from memwell.clients.claude import CLIENT
from memwell.clients.core.installation import Places
from memwell.clients.core.transcripts import Reading
from memwell.importers.transcripts import spoken_text
from tests.support.agent import write

REJECTED = "The user doesn't want to proceed with this tool use. The tool use was rejected. "


def message(content, role="user", **fields):
    return {"type": role, "message": {"role": role, "content": content}, **fields}


def queued(prompt, **fields):
    return {"type": "attachment", "attachment": {"type": "queued_command", "prompt": prompt, **fields}}


def call(output, is_error=False, tool="Bash", details=None, **given):
    use = {"type": "tool_use", "id": "1", "name": tool, "input": given or {"command": "make"}}
    result = {"type": "tool_result", "tool_use_id": "1", "content": output, "is_error": is_error}
    return [message([use], "assistant"), message([result], toolUseResult=details)]


@pytest.fixture
def read(tmp_path):
    def read(records, reading=None, after=0):
        write(tmp_path / ".claude/projects/p/s.jsonl", "".join(f"{json.dumps(one)}\n" for one in records))
        write(tmp_path / ".claude/projects/p/agent-1.jsonl", "")
        write(tmp_path / ".claude/projects/p/s/subagents/agent-2.jsonl", "")
        (transcript,) = CLIENT.transcripts(Places(tmp_path, tmp_path, {}))
        return list(CLIENT.read(transcript, reading or Reading(), after))

    return read


@pytest.mark.parametrize(
    "records",
    [
        [message("Use pnpm<system-reminder>Be brief</system-reminder>")],
        [queued("Use pnpm", commandMode="prompt", origin={"kind": "human"})],
        [queued([{"type": "image"}, {"type": "text", "text": "Use pnpm"}])],
        [message("<command-name>/plan</command-name>\n<command-args>Use pnpm</command-args>")],
        call(f"{REJECTED}To tell you how to proceed, the user said:\nUse pnpm\n\nNote: The user's next message", True),
    ],
)
def test_what_the_user_typed_is_speech(read, records):
    assert [(turn.kind, turn.text, turn.is_users) for turn in read(records)] == [("said", "Use pnpm", True)]
    assert spoken_text("\n".join(map(json.dumps, records))) == ["Use pnpm"]


@pytest.mark.parametrize(
    "records",
    [
        [message('<teammate-message teammate_id="a">Use npm</teammate-message>')],
        [message("API Error: 529", "assistant", isApiErrorMessage=True)],
        [message("Summary", isCompactSummary=True), message("Task", isSidechain=True), message("Skill", isMeta=True)],
        [message("<command-name>/model</command-name><command-args>opus</command-args>")],
        [message("[Request interrupted by user]"), message("Done", origin={"kind": "task-notification"})],
        [queued("Done", commandMode="task-notification"), queued("Hello", origin={"kind": "peer"})],
        call(f"{REJECTED}STOP what you are doing.", True),
        call("<memwell-recall>Never run make</memwell-recall>", True),
        call("Exit code 137\n[Request interrupted by user for tool use]", True),
        call("String not found", True, "Edit", file_path="a.py"),
        call("Running in the background", details={"backgroundTaskId": "b"}),
    ],
)
def test_the_rest_is_neither_speech_nor_a_failure(read, records):
    reading = Reading()
    assert read(records, reading) == []
    assert reading.is_understood


def test_commands_edits_and_answers_and_reading_on_from_a_position(read):
    records = [*call("Exit code 2\nNo rule", True), *call("ok", tool="Edit", file_path="Makefile"), *call("ok")]
    records += call("", tool="AskUserQuestion", details={"answers": {"Which one?": "pnpm"}})
    turns = read(records)
    assert [(turn.kind, turn.text, turn.output, turn.paths, turn.is_users) for turn in turns] == [
        ("failed", "make", "Exit code 2\nNo rule", (), False),
        ("edited", "", "", ("Makefile",), False),
        ("ran", "make", "", (), False),
        ("said", "Which one?", "", (), False),
        ("said", "pnpm", "", (), True),
    ]
    assert read(records, after=turns[0].position) == turns[1:]


def test_messages_in_a_new_form_are_not_taken_for_an_empty_session(read):
    reading = Reading()
    assert read([{"type": "summary"}, {"type": "user", "body": "Use pnpm"}], reading) == []
    assert not reading.is_understood


def test_another_agents_transcript_is_understood_as_text():
    records = [{"sessionId": "s", "projectHash": "h", "kind": "main"}, {"id": "1", "type": "gemini", "content": "Hi"}]
    assert spoken_text("\n".join(map(json.dumps, records))) == ["Hi"]
