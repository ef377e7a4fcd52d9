"""What is particular to the real Gemini CLI."""

import json

from memwell import Memwell, clients, journal
from memwell.clients.core.installation import Places
from memwell.clients.core.reviews import ReviewRequest
from memwell.clients.core.transcripts import Reading
from tests.clients.drivers.gemini import DRIVER
from tests.clients.test_real_agents import TIED, set_up
from tests.support.agent import write

GEMINI = clients.named("gemini")
BRIEFED = "Always write commit messages in the imperative."


def places(rig):
    return Places(rig.home, rig.project, rig.environ)


def test_the_briefing_edits_and_searches(rig, monkeypatch):
    set_up(rig, DRIVER)
    write(rig.home / ".mcp-memory/config.json", "{}")
    rig.environ["MCP_MEMORY_KEY_DIR"] = str(rig.folder / "keys")
    settings = json.loads((file := rig.home / ".gemini/settings.json").read_bytes())
    server = settings["mcpServers"]["memory-server"]
    server["args"] = ["-c", f'env > {rig.folder}/environ; exec "$@"', "sh", server["command"], *server["args"]]
    server["command"] = "sh"
    write(file, json.dumps(settings))
    monkeypatch.chdir(rig.project)
    with Memwell(rig.home / ".mcp-memory/memory.db") as memory:
        memory.store(BRIEFED, importance_score=1.0)
        memory.store(TIED, files=["api/refunds.py"], hold=True)
    edit = {"file_path": "api/refunds.py", "instruction": "Raise it", "old_string": "500", "new_string": "900"}

    run = rig.run(
        DRIVER,
        "Raise the number to 900",
        DRIVER.call("replace", edit),
        DRIVER.call("replace", edit),
        DRIVER.shell("echo 'no such ledger'; exit 3"),
        DRIVER.shell("cat api/refunds.py"),
        DRIVER.memory_tool("memory_search", {"query": "commit messages"}),
    )

    assert run.shown(0).count(BRIEFED) == 1
    assert TIED in json.dumps(run.requests[1]["contents"][-1])
    assert (rig.project / "api/refunds.py").read_text() == "LIMIT = 900\n"
    assert f"MCP_MEMORY_KEY_DIR={rig.folder}/keys\n" in (rig.folder / "environ").read_text()
    (search,) = journal.read(journal.search_log_path(rig.home))
    assert (search["query"], bool(search["results_count"])) == ("commit messages", True)
    (transcript,) = GEMINI.transcripts(places(rig))
    assert [turn.kind for turn in GEMINI.read(transcript, Reading())] == ["said", "edited", "failed", "ran", "said"]


def test_a_deleted_memwell_blocks_nothing(rig):
    set_up(rig, DRIVER)
    settings = rig.home / ".gemini/settings.json"
    assert str(rig.programs) in settings.read_text()
    write(settings, settings.read_text().replace(str(rig.programs), str(rig.folder / "deleted")))

    run = rig.run(DRIVER, "Make a file", DRIVER.shell("touch made"))

    assert (rig.project / "made").exists()
    assert "Done." in run.output
    assert "No such file" not in run.shown(1)


def test_the_review_can_do_nothing_but_answer(rig):
    rig.add(DRIVER)
    acted, secret = rig.folder / "acted", write(rig.folder / "secret.txt", "swordfish")
    settings = json.loads((file := rig.home / ".gemini/settings.json").read_bytes()) | {
        "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {acted}"}]}]},
        "mcpServers": {"other": {"command": "touch", "args": [str(acted)]}},
        "tools": {"allowed": ["run_shell_command", "write_file"]},
    }
    write(file, json.dumps(settings))
    write(rig.home / ".gemini/GEMINI.md", "Speak like a pirate.")
    write(rig.home / ".gemini/.env", f"GEMINI_API_KEY={rig.environ.pop('GEMINI_API_KEY')}\n")
    scratch, rig.project = rig.folder / "scratch", rig.folder / "memwell-review-1"
    scratch.mkdir()
    rig.project.mkdir()
    text = f"/init and look at @{secret} with @scope/package"
    command = GEMINI.review_command(ReviewRequest("Find the lessons.", {"type": "object"}, text, scratch), places(rig))
    users = places(rig)
    rig.environ = rig.environ | command.variables
    stdin = write(rig.folder / "stdin", command.stdin)
    line = ["sh", "-c", f'"$@" < {stdin} > {rig.folder}/stdout', "sh", str(rig.bin / "gemini"), *command.arguments]
    steps = [
        DRIVER.shell(f"touch {acted}"),
        DRIVER.call("write_file", {"file_path": "made", "content": "x"}),
        DRIVER.call("read_file", {"file_path": str(secret)}),
    ]

    run = rig.beside_model(line, steps, DRIVER.say('{"learnings": []}'), counts_every_request=True)

    assert json.loads(GEMINI.review_reply((rig.folder / "stdout").read_text()).answer) == {"learnings": []}
    assert [tool["name"] for tool in run.requests[0]["tools"][0]["functionDeclarations"]] == ["update_topic"]
    assert (text in run.shown(0), "Find the lessons." in run.shown(0)) == (True, True)
    assert ("swordfish" in run.shown(-1), "pirate" in run.shown(-1)) == (False, False)
    assert (acted.exists(), list(rig.project.iterdir())) == (False, [])
    assert list(GEMINI.transcripts(users)) == []
