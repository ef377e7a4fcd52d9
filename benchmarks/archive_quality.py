"""How well the archive finds the commit that a later one fixes, and a note that was said in a past session.

A folder whose queries have `before` is a history, and becomes a git repository. Any other BEIR folder becomes
transcripts, in which each note is said in a session of its own, among everyday prompts.
"""

import json
import random
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from benchmarks import command, datasets, metrics
from benchmarks.datasets import Collection, Record
from memwell.archive.choices import Choices
from memwell.archive.commits import index_commits
from memwell.archive.embedding import embed_waiting
from memwell.archive.report import Report
from memwell.archive.search import search
from memwell.archive.sessions import index_sessions
from memwell.clients.core.installation import Places
from memwell.inference import files, models
from memwell.inference.embedder import Embedder
from memwell.retrieval.query import read_query
from memwell.storage.archive.database import Archive, reading
from memwell.storage.archive.records import Wanted
from memwell.workspace.projects import find_project

# The settings were tuned on the first of these.
HALVES = {"tuned": slice(0, None, 2), "held out": slice(1, None, 2)}
_EVERYDAY = Path(__file__).with_name("data") / "calibration/everyday_prompts.txt"
_REPLIES = (
    "Let me look at the code first.",
    "Done. I made the change, and the tests pass.",
    "I have read the file, and nothing else needs to change there.",
    "That failed because of a typo in my last edit. I have corrected it and run the check again.",
    "There are two ways to do this. I chose the smaller change, so that the diff is easy to review.",
    "I updated the function and its callers. Tell me if you would like a test for it too.",
    "The build succeeds now, and the linter has no warnings.",
    "Understood. I will keep that in mind.",
)


class Case(NamedTuple):
    home: Path
    text: str
    # The hashes of commits, or the ids of sessions.
    gold: frozenset[str]
    files: Sequence[str] = ()
    until: int | None = None


def history_cases(folder: Path, home: Path, embedder: Embedder) -> list[Case]:
    corpus, queries = (datasets.records_in(folder, name) for name in ("corpus.jsonl", "queries.jsonl"))
    # Every commit is later than the one before it, so that a date filter shows exactly the first `before`.
    times = [0]
    for row in corpus:
        times.append(max(times[-1] + 1, int(datetime.fromisoformat(row["date"]).timestamp())))
    root = home / "project"
    if not root.exists():
        root.mkdir(parents=True)
        _git(root, "init", "--initial-branch=main")
        _git(root, "fast-import", "--quiet", stream=b"".join(map(_commit, corpus, times[1:])))
    hashes = dict(zip((row["_id"] for row in corpus), _git(root, "rev-list", "--reverse", "main").split(), strict=True))
    with Archive(home) as archive:
        index_commits(archive, find_project(root, home), Choices(), Report(), _quietly)
        embed_waiting(archive, embedder, Report(), _quietly)
    return [
        Case(home, row["short"], frozenset(map(hashes.get, row["gold"])), row["files"], times[row["before"]] * 1000)
        for row in queries
    ]


def _commit(row: Record, time: int) -> bytes:
    def data(text: str) -> str:
        return f"data {len(text.encode())}\n{text}\n"

    head = f"commit refs/heads/main\ncommitter Someone <someone@example.com> {time} +0000\n"
    changes = "".join(f"M 644 inline {path}\n{data(str(time))}" for path in row["files"])
    return (head + data(f"{row['title']}\n\n{row['text']}") + changes + "\n").encode()


def _git(root: Path, *arguments: str, stream: bytes = b"") -> str:
    return subprocess.run(["git", *arguments], cwd=root, input=stream, capture_output=True, check=True).stdout.decode()


def _quietly(done: int, total: int) -> None:
    pass


