"""Finding things on a page as a person would, and judging it."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

PHONE = {"width": 375, "height": 740}


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def field(page, label):
    return page.get_by_label(label, exact=True)


def heading(page):
    return page.get_by_role("heading", level=1)


def notifications(page):
    return page.get_by_role("region", name="Notifications")


def go(page, name):
    page.get_by_role("navigation", name="Pages").get_by_role("link", name=name).click()
    expect(heading(page)).to_have_text(name)


def settled(page):
    expect(heading(page)).to_be_visible()
    expect(page.locator("[aria-busy=true]")).to_have_count(0)


def serious_findings(page):
    if page.evaluate("!window.axe"):
        page.evaluate(Axe().axe_script)
    found = page.evaluate("axe.run({resultTypes: ['violations']}).then(results => results.violations)")
    return [
        (finding["id"], node["html"][:200], node["failureSummary"])
        for finding in found
        if finding["impact"] in ("serious", "critical")
        for node in finding["nodes"]
    ]


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth")
