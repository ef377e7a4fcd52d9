"""`memwell serve --workers`."""

import os
import signal
import socket
from pathlib import Path

import httpx2
import pytest
from prometheus_client.parser import text_string_to_metric_families

from memwell.http.rate_limits import RateLimit
from memwell.http.replies import Refusal
from tests.http.serving import Process, call_tool
from tests.support.server import PATIENCE, eventually, posix_only

pytestmark = posix_only

TWO = ("--port", "0", "--workers", "2")


def is_running(pid):
    try:
        os.kill(pid, 0)
        status = Path(f"/proc/{pid}/status")
        return not (status.exists() and "zombie" in status.read_text())
    except (ProcessLookupError, FileNotFoundError):
        return False


def pids(server):
    return [event["pid"] for event in server.events("worker_started")]


def client_of(server):
    return httpx2.Client(base_url=server.url(), trust_env=False, timeout=PATIENCE)


def metrics(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    return {(sample.name, *sorted(sample.labels.values())): sample.value for one in families for sample in one.samples}


def test_two_workers_act_as_one_server_and_outlast_the_loss_of_one(db_path, tmp_path):
    vault = tmp_path / "notes"
    vault.mkdir()
    (vault / "Kiln.md").write_text("The kiln is fired on Fridays.")
    variables = {"MCP_NLI_DISABLED": "1", "MCP_METRICS_ENABLED": "1", "MCP_VAULT_PATH": str(vault)}
    variables |= {"MCP_RATELIMIT_CAPACITY": "20", "MCP_RATELIMIT_REFILL_PER_SEC": "0.001"}
    with Process(db_path, *TWO, "--watch", **variables) as server, client_of(server) as one, client_of(server) as two:
        assert [client.get("/api/stats").headers["X-RateLimit-Remaining"] for client in (one, two)] == ["19", "18"]
        for writer, reader, word in ((one, two, "glaze"), (two, one, "wheel")):
            stored = call_tool(writer, "memory_store", content=f"Clean the {word} daily.")["memory"]["id"]
            assert call_tool(reader, "memory_search", query=word)["results"][0]["id"] == stored
        counted = metrics(one)
        assert counted["mcp_tool_calls_total", "memory_store", "ok"] == 2
        assert [value for name, value in counted.items() if name[0] == "mcp_build_info"] == [1]
        assert ("process_resident_memory_bytes",) in counted or not Path("/proc").exists()
        assert [event["outcome"][:7] for event in eventually(lambda: server.events("watched"))][:1] == ["1 added"]

        # The two connections went to different workers, so one of them is cut.
        os.kill(pids(server)[0], signal.SIGKILL)
        assert eventually(lambda: server.events("worker_ended"))[0]["reason"] == "It ended with signal 9."
        assert [client.get("/live").status_code for client in (one, two)] == [200, 200]
        eventually(lambda: len(pids(server)) == 3)
        assert metrics(two)["mcp_tool_calls_total", "memory_store", "ok"] == 2
        # A connection that would last for ever is ended now and then, to be dealt again.
        assert [one.get("/live").headers.get("connection") for _ in range(50)].count("close") == 1

        server.process.send_signal(signal.SIGTERM)
        assert server.wait() == 0
        assert len(server.events("listening")) == len(server.events("stopped")) == 1
        assert not any(map(is_running, pids(server)))


def test_no_worker_outlives_a_killed_parent(db_path, tmp_path):
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    with Process(db_path, *TWO, TMPDIR=str(temporary)) as server:
        server.url()
        assert len(pids(server)) == 2
        server.process.kill()
        eventually(lambda: not any(map(is_running, pids(server))))
    assert not list(temporary.glob("memwell-serve-*"))


def test_a_failure_at_the_start_is_one_line(db_path):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        Process(db_path, "--workers", "2", "--port", str(taken.getsockname()[1])) as server,
    ):
        assert server.wait() == 1
        (line,) = server.log().splitlines()
        assert "Cannot listen on" in line


def test_a_shared_limit_keeps_clients_apart(tmp_path):
    first, second = (RateLimit(2, 0.001, tmp_path / "rate") for _ in range(2))
    clients = [f"10.0.{number // 256}.{number % 256}" for number in range(2000)]
    assert {first.take(client) for client in clients} == {1}
    assert {second.take(client) for client in clients} == {0}
    with pytest.raises(Refusal):
        first.take(clients[0])
