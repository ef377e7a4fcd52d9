from memwell.operations.admin import api_keys
from memwell.records import EVERYTHING
from memwell.storage import api_keys as keys
from tests.http.serving import bearer, call_tool, refusal
from tests.support import memory_graph


def listed(client, headers=None, **parameters):
    return {item["id"] for item in client.get("/api/memories", headers=headers, params=parameters).json()["items"]}


def test_a_wrong_expired_or_revoked_token_looks_like_a_missing_one(client, clock):
    assert client.get("/api/stats").status_code == 200
    _, expired = client.key("shop", expires_at=client.runtime.now() + 1000)
    id, revoked = client.key("shop")
    assert [client.get("/api/stats", headers=one).status_code for one in (expired, revoked)] == [200, 200]
    clock.advance(seconds=1)
    client.revoke(id)
    wrong = [bearer("mcpm_" + "A" * 43), bearer(""), {"Authorization": "Basic YTpi"}, {"Authorization": b"Bearer \xff"}]
    for path in ("/api/stats", "/mcp"):
        answers = [client.get(path, headers=one | {"X-Request-Id": "same"}) for one in ({}, expired, revoked, *wrong)]
        assert refusal(answers[0]) == (401, "UNAUTHORIZED")
        assert len({(one.status_code, one.text, one.headers["WWW-Authenticate"]) for one in answers}) == 1


def test_a_key_is_held_to_its_namespaces_and_level_and_the_shared_token_is_not(serve):
    client = serve(MCP_AUTH_TOKEN="shared")
    shop, blog = client.store("Use pnpm", namespace="shop"), client.store("Use yarn", namespace="blog")
    hidden = [
        client.store("Salaries rise", namespace="shop", access_level="confidential"),
        client.store("Use npm", namespace="bank"),
        client.store("Be brief", scope="global"),
    ]
    _, key = client.key("shop", "blog")
    assert (listed(client, key), listed(client, key, namespace="blog")) == ({shop}, {blog})
    assert refusal(client.get("/api/memories?namespace=bank", headers=key)) == (403, "NAMESPACE_NOT_PERMITTED")
    assert "Namespace not permitted" in call_tool(client, "memory_list", key, namespace="bank")
    assert call_tool(client, "memory_get", key, id=blog)["memory"]["id"] == blog
    for id in hidden:
        for method in ("GET", "PATCH", "DELETE"):
            assert refusal(client.request(method, f"/api/memories/{id}", headers=key)) == (404, "NOT_FOUND")
    assert listed(client, bearer("shared")) == {shop, blog, *hidden}


def test_the_pin_replaces_any_namespace_and_a_key_overrides_it(serve):
    free, pinned = serve(), serve(MCP_API_NAMESPACE="shop")
    blog = free.store("Use yarn", namespace="blog")
    shop = call_tool(pinned, "memory_store", content="Use pnpm", namespace="blog")["memory"]["id"]
    assert listed(pinned, namespace="blog") == {shop}
    assert pinned.get(f"/api/memories/{blog}").status_code == 404
    assert listed(pinned, free.key("blog")[1]) == {blog}


def test_revoking_the_last_key_opens_only_what_may_be_open(serve):
    loopback, exposed = serve(), serve(MCP_BIND="0.0.0.0")
    optional = serve(MCP_BIND="0.0.0.0", MCP_AUTH_OPTIONAL="1")
    id, key = loopback.key("shop")
    assert [one.get("/api/stats").status_code for one in (loopback, exposed, optional)] == [401, 401, 401]
    loopback.revoke(id)
    assert refusal(exposed.get("/api/stats")) == (503, "AUTH_NOT_CONFIGURED")
    assert [one.get("/api/stats").status_code for one in (loopback, optional)] == [200, 200]
    assert refusal(loopback.get("/api/stats", headers=key)) == (401, "UNAUTHORIZED")


def test_use_is_noted_at_most_once_a_minute(client, clock):
    _, key = client.key("shop")
    start, noted = client.runtime.now(), []
    for seconds in (0, 59, 1):
        clock.advance(seconds=seconds)
        client.get("/api/stats", headers=key)
        noted.append(api_keys.list_keys(client.runtime.store().database)[0].last_used_at - start)
    assert noted == [0, 0, 60_000]


def test_a_key_made_elsewhere_works_by_the_hash_of_its_token(client):
    hashed = "918ae2f10131be289cec25906d3ead76c75ce16457f0ee62b846fea9e34da828"
    with client.runtime.store().database.write(EVERYTHING) as tx:
        keys.add(tx, keys.Key("imported", "ana", ("shop",), "internal", tx.now), hashed)
    assert client.get("/api/stats", headers=bearer("mcpm_" + "A" * 43)).status_code == 200


def test_a_key_of_mcp_memory_graph_still_works(db_path, serve):
    memory_graph.build(db_path, memory_graph.sample())
    client = serve()
    assert client.get("/api/memories").status_code == 401
    items = client.get("/api/memories", headers=bearer(memory_graph.TOKEN)).json()["items"]
    assert sorted(item["id"] for item in items) == ["edited", "kiln", "new", "part", "runbook"]
