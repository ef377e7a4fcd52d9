"""The queue of webhook deliveries, on both engines."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.http.serving import call_tool
from tests.support.server import PATIENCE, eventually
from tests.webhooks.network import PUBLIC, URL


@pytest.fixture
def client(serve):
    return serve(MCP_WEBHOOKS="1", MCP_WEBHOOK_DISPATCH_INTERVAL_MS="3600000")


def register(client, **fields):
    return call_tool(client, "memory_webhook", action="register", **{"url": URL} | fields)


def dispatch(client):
    """The counts that are not zero."""
    counts = client.runtime.call("memory_webhook", {"action": "dispatch"})["dispatch"]
    return {name: count for name, count in counts.items() if count and name != "attempted"}


def tally(client):
    return client.get("/api/health").json()["webhooks"]


def test_each_change_is_one_event_without_text(client, courier, clock):
    register(client)
    old = client.store("We deploy on Fridays", namespace="shop", scope="project", document_type="policy")
    client.patch(f"/api/memories/{old}", json={"title": "Deploys"})
    new = client.store("We never deploy on Fridays", namespace="shop", scope="project", supersedes=[old])
    call_tool(client, "memory_forget", id=new)
    client.delete(f"/api/memories/{new}")
    assert not courier.sent
    assert (dispatch(client), dispatch(client)) == ({"delivered": 6}, {})
    heard = [(sent.json["memory"]["id"], sent.json["event"].removeprefix("memory.")) for sent in courier.sent]
    assert [event for id, event in heard if id == old] == ["created", "updated", "superseded"]
    assert [event for id, event in heard if id == new] == ["created", "forgotten", "deleted"]
    about = {"id": old, "scope": "project", "namespace": "shop", "document_type": "policy", "access_level": "internal"}
    first = {"event": "memory.created", "memory": about | {"agent_id": None, "version": 1}, "timestamp": clock.iso()}
    assert (courier.sent[0].json, courier.sent[0].destination.addresses) == (first, [PUBLIC])


def test_a_target_hears_what_it_subscribed_to(client, courier):
    for name, wanted in {"events": "memory.deleted", "scope": "team", "namespace": "blog"}.items():
        register(client, url=f"{URL}/{name}", **{name: wanted})
    register(client, events="memory.created, memory.updated", scope="project", namespace="shop")
    client.store("Use pnpm", scope="project", namespace="shop")
    dispatch(client)
    assert [sent.destination.url for sent in courier.sent] == [URL]
    assert "`events`" in register(client, events="memory.made")
    assert "`scope`" in register(client, scope="planet")
    assert "`url`" in register(client, url="")


def test_retries_back_off_and_end_as_a_dead_letter(client, courier, clock):
    register(client)
    client.store("Use pnpm")
    for answer, wait in ((500, 30), (302, 60), (TimeoutError(), 120), (ConnectionError("refused"), 240), (404, 480)):
        courier.answer = answer
        assert dispatch(client) == {"failed": 1}
        clock.advance(seconds=wait - 1)
        assert dispatch(client) == {}
        clock.advance(seconds=1)
    assert dispatch(client) == {"dead": 1}
    clock.advance(days=30)
    assert (dispatch(client), tally(client)["dead"]) == ({}, 1)
    assert len({sent.headers["X-Memory-Delivery"] for sent in courier.sent}) == 1


def test_five_failures_pause_a_target_and_a_success_resets_it(client, courier, clock):
    register(client)
    call_tool(client, "memory_import", data=[{"content": f"Note {number}"} for number in range(7)])
    courier.answer = 503
    assert dispatch(client) == {"failed": 5}
    assert tally(client) == {"targets": 1, "circuit_open": 1, "pending": 7, "dead": 0}
    courier.answer = 204
    clock.advance(seconds=299)
    assert dispatch(client) == {}
    clock.advance(seconds=1)
    assert dispatch(client) == {"delivered": 7}
    (target,) = client.get("/api/webhooks").json()["targets"]
    assert (target["failure_count"], target["circuit_open_until"], target["last_delivery_at"]) == (0, None, clock.iso())


def test_a_receiver_that_is_gone_is_switched_off(client, courier):
    register(client)
    client.store("Use pnpm")
    client.store("Tabs are banned")
    courier.answer = 410
    assert dispatch(client) == {"dead": 1}
    client.store("Invoices go out monthly")
    assert tally(client) == {"targets": 1, "circuit_open": 0, "pending": 0, "dead": 2}


def test_a_name_that_turns_private_gets_nothing(client, courier):
    register(client)
    client.store("Use pnpm")
    courier.addresses = [PUBLIC, "10.0.0.1"]
    assert (dispatch(client), courier.sent) == ({"failed": 1}, [])


def test_a_stuck_receiver_holds_up_no_write_and_its_delivery_is_leased(serve, client, courier):
    released = threading.Event()
    courier.answer = lambda: 200 if released.wait(PATIENCE) else 500
    serve(MCP_WEBHOOKS="1", MCP_WEBHOOK_DISPATCH_INTERVAL_MS="10")
    register(client, events="memory.created")
    id = client.store("Use pnpm")
    try:
        eventually(lambda: courier.sent)
        assert client.patch(f"/api/memories/{id}", json={"title": "Tools"}).status_code == 200
        assert (dispatch(client), tally(client)["pending"]) == ({}, 1)
    finally:
        released.set()
    eventually(lambda: client.runtime.call("memory_health", {})["webhooks"]["pending"] == 0)
    assert len(courier.sent) == 1


def test_dispatches_that_wait_cannot_take_every_worker_thread(client, courier, db_path):
    released = threading.Event()
    courier.answer = lambda: 200 if released.wait(PATIENCE) else 500
    register(client)
    with ThreadPoolExecutor() as pool:
        try:
            for count in (1, 2):
                client.store(f"Note {count}")
                pool.submit(client.post, "/api/webhooks/dispatch")
                eventually(lambda count=count: len(courier.sent) == count)
            client.store("Use pnpm")
            third = client.post("/api/webhooks/dispatch").json()
        finally:
            released.set()
    assert (third["dispatch"]["attempted"], len(third["warnings"])) == (0, 1)
    assert dispatch(client) == {"delivered": 1}


def test_the_timer_survives_a_crash_and_sends_again_when_the_lease_ends(serve, courier, clock):
    client = serve(MCP_WEBHOOKS="1", MCP_WEBHOOK_DISPATCH_INTERVAL_MS="10")
    courier.answer = iter([RuntimeError("a fault"), 200]).__next__
    register(client)
    client.store("Use pnpm")
    eventually(lambda: courier.sent)
    clock.advance(seconds=60)
    eventually(lambda: len(courier.sent) == 2)
    assert courier.sent[0].headers["webhook-id"] == courier.sent[1].headers["webhook-id"]


def test_webhooks_are_off_by_default(serve, db_path):
    assert register(serve())["enabled"] is False
