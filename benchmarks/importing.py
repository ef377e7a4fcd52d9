"""Time `memwell import` of an export until all is stored, without embedding, and take its peak memory."""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from benchmarks import command, comparison
from benchmarks.comparison import Figures
from benchmarks.errors import BenchmarkError
from benchmarks.workload import Workload
from benchmarks.workspace import isolated


def measure(scratch: Path, size: int, seed: int) -> Figures:
    with TemporaryDirectory(dir=scratch) as temporary:
        folder = Path(temporary)
        _write_export(folder / "export.json", size, seed)
        # With a model that cannot be loaded, the command ends once the memories are stored.
        (folder / "no-model").mkdir()
        variables = os.environ | {"MCP_MEMORY_MODEL": str(folder / "no-model")}
        words = [sys.executable, "-m", "memwell", "import", "export.json", "--db", "memory.db", "--json"]
        with (folder / "out").open("w") as out, (folder / "err").open("w") as err:
            start = perf_counter()
            process = subprocess.Popen(words, cwd=folder, env=variables, stdout=out, stderr=err)
            _, status, usage = os.wait4(process.pid, 0)
            seconds, process.returncode = perf_counter() - start, os.waitstatus_to_exitcode(status)
        if process.returncode or json.loads((folder / "out").read_text())["imported"] != {"memories": size}:
            raise BenchmarkError(f"Not all {size} memories came in. {(folder / 'err').read_text()}")
    return {
        "until all are stored, s": seconds,
        "processor time, s": usage.ru_utime + usage.ru_stime,
        "peak memory, MB": usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6,
    }


def _write_export(path: Path, size: int, seed: int) -> None:
    """Note by note, since a child's peak memory starts from this process's."""
    with path.open("w", encoding="utf-8") as file:
        file.write('{"version": "1.0.0", "memories": [')
        for number, (_, note) in enumerate(islice(Workload(seed).stream(), size)):
            item = {"id": note.id, "title": note.title, "content": note.text, "created_at": "2026-03-04T09:30:00Z"}
            file.write(("," if number else "") + json.dumps(item, indent=2))
        file.write("]}")


def _parser() -> argparse.ArgumentParser:
    parser = command.base_parser("importing", __doc__, searches=False, keeps_stores=False)
    parser.add_argument(
        "--sizes", type=command.positive, nargs="+", default=[10_000, 100_000], help="default: 10000 100000"
    )
    parser.add_argument("--seed", type=int, default=0, help="picks the notes (default: 0)")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    options, figures = _parser().parse_args(argv), {}
    with isolated() as workspace:
        for size in options.sizes:
            command.progress(f"Importing {size:,} memories")
            figures[f"{size:,}"] = measure(workspace.scratch, size, options.seed)
    comparison.report(figures, command.plan(options, "seed"), as_json=options.json)


if __name__ == "__main__":
    command.run(main)
