import json
import re
from pathlib import Path

import pytest

from memwell.agents.setup import claude, guidance
from memwell.agents.setup.claude import has_own_server
from memwell.clients.core.installation import HookCommand, Places
from memwell.operations.all_tools import TOOLS
from memwell.settings import SettingsSource
from tests.support.desk import desk
from tests.support.server import Server

__all__ = ["desk"]

ROOT = Path(__file__).parents[2]


def read(path):
    return json.loads((ROOT / path).read_bytes())


def test_the_plugin_is_in_step_with_the_package():
    groups = claude.CLIENT.hooks(HookCommand(["memwell-hook", "--plugin"], "", ""), Places(ROOT, ROOT, {})).entries
    assert read("plugin/hooks/hooks.json") == {"hooks": {event: [group] for event, group in groups.items()}}
    assert (ROOT / "plugin/skills/memwell/SKILL.md").read_bytes() == guidance.SKILL.read_bytes()
    assert read("plugin/.mcp.json")["mcpServers"]["memory"]["args"] == ["--plugin"]
    (listed,) = read(".claude-plugin/marketplace.json")["plugins"]
    assert read(f"{listed['source']}/.claude-plugin/plugin.json")["name"] == listed["name"] == "memwell"


def test_the_skill_names_only_tools_that_exist():
    assert set(re.findall(r"`(\w*memory_\w+)`", guidance.SKILL.read_text(encoding="utf-8") + guidance.LINE)) <= set(
        TOOLS
    )


@pytest.mark.parametrize("flags", [[], ["--project"], ["--remote", "https://h"]])
def test_the_plugin_knows_when_init_has_registered_a_server(desk, flags):
    desk.init(*flags)
    assert has_own_server(SettingsSource())
    desk("uninstall")
    assert not has_own_server(SettingsSource())


def test_beside_another_programs_server_it_serves(desk, monkeypatch):
    desk.write(".claude/.claude.json", {"mcpServers": {"memory-server": {"command": "npx"}}})
    served = []
    monkeypatch.setattr("memwell.agents.nightly.catch_up_soon", id)
    monkeypatch.setattr("memwell.mcp.stdio.serve", lambda source, remote: served.append(source))
    assert (desk("--plugin").code, len(served)) == (0, 1)


def test_beside_ours_it_offers_and_loads_nothing(desk, db_path):
    desk.init()
    prelude = "import sys; sys.argv.append('--plugin'); sys.modules['numpy'] = sys.modules['onnxruntime'] = None"
    greeting = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    with Server(db_path, prelude=prelude) as server:
        server.ask("initialize", **greeting)
        result = server.receive()["result"]
        assert server.hang_up() == 0
    assert not {"tools", "resources", "prompts", "instructions"} & {*result, *result["capabilities"]}
    assert not db_path.exists()
