"""Operations that a teammate's Memwell runs on the team's server."""

import json
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from memwell.cli import run
from memwell.errors import InvalidInput, NotFound, NotPermitted
from memwell.http import endpoints
from memwell.operations.admin import maintenance
from memwell.operations.core.caller import Caller
from memwell.records import EVERYTHING
from memwell.settings.team import Team
from memwell.storage import project_claims
from memwell.team import transport
from tests.support.server import Server
from tests.support.team import git, join, member, team_server

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


@pytest.fixture
def server(address):
    with team_server(address) as running:
        yield running


def repository(folder, origin=None):
    (folder / "src").mkdir(parents=True)
    (folder / "src/pay.py").write_text("def charge_card():\n    return 1\n")
    git(folder, "init", "-b", "main")
    git(folder, "add", ".")
    git(folder, "commit", "-m", f"Start {folder.name}")
    if origin:
        git(folder, "remote", "add", "origin", origin)
    return folder


def store(runtime, content, **fields):
    return runtime.call("memory_store", {"content": content, **fields})["memory"]


def claims(server):
    with server.runtime.store().database.read(EVERYTHING) as tx:
        return project_claims.all_claims(tx)


def test_each_teammate_sees_the_code_status_of_their_own_checkout(server, home, monkeypatch):
    join(home, server.url, server.key("ann", "team", "shop"))
    first, second = repository(home / "shop"), home / "second"
    git(home, "clone", str(first), str(second))
    sent, post = [], transport.post
    monkeypatch.setattr(transport, "post", lambda *given, **more: sent.append(repr(given)) or post(*given, **more))
    with member(home, first) as ann, member(home, second) as bob:
        ann.warm_up()
        named = store(ann, "In src/pay.py, `charge_card` must never be retried.")
        tied = store(ann, "Amounts are whole cents.", files=[str(first / "src/pay.py")])
        lesson = ann.call("memory_lesson", {"fields": {"what": "A timeout in src/pay.py hid a double booking."}})
        assert named["namespace"] == "shop"
        assert named["files"] == tied["files"] == ["src/pay.py"]

        def status(runtime, id):
            return runtime.call("memory_get", {"id": id}).get("code_status")

        ids = named["id"], tied["id"], lesson["memory_id"]
        assert [status(bob, id) for id in ids] == ["unchanged"] * 3
        git(second, "switch", "-c", "retry")
        (second / "src/pay.py").write_text("def charge_card():\n    return 2\n")
        git(second, "commit", "-am", "Retry")
        hit = bob.call("memory_search", {"query": str(second / "src/pay.py")})["results"][0]
        assert (hit["code_status"], hit["code_files"]) == ("changed", ["src/pay.py"])
        assert status(ann, named["id"]) == "unchanged"

        assert bob.call("memory_revalidate", {"action": "confirm", "id": named["id"]})["confirmed"]
        bob.call("memory_update", {"id": tied["id"], "title": "Cents"})
        assert [status(bob, id) for id in ids] == ["unchanged", "unchanged", "changed"]
        assert ann.call("memory_get", {"id": named["id"]})["branch"] == "retry"
        heir = store(bob, "Amounts are whole tenths of a cent.", supersedes=[tied["id"]])
        assert (status(bob, heir["id"]), status(ann, heir["id"])) == ("unchanged", "changed")

        (first / "guide.md").write_text("# Refunds\n\nA refund takes five days.\n")
        document = ann.call("memory_ingest", {"path": str(first / "guide.md")})["parent_id"]
        assert bob.call("memory_get", {"id": document})["memory"]["source"] == "guide.md"

        at_dashboard = Caller(is_remote=True, is_at_dashboard=True)
        routes = {(one.method, one.path): one.operation for one in (*endpoints.REST, *endpoints.DASHBOARD)}
        assert ann.run(routes["GET", "/api/search"], {"q": "refund"}, at_dashboard)["results"]
        detail = ann.run(routes["GET", "/api/dashboard/memories/{id}"], {"id": heir["id"]}, at_dashboard)
        assert detail["code_status"] == "changed"
    assert str(home) not in "".join(sent)
    assert not list(home.rglob("*.db"))


