import plistlib
import subprocess
from xml.etree import ElementTree

import pytest

from memwell.agents.setup import claude, hook_files
from memwell.settings.stores import name_of_store

CONFIG = ".mcp-memory/config.json"
SETTINGS = ".claude/settings.json"
URL = "postgresql://me:hunter2@db.invalid/notes"


def commands(desk, path=SETTINGS):
    return [handler.command for handler in hook_files.handlers(desk.json(path))]


def test_the_user_scope(desk):
    run = desk.init("--schedule", "15:30,3:00", "--vault", "notes")
    assert (run.out, "quota" in run.err) == ("", True)
    assert commands(desk) == [f'"{desk.bin}/memwell-hook" --client claude || true'] * len(claude.CLIENT.events)
    assert desk.registered()["command"] == str(desk.bin / "memwell")
    assert (desk.home / ".claude/skills/memwell/SKILL.md").exists()
    assert desk.json(CONFIG)["vault"] == {"path": str(desk.project / "notes")}
    units = desk.home / ".config/systemd/user"
    assert f'ExecStart="{desk.bin}/memwell" "consolidate"' in (units / "memwell-consolidate.service").read_text()
    assert "03:00:00\nOnCalendar=*-*-* 15:30:00" in (units / "memwell-consolidate.timer").read_text()
    assert desk.calls()[-1] == "systemctl --user enable --now memwell-consolidate.timer"


def test_the_project_scope_from_a_subfolder(desk, monkeypatch):
    desk.write(desk.project / ".mcp.json", {"mcpServers": {"other": {"command": "o"}}})
    monkeypatch.chdir(desk.write(desk.project / "src/a.py", "").parent)
    desk.init("--project")
    servers = desk.json(desk.project / ".mcp.json")["mcpServers"]
    assert servers["other"] == {"command": "o"}
    assert servers["memory-server"] == {"type": "stdio", "command": "memwell", "args": []}
    assert desk.json(desk.project / CONFIG)["storage"]["db_path"] == ".mcp-memory/memory.db"
    assert (desk.project / ".gitignore").read_text() == ".mcp-memory/\n"
    assert "## Memwell" in (desk.project / ".claude/CLAUDE.md").read_text()
    assert (desk.calls(), (desk.home / SETTINGS).exists()) == ([], False)


def test_steps_can_be_skipped(desk):
    assert "quota" not in desk.init("--no-skill", "--no-register", "--no-review-on-stop").err
    assert [path.name for path in (desk.home / ".claude").iterdir()] == ["settings.json"]
    assert desk.json(CONFIG)["hooks"]["review_on_stop"] is False


def test_the_wizard_takes_piped_answers_and_later_keeps_them(desk):
    run = desk("init", stdin="team\nglobal\nshop\n~/m.db\n\n\nhttps://m.example.com\nno\n")
    assert "(--schedule)" in run.out
    config = desk.json(CONFIG)
    assert config["sharing"] == {"mode": "team", "commit_graph": True, "remote_endpoint": "https://m.example.com/mcp"}
    assert config["defaults"] == {"scope": "global", "namespace": "shop"}
    assert (config["storage"]["db_path"], config["capture"]["auto_capture"]) == (str(desk.home / "m.db"), False)
    assert (desk("init").code, desk.json(CONFIG)) == (0, config)


def test_a_terminal_is_asked_again(desk):
    assert desk("init", stdin="both\nteam\n", terminal=True).err.count("Solo or team [solo]") == 2
    assert desk.json(CONFIG)["sharing"]["mode"] == "team"


