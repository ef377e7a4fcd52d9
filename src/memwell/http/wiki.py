"""The public wiki's routes. It needs no token, and sees one namespace at the levels that are published."""

from collections.abc import Callable
from typing import Any

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from memwell.errors import ModelError, NotFound, StorageError
from memwell.http import pages
from memwell.http.replies import Refusal, reply
from memwell.http.rest import path_arguments
from memwell.log import log
from memwell.operations import publishing
from memwell.operations.registry import Operation
from memwell.operations.results import Result
from memwell.operations.runtime import Runtime
from memwell.records import ACCESS_LEVELS, Caller, View
from memwell.settings import HttpSettings
from memwell.text.sanitize import sanitize


def routes(runtime: Runtime, settings: HttpSettings) -> list[Route]:
    levels = settings.published_levels
    unpublished = tuple(level for level in ACCESS_LEVELS if level not in levels)
    view = View(ceiling=max(levels, key=ACCESS_LEVELS.index, default="public"), without=unpublished)

    def route(path: str, operation: Operation[Any], render: Callable[[str, Result], str] | None = None) -> Route:
        def answer(request: Request) -> Response:
            given = {**request.query_params, **path_arguments(request)}
            namespace = given["namespace"]
            arguments: dict[str, object] = {
                name: given[name] for name in operation.schema["properties"] if name in given
            }
            try:
                if runtime.settings.current().pin not in (None, namespace):
                    raise NotFound
                result = runtime.run(
                    operation, arguments, Caller(view._replace(namespaces=(namespace,)), is_remote=True)
                )
            except NotFound:
                return reply({"error": "not_found"}, 404)
            except (StorageError, ModelError) as error:
                # The cause names paths and hosts, which are not for the public.
                log("error", "wiki_unavailable", reason=str(error))
                raise Refusal("UNAVAILABLE", "The wiki is not available now. Try again later.") from None
            if result.pop("warnings", None):
                result["warnings"] = ["Search is limited for now, so pages may be missing."]
            return HTMLResponse(render(sanitize(namespace), result)) if render else reply(result)

        return Route(f"/publish/{{namespace}}{path}", answer)

    return [
        route("", publishing.index, pages.index),
        route("/", publishing.index, pages.index),
        route("/page/{id}", publishing.page, pages.page),
        route("/search", publishing.search),
        route("/graph", publishing.graph),
    ]
