"""Measure the share of the exact top 10 by cosine that Memwell's vector shortlist keeps, on real vectors."""

import argparse
import json
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks import command
from benchmarks.datasets import Document, load
from benchmarks.errors import BenchmarkError
from benchmarks.metrics import DEPTH
from benchmarks.quality import without_labels
from benchmarks.systems import MEMWELL_FILE
from benchmarks.workload import Workload
from benchmarks.workspace import Workspace, chosen_models, isolated
from memwell.inference.embedder import unit
from memwell.inference.network import Floats
from memwell.operations.runtime import Runtime
from memwell.records import EVERYTHING, Filter
from memwell.retrieval.ranking import DEPTHS
from memwell.settings import SettingsSource
from memwell.storage import candidates
from memwell.storage.engine import Transaction


@dataclass(frozen=True)
class Report:
    name: str
    largest_store: int
    queries: int
    kept: float


class ExactIndex:
    """Every stored vector. A memory is as near as its best passage."""

    def __init__(self, tx: Transaction, dimensions: int) -> None:
        keys, stored = zip(*tx.rows("SELECT memory, vectors FROM entries"), strict=True)
        self._keys = np.array(keys)
        self._starts = np.cumsum([0, *(len(data) // dimensions for data in stored[:-1])])
        self._passages = unit(np.frombuffer(b"".join(stored), np.int8).reshape(-1, dimensions).astype(np.float32))

    def best(self, query: Floats) -> set[int]:
        cosines = np.maximum.reduceat(self._passages @ query, self._starts)
        return set(self._keys[np.argsort(-cosines)[:DEPTH]].tolist())


def shares_kept(workspace: Workspace, documents: Sequence[Document], queries: Sequence[str]) -> Iterator[float]:
    with (
        workspace.filled_folder("memwell", documents) as folder,
        closing(Runtime(SettingsSource(db_path=folder / MEMWELL_FILE))) as runtime,
    ):
        embedder = runtime.store().indexer.embedder(wait_for_download=True)
        with runtime.store().database.read(EVERYTHING) as tx:
            exact, corpus = ExactIndex(tx, embedder.dimensions), candidates.corpus(tx, Filter())
            for vector in map(embedder.embed_query, queries):
                shortlist = candidates.nearest(tx, vector.tobytes(), corpus, Filter(), DEPTHS["hybrid"].nearest)
                best = exact.best(vector)
                yield len(best.intersection(candidate.key for candidate in shortlist)) / len(best)


def on_workload(workspace: Workspace, size: int, count: int, seed: int) -> Report:
    workload = Workload(seed)
    notes = workload.notes(size)
    return Report("invented notes", size, count, fmean(shares_kept(workspace, notes, workload.queries(count, notes))))


def on_data_set(workspace: Workspace, path: Path) -> Report:
    shares: list[float] = []
    largest = 0
    for collection in load(path):
        largest = max(largest, len(collection.documents))
        queries = [question.text for question in collection.questions]
        shares += shares_kept(workspace, without_labels(collection.documents), queries)
    if not shares:
        raise BenchmarkError(f"{path} has no question with a known answer.")
    return Report(path.name, largest, len(shares), fmean(shares))


def _parser() -> argparse.ArgumentParser:
    parser = command.base_parser("shortlist", __doc__, searches=False)
    parser.add_argument("paths", metavar="PATH", nargs="*", type=Path, help="data sets to measure as well")
    parser.add_argument("--size", type=command.positive, default=50_000, help="invented notes (default: 50000)")
    parser.add_argument("--queries", type=command.positive, default=300, help="queries about them (default: 300)")
    parser.add_argument("--seed", type=int, default=0, help="picks the notes and queries (default: 0)")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(argv)
    paths = [path.resolve() for path in options.paths]
    with isolated(options.stores) as workspace:
        reports = [on_data_set(workspace, path) for path in paths]
        reports.append(on_workload(workspace, options.size, options.queries, options.seed))
    settings = {"shortlist": DEPTHS["hybrid"].nearest, "seed": options.seed, **chosen_models()}
    if options.json:
        print(json.dumps({"settings": settings, "sets": reports}, default=asdict, indent=2))
        return
    rows = [[each.name, f"{each.largest_store:,}", str(each.queries), f"{100 * each.kept:.1f}"] for each in reports]
    print(command.table([["", "memories", "queries", f"% of the exact top {DEPTH} kept"], *rows]), end="\n\n")
    print(f"Real vectors; {command.describe_settings(settings)}")


if __name__ == "__main__":
    command.run(main)