def session_cases(collection: Collection, home: Path, embedder: Embedder, *, alone: bool = False) -> list[Case]:
    """A note is a turn `alone`, or else it follows an unrelated remark in the same turn, which is harder."""
    chance = random.Random(1)
    root, folder = home / "project", home / ".claude/projects/project"
    sessions = {document.id: f"{chance.getrandbits(128):032x}" for document in collection.documents}
    if not root.exists():
        root.mkdir(parents=True)
        folder.mkdir(parents=True)
        _git(root, "init", "--initial-branch=main")
        everyday = _EVERYDAY.read_text(encoding="utf-8").splitlines()
        for document in collection.documents:
            note = f"{document.title}: {document.text}" if document.title else document.text
            turns = [text for prompt in chance.sample(everyday, 6) for text in (prompt, chance.choice(_REPLIES))]
            place = chance.randrange(len(turns))
            turns[place] = note if alone else f"{turns[place]} {note}"
            start = datetime(2025, 3, 1, tzinfo=UTC) + timedelta(days=chance.uniform(0, 365))
            lines = _transcript(turns, sessions[document.id], root, start)
            (folder / f"{sessions[document.id]}.jsonl").write_text("".join(lines), encoding="utf-8")
    with Archive(home) as archive:
        index_sessions(archive, Places(home, root, {}), Choices(), Report(), _quietly)
        embed_waiting(archive, embedder, Report(), _quietly)
    return [Case(home, one.text, frozenset(sessions[id] for id in one.gold)) for one in collection.questions]


def _transcript(turns: Sequence[str], session: str, root: Path, start: datetime) -> Iterator[str]:
    for number, text in enumerate(turns):
        role, content = ("assistant", [{"type": "text", "text": text}]) if number % 2 else ("user", text)
        line = {"type": role, "sessionId": session, "cwd": str(root), "message": {"role": role, "content": content}}
        yield json.dumps(line | {"timestamp": (start + timedelta(minutes=number)).isoformat()}) + "\n"


def ranking(case: Case, embedder: Embedder | None) -> list[str]:
    query = read_query(case.text)
    with reading(case.home) as tx:
        query = query.embedded(embedder) if embedder else query
        hits = search(tx, query, Wanted(until=case.until), limit=10, files=case.files)
    return [hit.stored.session or hit.stored.item.id.removeprefix("commit:") for hit in hits]


def measure(folder: Path, home: Path, embedder: Embedder, *, by_keyword: bool) -> Iterator[list[str]]:
    if "before" in datasets.records_in(folder, "queries.jsonl")[0]:
        with_files, metric = history_cases(folder, home, embedder), metrics.reciprocal_rank
        runs = {"MRR@10, subject": [case._replace(files=()) for case in with_files], "MRR@10, with files": with_files}
    else:
        notes, metric = next(datasets.load(folder)), metrics.ndcg_at
        runs = {
            "nDCG@10, as a turn": session_cases(notes, home.with_name(f"{home.name}-alone"), embedder, alone=True),
            "nDCG@10, within a turn": session_cases(notes, home, embedder),
        }
    for name, cases in runs.items():
        scores = [metric(ranking(case, None if by_keyword else embedder), case.gold, 10) for case in cases]
        halves = (f"{100 * mean(scores[half]):.1f}" for half in HALVES.values())
        yield [f"{folder.name}: {name}", *halves, f"{100 * mean(scores):.1f}"]


def main() -> None:
    parser = command.base_parser("archive_quality", __doc__, searches=False)
    parser.add_argument("sets", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--by-keyword", action="store_true", help="search as a hook does when no server runs")
    options = parser.parse_args()
    embedder = models.embedder(files.DEFAULT_EMBEDDER, "").get(wait_for_download=True)
    rows = [["", *HALVES, "all"]]
    with tempfile.TemporaryDirectory() as scratch:
        for folder in map(Path.resolve, options.sets):
            command.progress(folder.name)
            home = (options.stores or Path(scratch)).resolve() / folder.name
            rows += measure(folder, home, embedder, by_keyword=options.by_keyword)
    figures = {name: dict(zip(rows[0][1:], map(float, values), strict=True)) for name, *values in rows[1:]}
    print(json.dumps(figures, indent=2) if options.json else command.table(rows))


if __name__ == "__main__":
    command.run(main)
