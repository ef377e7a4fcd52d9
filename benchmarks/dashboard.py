"""Load each page of the dashboard on a large store in Chromium, and count the frames of its graph."""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from itertools import pairwise
from pathlib import Path
from random import Random
from statistics import median
from time import sleep
from urllib.parse import quote

from huggingface_hub.constants import HF_HOME
from playwright.sync_api import Browser, Page

from benchmarks import browser as chromium
from benchmarks import command, hardware, synthetic
from benchmarks.errors import BenchmarkError
from benchmarks.systems import MEMWELL_FILE
from benchmarks.workload import Workload
from benchmarks.workspace import isolated
from memwell.operations.runtime import Runtime
from memwell.records import EVERYTHING
from memwell.settings import SettingsSource
from memwell.storage import conflicts, links, memories, receipts
from memwell.storage.filters import TOP_LEVEL

NODES = 500
LINKS_EACH = 4
CONFLICTS = 200
RECALLS = 5_000
NOTE = (
    f"Synthetic vectors, {LINKS_EACH} links for each memory, up to {CONFLICTS} conflicts and {RECALLS:,} recalls. "
    "Every load has an empty browser cache, and Chromium draws without a GPU."
)

_VIEWPORT = {"width": 1280, "height": 800}
# Resolves once a page has drawn its answer, with the time since navigation began.
_LOADED = """window.loaded = new Promise(function wait(done) {
    const isDrawn = document.querySelector("main [aria-busy=false]") && !document.querySelector("[aria-busy=true]");
    requestAnimationFrame(() => isDrawn ? done(performance.now()) : wait(done));
})"""
_FETCHED = """() => ["navigation", "resource"].flatMap(type => performance.getEntriesByType(type))
    .map(entry => [entry.initiatorType === "fetch", entry.transferSize])"""
# The pointer is down on a node, and goes round in a circle.
_FRAMES = """async (canvas, [x, y, seconds]) => {
    const times = [await new Promise(requestAnimationFrame)];
    while (times.at(-1) - times[0] < 1000 * seconds) {
        const angle = (times.at(-1) - times[0]) / 300;
        const place = { clientX: x + 150 * Math.sin(angle), clientY: y + 150 * Math.cos(angle) };
        canvas.dispatchEvent(new PointerEvent("pointermove", { pointerId: 1, ...place }));
        times.push(await new Promise(requestAnimationFrame));
    }
    return times;
}"""


def furnish(path: Path, seed: int) -> str:
    """Add what a synthetic store lacks, and return the id of a memory."""
    chance = Random(seed)
    with (
        closing(Runtime(SettingsSource(db_path=path))) as runtime,
        runtime.store().database.write(EVERYTHING) as tx,
    ):
        keys = [key for (key,) in tx.rows("SELECT key FROM memories")]
        near = ((key, key - chance.randint(1, 40), chance.uniform(0.6, 0.86)) for key in keys * LINKS_EACH)
        links.add(tx, "similar_to", near)
        latest = memories.page(tx, TOP_LEVEL, 2 * CONFLICTS)
        for newer, older in zip(latest[::2], latest[1::2], strict=False):
            conflicts.save(tx, older, newer, "contradicted", "It gives another value for the same subject.")
        for number in range(RECALLS):
            shared = str(number), tx.now - 600_000 * number, "UserPromptSubmit", "session", "", "server"
            lines = [
                (None, 40, "frame", None, "prompt", "why is the build slow", 220),
                *((key, 60, "shares words") for key in chance.sample(keys, 3)),
            ]
            receipts.save(tx, [receipts.Recall(*shared, *line) for line in lines])
        return latest[0].id


@contextmanager
def serving(folder: Path) -> Iterator[str]:
    log = folder / "server.log"
    arguments = [sys.executable, "-m", "memwell", "serve", "--port", "0", "--db", folder / MEMWELL_FILE]
    variables = os.environ | {"HOME": str(folder), "HF_HOME": HF_HOME}
    with log.open("wb") as output, subprocess.Popen(arguments, stderr=output, env=variables) as server:
        try:
            while not (ready := [line for line in log.read_text().split("\n")[:-1] if '"listening"' in line]):
                if server.poll() is not None:
                    raise BenchmarkError(f"The server did not start: {log.read_text()}")
                sleep(0.1)
            yield json.loads(ready[0])["url"]
        finally:
            server.terminate()


