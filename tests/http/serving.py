"""The HTTP server, in this process or in one of its own."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager

from starlette.testclient import TestClient

from memwell.http.server import create_app
from memwell.operations.admin import api_keys
from memwell.operations.runtime import Runtime
from memwell.settings import SettingsSource
from tests.support.server import PATIENCE, eventually

MCP_HEADERS = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def refusal(response):
    """The status and the code of an error, which must have the documented shape."""
    body = response.json()
    assert body["error"]
    assert "Traceback" not in response.text
    assert body["requestId"] == response.headers["X-Request-Id"]
    return response.status_code, body["code"]


def call_tool(client, tool, headers=None, **arguments):
    """A tool's result, or the text of its error."""
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
    result = client.post("/mcp", json=message, headers=MCP_HEADERS | (headers or {})).json()["result"]
    text = result["content"][0]["text"]
    return text if result.get("isError") else json.loads(text)


class Client(TestClient):
    runtime: Runtime

    def store(self, content, **fields):
        return self.runtime.call("memory_store", {"content": content, **fields})["memory"]["id"]

    def key(self, *namespaces, ceiling="internal", expires_at=None):
        """A new key's id, and the headers that carry its token."""
        key, token = api_keys.create_key(self.runtime.store().database, "ana", namespaces, ceiling, expires_at)
        return key.id, bearer(token)

    def revoke(self, id):
        api_keys.revoke_key(self.runtime.store().database, id)


@contextmanager
def in_process(address, clock, courier, *, is_dashboard=False, **variables):
    """Nothing listens, whatever MCP_BIND says."""
    source = SettingsSource(db_path=str(address), flags={"MCP_NLI_DISABLED": "1"} | variables)
    token = "of-this-run" if is_dashboard else None
    with (
        closing(Runtime(source, clock=clock, courier=courier)) as runtime,
        Client(create_app(runtime, source.http(), own_token=token), base_url="http://localhost") as client,
    ):
        client.headers.update(bearer(token) if token else {})
        client.runtime = runtime
        yield client


class Process:
    """`memwell serve` on a free port of loopback."""

    def __init__(self, db_path, *arguments, command="serve", **variables):
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115 - closed with the server
        self.process = subprocess.Popen(
            [sys.executable, "-m", "memwell", command, "--db", str(db_path), *(arguments or ("--port", "0"))],
            stdout=self._log,
            stderr=self._log,
            env=os.environ | variables,
        )

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.wait()
        self._log.close()

    def wait(self):
        return self.process.wait(PATIENCE)

    def log(self):
        self._log.seek(0)
        return self._log.read().decode()

    def events(self, name):
        return [event for event in map(json.loads, self.log().split("\n")[:-1]) if event["event"] == name]

    def url(self):
        eventually(lambda: self.process.poll() is not None or self.events("listening"))
        assert self.process.poll() is None, self.log()
        return self.events("listening")[0]["url"]
