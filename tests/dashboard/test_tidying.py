"""Writing notes, acting on many, and finding out why an agent was told something."""

import re

from playwright.sync_api import expect

from tests.dashboard.pages import button, field, heading, notifications, serious_findings

CODE = r"Keep src/pkg/__init__.py, **/*.ts and **/*.js, \d+\.\d+ on \\server\files, &lt; and handlers[kind](event)."


def notes(site, namespace):
    return site.call("memory_list", namespace=namespace)["items"]


def test_a_note_is_written_into_the_chosen_project_and_survives_a_reload(site, visit, namespace):
    page = visit(site, f"/new?namespace={namespace}", timezone_id="Europe/Berlin")
    typed = {"Content": f"**Careful**: {CODE}", "Recall when": "one\ntwo", "Files": "src/**", "Command": "git push*"}
    for label, text in typed.items():
        field(page, label).fill(text)
    page.get_by_label("Hold").check()
    page.get_by_label("Pinned").check()
    page.get_by_text("More fields").click()
    field(page, "Expires").fill("2099-03-01")
    page.reload()
    button(page, "Save").dblclick()
    expect(page.get_by_role("article")).to_have_text(f"Careful: {CODE}")
    expect(page.get_by_role("region", name="Details")).to_contain_text("Mar 1, 2099")
    (note,) = notes(site, namespace)
    wanted = {"recall_when": ["one", "two"], "files": ["src/**"], "trigger": "git push*", "hold": True, "pinned": True}
    assert {name: note[name] for name in wanted} == wanted
    assert note["expires_at"] == "2099-03-01T22:59:59.999Z"


def test_the_tools_page_stores_into_the_chosen_project(site, visit, namespace):
    page = visit(site, f"/tools?tool=memory_store&namespace={namespace}")
    field(page, "content").fill("Posts go out on Fridays.")
    button(page, "Run").click()
    expect(page.locator("form pre")).to_contain_text(namespace)


def test_a_note_is_made_public_after_a_question_and_read_on_the_wiki(site, visit, namespace):
    site.store("Ask in the channel.", title="Getting help", namespace=namespace, access_level="public")
    id = site.store(f"# **Releasing** safely\n\nSee [[Getting help]] or [[Secret]]. {CODE}", namespace=namespace)
    page = visit(site, f"/memory/{id}?edit=1")
    field(page, "Access level").select_option("public")
    button(page, "Save").click()
    expect(page.get_by_role("dialog")).to_contain_text("public wiki")
    button(page.get_by_role("dialog"), "Save").click()
    expect(notifications(page)).to_contain_text("Saved")

    page.goto(f"/publish/{namespace}")
    page.get_by_role("searchbox").fill("releasing safely")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Releasing safely", exact=True).click()
    expect(page.get_by_role("article")).to_contain_text(f"See Getting help or Secret. {CODE}")
    assert serious_findings(page) == []
    page.get_by_role("article").get_by_role("link").click()
    expect(heading(page)).to_have_text("Getting help")
    page.watch.excuse("404")
    for path in (f"/publish/{namespace}/page/none", "/no/such/page"):
        assert page.goto(path).status == 404
        expect(heading(page)).to_have_text("No such page")


def test_a_second_ctrl_enter_does_not_overwrite_another_edit(site, visit, namespace):
    id = site.store("Lunch is at noon.", namespace=namespace)
    page = visit(site, f"/memory/{id}?edit=1")
    field(page, "Content").fill("Lunch is at one.")
    site.call("memory_update", id=id, content="Lunch is at two.")
    page.watch.excuse("409")
    for _ in range(2):
        with page.expect_response("**/edit"):
            field(page, "Content").press("Control+Enter")
        expect(button(page, "Save over their edit")).to_be_visible()
    assert site.read(id)["content"] == "Lunch is at two."


def test_a_save_whose_answer_was_lost_is_simply_repeated(site, visit, namespace):
    id = site.store("Lunch is at noon.\r\nIn the yard.", namespace=namespace)
    page = visit(site, f"/memory/{id}?edit=1")
    field(page, "Content").fill("Lunch is at one.\nIn the yard.")
    page.watch.excuse("ERR_FAILED")
    page.route("**/edit", lambda route: (route.fetch(), route.abort()), times=1)
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("What you typed is kept")
    button(page, "Save").click()
    expect(notifications(page)).to_contain_text("Saved")
    assert (site.read(id)["content"], site.read(id)["version"]) == ("Lunch is at one.\r\nIn the yard.", 2)


