"""`kill -9` at a random moment of each scenario. The victim is forked from this process, so it starts at once."""

import gc
import os
import signal
import threading
import time
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from memwell.operations.core import context
from tests.faults import scenarios
from tests.faults.audit import audit, expect_same
from tests.faults.bench import set_up_process


def run(folder, random, long):
    if not hasattr(os, "fork"):
        return {"skipped": "needs fork"}
    set_up_process()
    kills, found = Counter(), Counter()
    for scenario in scenarios.build(folder, random, size=18 if long else 6):
        gc.freeze()
        started = time.monotonic()
        _interrupt(scenario, scenario.bench(folder / "round"), None)
        seconds = time.monotonic() - started
        while kills[scenario.name] < (100 if long else 2):
            bench, delay = scenario.bench(folder / "round"), random.uniform(0, seconds)
            done, was_killed = _interrupt(scenario, bench, delay)
            try:
                outcome = _check(scenario, bench, done)
            except Exception as error:
                error.add_note(f"{scenario.name}: killed after {delay:.4f} s, with {done} steps acknowledged")
                raise
            # The window follows the time that the work takes under the present load.
            seconds *= 1.03 if was_killed else 0.85
            if was_killed:
                kills[scenario.name] += 1
                found[outcome] += 1
    return {"kills": kills.total(), "by scenario": kills, "the step under way showed": found}


def _interrupt(scenario, bench, delay):
    """How many steps were acknowledged, and whether the kill came before the victim's own end."""
    context._MODEL_THREADS.shutdown()
    context._MODEL_THREADS = ThreadPoolExecutor()
    for thread in threading.enumerate():
        if thread is not threading.current_thread():
            thread.join()
    reading, writing = os.pipe()
    if not (victim := os.fork()):
        _work(scenario, bench, writing)
    os.close(writing)
    with os.fdopen(reading, "rb") as acknowledgements:
        if delay is not None:
            time.sleep(delay)
            os.kill(victim, signal.SIGKILL)
        code = os.waitstatus_to_exitcode(os.waitpid(victim, 0)[1])
        assert code in (0, -signal.SIGKILL), f"the victim failed by itself in {scenario.name}"
        return len(acknowledgements.read()), code != 0


def _work(scenario, bench, acknowledgements):
    try:
        for step in scenario.steps:
            step.do(bench)
            os.write(acknowledgements, b".")
        bench.close()
    except BaseException:  # noqa: BLE001 - a forked process must not return into its parent's code
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def _check(scenario, bench, done):
    if done == len(scenario.steps):
        expect_same(audit(bench.path), scenario.states[-1])
        return "closing"
    found = scenario.recover(bench, done)
    return "nothing" if found == scenario.states[done] else "all" if found == scenario.states[done + 1] else "a part"
