from tests.http.serving import call_tool


def test_the_vector_memory_tools_keep_each_key_to_its_namespace(serve):
    client = serve(MCP_MEMORY_TOOLS="vector")
    (_, shop), (_, blog) = client.key("shop"), client.key("blog")
    id = call_tool(client, "store_memory", shop, content="Tills close at six", tags=["Tills"])["memory_id"]
    assert call_tool(client, "get_canonical_tags", shop)["tags"] == ["tills"]
    assert call_tool(client, "get_by_memory_id", blog, memory_id=id)["error"] == "Not found"
