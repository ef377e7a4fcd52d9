"""The routes through which the hooks on a teammate's machine ask this server."""

from typing import Annotated, Any

import anyio.to_thread
from pydantic import BaseModel, Field, ValidationError
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from memwell.errors import InvalidInput, NotPermitted
from memwell.http.replies import reply
from memwell.http.team import SentProject
from memwell.operations.core.caller import Caller
from memwell.operations.core.registry import problems
from memwell.operations.recall.team import Question, team_recall
from memwell.operations.recall.team_receipts import MOST_IDS, recalled_notes
from memwell.operations.runtime import Runtime
from memwell.team.asking import RECALL_PATH, RECALLED_PATH
from memwell.workspace import Workspace
from memwell.workspace.remote import RemoteProject

_Name = Annotated[str, Field(min_length=1, max_length=255, pattern=r"^[^\x00]+$")]


class _Recall(BaseModel):
    question: Question
    project: SentProject | None = None
    pin: _Name | None = None


class _Recalled(BaseModel):
    ids: Annotated[list[_Name], Field(max_length=MOST_IDS)]


def routes(runtime: Runtime) -> list[Route]:
    def recall(caller: Caller, body: bytes) -> Any:
        sent = _Recall.model_validate_json(body)
        if sent.pin:
            if caller.view.namespaces is not None and sent.pin not in caller.view.namespaces:
                raise NotPermitted("Namespace not permitted")
            caller = caller._replace(view=caller.view._replace(namespaces=(sent.pin,)))
        workspace = Workspace.elsewhere(RemoteProject(**sent.project.model_dump()) if sent.project else None)
        return runtime.run(team_recall, {"question": sent.question}, caller._replace(workspace=workspace))

    def recalled(caller: Caller, body: bytes) -> Any:
        return runtime.run(recalled_notes, {"memories": _Recalled.model_validate_json(body).ids}, caller)

    def route(path: str, work: Any) -> Route:
        def answer(caller: Caller, body: bytes) -> Response:
            try:
                return reply(work(caller, body))
            except ValidationError as error:
                raise InvalidInput(f"The question cannot be read. {'. '.join(problems(error))[:1000]}.") from None

        async def handle(request: Request) -> Response:
            return await anyio.to_thread.run_sync(answer, request.state.caller, await request.body())

        return Route(path, handle, methods=["POST"])

    return [route(RECALL_PATH, recall), route(RECALLED_PATH, recalled)]
