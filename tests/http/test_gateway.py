"""What every request passes through. The engine makes no difference here."""

import pytest

from tests.http.serving import MCP_HEADERS, bearer, call_tool, refusal

pytestmark = pytest.mark.usefixtures("db_path")

APP = "https://app.example.com"


def test_a_request_id_is_echoed_only_if_it_is_plain(client):
    assert client.get("/live", headers={"X-Request-Id": "a_B-1"}).headers["X-Request-Id"] == "a_B-1"
    for given in ("a b", "x" * 65, ""):
        assert len(client.get("/live", headers={"X-Request-Id": given}).headers["X-Request-Id"]) == 32


def test_a_loopback_server_answers_only_to_its_own_and_listed_names(serve):
    client = serve(MCP_ALLOWED_ORIGINS=APP)
    for host in ("localhost:3100", "127.0.0.1", "[::1]:3100", "LOCALHOST", "app.example.com"):
        assert client.get("/live", headers={"Host": host}).status_code == 200
    for host in ("other.example.com", "localhost.example.com", "other.example.com@localhost", "[::1", ""):
        for path in ("/live", "/api/stats", "/mcp", "/publish/shop"):
            assert refusal(client.get(path, headers={"Host": host})) == (403, "BAD_HOST")


@pytest.mark.parametrize("bind", ["127.0.0.1", "0.0.0.0"])
def test_only_our_own_and_listed_origins_pass_and_only_listed_ones_get_cors(serve, bind):
    client = serve(MCP_ALLOWED_ORIGINS=APP, MCP_BIND=bind)
    for origin in ("https://other.example.com", "null", "http://localhost:9", f"{APP}.example.org"):
        assert refusal(client.get("/live", headers={"Origin": origin})) == (403, "BAD_ORIGIN")
    own = client.get("/live", headers={"Origin": "http://localhost"})
    assert (own.status_code, own.headers["Vary"]) == (200, "Origin")
    assert "Access-Control-Allow-Origin" not in own.headers
    asked = client.options("/api/stats", headers={"Origin": APP})
    assert (asked.status_code, asked.headers["Access-Control-Allow-Origin"]) == (204, APP)
    assert "PATCH" in asked.headers["Access-Control-Allow-Methods"]


def test_security_headers_are_on_errors_too_and_follow_the_settings(serve):
    headers = serve().get("/nowhere").headers
    assert (headers["X-Frame-Options"], headers["X-Content-Type-Options"]) == ("DENY", "nosniff")
    assert "default-src 'self'" in headers["Content-Security-Policy"]
    assert "Strict-Transport-Security" not in headers
    headers = serve(MCP_BIND="0.0.0.0", MCP_HSTS_MAX_AGE="60", MCP_CSP_EXTRA_CONNECT=APP).get("/live").headers
    assert headers["Strict-Transport-Security"] == "max-age=60; includeSubDomains"
    assert f"connect-src 'self' {APP};" in headers["Content-Security-Policy"]
    headers = serve(MCP_BIND="0.0.0.0", MCP_HSTS_DISABLED="1", MCP_CSP_DISABLED="1").get("/live").headers
    assert not {"strict-transport-security", "content-security-policy"} & set(headers)


def test_the_rate_limit_comes_before_authentication_and_spares_probes_and_the_wiki(serve):
    client = serve(MCP_RATELIMIT_CAPACITY="2", MCP_RATELIMIT_REFILL_PER_SEC="0.001", MCP_AUTH_TOKEN="shared")
    assert [client.get(path).headers["X-RateLimit-Remaining"] for path in ("/api/stats", "/mcp")] == ["1", "0"]
    limited = client.get("/api/stats", headers=bearer("shared") | {"X-Forwarded-For": "192.0.2.1"})
    assert refusal(limited) == (429, "RATE_LIMITED")
    assert limited.json()["retry_after_seconds"] == int(limited.headers["Retry-After"]) >= 1
    assert client.get("/health").status_code == 200
    assert client.get("/publish/shop").headers["X-RateLimit-Remaining"] == "14"


def test_a_trusted_header_names_the_client_by_its_last_entry(serve):
    client = serve(MCP_RATELIMIT_CAPACITY="1", MCP_RATELIMIT_REFILL_PER_SEC="0.001", MCP_TRUSTED_IP_HEADER="X-Client")
    told = ("192.0.2.1", "192.0.2.2", "192.0.2.3, 192.0.2.1")
    assert [client.get("/api/stats", headers={"X-Client": one}).status_code for one in told] == [200, 200, 429]


