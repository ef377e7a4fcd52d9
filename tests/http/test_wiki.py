import re
from html.parser import HTMLParser

from tests.http.serving import refusal

PUBLIC = {"namespace": "shop", "access_level": "public"}


def elements(html):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


def test_only_live_public_memories_show_on_any_route(serve, clock):
    client = serve(MCP_AUTH_TOKEN="shared", MCP_RATELIMIT_DISABLED="1")
    kinds = {
        "internal": {"access_level": "internal"},
        "foreign": {"namespace": "blog"},
        "personal": {"scope": "user"},
        "expired": {"expires_at": "2026-03-02T10:00:00Z"},
        "forgotten": {},
    }
    hidden = [client.store(f"Deploys are {name}", title=f"Hidden {name}", **PUBLIC | kinds[name]) for name in kinds]
    target = client.store("Deploys go out on Fridays", title="Schedule", **PUBLIC)
    wikilinks = " ".join(f"[[Hidden {name}]]" for name in kinds)
    source = client.store(f"Deploys follow the [[Schedule]]. {wikilinks}", title="Guide", **PUBLIC)
    client.runtime.call("memory_forget", {"id": hidden[-1]})
    clock.advance(hours=2)
    client.runtime.call("memory_graph", {})

    for path in ("", "/", "/search?q=deploys", "/graph"):
        assert set(re.findall(r"[0-9a-f-]{36}", client.get(f"/publish/shop{path}").text)) == {source, target}
    for id, other in ((source, target), (target, source)):
        assert set(re.findall(r"[0-9a-f-]{36}", client.get(f"/publish/shop/page/{id}").text)) == {other}
    for id in (*hidden, "unknown"):
        missing = client.get(f"/publish/shop/page/{id}")
        assert (missing.status_code, missing.json()) == (404, {"error": "not_found"})
    assert {item["access_count"] for item in client.runtime.call("memory_list", {})["items"]} == {0}


def test_the_levels_are_a_list_and_a_pin_hides_other_namespaces(serve):
    client = serve(MCP_PUBLISH_ACCESS_LEVELS="internal")
    client.store("For everyone", **PUBLIC)
    internal = client.store("For staff", namespace="shop")
    assert [node["id"] for node in client.get("/publish/shop/graph").json()["nodes"]] == [internal]
    assert serve(MCP_API_NAMESPACE="blog").get("/publish/shop").status_code == 404


def test_markdown_is_rendered_and_all_user_text_is_inert(client, db_path):
    markup = '"><script>alert(1)</script><img src=x onerror=alert(1)>'
    content = f"{markup}\n\n**bold** [a](javascript:alert(1)) [b](&#106;avascript:x) <data:text/html,x>\n\n"
    id = client.store(
        content + "![c](https://example.com/c.png)", title=markup, namespace="<b>/", access_level="public"
    )
    index, page = (elements(client.get(f"/publish/%3Cb%3E%2F{path}").text) for path in ("", f"/page/{id}"))
    assert ("a", {"href": f"/publish/%3Cb%3E%2F/page/{id}"}) in index
    assert ("strong", {}) in page
    for tag, attributes in index + page:
        assert tag not in ("script", "img", "b")
        assert attributes.get("href", "/").startswith(("/", "https://")) or attributes == {
            "rel": "icon",
            "href": "data:,",
        }


def test_a_secret_that_was_stored_is_masked(serve, db_path):
    client, secret = serve(MCP_REDACT_MODE="off"), "ghp_" + "a1B2c3" * 6
    id = client.store(f"The deploy token is {secret}", **PUBLIC)
    for path in ("", f"/page/{id}", "/search?q=deploy", "/graph"):
        text = client.get(f"/publish/shop{path}").text
        assert "deploy token" in text
        assert secret[:12] not in text


def test_the_limits_of_search(client, db_path):
    assert client.get("/publish/shop/search?q=%20").json() == {"results": [], "total": 0}
    assert refusal(client.get("/publish/shop/search", params={"q": "a" * 513})) == (400, "INVALID_INPUT")
