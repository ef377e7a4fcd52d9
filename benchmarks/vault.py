"""Time the first sync of a vault of invented notes until all are embedded, and a second sync, at two sizes."""

from collections.abc import Sequence
from pathlib import Path
from time import perf_counter

from benchmarks import command, comparison
from benchmarks.comparison import Figures
from benchmarks.errors import BenchmarkError
from benchmarks.workload import Workload
from benchmarks.workspace import isolated
from memwell import Memwell


def measure(folder: Path, size: int, seed: int) -> Figures:
    vault = folder / "vault"
    vault.mkdir(parents=True)
    for number, note in enumerate(Workload(seed).notes(size)):
        text = f"---\ntags: [notes]\n---\n{note.text}\n\nSee [[Note {number // 2}]].\n"
        (vault / f"Note {number}.md").write_text(text, encoding="utf-8")
    figures = {}
    with Memwell(folder / "memory.db") as memory:
        memory.search("This loads the model.")
        for name, added in ("first sync, ms", size), ("second sync, ms", 0):
            start = perf_counter()
            result = memory.call("vault_sync", vault_path=str(vault))
            memory.embed_waiting()
            figures[name] = 1000 * (perf_counter() - start)
            if result["files_added"] != added:
                raise BenchmarkError(f"{result['files_added']} notes came in, not {added}: {result['errors']}")
    return figures


def main(argv: Sequence[str] | None = None) -> None:
    parser = command.base_parser("vault", __doc__, searches=False, keeps_stores=False)
    parser.add_argument("--sizes", nargs=2, type=command.positive, default=[300, 3_000], metavar="N")
    parser.add_argument("--seed", type=int, default=0, help="picks the notes (default: 0)")
    options = parser.parse_args(argv)
    with isolated() as workspace:
        figures = {f"{size:,}": measure(workspace.scratch / str(size), size, options.seed) for size in options.sizes}
    comparison.report(figures, command.plan(options, "seed"), as_json=options.json)


if __name__ == "__main__":
    command.run(main)
