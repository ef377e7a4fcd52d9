"""Real Chromium against the installed package. Any fault that `Watch` sees fails the test that caused it."""

import os
import shutil
import uuid
from contextlib import ExitStack

import pytest
from filelock import FileLock
from playwright.sync_api import expect

from benchmarks import browser as chromium
from tests.dashboard import store
from tests.dashboard.site import Watch, serving
from tests.support.installed import installed
from tests.support.models import model_folder

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def program():
    give_up = pytest.fail if os.environ.get("CI") else pytest.skip
    return chromium.find() or give_up(chromium.MISSING)


@pytest.fixture(scope="session")
def prepared(program, tmp_path_factory):
    """A folder with the installed package and a filled store, which parallel workers share."""
    model_folder()
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base) / "dashboard"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            folder.mkdir()
            (folder / "package").symlink_to(installed(tmp_path_factory).packages, target_is_directory=True)
            store.fill(folder / "store" / "memory.db")
    # Without it, the server would fall back on the source tree.
    assert (folder / "package" / "memwell" / "http" / "static" / "index.html").is_file()
    return folder


@pytest.fixture(scope="session")
def site(prepared, tmp_path_factory):
    """The realistic store. Tests that change something do so in a `namespace` of their own."""
    folder = shutil.copytree(prepared / "store", tmp_path_factory.mktemp("site") / "store")
    with serving(prepared / "package", folder / "memory.db") as site:
        yield site


@pytest.fixture
def start(prepared, db_path):
    """Start a server for this test alone, on a store that is empty at first."""
    with ExitStack() as stack:
        yield lambda port=0: stack.enter_context(serving(prepared / "package", db_path, port))


@pytest.fixture
def namespace():
    return f"test-{uuid.uuid4().hex[:8]}"


# Playwright keeps an event loop running in this thread, which other modules' tests could not bear.
@pytest.fixture(scope="module")
def browser(program):
    with chromium.launched(program) as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Open a path of a site in a new browser profile, or in a tab `beside` another page.

    The page's `watch` can excuse a request that is meant to fail.
    """
    pages = []

    def visit(site, path, beside=None, **options):
        options = {"base_url": site.url, "viewport": {"width": 1280, "height": 800}} | options
        page = (beside.context if beside else browser.new_context(**options)).new_page()
        page.set_default_timeout(30_000)
        page.watch = Watch(page, site.url)
        pages.append(page)
        page.goto(path)
        return page

    yield visit
    for page in pages:
        page.context.close()
    assert [fault for page in pages for fault in page.watch.unexcused()] == []
