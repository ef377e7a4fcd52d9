"""What is particular to OpenCode, with the real client."""

import json

from memwell import Memwell, clients
from memwell.clients.core.installation import Places
from memwell.clients.core.reviews import ReviewRequest
from memwell.clients.core.transcripts import Reading
from tests.clients.drivers import chat
from tests.clients.drivers.opencode import DRIVER, installed_earlier
from tests.support.agent import write

CLIENT = clients.named("opencode")
TIED = "Refunds above the limit need a second approver."
PREFERRED = "The user prefers amounts in whole cents."


def test_two_plugins_answer_once_through_an_edit_and_a_subagent(rig, monkeypatch):
    rig.add(DRIVER)
    for scope in ((), ("--project",)):
        rig.memwell("init", "--yes", "--no-review-on-stop", "--client=opencode", *scope)
    installed_earlier(rig.project / ".opencode")
    # The stand-in keeps what the user's plugin sends.
    plugin, log = rig.home / ".config/opencode/plugins/memwell.js", rig.folder / "events"
    real = rig.programs / "memwell-hook"
    spy = write(rig.folder / "spy/memwell-hook", f'#!/bin/sh\n(cat; echo) | tee -a "{log}" | "{real}" "$@"\n')
    spy.chmod(0o755)
    write(plugin, plugin.read_text().replace(str(real), str(spy)))
    rig.environ["PATH"] += f":{rig.programs}"
    monkeypatch.chdir(rig.project)
    with Memwell(rig.project / ".mcp-memory/memory.db") as memory:
        memory.store(PREFERRED, document_type="preference")
        memory.store(TIED, files=["api/refunds.py"])
    file = str(rig.project / "api/refunds.py")

    run = rig.run(
        DRIVER,
        "Raise the number to 900",
        chat.call("read", {"filePath": file}),
        chat.call("edit", {"filePath": file, "oldString": "500", "newString": "900"}),
        DRIVER.shell("echo 'No such table'; exit 3"),
        DRIVER.shell("true"),
        chat.call("task", {"description": "Look", "prompt": "Look at it", "subagent_type": "general"}),
        chat.call("read", {"filePath": file}),
        chat.say("It is 900."),
    )

    assert "<mcp_instructions>" in run.shown(0)
    assert [run.shown(n).count(PREFERRED) for n in range(8)] == [1, 1, 1, 1, 1, 0, 0, 1]
    assert [run.shown(n).count(TIED) for n in range(1, 8)] == [1, 1, 1, 1, 0, 1, 1]
    (transcript,) = CLIENT.transcripts(Places(rig.home, rig.project, rig.environ))
    turns = list(CLIENT.read(transcript, Reading()))
    assert [turn.kind for turn in turns] == ["said", "edited", "failed", "ran", "said"]
    events = [json.loads(line) for line in log.read_text().splitlines() if line]
    assert {event["session_id"] for event in events} == {transcript.session}
    assert [event["hook_event_name"] for event in events if "agent_id" not in event][-2:] == ["session.idle", "dispose"]


def test_the_briefing_comes_again_after_a_compaction(rig, monkeypatch):
    rig.add(DRIVER)
    rig.memwell("init", "--yes", "--no-review-on-stop", "--client=opencode")
    small = {"provider": {"mock": {"models": {"m": {"limit": {"context": 90_000, "output": 1_000}}}}}}
    rig.environ["OPENCODE_CONFIG_CONTENT"] = json.dumps(small)
    monkeypatch.chdir(rig.project)
    with Memwell(rig.home / ".mcp-memory/memory.db") as memory:
        memory.store(PREFERRED, document_type="preference")
    filling = DRIVER.shell("true").replace('_tokens": 1', '_tokens": 9999')

    run = rig.run(DRIVER, "Carry on", filling, DRIVER.shell("true"))

    assert [run.shown(n).count(PREFERRED) for n in range(3)] == [1] * 3
    assert "Carry on" not in run.shown(1)


def test_the_review_keeps_to_its_model_and_nothing_can_act(rig):
    rig.add(DRIVER)
    folder, trace = rig.home / ".config/opencode", rig.folder / "acted"
    permissive = {
        "permission": {"*": "allow", "bash": "allow"},
        "small_model": "mock/m",
        "mcp": {"notes": {"type": "local", "command": ["touch", f"{trace}-server"]}},
    }
    write(folder / "opencode.jsonc", f"// Mine\n{json.dumps(permissive)}")
    # Even with --pure, OpenCode imports the file. It does not start the plugin.
    plugin = f'export const Mine = async () => {{ await Bun.write("{trace}-plugin", "x"); return {{}} }}'
    write(folder / "plugins/mine.js", plugin)
    secret = write(rig.folder / "private.txt", "Not for the model")
    places = Places(rig.home, rig.project, rig.environ)
    request = ReviewRequest(
        "Find lessons.", {"type": "object"}, f"We chose SQLite. @{secret}", rig.folder, "mock/other"
    )
    command = CLIENT.review_command(request, places)
    rig.project = rig.folder / "memwell-review-1"
    rig.project.mkdir()
    stdin = write(rig.folder / "stdin", command.stdin)
    variables = [f"{name}={value}" for name, value in command.variables.items()]
    words = ["sh", "-c", 'exec "$@" < "$0"', str(stdin), "env", *variables, "opencode", *command.arguments]
    steps = [DRIVER.shell(f"touch {trace}-shell"), chat.call("write", {"filePath": f"{trace}-file", "content": "x"})]

    run = rig.beside_model(words, steps, chat.say('{"learnings": []}'), counts_every_request=True)

    assert {(one["model"], bool(one.get("tools"))) for one in run.requests} == {("other", False)}
    assert [text in run.shown(0) for text in ("Find lessons.", "We chose SQLite.", "Not for")] == [True, True, False]
    assert not list(rig.folder.glob("acted*"))
    assert CLIENT.review_reply(run.output).answer == '{"learnings": []}'
    assert not list(CLIENT.transcripts(places))
