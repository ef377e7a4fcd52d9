"""The archive in the dashboard, which only `memwell ui` offers."""

import re
from types import SimpleNamespace

from playwright.sync_api import expect

from memwell import Memwell
from tests.dashboard.pages import button, serious_findings
from tests.http.serving import Process
from tests.support.archive import add_commit, add_session
from tests.support.server import eventually


def open_ui(visit, server, path):
    address = re.compile(r"(http://127\.0\.0\.1:\d+)/(#token=\S+)")
    eventually(lambda: address.search(server.log()))
    url, token = address.search(server.log()).groups()
    return visit(SimpleNamespace(url=url), path + token)


def test_a_session_is_read_around_a_hit_and_forgotten(home, db_path, visit):
    turns = [
        ("user", "Why does <img src=x> the invoice job deadlock?"),
        ("agent", "Rows are locked in **two** orders."),
    ]
    add_session(home, home, "monday", turns)
    with Process(db_path, "--no-browser", command="ui") as server:
        page = open_ui(visit, server, "/archive?q=deadlock")
        page.get_by_role("list", name="Results").get_by_role("link").click()
        expect(page.get_by_role("list", name="Turns").locator("p")).to_have_text([text for _, text in turns])
        assert serious_findings(page) == []
        button(page, "Forget the session").click()
        button(page.get_by_role("dialog"), "Forget").click()
        page.get_by_role("searchbox").fill("deadlock")
        expect(page.get_by_role("main")).to_contain_text("No good match")
        page.close()


def test_a_commit_is_found_and_kept_as_a_note(home, db_path, visit):
    (home / "shop" / ".git").mkdir(parents=True)
    add_commit(home, home / "shop", "Fix the <b>deadlock</b> in invoices\n\nLock rows in order.", "src/bill.py")
    with Process(db_path, "--no-browser", command="ui") as server:
        page = open_ui(visit, server, "/search?q=deadlock")
        page.get_by_label("Search in").select_option("commits")
        results = page.get_by_role("list", name="Results")
        expect(results).to_contain_text("Fix the <b>deadlock</b> in invoices")
        expect(results).to_contain_text("src/bill.py")
        with page.expect_response("**/api/dashboard/search?*"):
            button(page, "Keep as a note").click()
        expect(page.get_by_text("Kept as a note.")).to_be_visible()
        page.close()
    with Memwell(db_path) as memory:
        (note,) = memory.list()["items"]
    assert ("Lock rows in order." in note["content"], note["namespace"]) == (True, "shop")
