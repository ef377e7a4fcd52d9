"""Overview, Search, Browse and Graph."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.dashboard import store
from tests.dashboard.pages import PHONE, button, heading
from tests.support.server import eventually


def test_the_overview_counts_a_namespace_and_leads_to_what_needs_attention(site, visit):
    page = visit(site, "/")
    page.get_by_label("Namespace").select_option("parcels")
    total = site.call("memory_stats", namespace="parcels")["total_documents"]
    expect(page.locator("dt:text-is('Memories') + dd")).to_have_text(str(total))
    page.get_by_role("link", name="2 stale memories").click()
    expect(page).to_have_url("/review?namespace=parcels")


def test_a_search_is_corrected_while_typing_and_its_result_opened(site, visit):
    page = visit(site, "/search")
    page.get_by_role("searchbox").press_sequentially("refnuds")
    button(page, "refund").click()
    first = page.get_by_role("list", name="Results").get_by_role("listitem").first
    expect(first.locator("mark").first).to_have_text("Refunds")
    expect(first).to_contain_text(re.compile(r"confidence\s*hybrid"))
    page.get_by_role("searchbox").press("Enter")
    page.keyboard.press("Enter")
    expect(heading(page)).to_have_text(store.EDITED)
    expect(page.get_by_role("article").locator("strong")).to_have_text("500 EUR")
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("refund")


def test_a_search_goes_back_in_time_or_says_that_nothing_is_known(site, visit):
    page = visit(site, "/search?q=Node version&namespace=parcels")
    first = page.get_by_role("list", name="Results").get_by_role("listitem").first
    expect(first).to_contain_text("Node 22")
    page.get_by_label("As of").fill(f"{datetime.now(UTC) - timedelta(days=10):%Y-%m-%d}")
    expect(first).to_contain_text("Node 20")
    page.get_by_role("searchbox").fill("giraffe lullaby")
    expect(page.get_by_role("main")).to_contain_text("Nothing known")


def test_the_table_fetches_one_page_and_keeps_its_filters_in_the_address(site, visit):
    page = visit(site, "/browse?namespace=parcels")
    rows = page.locator("tbody tr")
    with page.expect_response(re.compile("offset=25")) as fetched:
        button(page, "Next").click()
    expect(page.get_by_role("main")).to_contain_text("26–50 of")
    assert len(fetched.value.json()["items"]) == rows.count() == 25

    page.get_by_label("Scope").select_option("team")
    button(page, "Importance").click()
    expect(page).to_have_url(re.compile("scope=team&sort_by=importance_score"))
    page.reload()
    items = site.call("memory_list", namespace="parcels", scope="team", sort_by="importance_score")["items"]
    expect(rows).to_have_count(len(items))
    shown = rows.locator("[data-row]").evaluate_all("links => links.map(link => link.pathname)")
    assert shown == [f"/memory/{item['id']}" for item in items]


class Graph:
    """The graph at rest, with its most important memory chosen, which puts it in the middle."""

    def __init__(self, page):
        self.page, self.canvas = page, page.get_by_role("application")
        self.chosen = page.get_by_role("status").get_by_role("link")
        self.canvas.press("ArrowRight")
        self.first = self.chosen.get_attribute("href")
        box = self.canvas.bounding_box()
        self.x, self.y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        self.drawn()

    def drawn(self):
        self.page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def drag(self, x, y, right, down):
        self.page.mouse.move(x, y)
        self.page.mouse.down()
        self.page.mouse.move(x + right, y + down, steps=3)
        self.page.mouse.up()

    def picture(self):
        self.drawn()
        return self.canvas.evaluate("canvas => canvas.toDataURL()")


@pytest.fixture
def graph(site, visit):
    return lambda **options: Graph(visit(site, "/graph?namespace=billing", reduced_motion="reduce", **options))


def test_the_graph_is_panned_zoomed_dragged_and_opened_with_a_mouse(graph):
    shown = graph()
    x, y, mouse = shown.x, shown.y, shown.page.mouse
    shown.drag(x - 330, y - 280, 40, 30)
    mouse.move(x, y)
    mouse.wheel(0, -200)
    shown.drawn()
    # Zooming in about the middle has moved the node further out by the square root of 2.
    x, y = x + 40 * 2**0.5, y + 30 * 2**0.5
    shown.drag(x, y, -300, 90)
    shown.drawn()
    mouse.dblclick(x - 300, y + 90)
    expect(shown.page).to_have_url(shown.first)


def test_the_graph_is_pinched_and_opened_by_touch(graph):
    shown = graph(viewport=PHONE, has_touch=True)
    before, screen = shown.picture(), shown.page.context.new_cdp_session(shown.page)
    for type, apart in (("touchStart", 40), ("touchMove", 120), ("touchEnd", None)):
        fingers = [{"x": shown.x + offset, "y": shown.y} for offset in (0, apart)] if apart else []
        screen.send("Input.dispatchTouchEvent", {"type": type, "touchPoints": fingers})
    eventually(lambda: shown.picture() != before)
    for type in ("touchStart", "touchEnd") * 2:
        fingers = [{"x": shown.x, "y": shown.y}] if type == "touchStart" else []
        screen.send("Input.dispatchTouchEvent", {"type": type, "touchPoints": fingers})
    expect(shown.page).to_have_url(shown.first)


def test_the_graph_is_walked_with_the_keyboard(graph):
    shown = graph()
    shown.page.keyboard.press("j")
    expect(shown.chosen).not_to_have_attribute("href", shown.first)
    second = shown.chosen.get_attribute("href")
    before = shown.picture()
    shown.page.keyboard.press("+")
    assert shown.picture() != before
    shown.page.keyboard.press("Enter")
    expect(shown.page).to_have_url(second)
