"""Many calls on one open store with the real models, watching its memory and its log."""

from collections import Counter
from pathlib import Path
from statistics import median

from memwell import Memwell
from tests.faults.audit import expect_texts
from tests.faults.notes import WORDS, note

# In a hundred calls. Nothing is erased, since erasing empties the log.
MIX = {
    "get": 62,
    "versions": 10,
    "core": 10,
    "list": 5,
    "keyword": 7,
    "hybrid": 2,
    "store": 2,
    "update": 1,
    "forget": 1,
}
_MIB = 1024 * 1024
# SQLite folds the log in at 4 MiB, and a reader may put that off for a while.
_MOST_LOG = 16 * _MIB
_MOST_GROWTH = 16 * _MIB
_STATUS = Path("/proc/self/status")


def resident():
    return 1024 * int(_STATUS.read_text().partition("VmRSS:")[2].split()[0])


def run(folder, random, long):
    if not _STATUS.exists():
        return {"skipped": "needs /proc to read the resident memory"}
    path, calls = folder / "memory.db", 100_000 if long else 500
    texts, live, made, sizes, logs = {}, [], Counter(), [], []
    with Memwell(path) as memory:

        def store():
            stored = memory.store(note(random))["memory"]
            texts[stored["id"]] = stored["content"]
            live.append(stored["id"])

        def update():
            id = random.choice(live)
            texts[id] = note(random)
            memory.update(id, content=texts[id])

        actions = {
            "get": lambda: memory.get(random.choice(live)),
            "versions": lambda: memory.versions(random.choice(live)),
            "core": lambda: memory.call("core_memory_get"),
            "list": lambda: memory.list(limit=10),
            "keyword": lambda: memory.search(" ".join(random.sample(WORDS, 2)), search_mode="keyword"),
            "hybrid": lambda: memory.search(" ".join(random.sample(WORDS, 3))),
            "store": store,
            "update": update,
            "forget": lambda: memory.forget(live.pop(random.randrange(len(live)))),
        }
        for _ in range(20):
            store()
        for number, kind in enumerate(random.choices(list(MIX), list(MIX.values()), k=calls)):
            actions[kind]()
            made[kind] += 1
            if number % 10 == 0:
                sizes.append(resident())
                logs.append(Path(f"{path}-wal").stat().st_size)
    expect_texts(path, texts)
    sizes, logs = [median(part) for part in _tenths(sizes)], [max(part) for part in _tenths(logs)]
    report = {
        "calls": calls,
        "by kind": dict(made),
        "median resident MiB in each tenth": [round(size / _MIB, 1) for size in sizes],
        "largest log MiB in each tenth": [round(size / _MIB, 1) for size in logs],
        "file MiB": round(path.stat().st_size / _MIB, 1),
    }
    assert max(logs) <= _MOST_LOG, report
    # A short run ends before the models have loaded and the caches have filled.
    assert not long or sizes[-1] - max(sizes[:5]) <= _MOST_GROWTH, report
    return report


def _tenths(samples):
    size = len(samples) // 10
    return [samples[start : start + size] for start in range(0, 10 * size, size)]
