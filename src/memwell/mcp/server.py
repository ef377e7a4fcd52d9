"""Every operation as an MCP tool."""

import traceback
from typing import Any

import anyio.to_thread
from mcp import MCPError, types
from mcp.server import Server

from memwell import __version__
from memwell.errors import MemwellError
from memwell.log import log
from memwell.mcp.instructions import INSTRUCTIONS
from memwell.operations import OPERATIONS
from memwell.operations.registry import Effect, Operation
from memwell.operations.results import compact_json
from memwell.operations.runtime import Runtime


def create_server(runtime: Runtime) -> Server[Any]:
    async def list_tools(_: object, __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_tool(operation) for operation in OPERATIONS.values()])

    async def call_tool(_: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name not in OPERATIONS:
            raise MCPError(code=types.INVALID_PARAMS, message=f"Unknown tool: {params.name[:60]!r}")
        text, is_error = await anyio.to_thread.run_sync(_call, runtime, params.name, params.arguments or {})
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=is_error)

    return Server(
        "memwell",
        version=__version__,
        title="Memwell",
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        get_tool_input_schema=lambda name: OPERATIONS[name].schema if name in OPERATIONS else None,
    )


def _tool(operation: Operation[Any]) -> types.Tool:
    return types.Tool(
        name=operation.name,
        description=operation.description,
        input_schema=operation.schema,
        annotations=types.ToolAnnotations(
            title=operation.title,
            read_only_hint=operation.effect is Effect.READ,
            destructive_hint=operation.effect is Effect.DESTRUCTIVE,
            idempotent_hint=operation.effect is Effect.READ,
            open_world_hint=False,
        ),
    )


def _call(runtime: Runtime, tool: str, arguments: dict[str, Any]) -> tuple[str, bool]:
    """The reply's text, and whether it is an error."""
    try:
        return compact_json(runtime.call(tool, arguments)), False
    except MemwellError as error:
        return f"Error: {error}", True
    except Exception as error:  # noqa: BLE001 - the SDK would answer with an error that tells the agent nothing
        log("error", "tool_crashed", tool=tool, traceback=traceback.format_exc())
        return f"Error: {tool} hit a fault in Memwell ({type(error).__name__}). The server's log has the details.", True
