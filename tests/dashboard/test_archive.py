"""The archive in the Search page, which only `memwell ui` offers."""

import re
from types import SimpleNamespace

from playwright.sync_api import expect

from memwell import Memwell
from tests.dashboard.pages import button
from tests.http.serving import Process
from tests.support.archive import add_commit
from tests.support.server import eventually


def test_a_commit_is_found_and_kept_as_a_note(home, db_path, visit):
    (home / "shop" / ".git").mkdir(parents=True)
    add_commit(home, home / "shop", "Fix the <b>deadlock</b> in invoices\n\nLock rows in order.", "src/bill.py")
    with Process(db_path, "--no-browser", command="ui") as server:
        address = re.compile(r"http://127\.0\.0\.1:\d+")
        eventually(lambda: address.search(server.log()))
        page = visit(SimpleNamespace(url=address.search(server.log())[0]), "/search?q=deadlock")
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
