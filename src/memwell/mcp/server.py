"""Every operation as an MCP tool, beside a few resources and prompts."""

import time
import traceback
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import anyio.to_thread
from mcp import MCPError, types
from mcp.server import Server
from mcp.server.context import ServerRequestContext

from memwell import __version__
from memwell.errors import InvalidInput, MemwellError, NotFound
from memwell.log import log
from memwell.mcp import resources
from memwell.mcp.instructions import INSTRUCTIONS
from memwell.mcp.prompts import PROMPTS
from memwell.operations import OPERATIONS
from memwell.operations.registry import Effect, Operation
from memwell.operations.results import compact_json
from memwell.operations.runtime import Runtime
from memwell.operations.tool_sets import offered
from memwell.records import OWNER

Answer = TypeVar("Answer")
Request = ServerRequestContext[Any, Any]


def create_server(runtime: Runtime, on_call: Callable[[str, bool, float], None] | None = None) -> Server[Any]:
    """`on_call` hears of each tool call: its name, whether it failed, and how many seconds it took."""
    tools = offered(runtime.settings.current().tool_sets)

    def calling(context: Request) -> resources.Call:
        """Over HTTP, the gateway has found out who is calling."""
        return partial(runtime.call, caller=OWNER if context.request is None else context.request.state.caller)

    async def list_tools(_: object, __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_tool(operation) for operation in tools.values()])

    async def call_tool(context: Request, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name not in tools:
            hint = ". This server offers it only with `--tools full`." if params.name in OPERATIONS else ""
            raise MCPError(code=types.INVALID_PARAMS, message=f"Unknown tool: {params.name[:60]!r}{hint}")
        started = time.perf_counter()
        text, is_error = await anyio.to_thread.run_sync(_call, calling(context), params.name, params.arguments or {})
        if on_call:
            on_call(params.name, is_error, time.perf_counter() - started)
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=is_error)

    async def list_resources(context: Request, _: object) -> types.ListResourcesResult:
        listed = await _in_thread(lambda: resources.listing(calling(context)))
        return types.ListResourcesResult(
            resources=[types.Resource.model_validate(fields | {"mimeType": resources.MARKDOWN}) for fields in listed]
        )

    async def read_resource(context: Request, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
        text = await _in_thread(lambda: resources.read(calling(context), params.uri), {"uri": params.uri})
        contents = types.TextResourceContents(uri=params.uri, text=text, mime_type=resources.MARKDOWN)
        return types.ReadResourceResult(contents=[contents])

    return Server(
        "memwell",
        version=__version__,
        title="Memwell",
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=list_resources,
        on_list_resource_templates=_list_templates,
        on_read_resource=read_resource,
        on_list_prompts=_list_prompts,
        on_get_prompt=_get_prompt,
        get_tool_input_schema=lambda name: tools[name].schema if name in tools else None,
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
            open_world_hint=operation.is_open_world,
        ),
    )


def _call(call: resources.Call, tool: str, arguments: dict[str, Any]) -> tuple[str, bool]:
    """The reply's text, and whether it is an error."""
    try:
        return compact_json(call(tool, arguments)), False
    except MemwellError as error:
        return f"Error: {error}", True
    except Exception as error:  # noqa: BLE001 - the SDK would answer with an error that tells the agent nothing
        log("error", "tool_crashed", tool=tool, traceback=traceback.format_exc())
        return f"Error: {tool} hit a fault in Memwell ({type(error).__name__}). The server's log has the details.", True


async def _in_thread(work: Callable[[], Answer], about: dict[str, str] | None = None) -> Answer:
    try:
        return await anyio.to_thread.run_sync(work)
    except MemwellError as error:
        code = types.INVALID_PARAMS if isinstance(error, InvalidInput | NotFound) else types.INTERNAL_ERROR
        raise MCPError(code=code, message=str(error), data=about) from error


async def _list_templates(_: object, __: object) -> types.ListResourceTemplatesResult:
    return types.ListResourceTemplatesResult(resource_templates=resources.templates())


async def _list_prompts(_: object, __: object) -> types.ListPromptsResult:
    prompts = [
        types.Prompt(
            name=name,
            description=prompt.description,
            arguments=[types.PromptArgument(name=prompt.argument, required=False)] if prompt.argument else [],
        )
        for name, prompt in PROMPTS.items()
    ]
    return types.ListPromptsResult(prompts=prompts)


async def _get_prompt(_: object, params: types.GetPromptRequestParams) -> types.GetPromptResult:
    if (prompt := PROMPTS.get(params.name)) is None:
        raise MCPError(code=types.INVALID_PARAMS, message=f"Unknown prompt. There are: {', '.join(PROMPTS)}.")
    text = prompt.text.format((params.arguments or {}).get(prompt.argument or "") or prompt.default)
    message = types.PromptMessage(role="user", content=types.TextContent(type="text", text=text))
    return types.GetPromptResult(description=prompt.description, messages=[message])
