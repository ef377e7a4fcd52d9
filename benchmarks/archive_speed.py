"""Time reading generated transcripts into the archive, and searching there.

Indexing is timed in processor seconds, in a process of its own, up to the moment when keywords find everything.
With --search, the vectors are made too, which takes minutes, and searches and the prompt hook are timed on the clock.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import count
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter, sleep
from typing import Any
from unittest.mock import patch

from benchmarks import archive_indexing, command, synthetic, transcripts
from benchmarks.errors import BenchmarkError
from benchmarks.installed_hook import PROMPT_EVENT, SERVER, InstalledHook
from benchmarks.systems import sound
from benchmarks.timing import take_turns
from benchmarks.workload import Workload
from benchmarks.workspace import isolated
from memwell import Memwell
from memwell.storage.archive import archive_path

Figures = dict[str, float]

_WARM_UP = 5
# The indexer is given this long to start before anything is timed beside it.
_START_SECONDS = 2


def indexing(home: Path, megabytes: int, speech: int, seed: int) -> Figures:
    written = transcripts.write(home, megabytes * 10**6, seed, speech)
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        measured = pool.submit(archive_indexing.measure, home).result()
    if measured["sessions"] != written["sessions"]:
        raise BenchmarkError(f"Only {measured['sessions']} of {written['sessions']} sessions were archived.")
    shares = {"tool output, %": written["output"], "speech, %": written["said"]}
    return {name: 100 * size / written["all"] for name, size in shares.items()} | measured


def searching(home: Path, options: argparse.Namespace) -> Figures:
    hook = InstalledHook(Path(sys.executable).with_name("memwell-hook"), home, SERVER)
    command.progress(f"Storing {options.notes:,} notes")
    synthetic.fill(home, options.notes, options.seed)
    command.progress("Making the archive's vectors")
    start = perf_counter()
    hook.run([hook.python, "-m", "memwell", "archive"])
    figures = {"vectors, s": perf_counter() - start, "with vectors, MB": archive_path(home).stat().st_size / 1e6}
    workload, turns = Workload(options.seed), _WARM_UP + options.turns
    queries = workload.queries(2 * turns, workload.notes(200) + workload.notes(200, stream="transcripts"))
    sessions = count()
    with patch.dict(os.environ, hook.environment(), clear=True), Memwell(hook.store) as memory, hook.ready():

        def search(within: str, query: str) -> None:
            result = memory.call("memory_search", query=query, within=within, rerank=False)
            # Beside the indexer, a search rightly says that vectors are missing.
            sound(result, sum("still being embedded" in warning for warning in result.get("warnings", ())))

        calls = {
            "search of notes": partial(search, "notes"),
            "search of the archive": partial(search, "sessions"),
            "prompt hook": lambda query: hook.send(PROMPT_EVENT, f"session{next(sessions)}", {"prompt": query}),
        }
        usual = take_turns(calls, queries[:turns], lambda call, query: call(query), _WARM_UP)
        transcripts.write(home, max(options.megabytes) * 10**6, options.seed + 1, options.speech)
        with _indexer_running(hook):
            beside = take_turns(calls, queries[turns:], lambda call, query: call(query), _WARM_UP)
    figures["archive / notes, median"] = (usual["search of the archive"] / usual["search of notes"]).median
    for name, timing in usual.items():
        figures |= timing.figures(name) | {f"{name}, indexing / usual": (beside[name] / timing).median}
    return figures


@contextmanager
def _indexer_running(hook: InstalledHook) -> Iterator[None]:
    indexer = [hook.python, "-m", "memwell", "archive"]
    with subprocess.Popen(indexer, cwd=hook.project, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as process:
        try:
            sleep(_START_SECONDS)
            yield
            if process.poll() is not None:
                raise BenchmarkError("The indexer ended before the timing did. Use more --megabytes or fewer --turns.")
        finally:
            process.kill()


def _parser() -> argparse.ArgumentParser:
    parser = command.base_parser("archive_speed", __doc__, searches=False, keeps_stores=False)
    number: dict[str, Any] = {"type": command.positive, "metavar": "N"}
    parser.add_argument("--megabytes", nargs="+", default=[30, 300], help="of transcripts (default: 30 300)", **number)
    parser.add_argument("--speech", default=1, help="makes all that is said N times as long (default: 1)", **number)
    parser.add_argument("--search", action="store_true", help="also time searches and a hook, at the largest size")
    parser.add_argument("--notes", default=50_000, help="to compare a search with (default: 50000)", **number)
    parser.add_argument("--turns", default=100, help="timed calls (default: 100)", **number)
    parser.add_argument("--seed", type=int, default=0, help="picks the text (default: 0)")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(argv)
    sizes = sorted(set(options.megabytes))
    results: dict[str, Figures] = {}
    with isolated() as workspace:
        for size in sizes:
            command.progress(f"Indexing {size} MB")
            home = workspace.scratch.resolve() / str(size)
            results[f"{size} MB"] = figures = indexing(home, size, options.speech, options.seed)
            figures["time / the smallest's"] = figures["indexing, s"] / results[f"{sizes[0]} MB"]["indexing, s"]
        if options.search:
            results["search"] = searching(home, options)
    if options.json:
        print(json.dumps(results, indent=2))
        return
    for heading, figures in results.items():
        print(command.table([(heading, ""), *((name, f"{value:,.2f}") for name, value in figures.items())]), end="\n\n")


if __name__ == "__main__":
    command.run(main)
