"""Hostile and unusual text, and a server or a memory that changes under the page."""

from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.dashboard import store
from tests.dashboard.pages import PHONE, button, field, go, heading, notifications, overflows, serious_findings, settled
from tests.http.serving import bearer
from tests.support.agent import Client

MARKUP = "<img src=/planted onerror=console.error(1)><script>console.error(2)</script>"
LINKS = "[one](javascript:console.error(3)) <javascript:console.error(4)> [two](JaVaScRiPt&#58;1) ![three](/planted)"
ARABIC = "يتم النشر يوم الثلاثاء فقط، بعد مراجعة الفريق."
CHINESE = "部署之前必须先清空缓存" * 30


def test_markup_stays_text_on_every_page(start, visit, home, db_path, monkeypatch):
    site = start()
    fields = {"title": MARKUP, "tags": ["<b id=planted>"], "document_type": MARKUP, "department": MARKUP}
    # Only an important note is shown at the start, and so gets a receipt.
    fields["importance_score"] = 0.9
    _, id = (site.store(f"{MARKUP} {LINKS} The pool size is {size}.", **fields) for size in (20, 50))
    monkeypatch.setenv("MCP_MEMORY_DB_PATH", str(db_path))
    assert Client(home, installed=True).start()
    page = visit(site, "/graph")

    def stays_text():
        expect(page.get_by_role("main")).to_contain_text("<img src=/planted onerror")
        assert page.locator("main :is(img, script, #planted, a[href*='script:' i]:not([href^='/']))").count() == 0

    page.get_by_role("application").press("ArrowUp")
    stays_text()
    for path in ("/", "/search?q=pool size", "/browse", "/review", "/recalls", f"/memory/{id}"):
        page.goto(path)
        stays_text()
    expect(page.get_by_role("article")).to_contain_text("[one](javascript:console.error(3))")
    expect(page.get_by_role("link", name="<b id=planted>")).to_be_visible()
    page.goto("/tools?tool=memory_list")
    button(page, "Run").click()
    stays_text()


def test_right_to_left_and_cjk_text_is_laid_out_as_such(site, visit, namespace):
    id = site.store(f"{ARABIC}\n\n{CHINESE}\n\n{'x' * 300}", title=ARABIC, tags=["部署"], namespace=namespace)
    page = visit(site, f"/search?q=缓存&namespace={namespace}", viewport=PHONE)
    expect(page.locator("mark").first).to_have_text("缓存")
    assert not overflows(page)
    page.get_by_role("link", name=ARABIC).click()
    expect(page).to_have_url(f"/memory/{id}?namespace={namespace}")
    arabic, chinese, _ = (page.get_by_role("article").locator("p").nth(place) for place in range(3))
    for element, direction in ((heading(page), "rtl"), (arabic, "rtl"), (chinese, "ltr")):
        expect(element).to_have_css("direction", direction)
    assert not overflows(page)


def test_a_million_characters_are_shown_whole_and_listed_in_brief(start, visit):
    site = start()
    text = "The crane at the north gate lifts forty tons.\n".ljust(100, "-") * 9_999 + "The end.".rjust(100, "-")
    id = site.store(text)
    page = visit(site, "/", viewport=PHONE)
    with page.expect_response("**/api/dashboard/memories?*") as listed:
        go(page, "Browse")
    assert len(listed.value.body()) < 2_000
    page.locator(f"a[href*='{id}']").click()
    content = page.get_by_role("region", name="Content")
    assert content.text_content() == text
    content.press("End")
    expect(content.get_by_text("The end.")).to_be_in_viewport()
    assert not overflows(page)


def sign_in(page, token):
    field(page, "Token").fill(token)
    button(page, "Sign in").click()


