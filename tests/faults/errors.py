"""At each write in turn, one I/O error, or a disk that is full from then on."""

import itertools
from collections import Counter

import apsw

from memwell.errors import StorageError
from tests.faults import scenarios
from tests.faults.audit import audit, expect_same
from tests.faults.bench import set_up_process, work_in_one_thread
from tests.faults.disk import Disk


class Fault:
    def __init__(self, kind, point):
        self.kind, self._left, self.has_struck = kind, point, False

    def __call__(self, operation):
        if self.kind == "full disk" and operation != "write":
            return
        self._left -= 1
        if self._left == -1 or (self._left < 0 and self.kind == "full disk"):
            self.has_struck = True
            raise apsw.exception_for(apsw.SQLITE_FULL if self.kind == "full disk" else apsw.SQLITE_IOERR)


def run(folder, random, long):
    set_up_process()
    work_in_one_thread()
    disk, points, told = Disk(), Counter(), Counter()
    for scenario in scenarios.build(folder, random, size=6):
        for (number, step), kind in itertools.product(enumerate(scenario.steps), ("I/O error", "full disk")):
            for point in itertools.count() if long else random.sample(range(40), k=random.randint(0, 1)):
                fault = Fault(kind, point)
                try:
                    outcome = _round(scenario, number, scenario.bench(folder / "round", number), disk, fault)
                except Exception as error:
                    error.add_note(f"{scenario.name}, step {number} ({step.name}): {kind} at point {point}")
                    raise
                if not fault.has_struck:
                    break
                points[kind] += 1
                told[outcome] += 1
    return {"points": points, "the caller was told": told}


def _round(scenario, number, bench, disk, fault):
    disk.before = fault
    try:
        scenario.steps[number].do(bench)
    except StorageError as error:
        message = str(error)
    else:
        message = None
    finally:
        disk.before = None
    if message is None:
        bench.close()
        expect_same(audit(bench.path), scenario.states[number + 1])
        return "done"
    assert "disk" in message, message
    # The store that met the fault is the one to carry on.
    found = scenario.recover(bench, number)
    assert "nothing was written" not in message or found == scenario.states[number], message
    return "the cause"
