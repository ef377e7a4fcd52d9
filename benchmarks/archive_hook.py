"""How often the prompt hook keeps silent with an archive, and how often it points to the right session or commit.

The choice is made by the hook's own code, in this process. There are no notes, so the archive is always asked.
"""

import gzip
import json
import tempfile
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks import command, datasets
from memwell.archive.embedding import embed_waiting
from memwell.archive.report import Report
from memwell.inference import models
from memwell.inference.embedder import Embedder
from memwell.inference.files import DEFAULT_EMBEDDER
from memwell.operations.recall.hooks import archive_by_meaning
from memwell.recall.pointer import surest_hit
from memwell.retrieval.query import Query, read_query
from memwell.storage.archive import items, sources
from memwell.storage.archive.database import Archive, reading
from memwell.storage.archive.records import Item, Step, Wanted
from memwell.storage.engine import Transaction

_START, _HOUR = 1_767_225_600_000, 3_600_000
_PROMPTS_IN_A_SESSION = 8
# The thresholds were chosen on the prompts with an even number.
_HALVES = {"tuning": slice(0, None, 2), "held-out": slice(1, None, 2)}


class Asked(NamedTuple):
    text: str
    # The ids of the right items, and the time of the newest item that the prompt may see.
    right: frozenset[str] = frozenset()
    until: int | None = None


class Case(NamedTuple):
    name: str
    # The items of each session, or of the one repository.
    sources: list[list[Item]]
    answerable: list[Asked]
    unrelated: list[Asked]


def cases(data: Path) -> Iterator[Case]:
    prompts = {
        folder.name: [Asked(one.text) for one in datasets.load_prompts(folder)]
        for folder in sorted(data.glob("real/prompts-*"))
    }
    real = [one for own in prompts.values() for one in own]
    (coding,) = datasets.load(data / "coding")
    said = [[_turn(one.id, n, "agent", f"{one.title or ''} {one.text}")] for n, one in enumerate(coding.documents)]
    questions = [Asked(one.text, frozenset(f"session:{id}" for id in one.gold)) for one in coding.questions]
    yield Case("coding", said, questions, real)
    for name, own in prompts.items():
        turns = [_turn(str(n), n, "user", one.text) for n, one in enumerate(own)]
        sessions = [turns[n : n + _PROMPTS_IN_A_SESSION] for n in range(0, len(turns), _PROMPTS_IN_A_SESSION)]
        yield Case(name, sessions, [], [one for other in prompts if other != name for one in prompts[other]])
    for folder in sorted(data.glob("real/history-*")):
        yield _history(folder, real)


def _turn(id: str, number: int, speaker: str, text: str) -> Item:
    time = _START + number * _HOUR
    return Item(f"session:{id}", "session", time, (Step(speaker, text.strip(), time),), position=number)


def _history(folder: Path, real: list[Asked]) -> Case:
    commits, time = [], 0
    for row in _rows(folder / "corpus.jsonl.gz"):
        # Times must rise, so that a query can be kept from the commits after it.
        time = max(time + 1, int(datetime.fromisoformat(row["date"]).timestamp() * 1000))
        message = Step("commit", f"{row['title']}\n\n{row['text']}".strip(), time)
        commits.append(Item(f"commit:{row['_id']}", "commit", time, (message,), tuple(row["files"])))
    answerable = [
        Asked(row["short"], frozenset(f"commit:{id}" for id in row["gold"]), commits[row["before"] - 1].time)
        for row in _rows(folder / "queries.jsonl.gz")
    ]
    return Case(folder.name, [commits], answerable, real)


def _rows(file: Path) -> list[dict]:
    return [json.loads(line) for line in gzip.decompress(file.read_bytes()).splitlines()]


def fill(home: Path, case: Case, embedder: Embedder) -> None:
    """An archive that is there already gains nothing."""
    with Archive(home) as archive:
        with archive.write() as tx:
            project = sources.add_project(tx, None)
            for number, own in enumerate(case.sources):
                items.append(tx, sources.add(tx, own[0].kind, "", f"source {number}", project), own)
        embed_waiting(archive, embedder, Report(), lambda done, total: None)


def _shown(tx: Transaction, prompts: Sequence[Asked], queries: dict[str, Query] | None) -> list[str | None]:
    shown = []
    for text, _, until in prompts:
        searcher = partial(archive_by_meaning, queries[text]) if queries else None
        hit = surest_hit(tx, text, Wanted(until=until), "normal", searcher)
        shown.append(hit.stored.item.id if hit else None)
    return shown


def measure(case: Case, home: Path, half: slice, queries: dict[str, Query] | None) -> dict[str, int]:
    """Without embedded `queries`, it measures the route by keywords."""
    unrelated, answerable = case.unrelated[half], case.answerable[half]
    with reading(home) as tx:
        silent, shown = _shown(tx, unrelated, queries).count(None), _shown(tx, answerable, queries)
    right = sum(id in one.right for id, one in zip(shown, answerable, strict=True))
    other = len(shown) - shown.count(None) - right
    return {"unrelated": len(unrelated), "silent": silent, "answerable": len(shown), "right": right, "other": other}


def main() -> None:
    parser = command.base_parser("archive_hook", __doc__, searches=False)
    parser.add_argument("data", type=Path, help="a folder with coding/, real/prompts-* and real/history-*")
    parser.add_argument("--half", choices=_HALVES, default="held-out", help="which prompts to ask")
    options = parser.parse_args()
    half = _HALVES[options.half]
    embedder = models.embedder(DEFAULT_EMBEDDER, "").get(wait_for_download=True)
    results, queries = {}, {}
    with tempfile.TemporaryDirectory() as scratch:
        for case in cases(options.data):
            command.progress(case.name)
            home = (options.stores or Path(scratch)) / case.name
            fill(home, case, embedder)
            texts = {one.text for one in (*case.unrelated[half], *case.answerable[half])}
            queries |= {text: read_query(text).embedded(embedder) for text in texts - queries.keys()}
            results[f"{case.name}, server"] = measure(case, home, half, queries)
            results[f"{case.name}, keywords"] = measure(case, home, half, None)
    shares = (("silent", "unrelated"), ("right", "answerable"), ("other", "answerable"))
    rows = [
        (name, *(f"{counts[part] / counts[of]:.1%} of {counts[of]}" if counts[of] else "" for part, of in shares))
        for name, counts in results.items()
    ]
    heads = ("Archive and route", "Silent on real prompts", "The right item", "Another item")
    print(json.dumps(results) if options.json else command.table([heads, *rows]))


if __name__ == "__main__":
    command.run(main)