def test_a_dry_run_shows_diffs_and_does_nothing(desk):
    before = desk.snapshot()
    run = desk.init("--dry-run", "--client", "codex")
    assert "+[mcp_servers.memory-server]" in run.out
    assert "run     claude mcp add -s user memory-server --" in run.out
    assert (desk.snapshot(), desk.calls()) == (before, [])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--schedule", "24:00"], "HH:MM"),
        (["--token", "t"], "--remote"),
        (["--remote", "m.example.com"], "URL"),
        (["--remote", "http://h", "--token", "t", "--no-auth"], "only one"),
        (["--remote", "https://h", "--direct", "--client", "claude-desktop"], "connector"),
        (["--project", "--client", "windsurf"], "no settings for one project"),
        ([], "solo or team"),
    ],
)
def test_bad_input_changes_nothing(desk, arguments, cause):
    before = desk.snapshot()
    assert desk("init", *arguments, stdin="both\n").failed_with(cause)
    assert desk.snapshot() == before


@pytest.mark.parametrize(
    ("path", "content"),
    [
        (SETTINGS, '{"model": '),
        (SETTINGS, '{"hooks": {"Stop": "x"}}'),
        (CONFIG, "{// no comments here\n}"),
        (CONFIG, '{"storage": 1}'),
        (".codex/config.toml", "model = "),
        (".codex/AGENTS.md", "a\0b\0"),
    ],
)
def test_a_file_that_does_not_parse_stops_everything(desk, path, content):
    desk.write(path, content)
    before = desk.snapshot()
    assert desk("init", "-y", "--client", "codex").failed_with(path)
    assert (desk.snapshot(), desk.calls()) == (before, [])


def test_a_hook_that_cannot_run_is_not_registered(desk):
    desk.program("memwell-hook", "#!/bin/sh\necho 'No module named memwell' >&2; exit 1\n")
    assert desk("init", "-y").failed_with("No module named memwell")


@pytest.mark.parametrize("folder", ["a b", "it's $HOME `x`"])
def test_a_shell_finds_the_hook(desk, folder):
    desk.program(f"{folder}/memwell-hook", "#!/bin/sh\necho here\n")
    command = hook_files.quoted(desk.bin / folder / "memwell-hook")
    assert (subprocess.check_output(command, shell=True), hook_files.is_ours(command)) == (b"here\n", True)


def test_missing_programs_give_what_to_type(desk):
    for name in ("claude", "systemctl"):
        (desk.bin / name).unlink()
    said = desk.init().err
    assert f"claude mcp add -s user memory-server -- '{desk.bin}/memwell'" in said
    assert "\n  0 3 * * * " in said
    assert f" '{desk.bin}/memwell' consolidate >> " in said


def test_a_failing_scheduler_warns_and_a_failing_registration_fails(desk):
    desk.program("systemctl", "#!/bin/sh\nexit 1\n")
    assert "crontab -e" in desk.init("--no-register").err
    desk.program("claude", "#!/bin/sh\nexit 1\n")
    assert desk("init", "-y").code == 1


def test_macos(desk):
    desk.pretend("darwin")
    desk.init("--no-register", "--schedule", "04:15")
    job = plistlib.loads((desk.home / "Library/LaunchAgents/com.mcp-memory.consolidate.plist").read_bytes())
    assert job["ProgramArguments"] == [str(desk.bin / "memwell"), "consolidate"]
    assert job["StartCalendarInterval"] == [{"Hour": 4, "Minute": 15}]
    assert job["StandardOutPath"].endswith(".mcp-memory/consolidation.out.log")
    assert [call.split()[1] for call in desk.calls()] == ["bootout", "bootstrap"]


def test_windows(desk):
    desk.pretend("win32")
    desk.init("--no-register", "--schedule", "04:15,16:00")
    task = ElementTree.parse(desk.calls()[0].partition(" /XML ")[2])
    assert len(task.findall(".//{*}CalendarTrigger")) == 2
    assert task.findtext(".//{*}Command") == f'"{desk.bin}/memwell"'


