"""Every operation as an MCP tool, beside a few resources and prompts."""

import time
import traceback
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar
from urllib.parse import unquote

import anyio.to_thread
from mcp import MCPError, types
from mcp.server import Server
from mcp.server.context import ServerRequestContext

from memwell import __version__
from memwell.errors import InvalidInput, MemwellError, NotFound
from memwell.log import log
from memwell.mcp import resources
from memwell.mcp.limits import MAX_MESSAGE_CHARACTERS, TOO_LONG
from memwell.mcp.prompts import INSTRUCTIONS, PROMPTS, VECTOR_INSTRUCTIONS
from memwell.mcp.roots import Roots
from memwell.operations.core.caller import Caller
from memwell.operations.core.results import Result, compact_json
from memwell.operations.runtime import Runtime
from memwell.operations.tool_sets import Listed, main_tools, offered
from memwell.workspace import Workspace
from memwell.workspace.remote import LONGEST_NAME, PROJECT_HEADER, RemoteProject

Answer = TypeVar("Answer")
Request = ServerRequestContext[Any, Any]


def create_server(
    runtime: Runtime, on_call: Callable[[str, bool, float], None] | None = None, roots: Roots | None = None
) -> Server[Any]:
    """`on_call` hears of each tool call: its name, whether it failed, and how many seconds it took.

    With `roots`, whatever reads or writes memories first waits for the client to say which project it has open.
    """
    tool_sets = runtime.settings.current().tool_sets
    tools = offered(tool_sets)
    # Resources, prompts and instructions all speak of the main tools.
    has_main = not main_tools().keys().isdisjoint(tools)

    def calling(context: Request) -> resources.Call:
        """Over HTTP, the gateway has found out who is calling."""
        if context.request is None:
            return runtime.call
        caller, project = context.request.state.caller, context.request.headers.get(PROJECT_HEADER, "")
        return lambda tool, arguments: runtime.call(tool, arguments, _in_project(caller, project))

    async def list_tools(context: Request, _: object) -> types.ListToolsResult:
        may_write = context.request is None or not context.request.state.caller.is_read_only
        allowed = (name for name, tool in tools.items() if may_write or tool["effect"] == "read")
        return types.ListToolsResult(tools=[_tool(name, tools[name]) for name in allowed])

    async def call_tool(
        context: Request, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        if params.name == TOO_LONG:
            return _reply(f"Error: A message may have {MAX_MESSAGE_CHARACTERS:,} characters. Send it in several parts.")
        if params.name not in tools:
            hint = ". This server offers it only with `--tools full`." if params.name in main_tools() else ""
            message = f"Unknown tool: {params.name[:60]!r}{hint}"
            if has_main:
                raise MCPError(code=types.INVALID_PARAMS, message=message)
            return _reply(message)
        if roots and (question := await roots.settle(context, params)):
            return question
        started = time.perf_counter()
        outcome = await anyio.to_thread.run_sync(_call, calling(context), params.name, params.arguments or {})
        if on_call:
            has_failed = isinstance(outcome, str) or (outcome.get("success") is False and "error" in outcome)
            on_call(params.name, has_failed, time.perf_counter() - started)
        return _reply(outcome, is_structured=tools[params.name]["output_schema"] is not None)

    async def list_resources(context: Request, _: object) -> types.ListResourcesResult:
        if roots:
            await roots.settle(context, None)
        listed = await _in_thread(lambda: resources.listing(calling(context))) if has_main else []
        return types.ListResourcesResult(
            resources=[types.Resource.model_validate(fields | {"mimeType": resources.MARKDOWN}) for fields in listed]
        )

    async def read_resource(
        context: Request, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult | types.InputRequiredResult:
        if roots and (question := await roots.settle(context, params)):
            return question
        text = await _in_thread(lambda: resources.read(calling(context), params.uri), {"uri": params.uri})
        contents = types.TextResourceContents(uri=params.uri, text=text, mime_type=resources.MARKDOWN)
        return types.ReadResourceResult(contents=[contents])

    server: Server[Any] = Server(
        "memwell",
        version=__version__,
        title="Memwell",
        instructions=INSTRUCTIONS if has_main else VECTOR_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=list_resources,
        on_list_resource_templates=partial(_list_templates, has_main),
        on_read_resource=read_resource,
        on_list_prompts=partial(_list_prompts, has_main),
        on_get_prompt=_get_prompt,
        get_tool_input_schema=lambda name: tools[name]["schema"] if name in tools else None,
    )
    if roots:
        roots.listen(server)
    return server


def _in_project(caller: Caller, header: str) -> Caller:
    """An agent that connects without Memwell on its machine can only name its project."""
    if not header.strip():
        return caller
    name = unquote(header.encode("latin-1")).strip()
    if not (0 < len(name) <= LONGEST_NAME and name.isprintable()):
        raise InvalidInput(f"{PROJECT_HEADER} must be a project's name, of at most {LONGEST_NAME} characters.")
    return caller._replace(workspace=Workspace.elsewhere(RemoteProject(name)))


def _tool(name: str, tool: Listed) -> types.Tool:
    return types.Tool(
        name=name,
        description=tool["description"],
        input_schema=tool["schema"],
        output_schema=tool["output_schema"],
        annotations=types.ToolAnnotations(
            title=tool["title"],
            read_only_hint=tool["effect"] == "read",
            destructive_hint=tool["effect"] == "destructive",
            idempotent_hint=tool["effect"] == "read",
            open_world_hint=tool["is_open_world"],
        ),
    )


def _reply(outcome: Result | str, *, is_structured: bool = False) -> types.CallToolResult:
    text = outcome if isinstance(outcome, str) else compact_json(outcome)
    reply = types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=isinstance(outcome, str))
    if is_structured and not reply.is_error:
        reply.structured_content = outcome
    return reply


def _call(call: resources.Call, tool: str, arguments: dict[str, Any]) -> Result | str:
    """The result, or the text of an error."""
    try:
        return call(tool, arguments)
    except MemwellError as error:
        return f"Error: {error}"
    except Exception as error:  # noqa: BLE001 - the SDK would answer with an error that tells the agent nothing
        return f"Error: {_crashed(tool, error)}"


def _crashed(tool: str, error: Exception) -> str:
    log("error", "tool_crashed", tool=tool, traceback=traceback.format_exc())
    return f"{tool} hit a fault in Memwell ({type(error).__name__}). The server's log has the details."


async def _in_thread(work: Callable[[], Answer], about: dict[str, str] | None = None) -> Answer:
    try:
        return await anyio.to_thread.run_sync(work)
    except MemwellError as error:
        code = types.INVALID_PARAMS if isinstance(error, InvalidInput | NotFound) else types.INTERNAL_ERROR
        raise MCPError(code=code, message=str(error), data=about) from error
    except Exception as error:
        # In the earlier protocol era, the SDK would send the exception's own text.
        raise MCPError(code=types.INTERNAL_ERROR, message=_crashed("resources", error), data=about) from error


async def _list_templates(are_offered: bool, _: object, __: object) -> types.ListResourceTemplatesResult:
    return types.ListResourceTemplatesResult(resource_templates=resources.templates() if are_offered else [])


async def _list_prompts(are_offered: bool, _: object, __: object) -> types.ListPromptsResult:
    prompts = [
        types.Prompt(
            name=name,
            description=prompt.description,
            arguments=[types.PromptArgument(name=prompt.argument, required=False)] if prompt.argument else [],
        )
        for name, prompt in PROMPTS.items()
    ]
    return types.ListPromptsResult(prompts=prompts if are_offered else [])


async def _get_prompt(_: object, params: types.GetPromptRequestParams) -> types.GetPromptResult:
    if (prompt := PROMPTS.get(params.name)) is None:
        raise MCPError(code=types.INVALID_PARAMS, message=f"Unknown prompt. There are: {', '.join(PROMPTS)}.")
    text = prompt.text.format((params.arguments or {}).get(prompt.argument or "") or prompt.default)
    message = types.PromptMessage(role="user", content=types.TextContent(type="text", text=text))
    return types.GetPromptResult(description=prompt.description, messages=[message])
