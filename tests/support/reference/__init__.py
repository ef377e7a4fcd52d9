"""The pages of docs/ that `make docs` writes from the code. The text above a page's marker is kept."""

from tests.support.reference import commands, routes, settings, tools
from tests.support.reference.markdown import DOCS, MARKER

PAGES = {
    "cli.md": commands.blocks,
    "rest.md": routes.blocks,
    "settings.md": settings.blocks,
    "tools.md": tools.blocks,
    "vector-tools.md": tools.vector_blocks,
}


def current(name):
    """The page as it should be."""
    opening, marker, _ = (DOCS / name).read_text(encoding="utf-8").partition(MARKER)
    assert marker, f"docs/{name} has lost the line {MARKER}"
    return "\n\n".join([opening + marker, *PAGES[name]()]) + "\n"
