"""Standing in for vector-memory-mcp, on the wire."""

import json

from tests.support.server import Server
from tests.support.vector_sample import differences, unpack


def started(db_path, *arguments):
    return Server(db_path, prelude=f"import sys; sys.argv[1:] = {list(map(str, arguments))}")


def test_the_original_command_line_serves_the_original_file_and_leaves_it_alone(db_path, tmp_path):
    original = unpack(tmp_path / "project")
    before = original.read_bytes()
    with started(db_path, "--working-dir", tmp_path / "project", "--memory-limit", "-5", "--verbose") as server:
        tools = server.request("tools/list")["result"]["tools"]
        assert len(tools) == 16
        assert all(tool["outputSchema"] == {"type": "object", "additionalProperties": True} for tool in tools)
        assert server.request("resources/list")["result"]["resources"] == []
        assert server.request("prompts/list")["result"]["prompts"] == []
        assert differences(server.call) == {}

        reply = server.request("tools/call", name="get_by_memory_id", arguments={"memory_id": 16})["result"]
        assert reply["structuredContent"] == json.loads(reply["content"][0]["text"])
        for name in "get_by_memory_id", "memory_search":
            reply = server.request("tools/call", name=name, arguments={})["result"]
            assert reply["isError"]
            assert "structuredContent" not in reply

        assert server.call("search_memories", query="customers were billed twice")["results"][0]["id"] == 2
        assert server.call("store_memory", content="A new note")["memory_id"] == 32
        stats = server.call("get_memory_stats")
        assert (stats["total_memories"], stats["memory_limit"], stats["usage_percentage"]) == (31, 1000, 3.1)
        assert "1000 is used" in server.log()
        assert "--verbose was ignored" in server.log()
        assert server.hang_up() == 0
    assert original.read_bytes() == before
    assert not db_path.exists()


def test_both_sets_are_served_together(db_path, tmp_path):
    with started(db_path, f"--working-dir={tmp_path / 'new'}", "--tools", "full,vector") as server:
        assert len(server.request("tools/list")["result"]["tools"]) >= 51 + 16
        server.store("Invoices go out on Fridays")
        assert server.call("list_recent_memories")["memories"][0]["id"] == 1
    assert (tmp_path / "new" / "memory" / "vector_memory.db").exists()