@pytest.mark.parametrize(
    ("flags", "header"),
    [([], "${MEMORY_MCP_TOKEN}"), (["--token-env", "T"], "${T}"), (["--token", "s3"], "s3"), (["--no-auth"], None)],
)
def test_a_remote_server(desk, flags, header):
    desk.init("--remote", "https://m.example.com/", *flags)
    entry = {"type": "http", "url": "https://m.example.com/mcp"}
    headers = {"X-Memwell-Project": "w%C3%B6rk%20shop"} | ({"Authorization": f"Bearer {header}"} if header else {})
    assert desk.json(desk.project / ".mcp.json") == {"mcpServers": {"memory-server": entry | {"headers": headers}}}
    assert desk.registered()["args"] == ["--remote", "https://m.example.com"]
    assert "memory_search" in (desk.project / ".claude/CLAUDE.md").read_text()


def test_each_client_gets_its_own_spelling_of_a_remote_server(desk):
    named = (f"--client={name}" for name in ("codex", "gemini", "windsurf", "vscode"))
    desk.init("--remote", "https://h/mcp", "--direct", *named)
    assert 'bearer_token_env_var = "MEMORY_MCP_TOKEN"' in (desk.home / ".codex/config.toml").read_text()
    assert "httpUrl" in desk.json(".gemini/settings.json")["mcpServers"]["memory-server"]
    assert "serverUrl" in desk.json(".codeium/windsurf/mcp_config.json")["mcpServers"]["memory-server"]
    headers = desk.json(".config/Code/User/mcp.json")["servers"]["memory-server"]["headers"]
    assert headers == {"Authorization": "Bearer ${env:MEMORY_MCP_TOKEN}"}


def test_postgresql_gets_hooks_and_its_password_is_not_shown_or_committed(desk):
    run = desk("init", "--db", URL)
    assert commands(desk) == [f'"{desk.bin}/memwell-hook" --client claude || true'] * len(claude.CLIENT.events)
    assert desk.json(CONFIG)["hooks"]["postgres_store"] == name_of_store(URL.replace("hunter2", "another"))
    assert "hunter2" not in run.out + run.err
    assert desk.registered()["env"] == {"MCP_MEMORY_DATABASE_URL": URL}
    desk.init("--project", "--db", URL)
    assert not any(b"hunter2" in file[0] for file in desk.snapshot(".claude.json").values() if file)
    desk.init("--db", "notes.db")
    assert not desk.json(CONFIG)["hooks"]["postgres_store"]


def test_mcp_memory_graph_is_replaced(desk):
    theirs, mine = ({"type": "command", "command": text} for text in ("node /x/memory-stop.js", "say done"))
    desk.write(SETTINGS, {"hooks": {"Stop": [{"hooks": [theirs, mine]}], "PreCompact": [{"hooks": [theirs]}]}})
    env = {"MCP_MEMORY_DB_PATH": "/data/m.db", "MCP_AGENT_ID": "me"}
    desk.write(".claude/.claude.json", {"mcpServers": {"memory-server": {"command": "npx", "env": env}}})
    rules = desk.write(".claude/CLAUDE.md", "## MCP Memory Graph\nold\n\n## Mine\nkeep\n")
    skill = desk.write(".claude/skills/mcp-memory-graph/SKILL.md", "old")
    desk.init()
    assert set(commands(desk)) == {"say done", f'"{desk.bin}/memwell-hook" --client claude || true'}
    assert desk.registered()["env"] == {"MCP_AGENT_ID": "me"}
    assert desk.json(CONFIG)["storage"]["db_path"] == "/data/m.db"
    assert (rules.read_text(), skill.parent.exists()) == ("## Mine\nkeep\n", False)
    desk("uninstall")
    assert commands(desk) == ["say done"]


def test_the_plugin_brings_hooks_server_and_skill(desk):
    desk.write(SETTINGS, {"enabledPlugins": {"memwell@memwell": True}})
    assert "plugin" in desk.init().err
    assert ([path.name for path in (desk.home / ".claude").iterdir()], commands(desk)) == (["settings.json"], [])
    assert (desk.home / ".mcp-memory/schedule.json").exists()
