"""What holds for every page."""

import gzip

import pytest
from playwright.sync_api import expect

from tests.dashboard import store
from tests.dashboard.pages import PHONE, go, overflows, serious_findings, settled

PAGES = {
    "/": "Latest updates",
    "/search?q=refund approver": "high confidence",
    "/browse": "1–25 of",
    "/memory/{id}": "Version 3",
    "/graph": "larger is more important.",
    "/review": "Knowledge gaps",
    "/recalls": "tied to api/refunds.py",
    "/new": "When it comes back",
    "/archive": "No archive to show",
    "/tools?tool=memory_delete": "filter.before_date",
}


@pytest.mark.parametrize(("path", "text"), PAGES.items(), ids=list(PAGES))
def test_a_page_is_accessible_in_both_themes_and_fits_a_phone(site, visit, path, text):
    page = visit(site, path.format(id=site.titled(store.EDITED)))
    expect(page.get_by_role("main")).to_contain_text(text)
    settled(page)
    assert serious_findings(page) == []

    page.emulate_media(color_scheme="dark")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    page.set_viewport_size(PHONE)
    assert not overflows(page)
    assert serious_findings(page) == []


def test_an_empty_page_says_what_to_do_next(start, visit):
    page = visit(start(), "/")
    for name, advice in {
        "Overview": "memwell init",
        "Search": "Type a question",
        "Browse": "memwell add",
        "Graph": "memwell add",
        "Review": "appear here as your agents work",
        "Recalls": "memwell init",
    }.items():
        go(page, name)
        expect(page.get_by_role("main")).to_contain_text(advice)


def test_the_keyboard_reaches_every_page_and_the_theme_is_remembered(site, visit):
    page = visit(site, "/")
    settled(page)
    for key, name in zip(
        "bgrctos", ["Browse", "Graph", "Review", "Recalls", "Tools", "Overview", "Search"], strict=True
    ):
        page.keyboard.type(f"g{key}")
        expect(page.get_by_role("heading", level=1)).to_have_text(name)
    page.keyboard.press("Escape")
    page.keyboard.type("t?")
    expect(page.get_by_role("dialog")).to_contain_text("Go to Review")
    assert serious_findings(page) == []
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")


def test_the_installed_bundle_is_small(prepared):
    files = (prepared / "package" / "memwell" / "http" / "static").rglob("*.*")
    assert sum(len(gzip.compress(file.read_bytes())) for file in files) <= 200_000
