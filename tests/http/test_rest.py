from urllib.parse import quote

from tests.http.serving import call_tool, refusal
from tests.webhooks.network import URL


def test_reading_gives_what_the_tools_give(client):
    deploys = client.store("Deploys go out on Fridays", tags=["ops", "release"], importance_score=0.9)
    linked = client.store("Releases are deployed at the end of the week", importance_score=0.1)
    for path, tool, arguments in (
        ("/api/memories?limit=1&sort_order=asc&scope=", "memory_list", {"limit": 1, "sort_order": "asc"}),
        ("/api/insights", "memory_insights", {}),
        (f"/api/memories/{deploys}/versions", "memory_versions", {"id": deploys}),
    ):
        assert client.get(path).json() == call_tool(client, tool, **arguments)
    assert client.get("/api/stats").json()["total_memories"] == 2
    assert client.get("/api/health").json()["knowledge_gaps"] == []
    assert [hit["id"] for hit in client.get("/api/search?q=deploy&tags=ops, release").json()["results"]] == [deploys]
    (related,) = client.get(f"/api/memories/{deploys}/related").json()["related"]
    assert related["memory"]["id"] == linked
    assert [node["id"] for node in client.get("/api/graph?refresh=1").json()["nodes"]] == [deploys, linked]
    assert client.get("/api/graph?min_importance=0.5").json()["total"] == 1
    manifest = client.get("/api/manifest").json()
    assert [len(entry["hash"]) for entry in manifest["entries"]] == [64, 64]
    assert len(manifest["memories_merkle_root"]) == 64
    assert client.get("/api/manifest?limit=1").json()["store_merkle_root"] == manifest["store_merkle_root"]
    assert client.get("/api/search?q=deploy&access_level=public").json()["results"] == []
    (hit,) = client.get("/api/search?q=Fridays&search_mode=keyword").json()["results"]
    assert hit["match_type"] == "keyword"


def test_editing_and_deleting(client):
    path = f"/api/memories/{client.store('Pool size is 20', namespace='shop', expires_at='2030-01-01')}"
    edited = client.patch(path, json={"content": "Pool size is 200", "expected_version": 1}).json()["memory"]
    assert (edited["content"], edited["version"], edited["expires_at"][:4]) == ("Pool size is 200", 2, "2030")
    assert refusal(client.patch(path, json={"title": "Late", "expected_version": 1})) == (409, "VERSION_CONFLICT")
    _, key = client.key("shop")
    client.headers.update(key)
    assert client.patch(path, json={"title": "Pool", "expires_at": None}).json()["memory"]["expires_at"] is None
    assert [old["changed_by"] for old in client.get(f"{path}/versions").json()["history"]] == ["ana", "web-dashboard"]
    assert refusal(client.delete(f"{path}?dry_run=1")) == (400, "INVALID_INPUT")
    assert client.delete(path).json()["deleted"] == 1
    assert refusal(client.delete(path)) == (404, "NOT_FOUND")


def test_a_bad_parameter_is_named(client):
    for path, field in {
        "/api/search": "q",
        "/api/search?q=a&date_from=last week": "date_from",
        "/api/memories?limit=101": "limit",
        "/api/memories?offset=100001": "offset",
        "/api/graph?min_importance=nan": "min_importance",
    }.items():
        refused = client.get(path)
        assert refusal(refused) == (400, "INVALID_INPUT")
        assert list(refused.json()["issues"]["fieldErrors"]) == [field]


def test_odd_text_in_any_parameter_is_never_a_5xx(serve):
    client = serve(MCP_RATELIMIT_DISABLED="1", MCP_WEBHOOKS="1")
    id = client.store("Deploys go out on Fridays")
    paths = client.get("/openapi.json").json()["paths"]
    assert sum(map(len, paths.values())) >= 16
    for text in ("a\0b", "'\"%_\\/*", "9" * 30):
        for path, methods in paths.items():
            for method, described in methods.items():
                body = described.get("requestBody", {}).get("content", {}).get("application/json", {})
                for name in body.get("schema", {}).get("properties", ()):
                    sent = client.request(method, path.format(id=id), json={"url": URL, name: text})
                    assert sent.status_code < 500, (method, path, name, text)
                for name in (parameter["name"] for parameter in described["parameters"]):
                    url = path.format(id=quote(text, safe="") if name == "id" else id)
                    query = {} if name == "id" else {"q": "deploys", name: text}
                    assert client.request(method, url, params=query).status_code < 500, (method, path, name, text)
        for path in ("/publish/{}", "/publish/{}/search?q=a", "/publish/a/page/{}", "/publish/a/search?q={}"):
            assert client.get(path.format(quote(text, safe=""))).status_code < 500, (path, text)


def test_a_key_manages_and_hears_only_its_own_webhooks(serve, courier):
    client = serve(MCP_WEBHOOKS="1", MCP_WEBHOOK_DISPATCH_INTERVAL_MS="3600000")
    client.post("/api/webhooks", json={"url": f"{URL}/owner"})
    (_, shop), (_, blog) = client.key("shop"), client.key("blog")
    assert refusal(client.post("/api/webhooks", json={"url": "http://localhost/"}, headers=shop))[0] == 400
    target = client.post("/api/webhooks", json={"url": URL, "secret": "hush"}, headers=shop).json()["target"]
    assert (target["namespace"], target["has_secret"]) == ("shop", True)
    assert "hush" not in str(target)
    assert [client.get("/api/webhooks", headers=key).json()["targets"] for key in (shop, blog)] == [[target], []]
    _, higher = client.key("shop", ceiling="restricted")
    call_tool(client, "memory_store", higher, content="Salaries rise", access_level="restricted")
    call_tool(client, "memory_store", blog, content="Use yarn")
    id = call_tool(client, "memory_store", shop, content="Use pnpm")["memory"]["id"]
    assert client.post("/api/webhooks/dispatch", headers=blog).json()["dispatch"]["attempted"] == 0
    assert client.runtime.call("memory_webhook", {"action": "dispatch"})["dispatch"]["attempted"] == 1
    assert [(sent.destination.url, sent.json["memory"]["id"]) for sent in courier.sent] == [(URL, id)]
    path = f"/api/webhooks/{target['id']}"
    assert [client.delete(path, headers=key).json()["deleted"] for key in (blog, shop)] == [False, True]


def test_a_search_favours_the_notes_of_the_files_at_hand(client):
    ids = {name: client.store(f"The {name} call is retried.", files=[f"api/{name}.py"]) for name in ("mail", "pay")}
    for name, id in ids.items():
        found = client.get(f"/api/search?q=retried call&files=README.md,/home/ana/shop/api/{name}.py").json()
        assert found["results"][0]["id"] == id
