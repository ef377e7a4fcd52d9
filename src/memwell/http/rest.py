"""Turning requests into calls of the REST endpoints."""

import json
from collections.abc import Awaitable, Callable, Sequence
from urllib.parse import unquote

import anyio.to_thread
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from memwell.http.endpoints import Endpoint
from memwell.http.replies import Refusal, reply
from memwell.operations.runtime import Runtime


def routes(runtime: Runtime, offered: Sequence[Endpoint]) -> list[Route]:
    by_path: dict[str, list[Endpoint]] = {}
    for endpoint in offered:
        by_path.setdefault(endpoint.path, []).append(endpoint)
    return [
        Route(path, _handler(runtime, endpoints), methods=[endpoint.method for endpoint in endpoints])
        for path, endpoints in by_path.items()
    ]


def path_arguments(request: Request) -> dict[str, str]:
    return {name: unquote(value) for name, value in request.path_params.items()}


def _handler(runtime: Runtime, endpoints: Sequence[Endpoint]) -> Callable[[Request], Awaitable[Response]]:
    async def handle(request: Request) -> Response:
        method = "GET" if request.method == "HEAD" else request.method
        endpoint = next(endpoint for endpoint in endpoints if endpoint.method == method)
        body = await request.body() if endpoint.has_body else None

        def answer() -> Response:
            # A form sends its empty fields too.
            query = {endpoint.renamed.get(name, name): value for name, value in request.query_params.items() if value}
            arguments = {**(query if body is None else _object_in(body)), **path_arguments(request)}
            return reply(
                runtime.run(endpoint.operation, arguments, request.state.caller._replace(editor="web-dashboard"))
            )

        return await anyio.to_thread.run_sync(answer)

    return handle


def _object_in(body: bytes) -> dict[str, object]:
    try:
        value = json.loads(body) if body.strip() else {}
    except ValueError as error:
        raise Refusal("INVALID_JSON", f"The body is not valid JSON: {error}.") from None
    except RecursionError:
        raise Refusal("INVALID_JSON", "The body is nested too deeply.") from None
    if not isinstance(value, dict):
        raise Refusal("BAD_REQUEST", "The body must be a JSON object.")
    return value