def test_a_body_past_the_limit_is_refused_with_or_without_a_length(serve):
    client = serve(MCP_BODY_LIMIT="1kb")
    for method, path in (("PATCH", "/api/memories/x"), ("POST", "/mcp")):
        for body in (b" " * 2000, iter([b" " * 600] * 3)):
            assert refusal(client.request(method, path, content=body)) == (413, "PAYLOAD_TOO_LARGE")


def test_a_bad_body_is_a_400(client):
    path = f"/api/memories/{client.store('Deploys go out on Fridays')}"
    codes = {
        b"{": "INVALID_JSON",
        b"\xff{": "INVALID_JSON",
        b"[" * 100_000: "INVALID_JSON",
        b"[]": "BAD_REQUEST",
        b'{"metadata":' + b'{"a":' * 300 + b"1" + b"}" * 301: "INVALID_INPUT",
        b'{"metadata":{"a":NaN}}': "INVALID_INPUT",
    }
    for body, code in codes.items():
        assert refusal(client.patch(path, content=body)) == (400, code)
        over_mcp = client.post("/mcp", content=body, headers=MCP_HEADERS)
        assert (over_mcp.status_code, over_mcp.json()["jsonrpc"]) == (400, "2.0")
    assert client.get(path).json()["memory"]["version"] == 1


def test_unknown_paths_and_methods_and_crashes_have_the_same_shape(client, monkeypatch, capsys):
    assert refusal(client.get("/api/nowhere")) == (404, "NOT_FOUND")
    assert refusal(client.post("/api/memories", json={})) == (405, "METHOD_NOT_ALLOWED")
    monkeypatch.setattr(client.runtime, "run", lambda *_: 1 / 0)
    crashed = client.get("/api/stats")
    assert refusal(crashed) == (500, "INTERNAL")
    assert "ZeroDivisionError" not in crashed.text
    assert "ZeroDivisionError" in capsys.readouterr().err


def test_probes_need_no_token(serve):
    client = serve(MCP_AUTH_TOKEN="shared", MCP_HEALTH_REQUIRE_EMBEDDER="1")
    assert client.get("/live").json()["status"] == "ok"
    assert client.get("/ready").json() == {"status": "ready", "embedder_ok": True}
    assert client.get("/health").json().items() >= {"status": "ok", "db_ok": True, "embedder_ok": True}.items()
    assert refusal(client.get("/metrics")) == (404, "NOT_FOUND")


def test_without_its_model_a_server_is_healthy_but_not_ready(serve, tmp_path):
    client = serve(MCP_MEMORY_MODEL=str(tmp_path))
    assert (client.get("/health").status_code, client.get("/ready").status_code) == (200, 503)
    assert serve(MCP_MEMORY_MODEL=str(tmp_path), MCP_HEALTH_REQUIRE_EMBEDDER="1").get("/health").status_code == 503


def test_metrics_take_only_the_shared_token_and_hold_nothing_that_a_client_chose(serve):
    client = serve(MCP_AUTH_TOKEN="shared", MCP_METRICS_ENABLED="1")
    _, key = client.key("shop")
    call_tool(client, "memory_stats", key)
    call_tool(client, "memory_get", key)
    client.get("/api/memories/chosen", headers=key)
    client.request("CHOSEN", "/chosen")
    assert refusal(client.get("/metrics", headers=key)) == (401, "UNAUTHORIZED")
    text = client.get("/metrics", headers=bearer("shared")).text
    assert 'mcp_tool_calls_total{outcome="ok",tool="memory_stats"} 1.0' in text
    assert 'mcp_tool_calls_total{outcome="error",tool="memory_get"} 1.0' in text
    assert 'api_requests_total{method="GET",route="/api/memories/{id}",status="4xx"} 1.0' in text
    assert "chosen" not in text.lower()


@pytest.mark.parametrize("half", [rb"\ud83d", rb"\uDE00", b"\xed\xa0\xbd"])
def test_half_a_character_is_mended_over_rest_and_mcp(client, half):
    first, second = client.store("Deploys go out on Fridays"), client.store("Invoices are sent monthly")
    title = rb'"title":"a%bb \\ud83d \ud83d\ude00"' % half
    client.patch(f"/api/memories/{first}", content=b"{%b}" % title)
    params = b'{"name":"memory_update","arguments":{"id":"%b",%b}}' % (second.encode(), title)
    client.post(
        "/mcp", content=b'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":%b}' % params, headers=MCP_HEADERS
    )
    for id in (first, second):
        assert call_tool(client, "memory_get", id=id)["memory"]["title"] == "a\ufffdb \\ud83d 😀"