def test_a_key_sees_only_its_own_and_its_expiry_loses_nothing(start, visit):
    site = start()
    own = site.store("Refunds take five days.", namespace="shop")
    other, _ = (site.store(f"Refunds at the clinic take {days} days.", namespace="clinic") for days in (20, 50))
    lasting = site.key("shop")
    page = visit(site, "about:blank")
    page.watch.excuse("401")
    page.watch.excuse("404")
    page.goto("/")
    sign_in(page, "mcpm_wrong")
    expect(page.get_by_role("dialog")).to_contain_text("wrong, expired or revoked")
    assert serious_findings(page) == []
    sign_in(page, lasting)
    main = page.get_by_role("main")
    expect(main).to_contain_text("Refunds take five days.")
    for path, text in {
        "/search?q=refunds": "five days",
        "/browse": "1–1 of 1",
        "/graph": "1 memory,",
        "/review": "Nothing to review",
        f"/memory/{other}": "No such memory",
        "/tools?tool=memory_list": "memory_list",
    }.items():
        page.goto(path)
        expect(main).to_contain_text(text)
        settled(page)
        assert "clinic" not in page.content()
    button(page, "Run").click()
    expect(main).to_contain_text(own)
    assert other not in page.content()

    page.goto(f"/memory/{own}")
    button(page, "Edit").click()
    field(page, "Content").fill("Refunds take two days.")
    site.expire_keys()
    button(page, "Save").click()
    expect(page.get_by_role("dialog")).to_contain_text("expired")
    sign_in(page, fresh := site.key("shop"))
    expect(field(page, "Content")).to_have_value("Refunds take two days.")
    button(page, "Save").click()
    expect(page.get_by_role("article")).to_have_text("Refunds take two days.")
    assert site.call("memory_get", bearer(fresh), id=own)["memory"]["version"] == 2
    assert page.evaluate("localStorage['mcp.token']") == fresh


def test_what_was_typed_outlasts_the_server(start, visit):
    site = start()
    id = site.store("Deploys go out on Tuesdays.")
    editor, console = visit(site, f"/memory/{id}?edit=1"), visit(site, "/tools?tool=memory_store")
    field(editor, "Content").fill("Deploys go out on Mondays.")
    field(console, "content").fill("Lunch is at noon.")
    site.stop()
    for page, action, name, typed in ((editor, "Save", "Content", "Deploys go"), (console, "Run", "content", "Lunch")):
        page.watch.excuse("ERR_CONNECTION")
        button(page, action).click()
        expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
        assert field(page, name).input_value().startswith(typed)
    for name in ("Overview", "Browse", "Graph", "Review", "Recalls"):
        go(console, name)
        expect(console.get_by_role("alert")).to_contain_text("cannot be reached")

    site = start(urlsplit(site.url).port)
    button(editor, "Save").click()
    expect(notifications(editor)).to_contain_text("Saved.")
    assert site.read(id)["content"] == "Deploys go out on Mondays."
    button(console, "Try again").click()
    expect(console.get_by_role("main")).to_contain_text("Nothing has been recalled yet")


def test_someone_elses_edit_is_shown_before_it_is_replaced(site, visit, namespace):
    id = site.store("Deploys go out on Tuesdays.", namespace=namespace)
    page = visit(site, f"/memory/{id}?edit=1")
    field(page, "Content").fill("Deploys go out on Mondays.")
    site.call("memory_update", id=id, content="Deploys go out on Fridays.")
    page.watch.excuse("409")
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("has been edited meanwhile")
    expect(page.locator("ins")).to_contain_text("Fri")
    expect(field(page, "Content")).to_have_value("Deploys go out on Mondays.")
    assert site.read(id)["content"] == "Deploys go out on Fridays."
    button(page, "Save over their edit").click()
    expect(page.get_by_role("article")).to_have_text("Deploys go out on Mondays.")


def test_a_conflict_that_was_settled_elsewhere_is_left_alone(site, visit, namespace):
    earlier, later = (site.store(text, namespace=namespace) for text in store.CONFLICTS[0])
    page = visit(site, f"/review?namespace={namespace}")
    expect(page.get_by_role("article")).to_have_count(1)
    site.call("memory_forget", id=later)
    page.watch.excuse("404")
    page.keyboard.press("n")
    expect(notifications(page)).to_contain_text("settled elsewhere")
    expect(page.get_by_role("article")).to_have_count(0)
    assert site.live(namespace) == {earlier}


def test_a_memory_erased_meanwhile_leaves_the_page_and_what_was_typed_stays(site, visit, namespace):
    id = site.store("Deploys go out on Tuesdays.", namespace=namespace)
    page = visit(site, f"/memory/{id}?edit=1")
    field(page, "Content").fill("Deploys go out on Mondays.")
    site.call("memory_delete", id=id)
    page.watch.excuse("404")
    button(page, "Save").click()
    expect(page.get_by_role("main")).to_contain_text("No such memory")
    expect(page.get_by_role("main")).not_to_contain_text("Tuesdays")
    expect(field(page, "Content")).to_have_value("Deploys go out on Mondays.")
