"""Each predecessor's user, from the old set-up through the switching page to a recalled note."""

import json
import re
import shlex
from pathlib import Path

import pytest

from tests.support import memory_graph
from tests.support.agent import Client
from tests.support.server import Server
from tests.support.vector_sample import unpack

DOCS = Path(__file__).parents[3] / "docs"
FRIDAYS = "Invoices are sent out on Fridays by the billing cron job."
ASKED = "When are the invoices sent out by the billing cron job?"


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"))


def follow(desk, page):
    """Run every command of the page as it is printed, and take the default at each question."""
    commands = [shlex.split(line, comments=True) for block in blocks(page, "sh") for line in block.splitlines()]
    assert commands
    for program, *arguments in commands:
        run = desk(*arguments, stdin="\n" * 30, terminal=True)
        assert (program, run.code) == ("memwell", 0), (arguments, run)


def served(*arguments):
    return Server("", prelude=f"import sys; sys.argv[1:] = {list(map(str, arguments))}")


@pytest.fixture
def own_server(desk):
    """The project's `.mcp.json`, as the switching page has it."""
    config = json.loads(blocks("from-vector-memory.md", "json")[0].replace("/path/to/project", str(desk.project)))
    desk.write(desk.project / ".mcp.json", config)
    return config["mcpServers"]["vector-memory"]["args"]


def test_a_user_of_mcp_memory_graph(desk):
    (desk.home / ".mcp-memory").mkdir()
    rows = {"memories": [memory_graph.memory("fridays", FRIDAYS, namespace=desk.project.name)]}
    memory_graph.build(desk.home / ".mcp-memory" / "memory.db", rows)
    follow(desk, "from-memory-graph.md")
    assert desk.registered()
    assert FRIDAYS in Client(desk.project, "--client", "claude").prompt(ASKED)


def test_a_user_of_vector_memory_mcp(desk, own_server):
    unpack(desk.project)
    with served(*own_server) as server:
        number = server.call("store_memory", content=FRIDAYS, tags=["invoice"])["memory_id"]
    assert "No client has Memwell registered" not in desk("doctor").out
    follow(desk, "from-vector-memory.md")
    assert list(desk.json(desk.project / ".mcp.json")["mcpServers"]) == ["vector-memory"]
    assert FRIDAYS in desk("show", number).out
    assert f"#{number} " in desk("search", "invoices on Fridays").out
    assert FRIDAYS in Client(desk.project, "--client", "claude", "--project").prompt(ASKED)


def test_a_store_counts_once_the_users_server_has_opened_it(desk):
    with served("--working-dir", desk.project) as server:
        server.call("store_memory", content=FRIDAYS)
    assert FRIDAYS in desk("list").out
    assert FRIDAYS in Client(desk.project).prompt(ASKED)


def test_a_store_that_came_with_a_clone_is_silent_until_it_is_accepted(desk, tmp_path):
    with served("--working-dir", tmp_path / "theirs") as server:
        server.call("store_memory", content=FRIDAYS)
    (tmp_path / "theirs" / "memory").rename(desk.project / "memory")
    assert Client(desk.project).prompt(ASKED) == ""
    assert "`memwell init --project` accepts it" in " ".join(desk("doctor").out.split())
    desk.init("--project")
    assert FRIDAYS in Client(desk.project, "--client", "claude", "--project").prompt(ASKED)


def test_importing_the_old_file_again_reaches_the_store_that_took_it_over(desk, tmp_path):
    original = unpack(tmp_path / "theirs")
    with served("--working-dir", tmp_path / "theirs") as server:
        server.call("get_memory_stats")
    run = desk("import", original, "--json")
    assert (run.json["imported"], "the store that took this file over" in run.err) == ({}, True)
