"""Measure how well a system finds the right memory, on data sets with known answers."""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any
from uuid import NAMESPACE_OID, uuid5

from benchmarks import command, postgres
from benchmarks.datasets import CODING_NOTES, Collection, Document, load
from benchmarks.errors import BenchmarkError
from benchmarks.metrics import DEPTH, Outcome, first_rank, silence, summarise
from benchmarks.systems import SYSTEMS
from benchmarks.workspace import Workspace, chosen_models, isolated

SHOWN_RESULTS = 3
EXCERPT_CHARACTERS = 100


@dataclass(frozen=True)
class Scores:
    questions: int
    metrics: Mapping[str, float]


@dataclass(frozen=True)
class Miss:
    """A query whose first result is wrong, or whose `no_good_match` flag is. Texts are keyed by id."""

    id: str
    kind: str | None
    query: str
    wanted: Mapping[str, str]
    got: Mapping[str, str]
    rank: int | None
    no_good_match: bool


@dataclass(frozen=True)
class Report:
    name: str
    collections: int
    documents: int
    overall: Scores
    by_kind: Mapping[str, Scores]
    misses: Sequence[Miss]


def evaluate(
    workspace: Workspace,
    path: Path,
    system: str,
    search_arguments: Mapping[str, Any],
    limit: int | None,
    *,
    cues: bool = False,
) -> Report:
    collections = list(islice(load(path, cues=cues), limit))
    outcomes: list[Outcome] = []
    misses: list[Miss] = []
    for number, collection in enumerate(collections, 1):
        command.progress(f"{path.name}: store {number} of {len(collections)}")
        answered = list(_ask(workspace, collection, system, search_arguments))
        outcomes += answered
        misses += _misses(collection, answered)
    if not any(outcome.question.gold for outcome in outcomes):
        raise BenchmarkError(f"{path} has no question with a known answer.")
    with_silence = any(collection.unanswerable for collection in collections)
    return Report(
        name=path.name,
        collections=len(collections),
        documents=sum(len(collection.documents) for collection in collections),
        overall=_score(outcomes, with_silence),
        by_kind={kind: _score(group, with_silence) for kind, group in _by_kind(outcomes).items()},
        misses=misses,
    )


def _ask(
    workspace: Workspace, collection: Collection, name: str, search_arguments: Mapping[str, Any]
) -> Iterator[Outcome]:
    documents = without_labels(collection.documents)
    labels = {shown.id: real.id for shown, real in zip(documents, collection.documents, strict=True)}
    with workspace.filled(name, documents, search_arguments) as system:
        for question in (*collection.questions, *collection.unanswerable):
            answer = system.search(question.text, question.as_of)
            yield Outcome(question, [labels[key] for key in answer.ids], answer.no_good_match)


def without_labels(documents: Sequence[Document]) -> list[Document]:
    """Give documents ids that say nothing: LongMemEval's right answers are named `answer_…`."""
    return [replace(document, id=str(uuid5(NAMESPACE_OID, str(n)))) for n, document in enumerate(documents)]


def _score(outcomes: Sequence[Outcome], with_silence: bool) -> Scores:
    return Scores(len(outcomes), summarise(outcomes) | (silence(outcomes) if with_silence else {}))


def _by_kind(outcomes: Sequence[Outcome]) -> dict[str, list[Outcome]]:
    groups = defaultdict(list)
    for outcome in sorted(outcomes, key=lambda each: (not each.question.gold, each.question.kind or "")):
        if outcome.question.kind:
            groups[outcome.question.kind].append(outcome)
    return groups


def _misses(collection: Collection, outcomes: Sequence[Outcome]) -> Iterator[Miss]:
    texts = {document.id: document.text for document in collection.documents}

    def excerpts(keys: Sequence[str]) -> dict[str, str]:
        return {key: " ".join(texts.get(key, "(not stored)").split())[:EXCERPT_CHARACTERS] for key in keys}

    for outcome in outcomes:
        question, flagged = outcome.question, outcome.no_good_match
        rank = first_rank(outcome.ranking, question.gold)
        right = (rank == 1 and not flagged) if question.gold else flagged
        if not right:
            wanted, got = excerpts(sorted(question.gold)), excerpts(outcome.ranking[:SHOWN_RESULTS])
            yield Miss(question.id, question.kind, question.text, wanted, got, rank, flagged)


def _format_report(report: Report) -> str:
    columns = {"all": report.overall, **report.by_kind}
    rows = [["", *columns], ["questions", *(str(scores.questions) for scores in columns.values())]]
    rows += [
        [metric, *(_percent(scores.metrics.get(metric)) for scores in columns.values())]
        for metric in report.overall.metrics
    ]
    heading = f"{report.name}: {report.documents:,} memories in {report.collections} store(s)"
    return "\n\n".join([f"{heading}\n{command.table(rows)}", *map(_format_miss, report.misses)])


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f}"


def _format_miss(miss: Miss) -> str:
    rank = str(miss.rank or f"not in the top {DEPTH}") if miss.wanted else "-"
    wanted = [f"{key}: {text}" for key, text in miss.wanted.items()] or ["no_good_match"]
    return "\n".join(
        [
            f"{miss.id}{f' ({miss.kind})' if miss.kind else ''}: {miss.query}",
            f"  rank    {rank}{', flagged no_good_match' if miss.no_good_match else ''}",
            *(f"  wanted  {line}" for line in wanted),
            *(f"  got     {key}: {text}" for key, text in miss.got.items()),
        ]
    )


def _parser() -> argparse.ArgumentParser:
    parser = command.base_parser("quality", __doc__)
    parser.add_argument(
        "paths",
        metavar="PATH",
        nargs="*",
        type=Path,
        default=[CODING_NOTES],
        help="a BEIR folder, or a LoCoMo, LongMemEval, ConvoMem or MemBench file or folder (default: the coding notes)",
    )
    postgres.add_option(parser)
    parser.add_argument("--system", choices=SYSTEMS, default="memwell")
    parser.add_argument("--cues", action="store_true", help="store each note with its cues from the set's cues.jsonl")
    parser.add_argument("--limit", metavar="N", type=command.positive, help="use each set's first N stores")
    parser.add_argument(
        "--misses",
        action="store_true",
        help="list every query whose first result, or whose no_good_match flag, is wrong",
    )
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(argv)
    paths = [path.resolve() for path in options.paths]
    search_arguments = dict(options.search_arguments)
    if options.cues and options.system != "memwell":
        raise BenchmarkError("Only Memwell stores cues; leave out --cues.")
    settings = chosen_models() | search_arguments | ({"cues": True} if options.cues else {})
    if not options.json:
        print(f"{options.system}, {command.describe_settings(settings)}; figures in percent")
    reports = []
    with isolated(options.stores, options.postgres) as workspace:
        for path in paths:
            report = evaluate(workspace, path, options.system, search_arguments, options.limit, cues=options.cues)
            reports.append(report if options.misses else replace(report, misses=[]))
            if not options.json:
                print(f"\n{_format_report(reports[-1])}", flush=True)
    if options.json:
        sets = [asdict(report) for report in reports]
        print(json.dumps({"system": options.system, "settings": settings, "sets": sets}, indent=2))


if __name__ == "__main__":
    command.run(main)
