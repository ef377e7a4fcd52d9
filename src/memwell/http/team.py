"""`POST /api/team/call`, through which Memwell on a teammate's machine runs operations here."""

import json
from typing import Annotated, Any, Literal

import anyio.to_thread
from pydantic import BaseModel, Field, StringConstraints, ValidationError
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from memwell.errors import InvalidInput, NotPermitted
from memwell.http import endpoints
from memwell.http.replies import Refusal, reply
from memwell.operations.core.caller import Caller
from memwell.operations.core.registry import DECLARED, AnyOperation, problems
from memwell.operations.core.remote_checkout import Answer, AskTheClient, Commit
from memwell.operations.runtime import Runtime
from memwell.operations.team.forwarding import CALL_PATH, FOR_COMMANDS, MOST_QUESTIONS, is_offered
from memwell.operations.tool_sets import named, offered
from memwell.workspace import Workspace
from memwell.workspace.remote import LONGEST_NAME, RemoteCheckout, RemoteProject

_Name = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=LONGEST_NAME, pattern=r"^[^\x00-\x1f\x7f]+$")
]


class SentProject(BaseModel):
    """A `RemoteProject`, with the limits of what is taken from a client."""

    name: _Name
    origin: Annotated[str, Field(max_length=500, pattern=r"^[^\x00-\x1f\x7f]+$")] | None = None
    root_commit: Commit | None = None
    branch: _Name | None = None
    commit: Commit | None = None
    namespace: _Name | None = None


class _Call(BaseModel):
    operation: _Name
    arguments: dict[str, Any] = {}
    project: SentProject | None = None
    pin: _Name | None = None
    redact_mode: Literal["off", "scrub", "block"] = "off"
    is_at_dashboard: bool = False
    answers: Annotated[dict[_Name, Answer], Field(max_length=MOST_QUESTIONS)] | None = None


def routes(runtime: Runtime) -> list[Route]:
    operations = _operations(runtime)

    async def handle(request: Request) -> Response:
        body = await request.body()
        return await anyio.to_thread.run_sync(_answer, runtime, operations, request.state.caller, body)

    return [Route(CALL_PATH, handle, methods=["POST"])]


def _operations(runtime: Runtime) -> dict[str, AnyOperation]:
    """What the other routes offer already: by name, and with a route's own parameters by its address."""
    found = {name: tool for name in offered(runtime.settings.current().tool_sets) if (tool := named(name))}
    found = found | {operation.name: operation for operation in DECLARED if operation.name in FOR_COMMANDS}
    for endpoint in (*endpoints.REST, *endpoints.DASHBOARD):
        wrapper = endpoint.operation
        assert wrapper.wraps
        assert wrapper.address
        found |= {wrapper.address: wrapper, wrapper.wraps.name: wrapper.wraps}
    return {name: operation for name, operation in found.items() if is_offered(operation)}


def _answer(runtime: Runtime, operations: dict[str, AnyOperation], caller: Caller, body: bytes) -> Response:
    try:
        call = _Call.model_validate(json.loads(body))
    except ValidationError as error:
        raise InvalidInput(f"The call cannot be read. {'. '.join(problems(error))[:1000]}.") from None
    except (ValueError, RecursionError):
        raise Refusal("INVALID_JSON", "The body is not valid JSON.") from None
    if call.operation not in operations:
        raise InvalidInput(
            f"The team's server does not offer `{call.operation[:60]}`. It may run an older version, or fewer tools."
        )
    if call.pin:
        if caller.view.namespaces is not None and call.pin not in caller.view.namespaces:
            raise NotPermitted("Namespace not permitted")
        caller = caller._replace(view=caller.view._replace(namespaces=(call.pin,)))
    settings = runtime.settings.current()
    # A client can ask for more care with secrets than the server takes, and never for less.
    mode = max(settings.redact_mode, call.redact_mode, key=("off", "scrub", "block").index)
    answers = None if call.answers is None else {key: answer.model_dump() for key, answer in call.answers.items()}
    checkout = RemoteCheckout(answers)
    project = RemoteProject(**call.project.model_dump()) if call.project else None
    caller = caller._replace(
        workspace=Workspace.elsewhere(project, checkout),
        editor="web-dashboard" if call.is_at_dashboard else None,
        is_at_dashboard=False,
        settings=settings._replace(redact_mode=mode, problems=()),
    )
    try:
        result = runtime.run(operations[call.operation], call.arguments, caller)
    except AskTheClient as asking:
        return reply({"question": asking.question.model_dump(), "namespace": checkout.namespace})
    return reply({"result": result, "stamps": checkout.stamps, "namespace": checkout.namespace})
