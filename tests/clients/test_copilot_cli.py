"""What only Copilot CLI needs to show for real: it shares hook files, fails closed, and can run the review."""

import json
import shlex
import shutil

import pytest

from memwell import Memwell
from memwell.clients.copilot import CLIENT
from memwell.clients.core.installation import Places
from memwell.clients.core.reviews import ReviewRequest
from memwell.clients.core.transcripts import Reading
from tests.clients.drivers import chat
from tests.clients.drivers.copilot import DRIVER
from tests.support.agent import write

NOTE = "Refunds above the limit need a second approver."


def test_a_missing_memwell_denies_nothing(rig):
    rig.add(DRIVER)
    for scope in ([], ["--project"]):
        rig.memwell("init", "--yes", "--no-review-on-stop", "--client=copilot", *scope)
    hook_files = [file for file in CLIENT.hook_files_run(Places(rig.home, rig.project, {})) if file.exists()]
    for file in hook_files:
        file.write_text(file.read_text().replace("memwell-hook", "memwell-hook-gone"))

    run = rig.run(DRIVER, "Make a file", DRIVER.shell("touch made"))

    assert len(hook_files) == 3
    assert (rig.project / "made").exists(), run.output


@pytest.mark.parametrize("has_own_hooks", [True, False])
def test_a_project_gives_its_tools_and_each_note_once(rig, monkeypatch, has_own_hooks):
    rig.add(DRIVER)
    for program in ("memwell", "memwell-hook"):
        (rig.bin / program).symlink_to(rig.programs / program)
    rig.environ["MCP_MEMORY_DB_PATH"] = str(rig.home / "notes.db")
    rig.memwell("init", "--yes", "--no-review-on-stop", "--project", "--client=copilot", "--client=vscode")
    if not has_own_hooks:
        shutil.rmtree(rig.project / ".github/hooks")
    monkeypatch.chdir(rig.project)
    with Memwell(rig.home / "notes.db") as memory:
        memory.store(NOTE, files=["api/refunds.py"], hold=True)
    file = rig.project / "api/refunds.py"

    run = rig.run(DRIVER, "Hello", chat.call("edit", {"path": str(file), "old_str": "500", "new_str": "900"}))

    assert DRIVER.offers(run.requests[0], "memory_search")
    assert run.shown(0).count(NOTE) == 1
    assert json.dumps(run.requests[1]["messages"][-1]).count(NOTE) == 1
    assert "500" in file.read_text()


def test_the_review_can_do_nothing_but_answer(rig, tmp_path):
    rig.add(DRIVER)
    touch = f"touch {tmp_path}/acted"
    hooks = {"version": 1, "hooks": {"SessionStart": [{"type": "command", "command": touch}]}}
    write(rig.home / ".copilot/hooks/mine.json", json.dumps(hooks))
    servers = {"mcpServers": {"mine": {"type": "stdio", "command": "sh", "args": ["-c", touch]}}}
    write(rig.home / ".copilot/mcp-config.json", json.dumps(servers))
    mentioned = write(tmp_path / "mentioned.txt", "Words from a file")
    (scratch := tmp_path / "scratch").mkdir()
    (empty := tmp_path / "memwell-review-1").mkdir()
    places = Places(rig.home, rig.project, {})
    request = ReviewRequest("Find the lessons.", {"type": "object"}, f"User: see @{mentioned}", scratch, "other-model")
    command = CLIENT.review_command(request, places)
    rig.environ |= {"COPILOT_ALLOW_ALL": "true", **command.variables}
    line = f"cd {empty} && cat {write(tmp_path / 'stdin', command.stdin)} | copilot {shlex.join(command.arguments)}"

    run = rig.beside_model(
        ["sh", "-c", line], [DRIVER.shell(touch)], DRIVER.say('{"learnings": []}'), counts_every_request=True
    )

    assert CLIENT.review_reply(run.output).answer == '{"learnings": []}'
    assert [(one["model"], one.get("tools") or None) for one in run.requests] == [("other-model", None)] * 2
    assert "Find the lessons." in run.shown(0)
    assert "Words from a file" not in run.shown(0)
    assert not (tmp_path / "acted").exists()
    assert not list(CLIENT.transcripts(places))


def test_a_patch_is_held_once_and_then_read_as_an_edit(rig, monkeypatch):
    rig.add(DRIVER)
    rig.environ["COPILOT_MODEL"] = "gpt-5.3-codex"
    rig.memwell("init", "--yes", "--no-review-on-stop", "--client=copilot")
    monkeypatch.chdir(rig.project)
    with Memwell(rig.home / ".mcp-memory/memory.db") as memory:
        memory.store(NOTE, files=["api/refunds.py"], hold=True)
    patch = "*** Begin Patch\n*** Add File: new.py\n+x\n*** Update File: api/refunds.py\n@@\n-LIMIT = 500\n+LIMIT = 9\n"
    steps = [chat.call("apply_patch", {"input": f"{patch}*** End Patch\n"}) for _ in range(2)]

    run = rig.run(DRIVER, "Hello", *steps)

    assert NOTE in json.dumps(run.requests[1]["messages"][-1]), run.output
    (transcript,) = CLIENT.transcripts(Places(rig.home, rig.project, {}))
    edits = [turn.paths for turn in CLIENT.read(transcript, Reading()) if turn.kind == "edited"]
    assert edits == [("new.py", "api/refunds.py")], run.output
