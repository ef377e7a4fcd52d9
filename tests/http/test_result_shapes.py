"""The routes answer in the shapes that they declare, and the dashboard's types follow those shapes."""

from jsonschema import Draft202012Validator

from memwell.http.endpoints import DASHBOARD, REST
from memwell.http.openapi import result_schemas
from memwell.operations.upkeep.inbox import list_cases
from memwell.text.times import DAY
from tests.support.archive import MARCH, add_session
from tests.support.reference import typescript
from tests.webhooks.network import URL


def test_the_dashboards_types_are_up_to_date():
    assert typescript.FILE.read_text(encoding="utf-8") == typescript.current(), "Run `make docs`."


def test_every_route_answers_in_its_declared_shape_with_no_other_key(serve, home):
    client = serve(MCP_WEBHOOKS="1", MCP_RATELIMIT_DISABLED="1", is_dashboard=True)
    endpoints = [*REST, *DASHBOARD]
    schemas, shapes = result_schemas(endpoints)
    closed = {name: {**shape, "additionalProperties": False} for name, shape in shapes.items()}
    unchecked = {(one.method, one.path): schema for one, schema in zip(endpoints, schemas, strict=True)}

    def check(method, path, id=None, **arguments):
        where = "params" if method in ("GET", "DELETE") else "json"
        answer = client.request(method, path.format(id=id), **{where: arguments}).raise_for_status().json()
        Draft202012Validator({**unchecked.pop((method, path)), "components": {"schemas": closed}}).validate(answer)

    id = client.store("Deployments go out on Tuesdays.")
    other = client.store("The database is backed up every night.")
    client.store("The API listens on port 8080.")
    client.store("The API listens on port 9090.")
    check("POST", "/api/webhooks", url=URL)
    check("PATCH", "/api/memories/{id}", id, content="Deployments go out on Tuesdays at noon.")
    check("GET", "/api/search", q="deployments")
    check("GET", "/api/dashboard/search", q="deployments")
    check("GET", "/api/dashboard/memories/{id}/diff", id, **{"from": 1, "to": 2})
    (hit,) = add_session(home, home, "read", [("user", "Why is the build slow?")])
    check("GET", "/api/dashboard/archive/items/{id}", hit)
    for method, path in list(unchecked):
        if method == "GET":
            check(method, path, id)
    case = client.runtime.run(list_cases, {"kind": "conflict"})["items"][0]
    check("POST", "/api/dashboard/cases/{id}/settle", case["id"], keep="both")
    check("POST", "/api/dashboard/memories", note={"content": "Builds are cached."}, scope="global")
    check("POST", "/api/dashboard/memories/{id}/edit", other, note={"title": "Backups"})
    check("POST", "/api/dashboard/recalls/try", text="When do deployments go out?")
    check("POST", "/api/dashboard/bulk", change="pin", ids=[id])
    action = client.post("/api/dashboard/bulk", json={"change": "mute", "ids": [id]}).json()["action"]
    check("POST", "/api/dashboard/actions/{id}/undo", action)
    check("POST", "/api/webhooks/dispatch")
    check("DELETE", "/api/webhooks/{id}", client.get("/api/webhooks").json()["targets"][0]["id"])
    check("POST", "/api/dashboard/memories/{id}/revert", id, version=1)
    check("POST", "/api/dashboard/memories/{id}/settle", id, earlier_id=other, keep="both")
    for action in ("confirm", "unhelpful", "helpful", "mute", "forget", "restore"):
        check("POST", f"/api/dashboard/memories/{{id}}/{action}", id)
    for day, turn in enumerate(["no, use pnpm, not npm"] * 3 + ["Don't add comments."] * 3):
        (said,) = add_session(
            home, home, f"day-{day}", [("user", turn), ("agent", f"Done {day}.")], time=MARCH + day * DAY
        )
    check("POST", "/api/dashboard/archive/{id}/keep", said)
    first, second = client.get("/api/dashboard/corrections").json()["items"]
    check("POST", "/api/dashboard/corrections/{id}/accept", first["id"])
    check("POST", "/api/dashboard/corrections/{id}/dismiss", second["id"])
    check("POST", "/api/dashboard/archive/forget", session="day-0")
    check("DELETE", "/api/memories/{id}", id)
    assert list(unchecked) == []
