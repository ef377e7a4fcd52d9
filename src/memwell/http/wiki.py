"""The public wiki's routes. It needs no token, and sees one namespace at the levels that are published."""

from collections.abc import Callable, Sequence
from html import escape
from typing import Any
from urllib.parse import quote, urlsplit

from markdown_it import MarkdownIt
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from memwell.errors import ModelError, NotFound, StorageError
from memwell.http.replies import Refusal, reply
from memwell.http.rest import path_arguments
from memwell.log import log
from memwell.operations.core.caller import Caller
from memwell.operations.core.registry import AnyOperation
from memwell.operations.runtime import Runtime
from memwell.operations.views import wiki
from memwell.operations.views.wiki import WikiExcerpt, WikiIndex, WikiPage, WikiTitle
from memwell.records import ACCESS_LEVELS, View
from memwell.settings import HttpSettings
from memwell.text.sanitize import sanitize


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
        route("", wiki.index, index),
        route("/", wiki.index, index),
        route("/page/{id}", wiki.page, page),
        route("/search", wiki.search),
        route("/graph", wiki.graph),
    ]


# Longer text is shown as it is, since anyone may ask for a page and rendering takes time.
_LONGEST_RENDERED = 100_000
_STYLE = """
:root { color-scheme: light dark; --faint: color-mix(in srgb, currentColor 10%, transparent); }
body { font: 1.05rem/1.6 system-ui, sans-serif; max-width: 44rem; margin: 2rem auto; padding: 0 1rem;
       overflow-wrap: anywhere; }
h1, h2, h3 { line-height: 1.25; }
a { color: light-dark(#0b57d0, #8ab4f8); }
nav, small, .pages p { opacity: .75; }
.pages { list-style: none; padding: 0; }
.pages li { margin: 1.1rem 0; }
.pages p { margin: 0; }
pre, code { background: var(--faint); border-radius: 4px; font-size: .92em; }
pre { padding: .8rem; white-space: pre-wrap; }
pre code { background: none; }
blockquote { margin-left: 0; padding-left: 1rem; border-left: 3px solid var(--faint); }
table { border-collapse: collapse; }
td, th { border: 1px solid var(--faint); padding: .3rem .6rem; }
"""


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        try:
            return urlsplit(url.strip()).scheme in ("", "http", "https", "mailto")
        except ValueError:
            return False


# No raw HTML; and no images, which would tell another server who is reading.
_MARKDOWN = _Markdown("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("image")


def _document(title: str, body: str) -> str:
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{_STYLE}</style></head><body>{body}</body></html>"
    )


def _home(namespace: str) -> str:
    return f"/publish/{quote(namespace, safe='')}"


def _listed(namespace: str, pages: Sequence[WikiTitle | WikiExcerpt]) -> str:
    items = []
    for page in pages:
        link = f'<a href="{_home(namespace)}/page/{quote(page["id"], safe="")}">{escape(page["title"])}</a>'
        excerpt = page.get("excerpt")
        paragraph = f"<p>{escape(excerpt)}</p>" if isinstance(excerpt, str) else ""
        items.append(f'<li dir="auto">{link}{paragraph}</li>')
    return f'<ul class="pages">{"".join(items)}</ul>'


def index(namespace: str, result: WikiIndex) -> str:
    pages = _listed(namespace, result["pages"]) if result["pages"] else "<p>Nothing is published here.</p>"
    more = f'<a href="?offset={result["next_offset"]}">Older pages</a>' if result["next_offset"] else ""
    return _document(namespace, f"<main><h1>{escape(namespace)}</h1>{pages}{more}</main>")


def page(namespace: str, result: WikiPage) -> str:
    content = result["content"]
    text = _MARKDOWN.render(content) if len(content) <= _LONGEST_RENDERED else f"<pre>{escape(content)}</pre>"
    linked = "".join(
        f"<h2>{heading}</h2>{_listed(namespace, pages)}"
        for heading, pages in (("Links", result["links"]), ("Backlinks", result["backlinks"]))
        if pages
    )
    return _document(
        result["title"],
        f'<nav><a href="{_home(namespace)}">{escape(namespace)}</a></nav><main>'
        f'<h1 dir="auto">{escape(result["title"])}</h1><small>Updated {result["updated_at"][:10]}</small>'
        f'<article dir="auto">{text}</article>{linked}</main>',
    )