def test_a_project_gets_only_a_namespace_that_the_key_holds(server, home):
    shop = repository(home / "checkout", "git@example.com:acme/shop.git")
    clone = repository(home / "elsewhere", "https://example.com/acme/shop")
    namesake = repository(home / "shop", "https://example.com/rival/shop")

    def namespace(token, folder, **variables):
        with member(join(home, server.url, token), folder, **variables) as runtime:
            return store(runtime, "Builds run at night.")["namespace"]

    with member(join(home, server.url, server.key("cat", "team", "shop", read_only=True)), shop) as reader:
        assert reader.call("memory_search", {"query": "builds"})["results"] == []
        with pytest.raises(NotPermitted, match="read-only, so nothing was written"):
            store(reader, "Builds run at noon.")
    assert claims(server) == []
    ann, eve = server.key("ann", "team", "shop"), server.key("eve", "other")
    assert [namespace(ann, folder) for folder in (shop, clone, home)] == ["shop", "shop", "team"]
    assert namespace(ann, repository(home / "blog")) == "team"
    assert namespace(eve, shop) == "other"
    with pytest.raises(NotPermitted):
        namespace(eve, shop, MCP_API_NAMESPACE="shop")
    with team_server(server.runtime.settings.current().database, MCP_AUTH_TOKEN="shared") as server:
        assert namespace("shared", clone) == "shop"
        assert namespace("shared", namesake).startswith("shop-")


def test_an_agent_that_connects_directly_names_its_project_in_a_header(server):
    token = server.key("ann", "team", "café")

    def stored_from(project):
        call = {"name": "memory_store", "arguments": {"content": "Builds run at night."}}
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        headers = {
            "Authorization": f"Bearer {token}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "X-Memwell-Project": project,
        }
        request = Request(f"{server.url}/mcp", json.dumps(body).encode(), headers)
        with build_opener(ProxyHandler({})).open(request) as response:
            return json.load(response)["result"]["content"][0]["text"]

    assert json.loads(stored_from("caf%C3%A9"))["memory"]["namespace"] == "café"
    assert json.loads(stored_from("payroll"))["memory"]["namespace"] == "team"
    assert "at most 255" in stored_from("x" * 300)


def test_what_cannot_be_done_on_the_server_is_refused_with_the_reason(server, home):
    token = server.key("ann")
    with member(join(home, server.url, token)) as ann:
        with pytest.raises(InvalidInput, match=f"`memwell backup` needs the database itself.*{server.url}.*--db"):
            ann.run(maintenance.back_up, {})
        with pytest.raises(InvalidInput, match="folder of this machine"):
            ann.call("vault_status", {"vault_path": str(home)})
        with pytest.raises(NotFound):
            ann.call("memory_get", {"id": "0123456789"})
        assert SECRET not in store(ann, f"The token is {SECRET}")["content"]
    with member(home, MCP_REDACT_MODE="block") as careful, pytest.raises(InvalidInput, match="holds secrets"):
        store(careful, f"The other token is {SECRET}")

    def call(**body):
        return transport.post(Team(server.url, token=token), "/api/team/call", body, seconds=30)

    for name in ("create_key", "back_up", "sync", "recall", "archive_keep", "GET /api/dashboard/corrections"):
        with pytest.raises(InvalidInput, match="does not offer"):
            call(operation=name)
    with pytest.raises(InvalidInput, match="does not read its own files"):
        call(operation="memory_ingest", arguments={"path": __file__})
    for bad in (
        {"project": {"name": "x" * 300}},
        {"project": {"name": "x", "commit": "--all"}},
        {"answers": {"key": {"named": ["../outside"]}}},
        {"answers": {"key": {"checksums": {"a.py": "no checksum"}}}},
    ):
        with pytest.raises(InvalidInput, match="cannot be read"):
            call(operation="memory_stats", **bad)
    assert not list(home.rglob("*.db"))


def test_the_archive_is_searched_here_beside_the_notes_of_the_team(db_path, home, monkeypatch, capsys):
    shop = repository(home / "shop")
    (shop / "src/pay.py").write_text("ROUNDING = 'even'\n")
    git(shop, "commit", "-am", "Round refunds to even cents")
    monkeypatch.chdir(shop)
    with team_server(db_path) as server, member(join(home, server.url, server.key("ann")), shop) as ann:
        assert run(["archive"]) == 0, capsys.readouterr()
        note = store(ann, "Refunds are rounded to even cents because the bank does so.")["id"]
        commit = ann.call("memory_search", {"query": "round refunds", "within": "commits"})["results"][0]
        both = ann.call("memory_search", {"query": "round refunds to even cents", "within": "all"})
        assert [hit["id"] for hit in both["results"][:2]] == [note, commit["id"]]
        assert "Round refunds" in str(ann.call("memory_get", {"id": commit["commit"][:10]}))
        assert not ann.has_personal_store


def test_the_stdio_server_uses_only_the_approved_address(db_path, home):
    personal = home / "personal.db"
    with team_server(db_path) as server:
        prelude = f"import sys; sys.argv[1:] = ['--remote', '{server.url}/mcp']"
        with Server(personal, prelude=prelude) as agent:
            assert "memwell init --remote" in agent.refusal("memory_store", content="Builds run at night.")
            join(home, "https://other.example.com")
            assert "not approved" in agent.refusal("memory_search", query="builds")
            join(home, server.url, server.key("ann"))
            stored = agent.store("Builds run at night.")
            assert agent.find("when do builds run") == [stored]
    assert not personal.exists()