def test_many_notes_are_tagged_moved_and_forgotten_and_each_step_undone(site, visit, namespace):
    for text in ("Backups run nightly.", "Invoices go out monthly.", "The office closes at six."):
        site.store(text, namespace=namespace)
    page = visit(site, f"/browse?namespace={namespace}")
    dialog = page.get_by_role("dialog")

    def apply(name, count, label=None, text=None):
        page.get_by_role("toolbar").get_by_role("button", name=name).click()
        if label:
            field(dialog, label).fill(text)
            button(dialog, "Next").click()
        expect(dialog).to_contain_text(f"{name} {count}?")
        button(dialog, name).dblclick()
        expect(page.get_by_role("toolbar")).to_have_count(0)

    field(page, "Select Backups run nightly.").check()
    apply("Forget", "1 memory")
    expect(page.locator("tbody tr")).to_have_count(2)
    field(page, "Select all on this page").check()
    assert serious_findings(page) == []
    apply("Move", "2 memories", "Project", f"{namespace}-2")
    assert (len(notes(site, namespace)), len(notes(site, f"{namespace}-2"))) == (0, 2)
    page.keyboard.type("uu")
    expect(page.locator("tbody tr")).to_have_count(3)


def test_a_double_click_settles_one_case_and_a_late_difference_is_shown(site, visit, namespace):
    steps = "Check the dashboards and tell the team what you saw. " * 50
    for text in (
        f"{steps}Then wait ten minutes.",
        f"{steps}Then wait two hours.",
        "The port is 80.",
        "The port is 81.",
    ):
        site.store(text, namespace=namespace)
    page = visit(site, f"/review?namespace={namespace}")
    expect(page.get_by_role("article")).to_have_count(2)
    page.get_by_role("button", name="Keep the new").first.dblclick(delay=150)
    expect(page.get_by_role("article")).to_have_count(1)
    expect(page.locator("mark")).to_contain_text(["ten", "two"])
    assert len(site.live(namespace)) == 3


def test_changed_code_is_in_the_overview_and_the_review(site, visit):
    page = visit(site, "/")
    page.get_by_role("link", name="note on changed code").click()
    expect(page.get_by_role("article").filter(has_text="Order retries")).to_contain_text("api/orders.py")


def test_a_server_shows_the_recalled_words_but_no_prompt_and_a_prompt_can_be_tried(site, visit, namespace):
    site.store("The Norvex webhook retries five times, and then gives up.", namespace=namespace)
    page = visit(site, "/recalls")
    expect(page.get_by_role("main")).to_contain_text("Before pushing: Run the migration check")
    expect(page.get_by_role("main")).not_to_contain_text("git push origin main")
    page.goto(f"/recalls?namespace={namespace}")
    field(page, "Prompt").fill("how often does the norvex webhook retry")
    button(page, "Try it").click()
    button(page.get_by_role("list", name="Would be recalled"), "Not helpful here").click()
    expect(page.get_by_role("list", name="Just missed")).to_contain_text("marked as not helpful")
    assert serious_findings(page) == []
    button(page, "Undo").click()
    expect(page.get_by_role("list", name="Would be recalled")).to_contain_text("five times")


def test_the_graph_finds_a_note_lists_its_neighbours_and_back_keeps_the_view(site, visit):
    page = visit(site, "/graph?limit=50", reduced_motion="reduce")
    field(page, "Find a note").fill("Norvex auth")
    page.get_by_role("list", name="Matches").get_by_role("link", name="Norvex auth").click()
    neighbours = page.get_by_role("list", name="Neighbours").get_by_role("link")
    expect(neighbours.first).to_be_visible()
    expect(page.locator(".chosen")).to_contain_text(re.compile(f"Norvex auth.*{neighbours.count()} links?"))
    button(page, "Zoom in").click()
    picture = """async canvas => {
        for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame);
        return canvas.toDataURL();
    }"""
    before = page.get_by_role("application").evaluate(picture)
    page.locator(".chosen").get_by_role("link").click()
    expect(heading(page)).to_have_text("Norvex auth")
    page.go_back()
    expect(page.locator(".chosen")).to_be_visible()
    assert page.get_by_role("application").evaluate(picture) == before
