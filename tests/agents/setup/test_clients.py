import re
import subprocess
from pathlib import Path

import pytest

from memwell import clients
from memwell.agents.hooks.registration import Registration
from memwell.agents.setup import hook_files, tool_sets
from memwell.clients.core.installation import Places

SKILL = ".claude/skills/memwell/SKILL.md"


def test_help_lists_the_clients(desk):
    assert set(clients.known()) <= set(re.findall(r"[\w-]+", desk("init", "--help").out))


def test_without_claude_code_only_the_named_agent_is_set_up(desk, monkeypatch):
    (desk.bin / "claude").unlink()
    monkeypatch.delenv("CLAUDE_CONFIG_DIR")
    for flags in (["--client=gemini"], []):
        assert "Claude" not in desk.init(*flags).err
    assert (set(desk.json(".gemini/settings.json")), (desk.home / ".claude").exists()) == (
        {"hooks", "mcpServers"},
        False,
    )
    desk.init("--client=claude")
    assert (desk.home / SKILL).exists()


def test_the_wizard_offers_agents_and_tools_after_its_other_questions(desk):
    desk.program("gemini", "#!/bin/sh\n")
    assert "`memwell init --client gemini`" in desk.init().err
    assert (desk("init", stdin="\n" * 20).code, (desk.home / ".gemini").exists()) == (0, False)
    run = desk("init", stdin="\n" * 7 + "y\ncore\n", terminal=True)
    assert f"about {tool_sets.tokens_of('core'):,} tokens" in run.err
    assert desk.json(".gemini/settings.json")["mcpServers"]["memory-server"]["args"] == ["--tools", "core"]


def test_the_set_of_tools_is_kept_and_the_skill_names_no_other(desk):
    desk.init("--tools", "core")
    desk.init("--client=gemini")
    assert desk.registered()["args"] == ["--tools", "core"]
    assert desk.json(".gemini/settings.json")["mcpServers"]["memory-server"]["args"] == ["--tools", "core"]
    named = set(re.findall(r"\w*memory_\w+", (desk.home / SKILL).read_text()))
    assert {"memory_search", "memory_store"} <= named <= set(tool_sets.names_in("core"))
    desk.init("--tools", "full")
    assert "memory_lesson" in (desk.home / SKILL).read_text()


def test_a_projects_files_suit_a_teammate_without_memwell(desk, tmp_path):
    names = [name for name in clients.known() if name not in ("windsurf", "claude-desktop")]
    desk.init("--project", *(f"--client={name}" for name in names))
    lines = set()
    for path, file in desk.snapshot(".mcp-memory").items():
        if file and path.is_relative_to(desk.project):
            assert str(tmp_path).encode() not in file[0], path
            assert b"required = true" not in file[0], path
            if path.suffix == ".json":
                lines |= {handler.command for handler in hook_files.handlers(desk.json(path))}
    assert len(lines) > 1
    for line in lines:
        run = subprocess.run(["/bin/sh", "-c", line], env={"PATH": "/nowhere"}, capture_output=True)
        assert (run.returncode, run.stdout) == (0, b"")


def test_init_says_when_a_projects_programs_are_not_on_path(desk, monkeypatch):
    assert "not on PATH" not in desk.init("--project").err
    monkeypatch.setenv("PATH", "/nowhere")
    assert "memwell is not on PATH" in desk.init("--project").err


@pytest.mark.parametrize(
    ("program", "start", "shell"),
    [
        (r"C:\Users\zoe\memwell-hook.exe", "C:/Users/zoe/memwell-hook.exe --client claude; exit 0", None),
        (r"C:\My Tools\memwell-hook.exe", r"try { & 'C:\My Tools\memwell-hook.exe' --client", "powershell"),
    ],
)
def test_claude_codes_hooks_need_no_git_bash(desk, program, start, shell):
    command = hook_files.command_for(Path(program), Registration("claude"))
    hooks = clients.named("claude").hooks(command, Places(desk.home, desk.project, {}, "win32"))
    (handler,) = hooks.entries["Stop"]["hooks"]
    assert (handler["command"].startswith(start), handler.get("shell")) == (True, shell)
    assert hook_files.is_ours(handler["command"])


@pytest.mark.parametrize("scope", ["user", "project"])
@pytest.mark.parametrize("name", ["copilot", "vscode", "gemini"])
def test_a_plain_init_adds_no_client_that_only_shares_a_file(desk, name, scope):
    desk.init(f"--scope={scope}", f"--client={name}")
    before = desk.snapshot()
    desk.init(f"--scope={scope}")
    assert desk.snapshot() == before
