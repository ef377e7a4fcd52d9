"""Measure the hooks: how often the prompt hook is right or silent, and how long each takes against a bare Python."""

import json
import os
import subprocess
import sys
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import memwell
from benchmarks import command, comparison
from benchmarks.datasets import CODING_NOTES, load
from benchmarks.errors import BenchmarkError
from benchmarks.systems import MEMWELL_FILE
from benchmarks.timing import take_turns
from benchmarks.workload import Workload
from benchmarks.workspace import Workspace, isolated
from memwell import journal
from memwell.agents.hooks.registration import PROGRAM


def run(program: Sequence[str], folder: Path, payload: dict[str, Any]) -> str:
    """`folder` is the home, and holds the store and a project."""
    variables = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "CLAUDE"))}
    variables |= {"HOME": str(folder), "USERPROFILE": str(folder), "MCP_MEMORY_DB_PATH": str(folder / MEMWELL_FILE)}
    given = json.dumps({"cwd": str(folder / "project"), **payload})
    return subprocess.run(program, input=given, env=variables, capture_output=True, text=True, check=True).stdout


def prompt_quality(workspace: Workspace, hook: Path) -> dict[str, str]:
    """By kind of prompt: how many got a right note or, if there is none, silence."""
    collection, good, asked = next(load(CODING_NOTES)), Counter[str](), Counter[str]()
    with workspace.filled_folder("memwell", collection.documents) as folder:
        for number, question in enumerate((*collection.questions, *collection.unanswerable)):
            payload = {"hook_event_name": "UserPromptSubmit", "session_id": str(number), "prompt": question.text}
            shown = run([str(hook)], folder, payload)
            kind = f"{question.kind}: a right note" if question.gold else "unanswerable: silent"
            asked[kind] += 1
            good[kind] += any(f"[{id}," in shown for id in question.gold) if question.gold else not shown
    return {kind: f"{good[kind]} of {asked[kind]}" for kind in sorted(asked)}


def payloads(folder: Path, prompt: str) -> dict[str, dict[str, Any]]:
    """Each recalling hook has something to show."""
    transcript = {"transcript_path": str(folder / ".claude" / "projects" / "session.jsonl")}
    return {
        "SessionStart": {"source": "startup"},
        "UserPromptSubmit": {"prompt": prompt},
        "PreToolUse": {"tool_name": "Bash", "tool_input": {"command": "make test && git push origin main"}},
        "PostToolUse": {"tool_name": "mcp__memory-server__memory_search", "tool_input": {"query": prompt}},
        "PostToolUseFailure": {
            "tool_name": "Bash",
            "error": "Exit code 1\nError: lock file is held by another process",
        },
        "PreCompact": transcript,
        "Stop": transcript,
    }


def speed(workspace: Workspace, hook: Path, size: int, turns: int) -> dict[str, comparison.Figures]:
    notes = Workload(0).notes(size)
    with workspace.filled_folder("memwell", notes) as folder:
        (folder / "project" / ".git").mkdir(parents=True)
        (folder / "project" / ".git" / "HEAD").write_text("ref: refs/heads/main\n")
        claim = partial(subprocess.run, cwd=folder / "project", check=True, capture_output=True)
        claim([sys.executable, "-m", "memwell", "add", "Run the tests first.", "--db", str(folder / MEMWELL_FILE)])
        with memwell.Memwell(folder / MEMWELL_FILE) as memory:
            memory.store("Never push to main.", trigger="git push*")
            memory.store('"Lock file is held by another process" means that a worker is still running.')

        def one(event: str, turn: tuple[int, str]) -> None:
            if event == "python -c pass":
                run([str(hook.with_name(Path(sys.executable).name)), "-c", "pass"], folder, {})
            else:
                payload = {"hook_event_name": event, "session_id": f"{event}{turn[0]}"}
                run([str(hook)], folder, payload | payloads(folder, turn[1])[event])

        events = {event: event for event in ("python -c pass", *payloads(folder, ""))}
        timings = take_turns(events, list(enumerate(note.text for note in notes[: turns + 2])), one, warm_up=2)
        if problems := journal.read(journal.hook_problems_path(folder)):
            raise BenchmarkError(f"A hook failed: {problems[0]}")
    return {event: timing.figures("run") for event, timing in timings.items()}


def main(argv: Sequence[str] | None = None) -> None:
    parser = command.base_parser("hooks", __doc__, searches=False)
    parser.add_argument("--hook", type=Path, default=Path(sys.executable).with_name(PROGRAM), help="an installed hook")
    parser.add_argument("--size", type=command.positive, default=50_000, help="memories (default: 50000)")
    parser.add_argument("--turns", type=command.positive, default=40, help="timed runs of each (default: 40)")
    options = parser.parse_args(argv)
    hook = options.hook.absolute()
    with isolated(options.stores) as workspace:
        quality, figures = prompt_quality(workspace, hook), speed(workspace, hook, options.size, options.turns)
    if options.json:
        print(json.dumps({"prompts": quality, "figures": figures}, indent=2))
        return
    base = figures["python -c pass"]["run median, ms"]
    rows = [
        [name, *(f"{ms:.1f}" for ms in own.values()), f"{own['run median, ms'] / base:.2f}"]
        for name, own in figures.items()
    ]
    print(
        command.table([["Milliseconds", "median", "p95", "ratio"], *rows]),
        command.table(list(quality.items())),
        sep="\n\n",
    )


if __name__ == "__main__":
    command.run(main)
