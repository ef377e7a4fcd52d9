"""Slow clients are closed, what is held is bounded, and callers take turns. Nothing here is judged by its speed."""

import asyncio
import http.client
import json
import select
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

import pytest
import uvicorn

from memwell.http import connections, weights
from memwell.http.scheduling import Scheduler, Weight
from memwell.inference import priority
from memwell.operations.all_tools import TOOLS
from tests.http.serving import call_tool
from tests.support.server import PATIENCE, eventually


@pytest.fixture
def listening(serve):
    """Put the app on a port of loopback. It gives the app's own client, and a way to connect and send."""

    def start(**variables):
        client = serve(**variables)
        protocol = connections.protocol(client.runtime.settings.http())
        server = uvicorn.Server(uvicorn.Config(client.app, http=protocol, ws="none", lifespan="off", log_config=None))
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)

        def connect(data=b""):
            connection = stack.enter_context(socket.create_connection(listener.getsockname(), PATIENCE))
            connection.sendall(data)
            return connection

        connect.open = server.server_state.connections
        return client, connect

    with ExitStack() as stack:
        yield start


def head(path, key=None, length=0, method="GET", **more):
    fields = {"Host": "localhost", "Content-Length": length, **(key or {}), **more}
    return "".join([f"{method} {path} HTTP/1.1\r\n", *(f"{k}: {v}\r\n" for k, v in fields.items()), "\r\n"]).encode()


def answer(connection):
    """The status, and the code if it is an error."""
    with closing(http.client.HTTPResponse(connection)) as response:
        response.begin()
        return response.status, json.loads(response.read()).get("code")


def trickle(connection):
    while not select.select([connection], [], [], 0.05)[0]:
        connection.sendall(b"a")


def test_stalled_and_trickling_clients_are_closed_but_a_slow_upload_gets_through(listening):
    client, connect = listening(MCP_CLIENT_TIMEOUT_SECONDS="0.6")
    unfinished = b"GET /live HTTP/1.1\r\nHost: localhost\r\nX-More: "
    stalled = [connect(), connect(unfinished), connect(head("/api/stats", length=500_000) + b" " * 400_000)]
    trickling = [connect(unfinished), connect(head("/api/stats", length=5000))]
    answered = connect(head("/live", length=5000))
    assert answer(answered) == (200, None)
    with ThreadPoolExecutor() as pool:
        pool.map(trickle, [*trickling, answered])
        honest = connect(head("/api/stats", length=30 * 10_000))
        for _ in range(30):
            honest.sendall(b" " * 10_000)
            time.sleep(0.04)
        assert answer(honest) == (200, None)
    assert {answer(connection) for connection in stalled + trickling} == {(408, "REQUEST_TIMEOUT")}
    eventually(lambda: not connect.open)
    assert client.get("/health").json()["db_ok"]


@pytest.mark.parametrize("timeout", ["0.5", "600"])
def test_an_unread_answer_counts_against_its_key_until_it_is_dropped(listening, monkeypatch, timeout):
    client, connect = listening(MCP_CLIENT_TIMEOUT_SECONDS=timeout, MCP_BUFFER_LIMIT="1mb", MCP_BODY_LIMIT="256kb")
    (_, ana), (_, ben) = client.key("shop"), client.key("bank")
    monkeypatch.setattr(client.runtime, "run", lambda _, asked, __: {"text": "a" * int(asked.get("size", 1))})
    deaf = connect(head("/api/stats?size=16000000", ana))
    assert deaf.recv(12) == b"HTTP/1.1 200"
    if timeout == "600":
        assert answer(connect(head("/api/stats", ana))) == (429, "RATE_LIMITED")
        assert answer(connect(head("/api/stats", ben))) == (200, None)
    else:
        eventually(lambda: not connect.open)
        assert answer(connect(head("/api/stats?size=3000000", ana))) == (200, None)


