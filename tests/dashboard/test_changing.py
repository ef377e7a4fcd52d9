"""Memory, Review, Recalls and Tools: what a person does on the page is what the store holds afterwards."""

import gzip
import json
import re

import pytest
from playwright.sync_api import expect

from tests.dashboard import store
from tests.dashboard.pages import button, field, heading, notifications, serious_findings, settled
from tests.support import merged_store


def test_a_memory_is_edited_and_an_earlier_version_restored(site, visit, namespace):
    id = site.store("Deploys go out on Tuesdays.", namespace=namespace)
    page = visit(site, f"/memory/{id}")
    button(page, "Edit").click()
    field(page, "Content").fill("Deploys go out on Mondays.")
    field(page, "Tags").fill("deploys, calendar")
    assert serious_findings(page) == []
    button(page, "Save").click()
    expect(page.get_by_role("article")).to_have_text("Deploys go out on Mondays.")
    assert site.read(id)["tags"] == ["deploys", "calendar"]

    button(page, "Changes in version 2").click()
    expect(page.locator("del")).to_contain_text("Tues")
    expect(page.locator("ins")).to_contain_text("Mon")
    button(page, "Restore version 1").click()
    expect(page.get_by_role("article")).to_have_text("Deploys go out on Tuesdays.")
    assert (site.read(id)["content"], site.read(id)["version"]) == ("Deploys go out on Tuesdays.", 3)


def test_forgetting_is_undone_and_erasing_asks_first(site, visit, namespace):
    id = site.store("The office key is under the mat.", namespace=namespace)
    page = visit(site, f"/memory/{id}")
    button(page, "Forget").click()
    expect(button(page, "Restore")).to_be_visible()
    assert site.live(namespace) == set()
    button(page, "Undo").click()
    expect(button(page, "Forget")).to_be_visible()

    button(page, "Erase").click()
    page.keyboard.press("Escape")
    assert site.live(namespace) == {id}
    page.watch.excuse("404")
    button(page, "Erase").click()
    button(page.get_by_role("dialog"), "Erase").click()
    expect(heading(page)).to_have_text("Browse")
    expect(button(page, "Undo")).to_have_count(0)
    page.goto(f"/memory/{id}")
    expect(page.get_by_role("main")).to_contain_text("No such memory")


@pytest.mark.parametrize(("title", "text"), [("Node version", "Replaces"), ("Order retries", "changedFilesapi/orders")])
def test_a_memory_shows_what_it_replaced_and_how_its_code_has_moved(site, visit, title, text):
    expect(visit(site, f"/memory/{site.titled(title)}").get_by_role("main")).to_contain_text(text)


def test_each_conflict_is_settled_with_one_key(site, visit, namespace):
    ports, hotfixes, pools = ([site.store(text, namespace=namespace) for text in pair] for pair in store.CONFLICTS)
    page = visit(site, f"/review?namespace={namespace}")
    cases = page.get_by_role("article")
    expect(cases.locator("mark")).to_have_text(["20", "50", "not", "5544", "6432"])
    for keys, left in (("jo", 2), ("n", 1), ("b", 0)):
        page.keyboard.type(keys)
        expect(cases).to_have_count(left)
    expect(page.get_by_role("main")).to_contain_text("Nothing to review")
    assert site.live(namespace) == {hotfixes[0], ports[1], *pools}

    page.keyboard.press("u")
    expect(cases.locator("mark")).to_have_text(["20", "50"])
    page.keyboard.press("u")
    expect(cases).to_have_count(2)
    assert ports[0] in site.live(namespace)


def test_stale_memories_near_duplicates_and_gaps_are_worked_through(site, visit, namespace):
    _, newer = (site.store(text, namespace=namespace) for text in store.DUPLICATES[1])
    source = site.store("Quotes hold for 20 minutes.", namespace=namespace)
    insight = {"mode": "store", "insight": "Checkout must be quick.", "source_ids": [source], "namespace": namespace}
    stale = site.call("memory_reflect", **insight)["insight_id"]
    site.call("memory_update", id=source, content="Quotes hold for 45 minutes.")
    for _ in range(2):
        site.call("memory_search", query="giraffe lullaby", namespace=namespace)

    page = visit(site, f"/review?namespace={namespace}")
    sections = page.get_by_role("heading", level=2)
    expect(sections).to_have_text(["Stale memory", "Near-duplicate", "Knowledge gaps"])
    page.keyboard.press("s")
    expect(sections).to_have_count(2)
    page.get_by_role("button", name="Keep the new").click()
    expect(sections).to_have_text(["Knowledge gaps"])
    assert site.live(namespace) == {newer, source, stale}
    assert site.call("memory_revalidate", namespace=namespace)["stale"] == []
    page.get_by_role("link", name="Write it down").click()
    expect(field(page, "Title")).to_have_value("giraffe lullaby")
    expect(field(page, "Project")).to_have_value(namespace)


