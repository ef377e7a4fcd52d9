"""The dashboard's own routes."""

import subprocess
import sys

import httpx2
import pytest

from tests.http.serving import refusal
from tests.support.server import PATIENCE, eventually, posix_only


@pytest.fixture
def get(client):
    return lambda path, **query: client.get(f"/api/dashboard/{path}", params=query).raise_for_status().json()


@pytest.fixture
def post(client):
    return lambda id, action, **body: client.post(f"/api/dashboard/memories/{id}/{action}", json=body)


def test_looking_counts_as_no_access_and_leaves_no_knowledge_gap(client, get):
    id = client.store("Deployments go out on Tuesdays.")
    for query in ("deployments", "zebra", "zebra"):
        get("search", q=query)
    assert get(f"memories/{id}")["card"]["access_count"] == get("memories")["items"][0]["access_count"] == 0
    assert get("review")["gaps"] == []


@pytest.mark.parametrize(
    ("query", "words"), [("deploy on tuesday", ["Deploys", "Tuesdays"]), ("缓存", ["缓存"]), ("release day", [])]
)
def test_the_matched_words_are_marked(client, get, query, words):
    text = "Deploys 🙂 go out on Tuesdays, 先清缓存。"
    client.store(text)
    passage = get("search", q=query)["results"][0]["passage"]
    assert "".join(piece["text"] for piece in passage) == text
    assert [piece["text"] for piece in passage if piece["is_match"]] == words


def test_suggestions_complete_and_correct_from_live_memories(client, get, post):
    client.store("The database migrations run nightly.")
    post(client.store("Datadog pages the rota."), "forget")
    assert get("search", q="data")["suggestions"] == ["database"]
    assert get("search", q="databse migra")["suggestions"] == ["database migrations"]
    assert get("search", q="nightly migratoins ")["suggestions"] == ["nightly migrations"]
    assert get("search", q="database")["suggestions"] == []


def test_suggestions_leave_correct_words_alone(client, get):
    client.store("The theme of the portal: refunds are refused on port 8081 while the listener charges the cluster.")
    for typed in ("refunds", "refund the", "which port", "changes ", "linter ", "port 8080 ", "there refunds"):
        assert get("search", q=typed)["suggestions"] == [], typed
    assert get("search", q="changes to the clsuter ")["suggestions"] == ["changes to the cluster"]


def test_tags_are_completed_from_the_live_memories_of_a_namespace(client, get, post):
    for text, namespace, tags in [("A", "shop", ["db", "deploys"]), ("B", "shop", ["deploys"]), ("C", "blog", ["dns"])]:
        client.store(text, namespace=namespace, tags=tags)
    post(client.store("D", namespace="shop", tags=["docker"]), "forget")
    assert get("tags", namespace="shop", start="D")["tags"] == ["deploys", "db"]
    assert get("tags", start="dn")["tags"] == ["dns"]


@pytest.mark.parametrize("text", ["We send the second invoice.", "We send retryEverySecond.", "We send per_second."])
def test_two_swapped_letters_are_corrected(client, get, text):
    client.store(text)
    assert [get("search", q=typed)["suggestions"][:1] for typed in ("secnod", "secodn")] == [["second"]] * 2


@pytest.mark.parametrize(("keep", "live"), [("new", [1]), ("old", [0]), ("both", [1, 0])])
def test_a_conflict_is_settled(client, get, post, keep, live):
    ids = [client.store(f"The pool size is {size}.") for size in (20, 50)]
    (conflict,) = get("review")["conflicts"]
    assert [conflict[side]["id"] for side in ("earlier", "later")] == ids

    retired = post(ids[1], "settle", earlier_id=ids[0], keep=keep).json()["retired"]

    assert [item["id"] for item in get("memories")["items"]] == [ids[place] for place in live]
    assert (get("overview")["attention"]["conflicts"], get("review")["duplicates"]) == (0, [])
    if retired:
        assert [item["state"] for item in get("memories", state="retired")["items"]] == ["superseded"]
        assert get(f"memories/{retired}")["replaced_by"][0]["id"] == ids[live[0]]
        assert refusal(post(ids[1], "settle", earlier_id=ids[0], keep="both")) == (409, "VERSION_CONFLICT")
        post(retired, "restore")
        assert get(f"memories/{retired}")["replaced_by"] == get(f"memories/{ids[live[0]]}")["replaces"] == []


