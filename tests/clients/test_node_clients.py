"""Clients that share no code with the server's SDK."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.http.serving import Process
from tests.support.models import model_folder
from tests.support.server import PATIENCE, ids

HERE = Path(__file__).parent
INSPECTOR = HERE / "node_modules" / "@modelcontextprotocol" / "inspector"
CONFORMANCE = INSPECTOR.with_name("conformance")


@pytest.fixture
def run_script(db_path):
    """Run a script that must succeed, and return what it prints."""
    program = shutil.which("node")
    if not (program and INSPECTOR.is_dir() and CONFORMANCE.is_dir()):
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("needs Node, and `npm install --ignore-scripts --no-package-lock` in tests/clients")

    def run(*arguments):
        done = subprocess.run(
            [program, *map(str, arguments)],
            env=os.environ | {"MCP_MEMORY_DB_PATH": str(db_path)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE,
            check=False,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture
def node(run_script):
    return lambda *arguments: json.loads(run_script(*arguments))


@pytest.fixture
def inspect(node, db_path, tmp_path):
    server = {
        "command": sys.executable,
        "args": ["-m", "memwell"],
        "env": {"MCP_MEMORY_DB_PATH": str(db_path), "HF_HOME": os.environ["HF_HOME"]},
    }
    config = tmp_path / "servers.json"
    config.write_text(json.dumps({"mcpServers": {"memwell": server}}), encoding="utf-8")
    script = INSPECTOR / json.loads((INSPECTOR / "package.json").read_bytes())["bin"]["mcp-inspector"]
    return lambda *options: node(script, "--cli", "--config", config, "--server", "memwell", *options)


def value_of(result):
    return json.loads(result["content"][0]["text"])


def test_the_typescript_sdk_stores_and_finds_a_memory(node):
    model_folder()
    report = node(HERE / "round_trip.js", sys.executable, "-m", "memwell")

    assert report["server"]["name"] == "memwell"
    assert "memory_search" in report["instructions"]
    assert {"memory_store", "memory_search"} <= set(report["tools"])
    assert ids(value_of(report["found"])) == [value_of(report["stored"])["memory"]["id"]]
    assert report["refused"]["isError"]


def test_the_inspector_finds_every_schema_portable(inspect):
    listed = inspect("--method", "tools/list", "--strict")

    assert "memory_search" in [tool["name"] for tool in listed["tools"]]


def test_the_inspector_calls_a_tool_without_a_handshake(inspect, remember):
    note = remember("We chose PostgreSQL over MongoDB for its joins")

    found = inspect(
        *("--protocol-era", "modern", "--method", "tools/call"),
        *("--tool-name", "memory_search", "--tool-arg", "query=which database do we use?"),
    )

    assert ids(value_of(found)) == [note]


def test_the_conformance_scenarios_that_need_no_fixture_tools_pass(run_script, db_path):
    script = CONFORMANCE / json.loads((CONFORMANCE / "package.json").read_bytes())["bin"]["conformance"]
    scenarios = "server-initialize ping tools-list resources-list prompts-list dns-rebinding-protection"
    with Process(db_path) as server:
        url = f"{server.url()}/mcp"
        for scenario in scenarios.split():
            assert " 0 failed" in run_script(script, "server", "--url", url, "--scenario", scenario)
