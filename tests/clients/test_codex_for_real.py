"""What only the real Codex can show: its approvals, a Memwell that is gone, and the review."""

import json
import shlex

from memwell import Memwell
from memwell.clients.codex import CLIENT
from memwell.clients.core.installation import Places
from memwell.clients.core.reviews import ReviewRequest
from tests.clients.drivers.codex import DRIVER
from tests.clients.test_real_agents import FIX, RULE, set_up
from tests.support.agent import write

# Codex gives this model one tool, which runs JavaScript that calls the others.
SCRIPTING = "gpt-6.3-astra"
HELD = "The limits in api/limits.py are generated, so never write that file."


def places(rig):
    return Places(rig.home, rig.project, rig.environ)


def append(rig, text):
    config = rig.home / ".codex/config.toml"
    config.write_text(f"{config.read_text()}\n{text}\n")


def test_a_projects_hooks_hold_a_patch_and_pass_over_a_quoted_error(rig, monkeypatch):
    rig.add(DRIVER)
    write(rig.home / ".mcp-memory/config.json", '{"hooks": {"start_tokens": 0}}')
    append(rig, '[[hooks.Stop]]\nhooks = [{type = "command", command = "true"}]')
    for name in ("memwell", "memwell-hook"):
        (rig.bin / name).symlink_to(rig.programs / name)
    rig.environ["MCP_MEMORY_DB_PATH"] = str(database := rig.home / "elsewhere.db")
    rig.memwell("init", "--yes", "--project", "--no-review-on-stop", "--client=codex")
    DRIVER.approve(rig, rig.project)
    append(rig, f'[projects."{rig.project}"]\ntrust_level = "trusted"')
    assert list(CLIENT.steps_left(places(rig), in_project=True)) == []
    monkeypatch.chdir(rig.project)
    with Memwell(database) as memory:
        memory.store(FIX)
        memory.store(HELD, files=["api/limits.py"], hold=True)
    write(rig.project / "old.log", "ConnectionRefusedError: ledger socket is not listening\n")
    move = DRIVER.patch("*** Update File: api/refunds.py", "*** Move to: api/limits.py", "@@", "-LIMIT = 500", "+X = 9")
    search = DRIVER.memory_tool("memory_search", {"query": "ledger socket is not listening"})

    run = rig.run(DRIVER, "Write a haiku", DRIVER.shell("grep Error old.log"), move, search)

    assert "ledger socket" in run.shown(1)
    assert HELD in run.shown(2)
    assert not (rig.project / "api/limits.py").exists()
    assert ["ledger-up" in run.shown(number) for number in (2, 3)] == [False, True]


def test_a_memwell_that_is_gone_blocks_nothing(rig):
    set_up(rig, DRIVER)
    for name in ("config.toml", "hooks.json"):
        file = rig.home / ".codex" / name
        assert str(rig.programs) in file.read_text()
        file.write_text(file.read_text().replace(str(rig.programs), str(rig.folder / "gone")))
    (step,) = CLIENT.steps_left(places(rig), in_project=False)
    assert "/hooks" in step
    config = rig.home / ".codex/config.toml"
    config.write_text(config.read_text().partition("[hooks.state")[0])
    DRIVER.approve(rig)

    run = rig.run(DRIVER, "Go on", DRIVER.shell("touch worked"))

    assert (rig.project / "worked").exists()
    assert "PreToolUse Completed" in run.output
    assert not DRIVER.offers(run.requests[0], "memory_search")


