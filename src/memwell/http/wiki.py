"""The public wiki's routes. It needs no token, and sees one namespace at the levels that are published."""

from collections.abc import Callable, Sequence
from html import escape
from typing import Any
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from memwell.errors import ModelError, NotFound, StorageError
from memwell.http.pages import document, error_page, is_from_browser
from memwell.http.replies import Refusal, reply
from memwell.http.rest import path_arguments
from memwell.log import log
from memwell.operations.core.caller import Caller
from memwell.operations.core.registry import AnyOperation
from memwell.operations.runtime import Runtime
from memwell.operations.views import wiki
from memwell.operations.views.wiki import WikiExcerpt, WikiHits, WikiIndex, WikiPage, WikiTitle
from memwell.records import ACCESS_LEVELS, View
from memwell.settings import HttpSettings
from memwell.text.rendering import as_html, as_plain_lines
from memwell.text.sanitize import sanitize

# Longer text is shown as it is, since anyone may ask for a page and rendering takes time.
_LONGEST_RENDERED = 100_000


def routes(runtime: Runtime, settings: HttpSettings) -> list[Route]:
    levels = settings.published_levels
    unpublished = tuple(level for level in ACCESS_LEVELS if level not in levels)
    view = View(ceiling=max(levels, key=ACCESS_LEVELS.index, default="public"), without=unpublished)

    def route(path: str, operation: AnyOperation, render: Callable[[str, Any], str] | None = None) -> Route:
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
                if is_from_browser(request.headers):
                    return error_page(404, "It is not published, or it has been removed.", _home(namespace))
                return reply({"error": "not_found"}, 404)
            except (StorageError, ModelError) as error:
                # The cause names paths and hosts, which are not for the public.
                log("error", "wiki_unavailable", reason=str(error))
                raise Refusal("UNAVAILABLE", "The wiki is not available now. Try again later.") from None
            if result.pop("warnings", None):
                result["warnings"] = ["Search is limited for now, so pages may be missing."]
            if render is None:
                return reply(result)
            return HTMLResponse(render(sanitize(namespace), result | {"query": sanitize(given.get("q", ""))}))

        return Route(f"/publish/{{namespace}}{path}", answer)

    return [
        route("", wiki.index, index),
        route("/", wiki.index, index),
        route("/page/{id}", wiki.page, page),
        route("/find", wiki.search, results),
        route("/search", wiki.search),
        route("/graph", wiki.graph),
    ]


def _home(namespace: str) -> str:
    return f"/publish/{quote(namespace, safe='')}"


def _address(namespace: str, id: str) -> str:
    return f"{_home(namespace)}/page/{quote(id, safe='')}"


def _search_box(namespace: str, query: str = "") -> str:
    return (
        f'<form role="search" action="{_home(namespace)}/find"><input type="search" name="q" maxlength="512" '
        f'aria-label="Search this wiki" value="{escape(query)}"><button>Search</button></form>'
    )


def _below_home(namespace: str, title: str, body: str, query: str = "") -> str:
    navigation = f'<nav><a href="{_home(namespace)}">{escape(namespace)}</a></nav>{_search_box(namespace, query)}'
    return document(title, f'<header>{navigation}</header><main><h1 dir="auto">{escape(title)}</h1>{body}</main>')


def _listed(namespace: str, pages: Sequence[WikiTitle | WikiExcerpt]) -> str:
    items = []
    for page in pages:
        link = f'<a href="{_address(namespace, page["id"])}">{escape(page["title"])}</a>'
        excerpt = page.get("excerpt")
        paragraph = f"<p>{escape(excerpt)}</p>" if excerpt and isinstance(excerpt, str) else ""
        items.append(f'<li dir="auto">{link}{paragraph}</li>')
    return f'<ul class="pages">{"".join(items)}</ul>'


def index(namespace: str, result: WikiIndex) -> str:
    pages = "<p>Nothing is published here.</p>"
    if result["pages"]:
        pages = _search_box(namespace) + _listed(namespace, result["pages"])
    more = f'<a href="?offset={result["next_offset"]}">Older pages</a>' if result["next_offset"] else ""
    return document(namespace, f"<main><h1>{escape(namespace)}</h1>{pages}{more}</main>")


class _Searched(WikiHits):
    query: str


def results(namespace: str, result: _Searched) -> str:
    likely = [hit for hit in result["results"] if hit["confidence_level"] != "low"]
    pages: list[WikiExcerpt] = [
        {"id": hit["id"], "title": hit["title"], "excerpt": " ".join(as_plain_lines(hit["snippet"]))}
        for hit in likely or result["results"][:5]
    ]
    said = [*result.get("warnings", ())]
    if not likely:
        said.append("No page seems to be about this." + " These come closest:" * bool(pages))
    notices = "".join(f"<p>{escape(text)}</p>" for text in said)
    return _below_home(namespace, "Search", notices + _listed(namespace, pages), result["query"])


def page(namespace: str, result: WikiPage) -> str:
    content = result["content"]
    addresses = {name: _address(namespace, id) for name, id in result["wikilinks"].items()}
    text = f"<pre>{escape(content)}</pre>"
    if len(content) <= _LONGEST_RENDERED:
        text = as_html(content, addresses.get)
        # The title is above the text already.
        text = text.removeprefix(f"<h1>{escape(result['title'], quote=False)}</h1>")
    linked = "".join(
        f"<h2>{heading}</h2>{_listed(namespace, pages)}"
        for heading, pages in (("Links", result["links"]), ("Backlinks", result["backlinks"]))
        if pages
    )
    body = f'<small>Updated {result["updated_at"][:10]}</small><article dir="auto">{text}</article>{linked}'
    return _below_home(namespace, result["title"], body)
