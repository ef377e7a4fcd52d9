import re
import shlex
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from memwell.cli.app import _create_app
from memwell.http.replies import STATUSES
from memwell.log import set_level
from memwell.operations import tool_sets
from memwell.operations.all_tools import TOOLS
from memwell.settings.options import CONFIG_KEYS, HTTP_VARIABLES, VARIABLES
from tests.support import examples, reference
from tests.support.agent import repository
from tests.support.reference import tool_list
from tests.support.reference.markdown import DOCS, anchor

ROOT = DOCS.parent
README = ROOT / "README.md"
PAGES = [README, ROOT / "CONTRIBUTING.md", *sorted(DOCS.glob("*.md"))]
WITH_EXAMPLES = [
    README,
    *(DOCS / f"{name}.md" for name in ("quick-start", "everyday-uses", "python", "backup", "security", "graph")),
]


def read(page):
    return page.read_text(encoding="utf-8")


def parsed(page):
    return MarkdownIt().enable("table").parse(read(page))


def links(page):
    """The file and the fragment of each relative link and picture."""
    inline = (child for token in parsed(page) for child in token.children or ())
    targets = (urlsplit(target) for token in inline if (target := token.attrGet("href") or token.attrGet("src")))
    return [
        ((page.parent / unquote(target.path or page.name)).resolve(), unquote(target.fragment))
        for target in targets
        if not target.scheme
    ]


def anchors(page):
    tokens = parsed(page)
    return {anchor(tokens[place + 1].content) for place, token in enumerate(tokens) if token.type == "heading_open"}


@pytest.mark.parametrize("name", reference.PAGES)
def test_a_generated_page_is_up_to_date(name):
    assert read(DOCS / name) == reference.current(name), "run `make docs`"


def test_every_tool_and_error_code_is_documented():
    tools, http = read(DOCS / "tools.md"), read(DOCS / "http.md")
    assert [name for name in TOOLS if f"### {name}\n" not in tools] == []
    assert [code for code in STATUSES if f"`{code}`" not in http] == []


def test_only_settings_that_exist_are_described():
    assert set(reference.settings.MEANINGS) == {option.name for option in (*VARIABLES, *HTTP_VARIABLES, *CONFIG_KEYS)}


def test_every_link_leads_somewhere():
    known = {page.resolve(): anchors(page) for page in PAGES}
    broken = [
        f"{page.name}: {file.name}#{fragment}"
        for page in PAGES
        for file, fragment in links(page)
        if not file.exists() or (fragment and fragment not in known.get(file, ()))
    ]
    assert not broken, "\n".join(broken)


def test_the_readme_lists_every_page():
    table = read(README).partition("## Documentation")[2]
    assert [page.name for page in PAGES[1:] if f"]({page.relative_to(ROOT).as_posix()})" not in table] == []


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_the_examples_give_what_the_page_shows(page, home, monkeypatch, request):
    request.addfinalizer(lambda: set_level("info"))
    monkeypatch.chdir(repository(home / "shop"))
    monkeypatch.setenv("COLUMNS", "120")
    monkeypatch.setenv("TERM", "xterm")
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(name, raising=False)
    ran = list(examples.run_page(page))
    assert ran
    for example, shown, given in ran:
        assert examples.comparable(given) == examples.comparable(shown), example


def test_the_commands_that_are_not_run_can_be_parsed():
    """They install, serve or reach other machines."""
    app = _create_app()
    scripts = (text for page in PAGES for language, text in examples.fences(page) if language == "sh")
    commands = [command for text in scripts for command in re.findall(r"^memwell (\w[^|<>&\n]*)", text, re.MULTILINE)]
    assert commands
    for command in commands:
        app.parse_args(shlex.split(command, comments=True), print_error=False, exit_on_error=False)


def test_the_packaged_list_of_tools_is_current():
    assert read(tool_sets.FILE) == tool_list.current(), "run `make docs`"
