"""Store pairs of notes through the write gate, and count how many are flagged and how many survive."""

import argparse
import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import memwell
from benchmarks import command
from benchmarks.datasets import CODING_NOTES, load
from benchmarks.systems import require_stored, sound
from benchmarks.workspace import isolated
from memwell.inference import files, models


def measure(memory: memwell.Memwell, pairs: Sequence[dict[str, str]]) -> dict[str, dict[str, int]]:
    """For each label: its pairs, those flagged, and those with both notes live and unchanged after consolidation."""
    counts: dict[str, Counter[str]] = {pair["label"]: Counter(pairs=0, flagged=0, intact=0) for pair in pairs}
    for number, pair in enumerate(pairs):
        memory.store(pair["old"], namespace=f"pair-{number}")
        result = memory.store(pair["new"], namespace=f"pair-{number}")
        require_stored(result)
        is_flagged = any(similar["may_conflict"] for similar in result.get("similar", ()))
        counts[pair["label"]].update(pairs=1, flagged=int(is_flagged))
    sound(memory.call("memory_consolidate", max_operations=1000))
    for number, pair in enumerate(pairs):
        live = {item["content"] for item in memory.list(namespace=f"pair-{number}")["items"]}
        counts[pair["label"]].update(intact=int(live == {pair["old"], pair["new"]}))
    return {label: dict(counts[label]) for label in sorted(counts)}


def false_alarms(memory: memwell.Memwell) -> tuple[int, int]:
    """Of the coding notes, which all hold at once: how many are flagged when stored in turn, and how many there are."""
    notes = next(load(CODING_NOTES)).documents
    results = [memory.store(note.text, title=note.title, namespace="notes") for note in notes]
    for result in results:
        require_stored(result)
    return sum(any(similar["may_conflict"] for similar in result.get("similar", ())) for result in results), len(notes)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.conflicts", description=__doc__)
    parser.add_argument(
        "files",
        metavar="FILE",
        nargs="*",
        type=Path,
        help="JSON Lines of old, new and label (default: the coding pairs)",
    )
    paths = [path.resolve() for path in parser.parse_args(argv).files] or [CODING_NOTES / "pairs.jsonl"]
    # A store never waits for this download, and would be judged without it.
    models.cross_encoder(files.DEFAULT_NLI).get(wait_for_download=True)
    rows = [["File and label", "pairs", "flagged", "intact"]]
    with isolated() as workspace:
        for number, path in enumerate(paths):
            pairs = [json.loads(line) for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip()]
            with memwell.Memwell(workspace.scratch / f"{number}.db") as memory:
                counts = measure(memory, pairs)
            rows += [[f"{path.name} {label}", *map(str, figures.values())] for label, figures in counts.items()]
        with memwell.Memwell(workspace.scratch / "notes.db") as memory:
            flagged, notes = false_alarms(memory)
    print(command.table(rows), f"Coding notes stored in turn: {flagged} of {notes} flagged.", sep="\n\n")


if __name__ == "__main__":
    command.run(main)