def test_one_key_cannot_use_up_the_room_of_others(listening):
    client, connect = listening(MCP_BUFFER_LIMIT="400kb", MCP_BODY_LIMIT="100kb", MCP_MAX_CONNECTIONS="12")
    keys = [client.key(f"team-{number}")[1] for number in range(5)]

    def begin(key, length):
        connection = connect(head("/api/stats", key, length, Expect="100-continue"))
        assert connection.recv(100).startswith(b"HTTP/1.1 100")
        return connection

    first = begin(keys[0], 100_000)
    assert answer(connect(head("/api/stats", keys[0], 100_000))) == (429, "RATE_LIMITED")
    for key in keys[1:4]:
        begin(key, 100_000)
    assert answer(connect(head("/api/stats", keys[4], 100_000))) == (503, "UNAVAILABLE")
    assert answer(connect(head("/api/stats", keys[4]))) == (200, None)
    first.sendall(b" " * 100_000)
    assert answer(first) == (200, None)
    begin(keys[4], 100_000)

    for key in (keys[1], keys[1]):
        begin(key, 10)
    assert answer(connect(head("/api/stats", keys[1]))) == (429, "RATE_LIMITED")

    # Silent connections make room for those that ask something, until all are at work.
    silent = [connect() for _ in range(12)]
    assert answer(connect(head("/live"))) == (200, None)
    assert answer(silent[0]) == (503, "UNAVAILABLE")
    for key in 2 * keys[2:]:
        begin(key, 10)
    assert answer(connect()) == (503, "UNAVAILABLE")


def test_searches_and_probes_are_answered_while_a_keys_ingests_wait_their_turn(serve, monkeypatch):
    client = serve()
    (_, ana), (_, ben) = client.key("shop"), client.key("bank")
    started, may_end = [], threading.Event()
    monkeypatch.setattr(
        TOOLS["memory_ingest"], "function", lambda *_, **__: started.append(1) or {"ok": may_end.wait()}
    )
    with ThreadPoolExecutor(20) as pool:
        try:
            ingests = [pool.submit(call_tool, client, "memory_ingest", ana, content="Notes") for _ in range(20)]
            eventually(lambda: len(started) >= 2)
            for key in (ben, ana):
                assert client.get("/api/search?q=deploys", headers=key).status_code == 200
            assert client.get("/health").status_code == 200
            assert len(started) == 2
        finally:
            may_end.set()
    assert [ingest.result() for ingest in ingests] == [{"ok": True}] * 20


def test_a_call_weighs_the_same_by_every_route():
    assert {*TOOLS, "change_many"} >= weights.HEAVY
    for name, weight in {
        "memory_get": Weight.READ,
        "memory_store": Weight.WRITE,
        "memory_export": Weight.HEAVY,
    }.items():
        assert weights.weigh("POST", "/mcp", json.dumps({"params": {"name": name}}).encode()) is weight
        assert weights.weigh("POST", "/api/team/call", json.dumps({"operation": name}).encode()) is weight
    assert weights.weigh("PATCH", "/api/memories/{id}", b"{}") is Weight.WRITE
    assert weights.weigh("PATCH", "/api/memories/{id}", b" " * 20_000) is Weight.HEAVY
    assert weights.weigh("POST", "/mcp", b"[" * 10_000) is Weight.READ


def test_a_newcomer_goes_ahead_of_those_who_fill_the_server():
    async def story():
        scheduler, order, ends = Scheduler(), [], asyncio.Semaphore(0)

        async def call(caller):
            async with scheduler.turn(caller, Weight.READ):
                order.append(caller)
                await ends.acquire()

        calls = [asyncio.create_task(call(caller)) for caller in [*"a" * 32, *"b" * 32, "gone", "c"]]
        await asyncio.sleep(0)
        assert order == [*"a" * 8, *"b" * 2]
        calls.pop(-2).cancel()
        await asyncio.sleep(0)
        for _ in calls:
            ends.release()
        await asyncio.gather(*calls)
        assert (order[10], len(order)) == ("c", 65)

    asyncio.run(story())


def test_bulk_embedding_waits_for_a_quick_call(client, monkeypatch):
    embedder = client.runtime.store().indexer.embedder(wait_for_download=True)
    monkeypatch.setattr(priority, "_PATIENCE_SECONDS", PATIENCE)
    monkeypatch.setattr(priority, "_QUICK_SECONDS", PATIENCE)
    has_asked, step = threading.Event(), priority.bulk_step

    @contextmanager
    def watched_step():
        has_asked.set()
        with step():
            yield

    monkeypatch.setattr(priority, "bulk_step", watched_step)
    with ThreadPoolExecutor() as pool:
        with priority.call(is_heavy=False):
            bulk = pool.submit(embedder.embed_passages, ["Deploys go out on Fridays", "The cache is on port 6380"])
            assert has_asked.wait(PATIENCE)
            assert len(embedder.embed_passages(["A long note. " * 80] * 3)) == 3
            assert not bulk.done()
        assert len(bulk.result()) == 2