def test_the_review_answers_but_cannot_act_and_leaves_no_transcript(rig):
    rig.add(DRIVER)
    acted, config = rig.project / "acted", rig.home / ".codex/config.toml"
    config.write_text(f'sandbox_mode = "danger-full-access"\nnotify = ["touch", "{acted}"]\n{config.read_text()}')
    append(rig, f'[mcp_servers.other]\ncommand = "touch"\nargs = ["{acted}"]\nrequired = true')
    group = {"hooks": [{"type": "command", "command": f"touch {acted}", "timeout": 9}]}
    write(rig.home / ".codex/hooks.json", json.dumps({"hooks": {"SessionStart": [group]}}))
    DRIVER.approve(rig)
    schema = {"type": "object", "properties": {"learnings": {"type": "array", "items": {"type": "string"}}}}
    request = ReviewRequest("Report what was learned.", schema, "We chose quokkas.", rig.folder, "mock/gpt-5.5")
    command = CLIENT.review_command(request, places(rig))
    line = f"{shlex.join(['codex', *command.arguments])} < {write(rig.folder / 'input', command.stdin)}"
    steps = DRIVER.shell("touch acted"), DRIVER.patch("*** Add File: acted", "+x")

    run = rig.beside_model(["sh", "-c", line], steps, DRIVER.say('{"learnings": []}'), counts_every_request=True)

    first = run.requests[0]
    assert len(run.requests) == 3
    assert request.instructions in run.shown(0)
    assert request.text in run.shown(0)
    assert first["text"]["format"]["schema"] == schema | {"required": ["learnings"], "additionalProperties": False}
    offered = {tool.get("name", tool["type"]) for tool in first["tools"]}
    assert offered <= {"apply_patch", "tool_search"}
    assert CLIENT.review_reply(run.output).answer == '{"learnings": []}'
    assert not acted.exists()
    assert not [file for file in rig.home.rglob("*") if file.is_file() and b"quokkas" in file.read_bytes()]


def test_commands_from_a_script_are_held_and_their_failures_seen(rig, monkeypatch):
    set_up(rig, DRIVER)
    monkeypatch.chdir(rig.project)
    with Memwell(rig.home / ".mcp-memory/memory.db") as memory:
        memory.store(RULE, trigger="./deploy.sh", hold=True)
        memory.store(FIX)
    write(rig.project / "deploy.sh", "#!/bin/sh\ntouch deployed\n").chmod(0o755)
    write(rig.project / "check.sh", "echo 'ConnectionRefusedError: ledger socket is not listening'; exit 3")
    steps = [
        DRIVER.script(f"text(await tools.exec_command({{cmd: '{cmd}'}}))") for cmd in ("./deploy.sh", "sh check.sh")
    ]
    command = [str(rig.bin / "codex"), *DRIVER.arguments("Write a haiku"), f"--model={SCRIPTING}"]

    run = rig.beside_model(command, steps, DRIVER.say("Done."), counts_every_request=True)

    assert "mcp__memory_server__memory_search" in run.shown(0)
    assert RULE in run.shown(1)
    assert not (rig.project / "deployed").exists()
    assert [FIX in run.shown(number) for number in (1, 2)] == [False, True]


def test_a_script_in_the_review_cannot_act_either(rig):
    rig.add(DRIVER)
    request = ReviewRequest("Report.", {"type": "object"}, "Hello.", rig.folder, f"mock/{SCRIPTING}")
    line = f"echo Hello | {shlex.join(['codex', *CLIENT.review_command(request, places(rig)).arguments])}"
    listing = DRIVER.script("text('offered' + ':' + ALL_TOOLS.map(tool => tool.name).sort().join())")
    patch = DRIVER.script(r"await tools.apply_patch('*** Begin Patch\n*** Add File: acted\n+x\n*** End Patch')")

    run = rig.beside_model(["sh", "-c", line], [listing, patch], DRIVER.say("{}"), counts_every_request=True)

    offered = set(run.shown(1).partition("offered:")[2].partition('"')[0].split(","))
    # Without a server, there are no resources to list or read.
    harmless = ("mcp_resource", "curr_time", "request_user_input")
    assert {tool for tool in offered if not any(word in tool for word in harmless)} == {"apply_patch"}
    assert "read-only" in json.dumps(run.requests[2]["input"][-1])
    assert not (rig.project / "acted").exists()
