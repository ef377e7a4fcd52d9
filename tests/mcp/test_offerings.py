"""Tool sets, resources and prompts, as they are on the wire."""

import json
import re

import pytest
from mcp import types

from memwell.operations.all_tools import TOOLS
from tests.support.server import Server


def tools_named_in(value):
    return set(re.findall(r"\w*memory_\w+", json.dumps(value))) & TOOLS.keys()


def test_the_full_list_is_small_and_begins_with_search_and_store(db_path):
    with Server(db_path) as server:
        tools = server.request("tools/list")["result"]["tools"]
        assert len(server.lines[-1]) <= 50_000
    assert sorted(tool["name"] for tool in tools) == sorted(TOOLS)
    assert [tool["name"] for tool in tools[:2]] == ["memory_search", "memory_store"]


@pytest.mark.parametrize(
    "choice",
    [
        {"MCP_MEMORY_TOOLS": "Core"},
        {"MCP_MEMORY_TOOLS": "full", "prelude": "import sys; sys.argv += ['--tools', 'core']"},
    ],
    ids=["variable", "flag"],
)
def test_the_core_set_is_small_and_enough_for_the_instructions_and_prompts(db_path, choice):
    with Server(db_path, **choice) as server:
        tools = server.request("tools/list")["result"]["tools"]
        assert len(server.lines[-1]) <= 10_000
        prompts = server.request("prompts/list")["result"]["prompts"]
        texts = [server.lines[0].decode(), *(server.request("prompts/get", name=one["name"]) for one in prompts)]
        assert {"memory_search", "memory_insights"} <= tools_named_in(texts) <= {tool["name"] for tool in tools}
        assert "--tools full" in server.request("tools/call", name="memory_graph")["error"]["message"]
    assert len(tools) == 8


def test_resources_and_prompts(memory, remember, db_path):
    memory.call("memory_import", data=[{"id": "notes/a b", "content": "Otters\nhold hands"}])
    titled = remember("Retry \x1b[31mtwice", title="Retry policy", importance_score=0.9)
    memory.call("core_memory_append", text="Answer briefly")
    memory.call("core_memory_append", text="I use vim", scope="user")

    with Server(db_path) as server:

        def read(uri):
            return server.request("resources/read", uri=uri)["result"]["contents"][0]["text"]

        def prompt(name, **arguments):
            return server.request("prompts/get", name=name, arguments=arguments)["result"]["messages"][0]["content"]

        listed = {one["name"]: one["uri"] for one in server.request("resources/list")["result"]["resources"]}
        (template,) = server.request("resources/templates/list")["result"]["resourceTemplates"]
        assert list(listed) == ["Core memory", "Retry policy", "Otters hold hands"]
        assert read(listed["Core memory"]) == "Answer briefly\n\nI use vim"
        assert read(template["uriTemplate"].format(id=titled[:8])).startswith("# Retry policy\n\nRetry twice\n")
        memory.call("memory_forget", id="notes/a b")
        assert "retired 2026-03-02" in read(listed["Otters hold hands"])
        for uri in ("memwell://memory/unknown", "memwell://memory/", "memwell://other"):
            error = server.request("resources/read", uri=uri)["error"]
            assert (error["code"], error["data"]) == (types.INVALID_PARAMS, {"uri": uri})

        assert "on {retries}." in prompt("recall", topic="{retries}")["text"]
        assert "the task at hand" in prompt("recall")["text"]
        assert "memory_session_state" in prompt("save_session")["text"]
        assert "coexists_with" in prompt("review_conflicts")["text"]
        assert server.request("prompts/get", name="guess")["error"]["code"] == types.INVALID_PARAMS
