import pytest

from memwell import clients

EVERY = [f"--client={name}" for name in clients.known()]
IN_PROJECTS = [flag for flag in EVERY if flag not in ("--client=windsurf", "--client=claude-desktop")]
# What uninstall keeps, and the file that only `claude` writes.
KEPT = (".mcp-memory", ".gitignore", ".claude.json")

LIVED_IN = {
    ".claude/settings.json": '\ufeff{\r\n\t"hooks": {\r\n\t\t"Stop": []\r\n\t},\r\n\t"model": "é"\r\n}',
    ".claude/CLAUDE.md": "# Mine\r\nmixed\nendings",
    ".mcp.json": '{"mcpServers":{ }}',
    ".codex/config.toml": "# mine\r\n[mcp_servers.a]\r\ncommand = 'a'\r\n\r\n# next\r\n[tui]\r\nx = 1",
    ".cursor/mcp.json": "",
    ".vscode/mcp.json": '// mine\n{\n    "servers": {\n        "a": {}, // why\n    },\n}\n',
    ".gemini/settings.json": "{}",
    ".gemini/GEMINI.md": "\n\n",
    "AGENTS.md": "",
}


@pytest.mark.parametrize(("system", "files"), [("linux", {}), ("linux", LIVED_IN), ("darwin", {}), ("win32", LIVED_IN)])
def test_twice_is_once_and_uninstall_leaves_every_byte(desk, system, files):
    desk.pretend(system)
    desk.write(".claude/.claude.json", {})
    for name, content in files.items():
        for folder in (desk.home, desk.project):
            desk.write(folder / name, content).chmod(0o640)
    before, rounds = desk.snapshot(*KEPT), []
    for _ in range(2):
        desk.init(*EVERY)
        desk.init("--project", *IN_PROJECTS)
        rounds.append(desk.snapshot())
    assert rounds[0] == rounds[1]
    assert sum(call.startswith("claude") for call in desk.calls()) == 1
    assert (desk("uninstall", "--dry-run").code, desk.snapshot()) == (0, rounds[0])
    run = desk("uninstall")
    assert (run.code, "are kept" in run.err) == (0, True)
    assert (desk.snapshot(*KEPT), desk.registered()) == (before, None)
    assert {"linux": "disable", "darwin": "bootout", "win32": "/Delete"}[system] in " ".join(desk.calls())
    assert [path.name for path in (desk.home / ".mcp-memory").iterdir()] == ["config.json"]
    assert "nothing to remove" in desk("uninstall").out


def test_a_second_init_with_other_wishes_is_undone_too(desk):
    desk.write(desk.project / ".mcp.json", '{"mcpServers": {}}')
    desk.write(".claude/.claude.json", {})
    before = desk.snapshot(*KEPT)
    desk.init("--project")
    desk.init("--remote", "https://h")
    desk("uninstall")
    assert desk.snapshot(*KEPT) == before


def test_later_edits_survive_even_without_the_ledger(desk):
    desk.init("--project")
    settings, rules = desk.project / ".claude/settings.json", desk.project / ".claude/CLAUDE.md"
    desk.write(settings, desk.json(settings) | {"model": "x"})
    desk.write(rules, rules.read_text() + "Mine.\n")
    (desk.home / ".mcp-memory/installed.json").unlink()
    desk("uninstall")
    assert (desk.json(settings), rules.read_text()) == ({"model": "x"}, "Mine.\n")
    assert not (desk.project / ".mcp.json").exists()


def test_links_stay_links(desk):
    real = desk.write("dotfiles/rules.md", "Mine.\n")
    for name in ("AGENTS.md", "GEMINI.md"):
        (desk.project / name).symlink_to(real)
    desk.init("--project", *IN_PROJECTS)
    assert real.read_text().count("## Memwell") == 1
    desk("uninstall")
    assert ((desk.project / "AGENTS.md").is_symlink(), real.read_text()) == (True, "Mine.\n")


def test_a_broken_file_is_left_and_the_rest_is_removed(desk):
    desk.init("--project")
    broken = desk.write(desk.project / ".mcp.json", '{"memwell')
    run = desk("uninstall")
    assert (run.code, broken.read_text(), ".mcp.json" in run.err) == (1, '{"memwell', True)
    assert not (desk.project / ".claude").exists()


def test_another_programs_server_and_job_are_left(desk):
    desk.pretend("darwin")
    desk.write(".cursor/mcp.json", {"mcpServers": {"memory-server": {"url": "http://h"}}})
    desk.write(".claude/.claude.json", {"mcpServers": {"memory-server": {"command": "npx"}}})
    desk.write("Library/LaunchAgents/com.mcp-memory.consolidate.plist", "node")
    before = desk.snapshot()
    assert (desk("uninstall").code, desk.snapshot(), desk.calls()) == (0, before, [])
