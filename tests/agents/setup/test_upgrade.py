"""release_1.json holds what release 1's `init` wrote for the user, with Codex and Gemini CLI, and for a project."""

import json
from pathlib import Path

import pytest

from memwell.agents.setup import hook_files

RECORDED = json.loads(Path(__file__).with_name("release_1.json").read_bytes())


@pytest.mark.parametrize("is_upgraded", [True, False])
def test_a_set_up_of_release_1(desk, monkeypatch, is_upgraded):
    for name, text in RECORDED["after"].items():
        desk.write(name, text.replace("<home>", str(desk.home)).replace("<bin>", "/moved/away"))
    project = desk.write("project/.git/HEAD", "ref: refs/heads/main\n").parents[1]
    monkeypatch.chdir(project)
    if is_upgraded:
        desk.init()
        desk.init("--project")
        assert not any(b"/moved/away" in file[0] for file in desk.snapshot().values() if file)
        for name in (".claude/settings.json", ".gemini/settings.json", "project/.gemini/settings.json"):
            events = [handler.event for handler in hook_files.handlers(desk.json(name))]
            assert events.count("SessionStart") == 1
        assert "env" not in desk.json("project/.mcp.json")["mcpServers"]["memory-server"]
        assert not (project / ".claude/CLAUDE.md").exists()
        assert (project / "AGENTS.md").read_text().count("## Memwell") == 1
    assert desk("uninstall").code == 0
    left = desk.snapshot(".mcp-memory", ".git", ".gitignore", ".claude.json")
    assert {str(path.relative_to(desk.home)): file[0].decode() for path, file in left.items() if file} == RECORDED[
        "before"
    ]
