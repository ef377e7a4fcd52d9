"""The graph: questions of several steps, the names that are learned, themes, and what extraction would store."""

import argparse
import gzip
import json
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from timeit import timeit
from typing import Any, get_args

from benchmarks.workload import Workload
from memwell import Memwell
from memwell.records import LearningCategory
from memwell.text.learnings import learnings_in
from memwell.text.words import key_of

CHAINS = Path(__file__).with_name("data") / "chains"
_AREAS, _COMMITS_OF_AN_AREA = 12, 20
_NO_AREAS = re.compile(r"doc|test|faq|news|authors")


def rows_of(path: Path) -> list[dict[str, Any]]:
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [json.loads(line) for line in data.splitlines() if line.strip()]


@contextmanager
def store_of(notes: dict[str, str]) -> Iterator[Memwell]:
    with tempfile.TemporaryDirectory() as folder, Memwell(Path(folder, "memory.db")) as memory:
        rows = [{"id": id, "content": text} for id, text in notes.items() if text.strip()]
        for start in range(0, len(rows), 5_000):
            memory.call("memory_import", data=rows[start : start + 5_000])
        memory.embed_waiting()
        yield memory


def chains(projects: str) -> dict[str, str]:
    """How many questions have their whole chain among the first ten notes. Each project has a store of its own."""
    right, asked = Counter[str](), Counter[str]()
    for project in projects:
        notes = {row["id"]: row["text"] for row in rows_of(CHAINS / "notes.jsonl") if row["project"] == project}
        with store_of(notes) as memory:
            for question in (row for row in rows_of(CHAINS / "questions.jsonl") if row["project"] == project):
                answers = {
                    "plain search": memory.search(question["text"])["results"],
                    "use_graph": memory.search(question["text"], use_graph=True)["results"],
                    "memory_query": memory.call("memory_query", query=question["text"])["nodes"][:10],
                }
                for way, hits in answers.items():
                    asked[name := f"{len(question['chain'])} steps, {way}"] += 1
                    right[name] += set(question["chain"]) <= {hit["id"] for hit in hits}
    return {name: f"{right[name]} of {asked[name]}" for name in sorted(asked)}


def names(path: Path) -> dict[str, Any]:
    """Each source's lines are a project. A name recurs if it is labelled in two of them."""
    projects = defaultdict(list)
    for row in rows_of(path):
        projects[row["source"]].append(row)
    found, wrong, recurring, missed = [], [], [], []
    for rows in projects.values():
        labelled = Counter(key for row in rows for key in set(map(key_of, row["names"])))
        with store_of({str(number): row["text"] for number, row in enumerate(rows)}) as memory:
            entities = [one["name"] for one in memory.call("memory_graph", limit=200)["entities"]]
        found += entities
        wrong += [name for name in entities if key_of(name) not in labelled]
        recurring += (twice := [key for key, count in labelled.items() if count > 1])
        missed += [key for key in twice if key not in map(key_of, entities)]
    return {
        "found that are labelled": f"{len(found) - len(wrong)} of {len(found)}",
        "recurring that are found": f"{len(recurring) - len(missed)} of {len(recurring)}",
        "not labelled": wrong,
        "missed": missed,
    }


def themes(path: Path, earlier: int = 0) -> dict[str, Any]:
    """An area is found if it supplies at least 8, and 60%, of a theme's listed members.

    It takes each area's last commits, or for tuning those that come `earlier` by so many.
    """
    commits = defaultdict(list)
    for row in rows_of(path):
        area, colon, subject = row["title"].partition(": ")
        if colon and not _NO_AREAS.search(area.lower()):
            commits[area].append(f"{subject}\n\n{row['text']}")
    areas = sorted(commits, key=lambda area: -len(commits[area]))[:_AREAS]
    taken = {area: commits[area][::-1][earlier : earlier + _COMMITS_OF_AN_AREA] for area in areas}
    notes = {f"{area}#{at}": text for area in areas for at, text in enumerate(reversed(taken[area]))}
    found, listed = set(), []
    with store_of(notes) as memory:
        for theme in memory.call("memory_communities")["communities"]:
            ids = theme["member_memory_ids"]
            area, count = Counter(id.partition("#")[0] for id in ids).most_common(1)[0]
            listed.append(f"{theme['name']}: {count} of {len(ids)} from {area}")
            found |= {area} if count >= 8 and count >= 0.6 * len(ids) else set()
    return {"areas found": f"{len(found)} of {len(areas)}", "themes": listed}


def growth(sizes: list[int]) -> dict[str, str]:
    """Seconds for the first call of each tool after a start, and for the next, on generated notes."""
    times = {}
    for size in sizes:
        with store_of({str(at): note.text for at, note in enumerate(Workload(0).notes(size))}) as memory:
            for tool in ("memory_graph", "memory_communities"):
                seconds = [timeit(partial(memory.call, tool), number=1) for _ in range(2)]
                times[f"{tool} at {size}"] = " and ".join(f"{one:.2f}" for one in seconds)
    return times


def statements(paths: list[Path]) -> list[str]:
    """What extraction would store from files of prompts, for a judge to read."""
    prompts = (row["text"] for path in paths for row in rows_of(path))
    return list(
        dict.fromkeys(one.content for text in prompts for one in learnings_in([text], get_args(LearningCategory)))
    )


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chains", metavar="LETTERS", help="the projects to ask about: ab were tuned on, cd were not")
    parser.add_argument("--names", type=Path, help="lines with `source`, `text` and the `names` in it")
    parser.add_argument("--themes", type=Path, help="commits with `title` and `text`, the oldest first")
    parser.add_argument("--statements", type=Path, nargs="+", help="prompts, each with its `text`")
    parser.add_argument("--growth", type=int, nargs="+", metavar="SIZE", help="stores in which to time the tools")
    given = vars(parser.parse_args(arguments))
    for run in (chains, names, themes, growth, statements):
        if given[run.__name__]:
            print(json.dumps(run(given[run.__name__]), indent=2, ensure_ascii=False))


if __name__ == "__main__":
    main()
