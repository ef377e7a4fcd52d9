"""A power cut at each write in turn, which loses what was not synced: all of it, or a random part."""

from collections import Counter

from tests.faults import scenarios
from tests.faults.audit import audit, expect_same
from tests.faults.bench import Bench, set_up_process, work_in_one_thread
from tests.faults.disk import Disk, applied, some_of


def run(folder, random, long):
    set_up_process()
    work_in_one_thread()
    disk, counts = Disk(), Counter()
    for scenario in scenarios.build(folder, random, size=6):
        moments = _record(scenario, scenario.bench(folder / "round"), disk)
        for point, (number, operation, files) in enumerate(moments):
            if not (long or operation == "acknowledged" or random.random() < 0.01):
                continue
            # Between two syncs, losing everything leaves the same files.
            for loses_all in {"acknowledged": [True], "sync": [True, False]}.get(operation, [False]):
                bench = Bench(folder / "round")
                for name, (synced, changes) in files.items():
                    (bench.folder / name).write_bytes(applied(synced, () if loses_all else some_of(changes, random)))
                try:
                    if operation == "acknowledged":
                        expect_same(audit(bench.path), scenario.states[number + 1])
                    else:
                        scenario.recover(bench, number)
                except Exception as error:
                    error.add_note(f"{scenario.name}, step {number}: power cut at point {point} ({operation})")
                    raise
            counts[operation] += 1
    return {"points": counts.total(), "by moment": counts}


def _record(scenario, bench, disk):
    """The state of the files at every moment of one run."""
    moments, disk.contents = [], {}
    for number, step in enumerate(scenario.steps):
        disk.before = lambda operation, at=number: moments.append((at, operation, disk.files_in(bench.folder)))
        step.do(bench)
        disk.before("acknowledged")
    disk.before = None
    bench.close()
    disk.contents = None
    return moments