@contextmanager
def loaded(browser: Browser, url: str) -> Iterator[Page]:
    with browser.new_page(viewport=_VIEWPORT) as page:
        page.add_init_script(_LOADED)
        page.goto(url)
        page.evaluate("loaded")
        if problems := page.get_by_role("alert").all_inner_texts():
            raise BenchmarkError(f"{url} failed: {problems[0]}")
        yield page


def load(browser: Browser, url: str) -> dict[str, float]:
    with loaded(browser, url) as page:
        fetched = page.evaluate(_FETCHED)
        return {
            "load, ms": page.evaluate("loaded"),
            "data, kB": sum(size for is_data, size in fetched if is_data) / 1000,
            "bundle, kB": sum(size for is_data, size in fetched if not is_data) / 1000,
        }


def frames(browser: Browser, url: str, seconds: int) -> dict[str, float]:
    """While a node is dragged, every frame moves the whole simulation on and draws it."""
    with loaded(browser, f"{url}/graph?limit={NODES}") as page:
        canvas = page.get_by_role("application")
        # The node that a key chooses is kept in the middle.
        canvas.press("ArrowRight")
        box = canvas.bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        page.wait_for_timeout(200)
        page.mouse.move(x, y)
        page.mouse.down()
        times = canvas.evaluate(_FRAMES, [x, y, seconds])
    longest = max(later - earlier for earlier, later in pairwise(times))
    return {"frames a second": 1000 * (len(times) - 1) / (times[-1] - times[0]), "longest frame, ms": longest}


def measure(options: argparse.Namespace) -> tuple[dict[str, dict[str, float]], dict[str, float]]:
    if not (program := chromium.find()):
        raise BenchmarkError(f"This {chromium.MISSING}.")
    workload = Workload(options.seed)
    notes = workload.notes(min(options.size, 1_000))
    fill = partial(synthetic.fill, size=options.size, seed=options.seed)
    command.progress(f"Preparing memwell at {options.size:,}")
    with isolated(options.stores) as workspace, workspace.copy(f"synthetic-{options.size}", notes[:10], fill) as folder:
        id = furnish(folder / MEMWELL_FILE, options.seed)
        turns = options.loads + 1
        searches = [f"/search?q={quote(query)}" for query in workload.queries(turns, notes)]
        paths = {
            "Overview": ["/"] * turns,
            "Search": searches,
            "Memory": [f"/memory/{id}"] * turns,
            **{name: [f"/{name.lower()}"] * turns for name in ("Browse", "Graph", "Review", "Recalls", "Tools")},
        }
        command.progress("Timing")
        with serving(folder) as url, chromium.launched(program) as browser:
            pages = {}
            for name, visits in paths.items():
                first, *later = (load(browser, url + path) for path in visits)
                pages[name] = {"first load, ms": first["load, ms"]}
                pages[name] |= {figure: median(one[figure] for one in later) for figure in first}
            return pages, frames(browser, url, options.seconds)


def main(argv: Sequence[str] | None = None) -> None:
    parser = command.base_parser("dashboard", __doc__, searches=False)
    parser.add_argument("size", nargs="?", type=command.positive, default=100_000, help="memories (default: 100000)")
    parser.add_argument("--loads", type=command.positive, default=5, help="timed loads of each page (default: 5)")
    parser.add_argument("--seconds", type=command.positive, default=5, help="time on the graph (default: 5)")
    parser.add_argument("--seed", type=int, default=0, help="picks the notes and queries (default: 0)")
    options = parser.parse_args(argv)
    pages, graph = measure(options)
    plan, machine = command.plan(options, "size", "loads", "seconds", "seed"), hardware.describe()
    if options.json:
        print(json.dumps({"plan": plan, "hardware": machine, "note": NOTE, "pages": pages, "graph": graph}, indent=2))
        return
    rows = [[name, *(f"{value:,.0f}" for value in figures.values())] for name, figures in pages.items()]
    print(command.table([["", *pages["Overview"]], *rows]), end="\n\n")
    print(f"The graph of {min(NODES, options.size)} nodes, while one is dragged:")
    print(command.table([name, f"{value:,.0f}"] for name, value in graph.items()), end="\n\n")
    print(NOTE, command.describe_settings(plan), hardware.in_words(machine), sep="\n")


if __name__ == "__main__":
    command.run(main)
