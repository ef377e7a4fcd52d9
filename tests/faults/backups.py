"""Backups taken while others write. Restored, each holds all that was acknowledged before it began."""

from contextlib import ExitStack, closing
from functools import partial

from memwell import Memwell
from memwell.operations.admin import maintenance
from memwell.storage import checks
from tests.faults.audit import audit, expect_texts
from tests.faults.bench import Bench, set_up_process
from tests.faults.load import Load


def run(folder, random, long):
    set_up_process()
    taken = {}
    with closing(Bench(folder / "live")) as bench:
        with ExitStack() as stack:
            writers = [stack.enter_context(Memwell(bench.path)) for _ in range(3)]
            load = stack.enter_context(Load().running([partial(_store, writer) for writer in writers], random))
            for number in range(20 if long else 2):
                load.wait_for(random.randint(1, 20))
                before = dict(load.acknowledged)
                taken[bench.runtime.run(maintenance.back_up, {"out": folder / f"{number}.db"})["path"]] = before
        expect_texts(bench.path, held := load.acknowledged)
        for snapshot, before in taken.items():
            kept = bench.runtime.run(maintenance.restore, {"snapshot": snapshot})["kept"]
            expect_texts(kept, held)
            expect_texts(bench.path, held := before)
            id, text = random.choice(list(before.items()))
            assert bench.memory.search(text, rerank=False)["results"][0]["id"] == id
    beside = _restore_beside_writers(folder / "restored", random, 20 if long else 3)
    return {"backups restored": len(taken), "writes": len(load.acknowledged), "writes beside restores": beside}


def _restore_beside_writers(folder, random, times):
    """Each acknowledged write is in the store, or in a file that a restore kept."""
    with closing(Bench(folder)) as bench, ExitStack() as stack:
        snapshot = bench.runtime.run(maintenance.back_up, {"out": folder / "empty.db"})["path"]
        files = [bench.path]
        writers = [stack.enter_context(Memwell(bench.path)) for _ in range(3)]
        with Load().running([partial(_store, writer) for writer in writers], random) as load:
            for _ in range(times):
                load.wait_for(random.randint(1, 10))
                files.append(bench.runtime.run(maintenance.restore, {"snapshot": snapshot})["kept"])
    held = set()
    for file in files:
        audit(file)
        with checks.inspect(file) as store:
            held.update(store.tx.rows("SELECT id, content FROM memories"))
    assert not (lost := load.acknowledged.items() - held), f"lost: {lost}"
    return len(load.acknowledged)


def _store(memory, text):
    return memory.store(text)["memory"]["id"]
