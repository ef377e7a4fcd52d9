"""A real agent on the second of two laptops. The team's server runs in the agent's own network namespace."""

import json
import shlex

import pytest

from tests.clients.drivers import codex, gemini
from tests.clients.test_real_agents import FITTING, RULE
from tests.support.agent import git, write

URL = "http://127.0.0.1:3100"
STORED = "The invoice exporter retries seven times before it gives up."


@pytest.mark.parametrize("driver", [codex.DRIVER, gemini.DRIVER], ids=lambda driver: driver.name)
def test_a_teammates_lesson_and_rule_reach_a_real_agent(rig, driver):
    database, anas_home = str(rig.folder / "team.db"), rig.folder / "ana"
    create = ("keys", "create", "--namespaces", "shop", "--db", database, "--json", "--principal")
    tokens = {name: json.loads(rig.memwell(*create, name))["token"] for name in ("ana", "ben")}
    git(rig.folder, "clone", rig.project, anas_home / "shop")
    rig.add(driver)
    # Without a briefing, only the prompt can bring the lesson.
    write(rig.home / ".mcp-memory/config.json", '{"hooks": {"start_tokens": 0}}')
    rig.environ["MEMORY_MCP_TOKEN"] = tokens["ben"]
    # As in GitHub Actions, where Gemini CLI withholds tokens from hooks too.
    rig.environ["SURFACE"] = "Github"
    # The server is not up yet.
    rig.memwell("init", "--remote", URL, "--yes", "--no-review-on-stop", f"--client={driver.name}")
    driver.approve(rig)
    write(rig.project / "deploy.sh", "#!/bin/sh\ntouch deployed\n").chmod(0o755)

    memwell = str(rig.programs / "memwell")
    ana = ["env", "-C", f"{anas_home}/shop", f"HOME={anas_home}", f"CLAUDE_CONFIG_DIR={anas_home}/.claude"]
    ana += [f"MEMORY_MCP_TOKEN={tokens['ana']}", memwell]
    prompt = "Why are the Stripe webhooks rejected when their signing secret is verified?"
    script = [
        shlex.join(["env", f"HOME={rig.folder}", memwell, "serve", "--db", database]) + " &",
        shlex.join([*ana, "init", "--remote", URL, "--yes"]),
        f"until {shlex.join([*ana, 'search', 'anything'])}; do kill -0 $!; sleep 1; done",
        shlex.join([*ana, "add", FITTING]),
        shlex.join([*ana, "add", RULE, "--trigger", "./deploy.sh", "--hold"]),
        shlex.join([str(rig.bin / driver.name), *driver.arguments(prompt)]),
        shlex.join([*ana, "search", "invoice exporter", "--json"]) + f" > {shlex.quote(str(rig.folder / 'found'))}",
    ]
    steps = driver.shell("./deploy.sh"), driver.memory_tool("memory_store", {"content": STORED})

    run = rig.beside_model(["sh", "-ec", "\n".join(script)], steps, driver.say("Done."))

    assert (FITTING in run.shown(0), "by ana" in run.shown(0), RULE in run.shown(0)) == (True, True, False)
    assert RULE in run.shown(1)
    assert not (rig.project / "deployed").exists()
    assert STORED in (rig.folder / "found").read_text()
    assert not list(rig.folder.glob("*/.mcp-memory/memory.db"))
