"""Running a function in a process of its own, under a cap on memory and processor time."""

import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest.mock import patch

MEMORY_BYTES = 3_000_000_000


def capped(seconds, function, *arguments):
    """Its result. Passing a cap raises `MemoryError` or `BrokenProcessPool`."""
    context = multiprocessing.get_context("forkserver")
    # Importing takes longer than most trials, so it is done once.
    context.set_forkserver_preload(["tests.limits.cases", "memwell.cli.app", "pytest"])
    with patch.dict(os.environ, PYTHONPATH=str(Path(__file__).parents[2])), ProcessPoolExecutor(1, context) as pool:
        result, spent = pool.submit(_run, seconds, dict(os.environ), function, arguments).result()
    print(f"{arguments}: {spent:.2f} s")
    return result


def _run(seconds, variables, function, arguments):
    import resource

    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    os.environ.clear()
    os.environ.update(variables)
    os.chdir(variables["HOME"])
    began = time.thread_time()
    return function(*arguments), time.thread_time() - began
