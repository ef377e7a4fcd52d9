"""`POST /api/team/identity`, which tells `memwell doctor` how this server sees its caller."""

import anyio.to_thread
from pydantic import BaseModel, ValidationError
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from memwell import __version__
from memwell.errors import InvalidInput
from memwell.http.replies import reply
from memwell.http.team import SentProject
from memwell.operations.core.caller import Caller
from memwell.operations.core.registry import problems
from memwell.operations.runtime import Runtime
from memwell.operations.team.namespaces import namespace_for
from memwell.team.transport import IDENTITY_PATH
from memwell.workspace.remote import RemoteProject


class _Question(BaseModel):
    project: SentProject | None = None


def route(runtime: Runtime) -> Route:
    async def handle(request: Request) -> Response:
        body = await request.body()
        return await anyio.to_thread.run_sync(_answer, runtime, request.state.caller, body)

    return Route(IDENTITY_PATH, handle, methods=["POST"])


def _answer(runtime: Runtime, caller: Caller, body: bytes) -> Response:
    try:
        sent = _Question.model_validate_json(body).project
    except ValidationError as error:
        raise InvalidInput(f"The call cannot be read. {'. '.join(problems(error))[:1000]}.") from None
    pin = runtime.settings.current().pin
    held = caller.view.namespaces or ((pin,) if pin else None)
    database = runtime.store().database
    return reply(
        {
            "version": __version__,
            "principal": caller.principal,
            "namespaces": held,
            "is_read_only": caller.is_read_only,
            "namespace": sent and namespace_for(database, RemoteProject(**sent.model_dump()), held, claim=False),
        }
    )
