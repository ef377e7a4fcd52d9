"""A server that an editor starts in the home folder."""

import json

import anyio
import pytest
from mcp import Client, types

from memwell.mcp import roots
from memwell.mcp.server import create_server
from memwell.operations.runtime import Runtime
from memwell.recall import sockets
from memwell.settings import SettingsSource
from memwell.settings.stores import name_of_store
from tests.support.agent import repository, write
from tests.support.server import Server, eventually, posix_only

pytestmark = pytest.mark.filterwarnings("ignore::mcp.shared.exceptions.MCPDeprecationWarning")


@pytest.fixture
def shop(home):
    folder = repository(home / "my wörk #1" / "shop")
    write(folder / ".mcp-memory" / "config.json", '{"storage": {"db_path": "own.db"}}')
    return folder


@pytest.mark.parametrize("value", ["", " ", "${workspaceFolder}"])
def test_a_variable_without_a_folder_is_ignored(shop, value):
    assert SettingsSource(cwd=shop, flags={"MCP_MEMORY_PROJECT_DIR": value}).workspace().root == shop


def test_the_variable_gives_the_project_and_its_config(shop, monkeypatch):
    monkeypatch.setenv("MCP_MEMORY_PROJECT_DIR", "~/my wörk #1/shop")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", "~/other")
    settings, workspace = SettingsSource().current_with_workspace()
    assert (workspace.root, settings.db_path) == (shop, shop / "own.db")


@pytest.mark.parametrize(
    ("uri", "on_windows", "elsewhere"),
    [
        ("file:///c%3A/My%20Code", "c:/My Code", "/c:/My Code"),
        ("file://localhost/a%23b", "/a#b", "/a#b"),
        ("file://server/share/a", "//server/share/a", None),
        ("vscode-remote://ssh/a", None, None),
        ("file://[/a", None, None),
    ],
)
def test_file_urls(uri, on_windows, elsewhere):
    assert [roots.local_path(uri, is_windows=flag) for flag in (True, False)] == [on_windows, elsewhere]


def in_session(mode, list_roots, steps):
    async def run():
        runtime = Runtime(SettingsSource())
        server = create_server(runtime, roots=roots.Roots(runtime.settings, lambda: None))
        try:
            async with Client(server, mode=mode, list_roots_callback=list_roots) as client:
                await steps(client)
        finally:
            runtime.close()

    anyio.run(run)


async def namespace_of_a_note(client):
    result = await client.call_tool("memory_store", {"content": "Refunds above 500 need a second approval."})
    return json.loads(result.content[0].text)["memory"].get("namespace") or ""


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_project_follows_the_open_folders(home, shop, mode):
    blog, folders = repository(home / "blog"), [home / "gone", home, shop]

    async def list_roots(_):
        return types.ListRootsResult(roots=[types.Root(uri=folder.as_uri()) for folder in folders])

    async def steps(client):
        assert await namespace_of_a_note(client) == "shop"
        assert (shop / "own.db").exists()
        for folders[:], expected in ([blog, shop], "shop"), ([blog], "blog"), ([], ""):
            if mode == "legacy":
                await client.send_roots_list_changed()
            assert await namespace_of_a_note(client) == expected

    in_session(mode, list_roots, steps)


def test_a_client_that_never_answers_holds_up_no_call(monkeypatch):
    monkeypatch.setattr(roots, "_PATIENCE_SECONDS", 0.1)

    async def steps(client):
        assert await namespace_of_a_note(client) == ""

    in_session("legacy", lambda _: anyio.sleep_forever(), steps)


def greet_with_roots(server):
    client = {"name": "editor", "version": "1"}
    server.ask("initialize", protocolVersion="2025-11-25", capabilities={"roots": {}}, clientInfo=client)
    assert "result" in server.receive()
    server.send(b'{"jsonrpc":"2.0","method":"notifications/initialized"}')


@posix_only
def test_the_hooks_socket_moves_to_the_projects_store(home, shop):
    with Server("") as server:
        greet_with_roots(server)
        question = server.receive()
        server.ask("tools/list")
        assert server.receive()["result"]["tools"]
        listed = [{"uri": "vscode-remote://ssh/a"}, {"uri": shop.as_uri()}]
        server.send(json.dumps({"jsonrpc": "2.0", "id": question["id"], "result": {"roots": listed}}).encode())
        server.ask("tools/call", name="memory_store", arguments={"content": "Refunds need approval."})
        assert '"namespace":"shop"' in server.receive()["result"]["content"][0]["text"], server.log()
        eventually(lambda: list(sockets.folder_for(home).glob(f"{name_of_store(shop / 'own.db')}-*")))
        server.send(b'{"jsonrpc":"2.0","method":"notifications/roots/list_changed"}')
        assert server.receive()["method"] == "roots/list"
        assert server.hang_up() == 0


def test_a_server_within_a_project_does_not_ask(shop, monkeypatch):
    monkeypatch.chdir(shop)
    with Server("") as server:
        greet_with_roots(server)
        server.ask("tools/call", name="memory_list", arguments={})
        assert "result" in server.receive()
