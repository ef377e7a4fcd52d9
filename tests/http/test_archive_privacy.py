"""The archive is for this machine's user alone."""

import re

from memwell import cli
from memwell.http.endpoints import DASHBOARD, REST
from memwell.storage.archive import archive_path
from tests.http.serving import bearer, call_tool
from tests.support.archive import add_commit, add_session
from tests.webhooks.network import URL

QUERY = "invoice worker deadlock"
PRIVATE = "zanzibar"


def fill(home, project="shop"):
    folder = home / project
    (folder / ".git").mkdir(parents=True)
    (session,) = add_session(home, folder, f"session-of-{project}", [("user", f"{QUERY} in {PRIVATE}")])
    return session, add_commit(home, folder, f"{QUERY} in {PRIVATE} of {project}")


def answers(client, headers, ids):
    """Every way of asking for the archive, without what differs between any two requests."""
    said = [client.get("/api/dashboard/choices", headers=headers).text]
    for within in ("notes", "sessions", "commits", "all"):
        said.append(str(call_tool(client, "memory_search", headers, query=QUERY, within=within)))
        for path in ("/api/search", "/api/dashboard/search"):
            said.append(client.get(path, params={"q": QUERY, "within": within}, headers=headers).text)
    for id in (*ids, ids[1].removeprefix("commit:"), "session-of-shop"):
        said.append(str(call_tool(client, "memory_get", headers, id=id)))
        said.append(client.post(f"/api/dashboard/archive/{id}/keep", headers=headers).text)
        said.append(client.get(f"/api/dashboard/archive/items/{id}", headers=headers).text)
    said.append(client.get("/api/dashboard/cases", headers=headers).text)
    return [re.sub(r'"requestId": ?"\w+"', "", text) for text in said]


def test_a_server_and_a_key_answer_alike_with_and_without_an_archive(serve, home, db_path):
    variables = {"MCP_AUTH_TOKEN": "shared-token", "MCP_RATELIMIT_DISABLED": "1"}
    server, dashboard = serve(**variables), serve(is_dashboard=True, **variables)
    ids, key, token = fill(home), server.key("shop")[1], bearer("shared-token")
    outsiders = [(server, token), (server, key), (dashboard, key)]
    with_archive = [answers(*outsider, ids) for outsider in outsiders]
    assert PRIVATE in dashboard.get(f"/api/memories/{ids[0]}", headers=token).text
    archive_path(home).unlink()
    assert [answers(*outsider, ids) for outsider in outsiders] == with_archive


def test_another_account_that_reaches_the_dashboard_gets_the_notes_but_not_the_archive(serve, home, db_path):
    session, _ = fill(home)
    dashboard, nobody = serve(is_dashboard=True), {"Authorization": ""}
    assert PRIVATE in dashboard.get(f"/api/dashboard/archive/items/{session}").text
    assert dashboard.get(f"/api/dashboard/archive/items/{session}", headers=nobody).status_code == 403
    assert dashboard.get("/api/dashboard/memories", headers=nobody).status_code == 200


def test_a_pin_shows_only_its_own_project(serve, home, db_path):
    ours, theirs = fill(home), fill(home, "blog")
    pinned = serve(MCP_API_NAMESPACE="shop", is_dashboard=True)
    found = call_tool(pinned, "memory_search", query=QUERY, within="all", namespace="blog")
    assert {hit["id"] for hit in found["results"]} == set(ours)
    assert [pinned.get(f"/api/memories/{id}").status_code for id in (*ours, *theirs)] == [200, 200, 404, 404]
    assert pinned.get("/api/memories/session-of-blog").status_code == 404


def test_a_pin_keeps_nothing_of_another_project(serve, home, db_path):
    theirs = fill(home, "blog")
    pinned = serve(MCP_API_NAMESPACE="shop", is_dashboard=True)
    assert pinned.post(f"/api/dashboard/archive/{theirs[0]}/keep").status_code == 404


def test_nothing_that_was_found_reaches_an_export_a_vault_a_webhook_or_a_backup(
    serve, home, db_path, courier, tmp_path
):
    ids = fill(home)
    client = serve(MCP_WEBHOOKS="1", MCP_RATELIMIT_DISABLED="1")
    call = client.runtime.call
    call("memory_webhook", {"action": "register", "url": URL})
    client.store("Lunch is at noon.")
    assert PRIVATE in str(call("memory_search", {"query": QUERY, "within": "all", "detail_level": "full"}))
    assert all(PRIVATE in str(call("memory_get", {"id": id})) for id in ids)
    call("memory_webhook", {"action": "dispatch"})
    call("memory_export_vault", {"vault_path": str(tmp_path / "vault")})
    assert cli.run(["backup", "--db", str(db_path), "--out", str(tmp_path / "copy.db")]) == 0

    export = str(call("memory_export", {}))
    routes = [client.get(one.path.format(id=ids[0])).text for one in (*REST, *DASHBOARD) if one.method == "GET"]
    files = {path: path.read_bytes().decode("latin-1") for path in tmp_path.rglob("*") if path.is_file()}
    assert "Lunch" in export
    assert {path.suffix for path, text in files.items() if "Lunch" in text} >= {".md", ".db"}
    assert len(courier.sent) == 1
    for text in (export, str(courier.sent), *routes, *files.values()):
        assert PRIVATE not in text
