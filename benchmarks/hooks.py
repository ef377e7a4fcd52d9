"""Measure the hooks: how often the prompt hook is right or silent, and how long each takes against a bare Python."""

import argparse
import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from benchmarks import command, hook_quality, hook_speed, postgres
from benchmarks.datasets import CODING_NOTES, Collection, has_cues, load, load_prompts
from benchmarks.errors import BenchmarkError
from benchmarks.hook_quality import Count
from benchmarks.installed_hook import KEYWORDS, SERVER, TEAM
from benchmarks.workspace import chosen_models, isolated
from memwell.clients.core.installation import HOOK_PROGRAM

_HALVES = {None: slice(None), "even": slice(0, None, 2), "odd": slice(1, None, 2)}


def _collections(folder: Path) -> dict[str, Collection]:
    collection, *others = load(folder)
    if others:
        raise BenchmarkError(f"{folder} holds several stores. Give a folder in the BEIR layout.")
    with_cues = {"with cues": next(load(folder, cues=True))} if has_cues(folder) else {}
    return {"without cues": collection, **with_cues}


def _quality_table(columns: Mapping[str, Mapping[str, Count]]) -> str:
    measures = next(iter(columns.values()))
    rows = [[name, *(_cell(name, column[name]) for column in columns.values())] for name in measures]
    return command.table([["", *columns], *rows])


def _cell(name: str, figure: Count) -> str:
    if not figure.of:
        return "-"
    if name == hook_quality.UNRELATED:
        return f"{figure.count} in {figure.of} answers, {figure.count / figure.of:.2f} each"
    return f"{figure.count} of {figure.of}, {figure.count / figure.of:6.1%}"


def _speed_table(figures: Mapping[str, Mapping[str, Any]]) -> str:
    rows = [
        [
            name,
            f"{own['run median, ms']:.1f}",
            f"{own['run p95, ms']:.1f}",
            f"{own['ratio']:.2f}",
            ", ".join(own["routes"]) or "-",
        ]
        for name, own in figures.items()
    ]
    return command.table([["Milliseconds", "median", "p95", "ratio", "route"], *rows])


def _parser() -> argparse.ArgumentParser:
    parser = command.base_parser("hooks", __doc__, searches=False)
    parser.add_argument(
        "--hook",
        type=command.executable,
        default=str(Path(sys.executable).with_name(HOOK_PROGRAM)),
        help="an installed hook; the server is started from the same installation",
    )
    routes = parser.add_mutually_exclusive_group()
    routes.add_argument("--no-server", action="store_true", help="start no server, so that hooks answer by keyword")
    routes.add_argument("--team", action="store_true", help="ask a team's server, over HTTP on loopback")
    postgres.add_option(parser)
    parser.add_argument("--only", choices=("quality", "speed"), help="leave out the other part")
    quality = parser.add_argument_group("quality")
    quality.add_argument(
        "--set",
        metavar="DIR",
        type=Path,
        default=CODING_NOTES,
        help="notes and queries in the BEIR layout, and cues if it has cues.jsonl (default: the coding notes)",
    )
    quality.add_argument(
        "--prompts",
        metavar="PATH",
        nargs="+",
        type=Path,
        default=[],
        help="real prompts from other projects: files of JSON lines with a text, or folders with a prompts.jsonl",
    )
    quality.add_argument(
        "--half", choices=("even", "odd"), help="take every second real prompt, counting from 0 in each file"
    )
    speed = parser.add_argument_group("speed")
    speed.add_argument("--size", type=command.positive, default=50_000, help="memories (default: 50000)")
    speed.add_argument("--turns", type=command.positive, default=40, help="timed runs of each (default: 40)")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(argv)
    if options.postgres and not options.team:
        raise BenchmarkError("--postgres needs --team.")
    route = TEAM if options.team else KEYWORDS if options.no_server else SERVER
    collections = {} if options.only == "speed" else _collections(options.set)
    real = [prompt for path in options.prompts for prompt in load_prompts(path)[_HALVES[options.half]]]
    plan = {"route": route, **chosen_models()} | ({"engine": "PostgreSQL"} if options.postgres else {})
    if collections:
        plan |= {"set": options.set.resolve().name, "real prompts": options.half or ("all" if real else "none")}
    quality, figures = {}, {}
    with isolated(options.stores, options.postgres) as workspace:
        for name, collection in collections.items():
            command.progress(f"{collection.name}, {name}")
            quality[name] = hook_quality.measure(workspace, options.hook, route, collection, real)
        if options.only != "quality":
            command.progress(f"speed at {options.size:,} memories")
            plan |= command.plan(options, "size", "turns")
            figures = hook_speed.measure(workspace, options.hook, route, options.size, options.turns)
    if options.json:
        print(json.dumps({"plan": plan, "prompts": quality, "figures": figures}, indent=2, default=asdict))
        return
    if quality:
        print(_quality_table(quality), end="\n\n")
    if figures:
        print(_speed_table(figures), end="\n\n")
    print(command.describe_settings(plan))


if __name__ == "__main__":
    command.run(main)
