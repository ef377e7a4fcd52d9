"""Put the same calls to Memwell and vector-memory-mcp over stdio: how the answers differ, then speed and memory.

Install `vector-memory-mcp==1.10.0`, `mcp<2` and the CPU build of torch in an environment of their own, on a Python
whose sqlite3 module can load extensions. Each server gets a temporary home folder. On a busy machine, set
OMP_NUM_THREADS=1: torch's threads wait for each other there, which flatters Memwell.
"""

import argparse
import json
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import Any

from huggingface_hub.constants import HF_HOME

from benchmarks import command, comparison, peer, vector_answers
from benchmarks.errors import BenchmarkError
from benchmarks.metrics import DEPTH
from benchmarks.servers import Server
from benchmarks.systems import sound
from benchmarks.vector_answers import Difference, Fields
from benchmarks.vector_script import SCRIPT
from benchmarks.workspace import isolated

OURS, THEIRS = "memwell", "vector-memory-mcp"
# What the original's figure should be at least, as a multiple of Memwell's.
TARGETS = {"search median, ms": 3, "start to first answer, ms": 3, "resident memory, MB": 2}


class VectorServer(Server):
    def __init__(self, name: str, home: Path, program: Sequence[str], *, offline: bool = False) -> None:
        self.name = name
        variables = {"HF_HOME": HF_HOME, "CLAUDE_CONFIG_DIR": str(home / ".claude")}
        if offline:
            variables["HF_HUB_OFFLINE"] = "1"
        super().__init__(home, [*program, "--working-dir", str(home)], variables)

    def store(self, text: str) -> None:
        self._call("store_memory", content=text)

    def search(self, query: str) -> str:
        return self._call("search_memories", query=query, limit=DEPTH)

    def _call(self, tool: str, **arguments: Any) -> str:
        text = self.client.call(tool, arguments)
        if not sound(json.loads(text))["success"]:
            raise BenchmarkError(f"{self.name} failed in {tool}: {text}")
        return text


def _answers(server: Server) -> list[Fields]:
    command.progress(f"Calling {server.name}")
    with server.running():
        return vector_answers.play(server.client)


def _listing(differences: Sequence[Difference]) -> Iterator[str]:
    for (call, quirk), group in groupby(differences, lambda difference: (difference.call, difference.quirk)):
        if quirk:
            # A result that only one side has would take a line for each of its fields.
            fields = dict.fromkeys(".".join(difference.field.split(".")[:2]) for difference in group)
            yield f"  {call}\n    {quirk}: {', '.join(fields)}"
        else:
            yield f"  {call}"
            yield from (f"    {one.field}: ours {one.ours!r:.100}, theirs {one.theirs!r:.100}" for one in group)


def _parser() -> argparse.ArgumentParser:
    parser = command.base_parser("vector_peer", __doc__, searches=False, keeps_stores=False)
    parser.add_argument("--peer", metavar="PATH", type=command.executable, required=True, help="its executable")
    peer.add_measure_options(parser)
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(argv)
    programs = {OURS: [sys.executable, "-m", "memwell"], THEIRS: [str(options.peer)]}
    with isolated() as workspace:
        answers = [
            _answers(VectorServer(name, workspace.scratch / "script" / name, programs[name])) for name in programs
        ]
        # The original has its model by now. Asking the hub about it at each start would count against it.
        servers = {
            name: VectorServer(name, workspace.scratch / name, programs[name], offline=name == THEIRS)
            for name in programs
        }
        figures = peer.measure(servers, options)
    found = vector_answers.differences(*answers)
    kinds = {"quirks": [one for one in found if one.quirk], "unexpected": [one for one in found if not one.quirk]}
    met = {key: figures[THEIRS][key] >= least * figures[OURS][key] for key, least in TARGETS.items()}
    if not options.json:
        print(f"{len(SCRIPT)} calls. Fields that differ:")
        for kind, differences in kinds.items():
            print(f"{kind.capitalize()}: {len(differences)}", *_listing(differences), sep="\n", end="\n\n")
    comparison.report(
        figures,
        command.plan(options, "size", "turns", "warm_up", "starts", "seed"),
        as_json=options.json,
        note="\n".join(f"Target of {TARGETS[key]}x for {key}: {'met' if met[key] else 'missed'}" for key in met),
        findings={"targets_met": met, **{kind: list(map(asdict, group)) for kind, group in kinds.items()}},
    )


if __name__ == "__main__":
    command.run(main)