def test_a_verdict_on_a_memory_that_was_edited_meanwhile_shows_the_edit(site, visit, namespace):
    old, new = (site.store(f"The pool size is {size}.", namespace=namespace) for size in (20, 50))
    page = visit(site, f"/review?namespace={namespace}")
    expect(page.get_by_role("article")).to_have_count(1)
    site.call("memory_update", id=old, content="The pool size is 80.", tags=["measured"])
    page.watch.excuse("409")
    page.get_by_role("button", name="Keep the new").click()
    expect(page.get_by_role("dialog")).to_contain_text(re.compile("content.*is 20.*is 80.*tags.*measured"))
    assert site.live(namespace) == {old, new}


def test_what_release_1_merged_is_brought_back(db_path, start, visit):
    db_path.write_bytes(gzip.decompress(merged_store.FIXTURE.read_bytes()))
    site = start()
    page = visit(site, "/review")
    case = page.get_by_role("article").filter(has_text=merged_store.TABS[1])
    expect(case).to_contain_text(merged_store.TABS[0])
    assert serious_findings(page) == []
    case.get_by_role("button", name="Bring it back").click()
    expect(case).to_have_count(0)
    assert set(merged_store.TABS) <= {item["content"] for item in site.call("memory_list")["items"]}


def test_a_chunk_is_edited_in_its_document(site, visit, namespace):
    text = "\n\n".join(f"Step {number} of the release is checked by two people. " * 8 for number in range(6))
    document = site.call("memory_ingest", content=text, title="Releasing", namespace=namespace)
    page = visit(site, f"/memory/{document['chunk_ids'][0]}")
    expect(button(page, "Edit the document")).to_be_visible()
    expect(button(page, "Erase")).to_have_count(0)
    button(page, "Edit the document").click()
    expect(field(page, "Content")).to_have_value(site.read(document["parent_id"])["content"])


def test_a_recalled_memory_is_muted_and_opened_for_editing(site, visit):
    page = visit(site, "/recalls")
    row = page.get_by_role("listitem").filter(has_text="triggered by git push*")
    expect(row).to_contain_text(re.compile(r"Before pushing.*\d+ tokens"))
    button(row, "Mute").click()
    expect(notifications(page)).to_contain_text("Muted")
    page.reload()
    expect(button(row, "Unmute")).to_be_visible()
    page.keyboard.type("jm")
    expect(button(row, "Mute")).to_be_visible()
    page.keyboard.press("e")
    expect(field(page, "Content")).to_have_value("Run the migration check before any push.")


def test_every_tool_has_a_field_for_each_of_its_arguments(site, visit):
    with (page := visit(site, "/")).expect_response("/mcp") as listed:
        page.get_by_role("link", name="Tools", exact=True).click()
    tools = {tool["name"]: tool["inputSchema"]["properties"] for tool in listed.value.json()["result"]["tools"]}
    links = page.get_by_role("navigation", name="Tools").get_by_role("link")
    expect(links).to_have_count(len(tools))
    shown = links.evaluate_all("""async links => {
        const fields = {};
        for (const link of links) {
            link.click();
            await new Promise(done => setTimeout(done));
            fields[link.text] = [...document.querySelectorAll("form :is(label, legend)")].map(one => one.textContent);
        }
        return fields;
    }""")
    assert {name: {label.split(".")[0] for label in labels} for name, labels in shown.items()} == {
        name: set(properties) for name, properties in tools.items()
    }


def test_a_tool_is_run_and_a_destructive_one_asks_first(site, visit, namespace):
    page = visit(site, "/tools?tool=memory_store")
    settled(page)
    page.get_by_text("more fields").click()
    for name, text in {"content": "One\nTwo", "tags": "a, b\nc", "namespace": namespace, "metadata": "{oops"}.items():
        field(page, name).fill(text)
    field(page, "importance_score").fill("0.25")
    field(page, "hold").select_option("false")
    button(page, "Run").click()
    expect(page.get_by_role("alert")).to_contain_text("metadata is not valid JSON")
    field(page, "metadata").fill('{"ticket": 7}')
    field(page, "metadata").press("Control+Enter")
    id = json.loads(page.locator("pre").inner_text())["memory"]["id"]
    wanted = {"content": "One\nTwo", "tags": ["a, b", "c"], "metadata": {"ticket": 7}, "importance_score": 0.25}
    assert {name: site.read(id)[name] for name in wanted} == wanted

    page.get_by_label("Filter the tools").fill("erase")
    page.get_by_role("link", name="memory_delete").click()
    button(page, "Run").click()
    button(page, "Run it").click()
    expect(page.get_by_role("alert")).to_contain_text("Give `id` or `filter`")
    field(page, "filter.namespace").fill(namespace)
    button(page, "Run").click()
    expect(page.get_by_role("dialog")).to_contain_text(namespace)
    button(page, "Cancel").click()
    assert site.live(namespace) == {id}
    button(page, "Run").click()
    button(page, "Run it").click()
    expect(page.locator("form pre")).to_contain_text('"deleted": 1')
    assert site.live(namespace) == set()


def test_a_tool_s_form_survives_a_look_at_another_page(site, visit):
    page = visit(site, "/tools?tool=memory_store")
    field(page, "content").fill("Half a thought")
    page.get_by_role("link", name="Browse", exact=True).click()
    expect(page.get_by_role("table")).to_be_visible()
    page.go_back()
    expect(field(page, "content")).to_have_value("Half a thought")
