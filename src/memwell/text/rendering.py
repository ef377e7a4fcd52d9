"""A note's Markdown as HTML or as plain text.

Notes are full of paths, globs and patterns, so backslashes, underscores and single asterisks stay as they are.
"""

import re
from collections.abc import Callable
from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline

_BOLD = re.compile(r"(?<![^\s(\[\"'])\*\*(?=[\w`])([^*\n]{0,500}[^*\s/])\*\*(?![\w/*])")
_WIKILINK = re.compile(r"\[\[([^\[\]\n]{1,500})\]\]")


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """`handlers[kind](event)` is no link."""
        try:
            return urlsplit(url.strip()).scheme in ("http", "https", "mailto") or url.startswith(("/", "./", "#"))
        except ValueError:
            return False


def _bold(state: StateInline, is_silent: bool) -> bool:
    if not (found := _BOLD.match(state.src, state.pos, state.posMax)):
        return False
    if not is_silent:
        state.push("strong_open", "strong", 1)
        end, (state.pos, state.posMax) = state.posMax, found.span(1)
        state.md.inline.tokenize(state)
        state.posMax = end
        state.push("strong_close", "strong", -1)
    state.pos = found.end()
    return True


def _wikilink(state: StateInline, is_silent: bool) -> bool:
    """One whose page is not published is shown as its words alone."""
    found = _WIKILINK.match(state.src, state.pos, state.posMax)
    if not found or found[1] != found[1].strip():
        return False
    if not is_silent:
        target, _, label = found[1].partition("|")
        if address := state.env["address_of"](target.partition("#")[0].strip()):
            state.push("link_open", "a", 1).attrSet("href", address)
        state.push("text", "", 0).content = label or target
        if address:
            state.push("link_close", "a", -1)
    state.pos = found.end()
    return True


# No raw HTML; and no images, which would tell another server who is reading.
_MARKDOWN = _Markdown("commonmark", {"html": False}).enable("table")
_MARKDOWN.disable(["image", "escape", "entity", "emphasis", "reference"])
_MARKDOWN.inline.ruler.before("link", "bold", _bold)
_MARKDOWN.inline.ruler.before("link", "wikilink", _wikilink)


def as_html(text: str, address_of: Callable[[str], str | None]) -> str:
    """`address_of` gives the page that a name in double brackets stands for."""
    html: str = _MARKDOWN.render(text, {"address_of": address_of})
    return html


def as_plain_lines(text: str) -> list[str]:
    """The words of each heading, paragraph, item and block of code."""
    lines = []
    for block in _MARKDOWN.parse(text, {"address_of": lambda _: None}):
        parts = (" " if part.type.endswith("break") else part.content for part in block.children or [block])
        lines.append(" ".join("".join(parts).split()))
    return list(filter(None, lines))
