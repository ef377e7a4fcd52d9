"""Work to be interrupted. An undisturbed run says what the store holds before and after each step."""

import json
import shutil
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from memwell.errors import StorageError
from memwell.operations.admin import api_keys, maintenance
from memwell.operations.admin.imports import import_path
from memwell.operations.runtime import Runtime
from memwell.records import EVERYTHING
from memwell.settings import SettingsSource
from memwell.storage import index
from memwell.storage.sqlite import snapshots
from tests.faults.audit import audit, expect_same
from tests.faults.bench import Bench
from tests.faults.notes import note
from tests.promises.formats import stored
from tests.support import memory_graph


class Step(NamedTuple):
    name: str
    do: Callable[[Bench], object]
    # One transaction, so that it shows whole or not at all. Other steps are safe to run again.
    is_atomic: bool = False


class Scenario:
    def __init__(self, folder, steps, prepare=lambda bench: None, check=lambda bench: None):
        self.name, self.steps, self._check = folder.name, steps, check
        folder.mkdir()
        with closing(Bench(folder / "0")) as bench:
            prepare(bench)
        # For each step the folder that it starts from, and the facts in it; the last is the end.
        self.starts, self.states = [bench.folder], [audit(bench.path)]
        for number, step in enumerate(steps, 1):
            with closing(Bench(folder / str(number), self.starts[-1])) as bench:
                step.do(bench)
            self.starts.append(bench.folder)
            self.states.append(audit(bench.path))
            assert not step.is_atomic or self.states[-1] != self.states[-2], f"{step.name} writes nothing"

    def bench(self, folder, number=0):
        return Bench(folder, self.starts[number])

    def recover(self, bench, number):
        """Check a store in which this step was cut short, finish the step, and return what it held before that."""
        step, found = self.steps[number], audit(bench.path)
        before, after = self.states[number : number + 2]
        assert not (lost := (before & after) - found), f"lost: {list(lost)[:5]}"
        if step.is_atomic and found != after:
            expect_same(found, before)
        if not (step.is_atomic and found == after):
            step.do(bench)
        bench.close()
        expect_same(audit(bench.path), after)
        self._check(bench)
        return found


def _call(tool, **arguments):
    return Step(tool, lambda bench: bench.memory.call(tool, **arguments), is_atomic=True)


def _embed(bench):
    bench.memory.embed_waiting()
    with bench.runtime.store().database.read(EVERYTHING) as tx:
        assert index.count_waiting(tx) == 0


def _fill(random, count, extra=()):
    """Memories with the ids m0, m1 and so on."""
    data = [{"id": f"m{number}", "content": note(random)} for number in range(count)]

    def prepare(bench):
        bench.memory.call("memory_import", data=[*data, *extra])
        _embed(bench)

    return prepare


def _untidy(random, count):
    twins = [{"content": text + end} for text in [note(random) for _ in range(count)] for end in ("", " Indeed.")]
    return twins + [{"content": note(random), "expires_at": "2020-01-01"} for _ in range(count)]


def _consolidate(bench):
    if errors := bench.memory.call("memory_consolidate")["errors"]:
        raise StorageError(errors[0])


def _import(file, random, count):
    file.write_text(json.dumps([{"id": f"i{number}", "content": note(random)} for number in range(count)]))

    def do(bench):
        bench.runtime.run(import_path, {"path": file})

    return Step("import a file", do)


def _sync(vault, random, numbers):
    texts = {f"Note {number}.md": f"{note(random)} See [[Note {number + 1}]]." for number in numbers}

    def do(bench):
        shutil.rmtree(vault, ignore_errors=True)
        vault.mkdir()
        for name, text in texts.items():
            (vault / name).write_text(text)
        assert bench.memory.call("vault_sync", vault_path=str(vault))["errors"] == []

    return Step("vault_sync", do)


def _reembed(bench):
    with closing(Runtime(SettingsSource(db_path=str(bench.path), model="ollama:other"))) as runtime:
        runtime.run(maintenance.switch_model, {})
    _embed(bench)


def _back_up(bench):
    target = bench.folder / "backup.db"
    # Whatever has the name is whole.
    if not target.exists():
        bench.runtime.run(maintenance.back_up, {"out": target})["path"]
    expect_same(audit(target), audit(bench.path))
    assert not list(bench.folder.glob("*partial*"))


def _first_format(bench):
    bench.path.write_bytes(stored(1))


def build(folder: Path, random, size):
    """`size` is the number of memories in a bulk step."""
    opening = Step("open", lambda bench: bench.memory, is_atomic=True)
    embedding, closing_ = Step("embed", _embed), Step("close", lambda bench: (bench.memory.get("m0"), bench.close()))
    entities = [{"name": "Ledger", "type": "project", "aliases": ["Books"]}, {"name": "Payments", "type": "team"}]
    edits = [
        _call("memory_store", content=note(random), tags=["new"]),
        _call("memory_store", content=note(random), supersedes=["m1"]),
        _call("memory_update", id="m2", content=note(random)),
        _call("memory_version_restore", id="m2", version=1),
        _call("memory_forget", id="m3"),
        _call("memory_restore", id="m3"),
        _call("memory_condense", memories=[{"id": "m4", "summary": "In short"}]),
        _call("memory_ingest", content=" ".join(note(random) for _ in range(4)), chunk_size=150),
        _call("memory_import", data=[{"id": f"j{number}", "content": note(random)} for number in range(3)]),
        embedding,
        _call("memory_extract_entities", memory_id="m0", entities=entities),
        _call("memory_session_note", session_id="s", text="Started"),
        _call("core_memory_append", text="Answer briefly"),
        Step("key", lambda bench: api_keys.create_key(bench.runtime.store().database, "till", ["a"], "public"), True),
        _call("memory_delete", id="m5"),
        closing_,
    ]
    vault, old = folder / "Notes", folder / "old.db"
    old.write_bytes(stored(1))

    def has_its_copy(bench):
        (copy,) = snapshots.from_before_upgrades(bench.path)
        expect_same(audit(copy), audit(old))

    plans = {
        "stores": (edits, _fill(random, 6)),
        "import": ([_import(folder / "export.json", random, size), embedding], _fill(random, 2)),
        "consolidation": ([Step("consolidate", _consolidate)], _fill(random, 2, _untidy(random, size // 3))),
        "vault sync": ([_sync(vault, random, range(first, first + size)) for first in (0, 1)], _fill(random, 2)),
        "reembedding": ([Step("reembed", _reembed)], _fill(random, size)),
        "reindexing": (
            [Step("reindex", lambda bench: bench.runtime.run(maintenance.reindex, {})["count"])],
            _fill(random, 6),
        ),
        "takeover": ([opening], lambda bench: memory_graph.build(bench.path, memory_graph.sample())),
        "backup": (
            [
                Step("back up", _back_up),
                _call("memory_forget", id="m0"),
                Step(
                    "restore",
                    lambda bench: bench.runtime.run(maintenance.restore, {"snapshot": bench.folder / "backup.db"})[
                        "kept"
                    ],
                ),
                Step(
                    "restore format 1",
                    lambda bench: bench.runtime.run(maintenance.restore, {"snapshot": old})["kept"],
                    is_atomic=True,
                ),
            ],
            _fill(random, 2),
        ),
        "creation": ([opening],),
        "upgrade": ([opening], _first_format, has_its_copy),
    }
    return [Scenario(folder / name, *plan) for name, plan in plans.items()]
