"""Two `memwell serve` processes on one PostgreSQL schema."""

import json
import os
import re
import subprocess
import sys
import threading
from contextlib import ExitStack, closing, suppress

import httpx2
import pytest

from memwell.operations.admin import api_keys
from memwell.storage.opening import open_database
from tests.support import postgres
from tests.support.postgres import sql
from tests.support.server import PATIENCE, eventually, posix_only


class Replica:
    def __init__(self, url, log):
        variables = {
            "MCP_MEMORY_DATABASE_URL": url,
            "MCP_NLI_DISABLED": "1",
            "MCP_WEBHOOKS": "1",
            # Events are queued and never sent.
            "MCP_WEBHOOK_DISPATCH_INTERVAL_MS": "86400000",
        }
        self.log = log
        with log.open("wb") as stream:
            command = [sys.executable, "-m", "memwell", "serve", "--port", "0"]
            self.process = subprocess.Popen(command, stderr=stream, env=os.environ | variables)
        self.client = httpx2.Client(trust_env=False, timeout=PATIENCE)

    def connect(self, token):
        def address():
            assert self.process.poll() is None, self.log.read_text(encoding="utf-8")
            return re.search(r"http://127\.0\.0\.1:\d+", self.log.read_text(encoding="utf-8"))

        self.client.base_url = eventually(address)[0]
        self.client.headers.update(
            {"Authorization": f"Bearer {token}", "Accept": "application/json, text/event-stream"}
        )

    def store(self, content):
        parameters = {"name": "memory_store", "arguments": {"content": content}}
        reply = self.client.post("/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": parameters})
        return json.loads(reply.json()["result"]["content"][0]["text"])["memory"]["id"]

    def find(self, query, mode):
        return [
            hit["id"] for hit in self.client.get("/api/search", params={"q": query, "mode": mode}).json()["results"]
        ]

    def close(self):
        self.client.close()
        self.process.kill()
        self.process.wait()


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@posix_only
def test_replicas_share_everything_and_outlive_each_other_and_an_outage(stack, tmp_path):
    url = stack.enter_context(postgres.empty_store())
    relay = stack.enter_context(closing(postgres.Relay(url)))
    # Both start on the empty schema, so they race to create the tables.
    one = stack.enter_context(closing(Replica(url, tmp_path / "one.log")))
    other = stack.enter_context(closing(Replica(relay.url, tmp_path / "other.log")))
    for replica in one, other:
        replica.connect("none")
    database = stack.enter_context(closing(open_database(url, lambda: 1)))
    (revoked, first_token), (_, token) = (api_keys.create_key(database, "ci", ["shop"], "internal") for _ in range(2))
    target = (
        "INSERT INTO webhook_targets VALUES ('t', %s, NULL, 'memory.created', NULL, 'shop', 'internal', 0, TRUE, 0)"
    )
    sql(url, target, "https://receiver.invalid")

    def statuses():
        return [replica.client.get("/api/stats").status_code for replica in (one, other)]

    for replica in one, other:
        replica.connect(first_token)
        eventually(lambda replica=replica: replica.client.get("/ready").is_success)
    assert statuses() == [200, 200]
    api_keys.revoke_key(database, revoked.id)
    assert statuses() == [401, 401]

    for replica in one, other:
        replica.connect(token)
    stored = [one.store("The database pool size is 20"), other.store("Deploys go out on Tuesday")]
    assert other.find("pool", "keyword") == stored[:1]
    assert one.find("when do we release?", "vector")[0] == stored[1]

    def write_until_killed():
        with suppress(httpx2.TransportError):
            while True:
                stored.append(one.store(f"Ticket OPS-{len(stored)} is closed"))

    writer = threading.Thread(target=write_until_killed)
    writer.start()
    eventually(lambda: len(stored) > 6)
    one.process.kill()
    writer.join()
    stored.append(other.store("Lunch is at noon"))
    held = [item["id"] for item in other.client.get("/api/memories", params={"limit": 100}).json()["items"]]
    assert set(stored) <= set(held)
    events = sql(url, "SELECT payload, attempts FROM webhook_deliveries")
    assert sorted((json.loads(body)["memory"]["id"], tries) for body, tries in events) == sorted((id, 0) for id in held)

    relay.cut()
    refusal = other.client.get("/api/stats")
    assert refusal.status_code == 503
    assert "PostgreSQL: " in refusal.json()["error"]
    assert other.client.get("/health").status_code == 503
    relay.restore()
    assert other.client.get("/api/stats").json()["total_memories"] == len(held)
    assert relay.password not in refusal.text + other.log.read_text(encoding="utf-8")
