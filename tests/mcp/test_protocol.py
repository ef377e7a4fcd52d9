import json
import os
import re
import sys
from contextlib import closing

import anyio
import pytest
from jsonschema import Draft202012Validator
from mcp import Client, MCPError, StdioServerParameters, types

from memwell import __version__
from memwell.mcp.server import create_server
from memwell.operations.runtime import Runtime
from memwell.settings import SettingsSource
from tests.support.calls import NOTES, required
from tests.support.models import model_folder
from tests.support.server import ids

ERAS = {"legacy": "2025-11-25", "auto": "2026-07-28"}
SAFE_KEYWORDS = {
    *("type", "description", "enum", "default", "minimum", "maximum", "exclusiveMinimum"),
    *("items", "properties", "required", "additionalProperties"),
}

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def runtime(db_path):
    with closing(Runtime(SettingsSource(db_path=db_path))) as opened:
        yield opened


@pytest.fixture(params=ERAS)
async def client(request, runtime):
    async with Client(create_server(runtime), mode=request.param) as connected:
        yield connected


@pytest.fixture
async def tools(client):
    return {tool.name: tool for tool in (await client.list_tools()).tools}


def text_of(result):
    (block,) = result.content
    return block.text


async def test_what_one_session_stores_the_next_finds_in_other_words_in_either_era(db_path):
    model_folder()
    command = StdioServerParameters(
        command=sys.executable, args=["-m", "memwell"], env=os.environ | {"MCP_MEMORY_DB_PATH": str(db_path)}
    )
    async with Client(command, mode="legacy") as old:
        assert old.protocol_version == ERAS["legacy"]
        stored = await old.call_tool("memory_store", {"content": "We chose PostgreSQL over MongoDB for its joins"})
        await old.call_tool("memory_store", {"content": "Buttons have rounded corners and a blue outline"})

    async with Client(command, mode="auto") as new:
        assert new.protocol_version == ERAS["auto"]
        found = await new.call_tool("memory_search", {"query": "which database do we use?"})

    assert ids(json.loads(text_of(found)))[0] == json.loads(text_of(stored))["memory"]["id"]


async def test_the_server_gives_its_version_and_says_when_to_use_it(client, tools):
    assert (client.server_info.name, client.server_info.version) == ("memwell", __version__)
    assert len(client.instructions.encode()) <= 2048
    opening = client.instructions.split("\n\n")[0]
    assert len(opening) <= 512
    assert {"memory_search", "memory_store"} <= set(re.findall(r"memory_\w+", opening))
    assert set(re.findall(r"memory_\w+", client.instructions)) <= tools.keys()


async def test_annotations_tell_reading_from_writing_and_destroying(tools):
    destructive = {f"memory_{verb}" for verb in ("delete", "forget", "import", "version_restore")}
    writing = {"core_memory_append", "core_memory_replace"} | {
        *(f"memory_{verb}" for verb in ("store", "update", "ingest", "lesson", "extract_learnings")),
        *(f"memory_{verb}" for verb in ("extract_entities", "condense", "restore", "consolidate", "revalidate")),
        *(f"memory_{verb}" for verb in ("session_note", "session_state", "expertise", "reflect", "review")),
        "memory_entity_edit",
        *("vault_sync", "memory_webhook", "memory_export_vault", "memory_canvas"),
    }

    assert {name for name, tool in tools.items() if tool.annotations.destructive_hint} == destructive
    assert {name for name, tool in tools.items() if not tool.annotations.read_only_hint} == writing | destructive
    assert tools["memory_store"].annotations.title == "Memory Store"
    assert tools["memory_store"].annotations.open_world_hint is False
    assert all(None not in tool.annotations.model_dump().values() for tool in tools.values())


def nested(schema, path):
    yield path, schema
    for name, inner in schema.get("properties", {}).items():
        yield from nested(inner, (*path, name))
    if "items" in schema:
        yield from nested(schema["items"], (*path, "[]"))


async def test_every_schema_keeps_to_what_all_providers_accept(monkeypatch, db_path):
    monkeypatch.setenv("MCP_MEMORY_TOOLS", "full,vector")
    with closing(Runtime(SettingsSource(db_path=db_path))) as runtime:
        async with Client(create_server(runtime)) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    assert len(tools) >= 51 + 16
    for name, tool in tools.items():
        assert re.fullmatch(r"[a-z0-9_]{1,40}", name)
        assert 0 < len(tool.description.encode()) <= 2048, name
        assert len(json.dumps(tool.input_schema, separators=(",", ":")).encode()) <= 5000, name
        assert tool.input_schema["type"] == "object", name
        Draft202012Validator.check_schema(tool.input_schema)
        for path, schema in nested(tool.input_schema, (name,)):
            kind = schema["type"]
            # The deepest is a list of strings in a list of objects.
            assert len(path) <= 5, path
            assert schema.keys() <= SAFE_KEYWORDS, path
            assert kind in ("string", "integer", "number", "boolean", "array", "object"), path
            assert ("items" in schema) == (kind == "array"), path
            assert ("properties" in schema) == (kind == "object"), path
            assert set(schema.get("required", ())) <= set(schema.get("properties", ())), path
            assert all(isinstance(value, str) for value in schema.get("enum", ())), path
            assert "default" not in schema or Draft202012Validator(schema).is_valid(schema["default"]), path


async def test_every_tool_takes_null_for_its_options_and_answers_with_one_compact_object(client, tools):
    await client.call_tool("memory_import", {"data": NOTES})

    for name, tool in tools.items():
        result = await client.call_tool(name, dict.fromkeys(tool.input_schema["properties"]) | required(name))

        assert not result.is_error, text_of(result)
        value = json.loads(text_of(result))
        assert isinstance(value, dict)
        assert text_of(result) == json.dumps(value, ensure_ascii=False, separators=(",", ":"))
        assert (tool.output_schema, result.structured_content) == (None, None)


async def test_a_failure_is_a_result_that_the_agent_can_read(client):
    missing = await client.call_tool("memory_store")
    unknown = await client.call_tool("memory_get", {"id": "00000000-0000-4000-8000-000000000000"})

    assert missing.is_error
    assert text_of(missing).startswith("Error: `content` is required")
    assert unknown.is_error
    assert text_of(unknown).startswith("Error: Memory not found")


async def test_an_unknown_tool_is_a_protocol_error(client):
    with pytest.raises(MCPError, match="memory_guess") as raised:
        await client.call_tool("memory_guess", {})

    assert raised.value.code == types.INVALID_PARAMS


async def test_a_crash_is_logged_and_its_details_stay_out_of_the_reply(client, runtime, monkeypatch, capsys):
    def crash(*_, **__):
        raise KeyError("a private detail")

    monkeypatch.setattr(runtime, "call", crash)

    result = await client.call_tool("memory_stats", {})

    assert result.is_error
    assert "KeyError" in text_of(result)
    assert "a private detail" not in text_of(result)
    assert "a private detail" in capsys.readouterr().err
    with pytest.raises(MCPError, match="KeyError") as raised:
        await client.list_resources()
    assert "a private detail" not in str(raised.value)


async def test_calls_in_parallel_all_succeed(client):
    results = []

    async def store_and_find(number):
        stored = await client.call_tool("memory_store", {"content": f"Ticket OPS-{number} is about retries"})
        found = await client.call_tool("memory_search", {"query": f"OPS-{number}"})
        results.append(json.loads(text_of(stored))["memory"]["id"] in ids(json.loads(text_of(found))))

    async with anyio.create_task_group() as group:
        for number in range(1000, 1020):
            group.start_soon(store_and_find, number)

    assert results == [True] * 20
