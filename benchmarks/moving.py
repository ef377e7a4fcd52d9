"""Move many notes of a large store to another project and undo that, while another process searches."""

import json
import subprocess
import sys
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from statistics import median
from time import perf_counter

from benchmarks import command, hardware, synthetic
from benchmarks.errors import BenchmarkError
from benchmarks.systems import MEMWELL_FILE
from benchmarks.workload import Workload
from benchmarks.workspace import isolated
from memwell import Memwell
from memwell.operations.runtime import Runtime
from memwell.records import EVERYTHING
from memwell.settings import SettingsSource
from memwell.storage import memories
from memwell.storage.filters import TOP_LEVEL

_CHANGE = """
import json, sys
from memwell import Memwell
from memwell.operations.upkeep import bulk, undoing
with Memwell(sys.argv[1]) as memory:
    arguments = json.load(sys.stdin)
    memory._runtime.run(bulk.change_many if arguments else undoing.undo_action, arguments)
"""


def main(argv: Sequence[str] | None = None) -> None:
    parser = command.base_parser("moving", __doc__, searches=False)
    parser.add_argument("size", nargs="?", type=command.positive, default=100_000, help="memories (default: 100000)")
    options = parser.parse_args(argv)
    workload = Workload(0)
    notes = workload.notes(min(options.size, 1_000))
    queries, figures = list(workload.queries(50, notes)), {}
    fill = partial(synthetic.fill, size=options.size, seed=0)
    with isolated(options.stores) as workspace, workspace.copy(f"synthetic-{options.size}", notes[:10], fill) as folder:
        path = folder / MEMWELL_FILE
        with closing(Runtime(SettingsSource(db_path=path))) as runtime, runtime.store().database.read(EVERYTHING) as tx:
            ids = [memory.id for memory in memories.page(tx, TOP_LEVEL, options.size // 10)]
        with Memwell(path) as memory:

            def search(number: int) -> float:
                started = perf_counter()
                memory.search(queries[number % len(queries)])
                return 1000 * (perf_counter() - started)

            quiet = [search(number) for number in range(60)][10:]
            figures["Nothing else"] = [0, median(quiet), max(quiet)]
            for name, arguments in (("Moving a tenth", {"change": "move", "ids": ids, "to": "blog"}), ("Undo", {})):
                started, times = perf_counter(), []
                with subprocess.Popen([sys.executable, "-c", _CHANGE, path], stdin=subprocess.PIPE) as writer:
                    writer.stdin.write(json.dumps(arguments).encode())
                    writer.stdin.close()
                    while writer.poll() is None:
                        times.append(search(len(times)))
                if writer.returncode:
                    raise BenchmarkError(f"{name} failed.")
                figures[name] = [perf_counter() - started, median(times), max(times)]
    if options.json:
        print(json.dumps({"size": options.size, "hardware": hardware.describe(), "figures": figures}, indent=2))
        return
    rows = [[name, *(f"{value:,.0f}" for value in values)] for name, values in figures.items()]
    print(command.table([["", "seconds", "median search, ms", "slowest search, ms"], *rows]))


if __name__ == "__main__":
    command.run(main)