@pytest.mark.parametrize("action", ["settle", "settle_as_earlier", "revert", "confirm", "forget", "restore"])
def test_an_action_on_a_version_that_is_gone_is_refused_with_what_changed(client, get, post, action):
    id, other = client.store("The pool size is 20."), client.store("The pool size is 50.")
    client.patch(f"/api/memories/{id}", json={"content": "The pool size is 80.", "tags": ["db"]}).raise_for_status()
    if action == "settle_as_earlier":
        answer = post(other, "settle", earlier_id=id, keep="new", expected_version=1, earlier_version=1)
    else:
        more = {"settle": {"earlier_id": other, "keep": "old"}, "revert": {"version": 1}}.get(action, {})
        answer = post(id, action, expected_version=1, **more)
    assert refusal(answer) == (409, "VERSION_CONFLICT")
    assert answer.json()["changes"] == {
        "content": {"from": "The pool size is 20.", "to": "The pool size is 80."},
        "tags": {"from": [], "to": ["db"]},
    }
    assert {item["id"]: item["version"] for item in get("memories")["items"]} == {id: 2, other: 1}


def test_a_restored_version_names_its_editor_and_fields(client, get, post):
    id = client.store("Deploys go out on Tuesdays.", author="Dana", tags=["old"])
    client.patch(f"/api/memories/{id}", json={"tags": ["new"]}).raise_for_status()
    restored = post(id, "revert", version=1, expected_version=2).json()["memory"]
    assert (restored["author"], restored["tags"]) == ("Dana", ["old"])
    edits = [(one["changed_by"], one["changed_fields"]) for one in get(f"memories/{id}")["versions"]]
    assert edits == [("web-dashboard", ["tags"])] * 2


def test_keeping_the_new_hands_on_the_ties(client, get, post):
    ties = {"files": ["db/pool.py"], "trigger": "git push*", "hold": True}
    old, new = client.store("The pool size is 20.", **ties), client.store("The pool size is 50.")
    assert post(new, "settle", earlier_id=old, keep="new").json()["retired"] == old
    heir = get(f"memories/{new}")["memory"]
    assert {name: heir[name] for name in ties} == ties


def test_growth_ends_at_the_present_total_and_lists_hold_only_openings(client, get, clock):
    for number in range(3):
        client.store(f"Note {number}. " + "word " * 200, namespace="shop")
        clock.advance(days=number)
    overview = get("overview")
    assert overview["growth"] == [{"day": "2026-03-02", "total": 2}, {"day": "2026-03-03", "total": 3}]
    assert [len(item["opening"]) for item in overview["latest"]] == [201] * 3
    assert get("choices")["namespaces"] == ["shop"]
    assert (len(get("graph", limit=2)["nodes"]), get("graph", limit=2)["total"]) == (2, 3)


def test_the_pages_need_no_token_and_only_the_bundle_is_served(db_path, serve):
    client = serve(MCP_AUTH_TOKEN="hush-hush")
    assert "<script" in client.get("/memory/any").text
    assert client.get("/api/dashboard/overview").status_code == 401
    assert client.get("/assets/..%2Fdashboard.py").status_code == 404


@posix_only
def test_ui_serves_on_loopback_and_opens_the_browser(db_path, tmp_path, monkeypatch):
    opened, browser = tmp_path / "opened", tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > "{opened}.new" && mv "{opened}.new" "{opened}"\n')
    browser.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(browser))
    with subprocess.Popen([sys.executable, "-m", "memwell", "ui", "--db", db_path], stderr=subprocess.PIPE) as server:
        try:
            eventually(opened.exists)
            url = opened.read_text().strip()
            assert url.startswith("http://127.0.0.1:")
            assert httpx2.get(url, trust_env=False, timeout=PATIENCE).status_code == 200
        finally:
            server.terminate()
        assert server.stderr.read().decode().startswith(f"The dashboard is at {url}\nCtrl+C stops it.\n")
