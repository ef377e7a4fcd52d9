"""Store notes through the write gate, and count which are flagged: pairs of notes, and whole projects."""

import argparse
import gzip
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import memwell
from benchmarks import command
from benchmarks.datasets import CODING_NOTES
from benchmarks.systems import require_stored, sound
from benchmarks.workspace import isolated
from memwell.inference import files, models

Rows = Sequence[dict[str, str]]


def measure(memory: memwell.Memwell, pairs: Rows) -> dict[str, dict[str, int]]:
    """For each label: its pairs, those flagged, those listed as similar, and those that consolidation leaves intact."""
    counts = {pair["label"]: Counter(pairs=0, flagged=0, listed=0, intact=0) for pair in pairs}
    for number, pair in enumerate(pairs):
        require_stored(memory.store(pair["old"], namespace=f"pair-{number}"))
        result = memory.store(pair["new"], namespace=f"pair-{number}")
        require_stored(result)
        counts[pair["label"]].update(pairs=1, flagged=len(_flagged(result)), listed=len(result.get("similar", ())))
    sound(memory.call("memory_consolidate", max_operations=1000))
    for number, pair in enumerate(pairs):
        live = {item["content"] for item in memory.list(namespace=f"pair-{number}")["items"]}
        counts[pair["label"]].update(intact=int(live == {pair["old"], pair["new"]}))
    return {label: dict(counts[label]) for label in sorted(counts)}


def replaced(memory: memwell.Memwell, pairs: Rows) -> Counter[str]:
    """For each label, the pairs whose old note `on_conflict: supersede` retires."""
    counts = Counter[str]()
    for number, pair in enumerate(pairs):
        require_stored(memory.store(pair["old"], namespace=f"policy-{number}"))
        result = memory.store(pair["new"], namespace=f"policy-{number}", on_conflict="supersede")
        counts[pair["label"]] += result["operation"] == "DELETE"
    return counts


def measure_project(memory: memwell.Memwell, notes: Rows) -> dict[str, int]:
    """Store the notes in turn. All hold at once, but for those that a later note names in `changes`."""
    counts = Counter(notes=len(notes), wrongly_flagged=0, changes=0, changes_flagged=0)
    ids: dict[str, str] = {}
    for note in notes:
        result = memory.store(note["text"], title=note.get("title") or None, namespace="notes")
        ids[note["_id"]] = result["memory"]["id"]
        # A rule file may have one line twice.
        if result["operation"] != "NOOP":
            require_stored(result)
        flagged, changed = _flagged(result), {ids[note["changes"]]} if "changes" in note else set()
        counts.update(
            wrongly_flagged=int(bool(flagged - changed)), changes=len(changed), changes_flagged=len(flagged & changed)
        )
    return dict(counts)


def _flagged(result: Mapping[str, Any]) -> set[str]:
    return {similar["id"] for similar in result.get("similar", ()) if similar["may_conflict"]}


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = [file for name in ("pairs", "corpus") for file in path.glob(f"{name}.jsonl*")]
    if not found:
        raise FileNotFoundError(f"{path} has neither pairs.jsonl nor corpus.jsonl.")
    return found


def _rows(path: Path) -> Rows:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.conflicts", description=__doc__)
    parser.add_argument(
        "paths",
        metavar="PATH",
        nargs="*",
        type=Path,
        help="JSON Lines of pairs (old, new, label) or of a project's notes (_id, text, changes), or a folder with "
        "pairs.jsonl and corpus.jsonl; they may be gzipped (default: the coding set)",
    )
    paths = [file for path in parser.parse_args(argv).paths or [CODING_NOTES] for file in _files(path.resolve())]
    # A store never waits for this download, and would be judged without it.
    models.nli(files.DEFAULT_NLI).get(wait_for_download=True)
    of_pairs = [["Pairs", "pairs", "flagged", "listed", "intact", "retired by on_conflict"]]
    of_projects = [["Project", "notes", "wrongly flagged", "changes", "changes flagged"]]
    with isolated() as workspace:
        for number, path in enumerate(paths):
            name, rows = f"{path.parent.name}/{path.name}", _rows(path)
            with memwell.Memwell(workspace.scratch / f"{number}.db") as memory:
                if rows and "text" in rows[0]:
                    of_projects.append([name, *map(str, measure_project(memory, rows).values())])
                    continue
                # Such a pair may or may not change a fact.
                pairs = [pair for pair in rows if pair["label"] != "edit"]
                counts, retired = measure(memory, pairs), replaced(memory, pairs)
            for label, figures in counts.items():
                of_pairs.append([f"{name} {label}", *map(str, figures.values()), str(retired[label])])
    print(*(command.table(rows) for rows in (of_pairs, of_projects) if len(rows) > 1), sep="\n\n")


if __name__ == "__main__":
    command.run(main)
