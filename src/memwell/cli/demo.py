"""The main job from end to end, as an agent does it."""

import json
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from memwell.cli import output
from memwell.cli.session import download_notice, read_settings
from memwell.errors import InvalidInput, MemwellError
from memwell.inference import files

if TYPE_CHECKING:
    from mcp import StdioServerParameters

# Each question, and the note that answers it in other words.
NOTES = {
    "which database did we pick?": "We chose PostgreSQL over MongoDB because orders need transactions.",
    "how do I install dependencies?": "Use pnpm, never npm, to add packages: the lockfile breaks otherwise.",
    "why do users get signed out?": "Login sessions expire after 15 minutes unless the refresh token is sent.",
    "when can I ship to prod?": "Production deploys go out on Tuesdays, and never before a holiday.",
}
_TIMEOUT_SECONDS = 120


def demo(
    *,
    db: Annotated[Path | None, Parameter(help="Keep the notes in this new file. Default: a temporary one.")] = None,
) -> None:
    """Store a few notes over MCP, restart the server, and find them in other words. Your memories are not touched."""
    if db and db.exists():
        raise InvalidInput(f"{db} exists already. The demo adds made-up notes, so it needs a new file.")
    model = _fetch_model()
    with tempfile.TemporaryDirectory(prefix="memwell-demo-") as folder:
        server = _server(Path(folder), db.absolute() if db else Path(folder, "memory.db"), model)
        ids = _store_notes(server)
        _find_notes(server, ids)


def _fetch_model() -> str:
    """A server would start without the model, and find nothing by meaning until it came."""
    name = read_settings(None).current().model or files.DEFAULT_EMBEDDER
    if folder := files.find(name):
        files.require_complete(name, folder)
    else:
        output.note(download_notice(name))
        files.download(name)
    return name


def _server(folder: Path, db: Path, model: str) -> "StdioServerParameters":
    from huggingface_hub import constants
    from mcp import StdioServerParameters

    # The SDK passes on little of our environment, and the server must look for the model where we put it.
    variables = {
        "HF_HUB_CACHE": constants.HF_HUB_CACHE,
        "HF_ASSETS_CACHE": constants.HF_ASSETS_CACHE,
        # So that the socket for hooks is temporary too.
        "HOME": str(folder),
        "MCP_MEMORY_DB_PATH": str(db),
        "MCP_MEMORY_CONFIG_PATH": str(folder / "config.json"),
        "MCP_MEMORY_MODEL": model,
        "MCP_LOG_LEVEL": "warn",
    }
    return StdioServerParameters(command=sys.executable, args=["-m", "memwell"], env=variables, cwd=folder)


def _store_notes(server: "StdioServerParameters") -> list[str]:
    output.say("Starting an MCP server, and storing:")
    results = _in_one_run(server, "memory_store", [{"content": note} for note in NOTES.values()])
    for note in NOTES.values():
        output.say(f"  {note}")
    return [result["memory"]["id"] for result in results]


def _find_notes(server: "StdioServerParameters", ids: list[str]) -> None:
    output.say("\nRestarting the server, and asking in other words:")
    results = _in_one_run(server, "memory_search", [{"query": question, "limit": 1} for question in NOTES])
    for question, id, result in zip(NOTES, ids, results, strict=True):
        hits = result["results"]
        if [hit["id"] for hit in hits] != [id]:
            raise MemwellError(
                " ".join([f'The right note was not found for "{question}".', *result.get("warnings", ())])
            )
        output.say(f"  {question}\n    → {hits[0]['snippet']}")
    output.say(f"\nAll {len(ids)} notes were found.")


def _in_one_run(server: "StdioServerParameters", tool: str, calls: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Start the server, make the calls, and stop it."""
    import anyio
    from mcp import Client, MCPError, types

    async def converse() -> list[types.CallToolResult]:
        async with Client(server, read_timeout_seconds=_TIMEOUT_SECONDS) as client:
            return [await client.call_tool(tool, arguments) for arguments in calls]

    try:
        replies = anyio.run(converse)
    except* MCPError as errors:
        raise MemwellError("The server stopped answering. Its own messages, if any, are above.") from errors
    results = []
    for reply in replies:
        text = "".join(part.text for part in reply.content if isinstance(part, types.TextContent))
        if reply.is_error:
            raise MemwellError(text.removeprefix("Error: "))
        results.append(json.loads(text))
    return results
