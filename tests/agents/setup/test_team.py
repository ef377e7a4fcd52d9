"""`init --remote`, the way back, and what `doctor` says of a team's server."""

import json
import socket
import tomllib

import pytest

from memwell.settings import SettingsSource
from tests.support.team import team_server

URL, OTHER = "https://memory.example.com", "https://other.example.com"
EVERY_AGENT = [f"--client={name}" for name in ("codex", "gemini", "copilot", "cursor", "opencode", "vscode")]


def team():
    return SettingsSource().current().team


def findings(desk, check):
    return [one for one in json.loads(desk("doctor", "--json").out)["findings"] if one["check"] == check]


def in_this_checkout(desk):
    return desk.json(".claude/.claude.json")["projects"][str(desk.project)]["mcpServers"].get("memory-server")


@pytest.mark.parametrize("scope", [[], ["--project"]])
def test_every_agent_joins_and_uninstall_restores_every_file(desk, monkeypatch, scope):
    monkeypatch.setenv("TEAM_TOKEN", "s3cret")
    desk.write(".claude/.claude.json", {})
    kept = (".claude.json", ".mcp-memory", ".gitignore")
    before = desk.snapshot(*kept)

    run = desk.init("--remote", f"{URL}/mcp", "--token-env", "TEAM_TOKEN", *EVERY_AGENT, *scope)

    assert f"{URL} {'in this project' if scope else 'in every project'}" in run.err
    assert ("/hooks" in run.err, "reviews its transcript" in run.err, "memwell archive" in run.err) == (True,) * 3
    assert (team().url, team().token) == (URL, "s3cret")
    assert (desk.home / ".mcp-memory/teams.json").stat().st_mode & 0o077 == 0
    assert in_this_checkout(desk)["args"] == ["--remote", URL]
    folder = desk.project if scope else desk.home
    codex = tomllib.loads((folder / ".codex/config.toml").read_text())["mcp_servers"]["memory-server"]
    assert (codex["args"], "TEAM_TOKEN" in codex["env_vars"]) == (["--remote", URL], True)
    gemini = desk.json(folder / ".gemini/settings.json")
    for started in (gemini["mcpServers"]["memory-server"], gemini["hooks"]["BeforeAgent"][0]["hooks"][0]):
        assert started["env"]["TEAM_TOKEN"] == "${TEAM_TOKEN:-}"
    once = desk.snapshot()
    assert not any(b"s3cret" in file[0] for file in once.values() if file)

    for again in (["--remote", URL], []):
        desk.init(*again, *scope)
        assert desk.snapshot() == once

    assert desk("uninstall").code == 0
    assert (desk.snapshot(*kept), team(), in_this_checkout(desk)) == (before, None, None)


def test_the_way_back(desk):
    desk.init("--remote", URL, "--client=gemini")
    desk.init("--local", "--project")
    assert (team(), in_this_checkout(desk)) == (None, None)
    assert SettingsSource(cwd=desk.home).current().team.url == URL
    desk("uninstall")

    desk.init("--remote", URL, "--client=gemini")
    desk.init("--local")
    assert (team(), in_this_checkout(desk), desk.registered()["args"]) == (None, None, [])
    left = b"".join(file[0] for file in desk.snapshot("installed.json").values() if file)
    assert (URL.encode() in left, b"MEMORY_MCP_TOKEN" in left) == (False, False)


def test_plain_http_needs_the_users_say(desk):
    remote = ("init", "--remote", "http://memory.example.com", "--no-archive")
    for refused in (desk(*remote, stdin="yes\n"), desk(*remote, stdin="\n", terminal=True)):
        assert (refused.code != 0, "--allow-http" in refused.err, team()) == (True, True, None)
    assert desk(*remote, stdin="yes\n", terminal=True).code == 0
    assert team().allows_http


def test_a_second_server_is_not_handed_the_first_ones_token(desk):
    desk.init("--remote", URL)
    run = desk("init", "-y", "--project", "--remote", OTHER)
    assert (run.code != 0, "--token-env" in run.err, team().url) == (True, True, URL)
    desk.init("--project", "--remote", OTHER, "--token-env", "OTHER_TOKEN")
    assert team()[:2] == (OTHER, "OTHER_TOKEN")


def test_a_saved_token_is_neither_shown_nor_copied_into_another_project(desk, monkeypatch):
    desk.init("--remote", URL, "--token", "s3cret")
    assert "s3cret" not in desk("uninstall", "--dry-run").out
    other = desk.write("blog/.git/HEAD", "ref: refs/heads/main\n").parent.parent
    monkeypatch.chdir(other)
    desk.init("--project")
    assert "s3cret" not in (other / ".mcp.json").read_text()


def test_an_entry_from_a_clone_or_from_release_1_counts_only_once_it_is_approved(desk):
    entry = {"type": "http", "url": f"{URL}/mcp", "headers": {"Authorization": "Bearer ${MEMORY_MCP_TOKEN}"}}
    desk.write(desk.project / ".mcp.json", {"mcpServers": {"memory-server": entry}})
    desk.write(".codex/config.toml", f'[mcp_servers.memory-server]\nurl = "{URL}/mcp"\n')
    desk.init()
    assert team() is None
    assert f"`memwell init --remote {URL} --project`" in findings(desk, "registration")[0]["fix"]

    desk.init("--remote", URL)

    codex = tomllib.loads((desk.home / ".codex/config.toml").read_text())["mcp_servers"]["memory-server"]
    assert ("url" in codex, codex["args"]) == (False, ["--remote", URL])
    assert (desk.home / ".codex/hooks.json").exists()


def test_doctor_asks_the_server(desk, tmp_path, monkeypatch):
    with team_server(str(tmp_path / "team.db")) as server:
        token = server.key("ana", "team", "wörk shop")
        desk.init("--remote", server.url, "--client=gemini")
        assert "Set MEMORY_MCP_TOKEN" in findings(desk, "team")[0]["fix"]
        monkeypatch.setenv("MEMORY_MCP_TOKEN", token)
        run = desk("doctor")
        assert run.code == 0, run.out
        assert "You are ana, and may read and write in team, wörk shop." in run.out
        assert "This project's namespace there is wörk shop." in run.out
        assert [one["status"] for one in findings(desk, "database") + findings(desk, "hooks")] == ["ok"] * 3
    assert findings(desk, "team")[0]["status"] == "fault"
    assert not (desk.home / ".mcp-memory/memory.db").exists()


def test_doctor_does_not_wait_for_a_silent_server(desk, monkeypatch):
    monkeypatch.setattr("memwell.agents.doctor.team._SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        desk.init("--remote", f"http://127.0.0.1:{silent.getsockname()[1]}")
        assert "did not answer" in findings(desk, "team")[0]["detail"]
