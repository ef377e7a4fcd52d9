"""The system's Chromium, for the dashboard's tests and its benchmark."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, sync_playwright

MISSING = "needs Chromium: put it on PATH, or name it in MEMWELL_TEST_CHROMIUM"

_NAMES = ("chromium", "chromium-browser", "google-chrome")
# Left to itself, Chromium calls on its maker's servers at every start.
_FLAGS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    # This replaces Playwright's list. The second line is parts of the window, which cost a process for each page.
    "--disable-features=AimEnabled,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PreconnectToSearch,"
    "InitialWebUI,LensOverlay,PaintHolding,PreloadTopChromeWebUI,WebUIOmniboxAimPopup,WebUIOmniboxPopup",
)


def find() -> str | None:
    named = os.environ.get("MEMWELL_TEST_CHROMIUM")
    return next(filter(None, map(shutil.which, [named] if named else _NAMES)), None)


@contextmanager
def launched(program: str) -> Iterator[Browser]:
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=_FLAGS) as browser:
        yield browser
