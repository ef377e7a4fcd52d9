"""What surrounds the pages: signing out, the viewer's days, the history, and the navigation."""

from datetime import datetime

import pytest
from playwright.sync_api import expect

from memwell import Memwell
from tests.dashboard.pages import PHONE, button, field, go, heading, overflows, settled


def results(page):
    return page.get_by_role("list", name="Results").get_by_role("listitem")


def test_signing_in_and_out_reaches_every_tab(start, visit):
    site = start()
    site.store("Refunds take five days.", namespace="shop")
    token = site.key("shop")
    first = visit(site, "about:blank")
    second = visit(site, "about:blank", beside=first)
    for tab in (first, second):
        tab.watch.excuse("401")
        tab.goto("/browse")
    field(first, "Token").fill(token)
    button(first, "Sign in").click()
    expect(second.get_by_role("main")).to_contain_text("Refunds take five days.")

    button(first, "Sign out").click()

    for tab in (first, second):
        expect(tab.get_by_role("dialog")).to_contain_text("This server needs a token.")
        expect(tab.locator("body")).not_to_contain_text("Refunds")


@pytest.mark.parametrize(
    ("zone", "day"), [("America/Los_Angeles", 10), ("Europe/Berlin", 11), ("Pacific/Kiritimati", 11)]
)
def test_days_are_the_viewers(start, visit, db_path, zone, day):
    with Memwell(db_path, clock=datetime.fromisoformat("2025-11-11T01:30Z").timestamp) as memory:
        memory.store("Deploys go out on Tuesdays.")
    page = visit(start(), "/", timezone_id=zone)
    expect(page.locator("time")).to_have_text(f"Nov {day}, 2025")
    expect(page.get_by_role("figure")).to_contain_text(f"Nov {day}, 2025")

    page.goto(f"/search?q=deploys&as_of=2025-11-{day - 1:02}")
    expect(page.get_by_role("main")).to_contain_text("Nothing known")
    page.get_by_label("As of").fill(f"2025-11-{day}")
    expect(results(page)).to_contain_text([f"Nov {day}, 2025"])


def test_the_empty_overview_notices_the_first_note_and_a_project_finds_it(start, visit):
    site = start()
    page = visit(site, "/")
    expect(page.get_by_role("main")).to_contain_text("No memories yet")
    site.store("Commit messages are written in English.", scope="global")
    expect(page.get_by_role("main")).to_contain_text("Commit messages are written in English.")

    site.store("Commit messages name the ticket.", scope="project", namespace="shop")
    site.store("Commit messages name the post.", scope="project", namespace="blog")
    page.goto("/search?q=commit messages&namespace=shop")
    expect(results(page)).to_have_count(2)
    expect(results(page).filter(has=page.locator(".badge:text-is('global')"))).to_contain_text(["English"])


def test_the_sidebar_counts_the_inbox(site, visit):
    page = visit(site, "/?namespace=parcels")
    waiting = page.request.get("/api/dashboard/cases?namespace=parcels").json()["total"]
    assert waiting > 0
    expect(page.get_by_role("navigation").get_by_role("link", name="Review")).to_have_text(f"Review{waiting}")


def test_the_tag_filter_completes_and_follows_back(site, visit):
    page = visit(site, "/browse?tag=kafka")
    tag = field(page, "Tag")
    tag.fill("carr")
    expect(page.locator("#tag-choices option")).to_have_count(1)
    expect(page.locator("#tag-choices option")).to_have_attribute("value", "carriers")
    tag.fill("carriers")
    tag.press("Enter")
    expect(page).to_have_url("/browse?tag=carriers")
    page.go_back()
    expect(tag).to_have_value("kafka")


def test_back_returns_to_where_the_list_was_left(site, visit):
    page = visit(site, "/browse", viewport=PHONE)
    link = page.locator("[data-row]").nth(20)
    link.scroll_into_view_if_needed()
    left_at = page.evaluate("scrollY")
    assert left_at > 500
    link.click()
    expect(page.get_by_role("article")).to_be_visible()
    assert page.evaluate("scrollY") == 0
    page.go_back()
    expect(link).to_be_in_viewport()
    assert page.evaluate("scrollY") == left_at


def test_a_long_namespace_leaves_a_phone_its_navigation(site, visit, namespace):
    long = namespace + "_customer_portal" * 8
    site.store("The lobby's fern is watered on Mondays.", namespace=long)
    page = visit(site, f"/search?q=fern&namespace={long}", viewport=PHONE, is_mobile=True)
    for name in ("Search", "Overview", "Browse", "Archive"):
        if name != "Search":
            go(page, name)
        settled(page)
        assert not overflows(page), name
        for link in page.get_by_role("banner").get_by_role("link").all():
            expect(link).to_be_in_viewport(ratio=1)
    page.get_by_role("banner").get_by_role("link", name="New note").click()
    expect(heading(page)).to_have_text("New note")
    expect(page).to_have_url(f"/new?namespace={long}")
