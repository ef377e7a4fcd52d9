"""`memwell serve` in a process of its own."""

import signal
import socket
import time

import anyio
import httpx2
import mcp
import pytest
from mcp.client.streamable_http import streamable_http_client

from memwell import Memwell
from tests.http.serving import Process, bearer
from tests.support.server import PATIENCE, posix_only


async def store_over_mcp(url, mode):
    async with (
        httpx2.AsyncClient(headers=bearer("hush-hush"), trust_env=False, timeout=PATIENCE) as http,
        mcp.Client(streamable_http_client(f"{url}/mcp", http_client=http), mode=mode) as client,
    ):
        assert not (await client.call_tool("memory_store", {"content": f"Stored in {mode} mode"})).is_error
        return client.protocol_version


@posix_only
def test_it_serves_both_eras_logs_no_user_text_and_stops_cleanly(db_path):
    with Process(db_path, MCP_AUTH_TOKEN="hush-hush", MCP_NLI_DISABLED="1") as server:
        url = server.url()
        assert [anyio.run(store_over_mcp, url, mode) for mode in ("auto", "legacy")] == ["2026-07-28", "2025-11-25"]
        with httpx2.Client(headers=bearer("hush-hush"), trust_env=False, timeout=PATIENCE) as idle:
            idle.get(f"{url}/api/memories/private?include_chunks=true", headers={"X-Request-Id": "mine"})
            server.process.send_signal(signal.SIGTERM)
            assert server.wait() == 0
        assert server.events("listening")[0]["auth_mode"] == "bearer"
        logged = {"request_id": "mine", "route": "/api/memories/{id}", "status": 404}
        assert server.events("request")[-1].items() >= logged.items()
        assert server.events("stopped")
        assert not [text for text in ("hush-hush", "memories/private", "Stored in") if text in server.log()]
    assert not db_path.with_name("memory.db-wal").exists()
    with Memwell(db_path) as memory:
        assert memory.call("memory_stats")["total_memories"] == 2


@pytest.mark.parametrize(("host", "cause"), [("0.0.0.0", "MCP_AUTH_TOKEN"), ("127.0.0.1", "Cannot listen on")])
def test_it_refuses_to_start_unguarded_or_on_a_port_in_use(db_path, host, cause):
    # The port is taken in both cases, so a faulty server could not listen beyond loopback either.
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        Process(db_path, "--host", host, "--port", str(taken.getsockname()[1])) as server,
    ):
        assert server.wait() == 1
        (line,) = server.log().splitlines()
        assert cause in line


def test_with_watch_a_new_note_in_the_vault_is_taken_in(db_path, tmp_path):
    vault = tmp_path / "notes"
    vault.mkdir()
    with Process(db_path, "--port", "0", "--watch", MCP_VAULT_PATH=str(vault)) as server:
        server.url()
        (vault / "Kiln.md").write_text("The kiln is fired on Fridays.")
        deadline = time.monotonic() + PATIENCE
        while not server.events("watched") and time.monotonic() < deadline:
            time.sleep(0.1)
        assert server.events("watched")[0]["outcome"].startswith("1 added")
