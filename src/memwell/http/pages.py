"""HTML pages for people: the frame of the wiki's pages, and of errors."""

from html import escape

from starlette.datastructures import Headers
from starlette.responses import HTMLResponse

_STYLE = """
:root { color-scheme: light dark; --faint: color-mix(in srgb, currentColor 10%, transparent); }
body { font: 1.05rem/1.6 system-ui, sans-serif; max-width: 44rem; margin: 2rem auto; padding: 0 1rem;
       overflow-wrap: anywhere; }
h1, h2, h3 { line-height: 1.25; }
a { color: light-dark(#0b57d0, #8ab4f8); }
small, .pages p { opacity: .75; }
.pages { list-style: none; padding: 0; }
.pages li { margin: 1.1rem 0; }
.pages p { margin: 0; }
pre, code { background: var(--faint); border-radius: 4px; font-size: .92em; }
pre { padding: .8rem; white-space: pre-wrap; }
pre code { background: none; }
blockquote { margin-left: 0; padding-left: 1rem; border-left: 3px solid var(--faint); }
input, button { font: inherit; padding: .3rem .6rem; }
form { display: flex; gap: .5rem; margin: 1rem 0; }
input { flex: 1; min-width: 0; }
table { border-collapse: collapse; }
td, th { border: 1px solid var(--faint); padding: .3rem .6rem; }
"""


def document(title: str, body: str) -> str:
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<link rel="icon" href="data:,">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{_STYLE}</style></head><body>{body}</body></html>"
    )


def is_from_browser(headers: Headers) -> bool:
    return "text/html" in headers.get("accept", "")


def error_page(status: int, message: str, home: str | None) -> HTMLResponse:
    title = "No such page" if status == 404 else "This page cannot be shown"
    back = f'<p><a href="{escape(home)}">Go to the start page</a></p>' if home else ""
    return HTMLResponse(document(title, f"<main><h1>{title}</h1><p>{escape(message)}</p>{back}</main>"), status)
