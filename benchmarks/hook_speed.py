"""How long each hook's process takes, against a bare Python."""

from pathlib import Path
from typing import Any

import memwell
from benchmarks.installed_hook import PROMPT_EVENT, InstalledHook
from benchmarks.timing import take_turns
from benchmarks.workload import Workload
from benchmarks.workspace import Workspace

BARE_PYTHON = "python -c pass"

_WARM_UP = 2


def measure(workspace: Workspace, program: Path, route: str, size: int, turns: int) -> dict[str, dict[str, Any]]:
    """For each hook, its times, their ratio to a bare Python's, and the routes that its receipts name."""
    notes = Workload(0).notes(size)
    prompts = [notes[turn % size].text for turn in range(_WARM_UP + turns)]
    with workspace.filled_folder("memwell", notes) as folder:
        hook = InstalledHook(program, folder, route, workspace.postgres)
        _add_project(hook)

        def one(event: str, turn: tuple[int, str]) -> None:
            number, prompt = turn
            if event == BARE_PYTHON:
                hook.run([hook.python, "-c", "pass"])
            else:
                hook.send(event, f"{event}{number}", _payloads(folder, prompt)[event])

        events = {event: event for event in (BARE_PYTHON, *_payloads(folder, ""))}
        with hook.ready():
            timings = take_turns(events, list(enumerate(prompts)), one, _WARM_UP)
            receipts = hook.receipts()
    return {
        event: {
            **timing.figures("run"),
            "ratio": timing.median / timings[BARE_PYTHON].median,
            "routes": sorted({receipt["route"] for receipt in receipts if receipt["hook"] == event}),
        }
        for event, timing in timings.items()
    }


def _add_project(hook: InstalledHook) -> None:
    """Give each recalling hook something to show."""
    (hook.project / ".git").mkdir(parents=True)
    (hook.project / ".git" / "HEAD").write_text("ref: refs/heads/main\n")
    hook.run([hook.python, "-m", "memwell", "add", "Run the tests first."])
    with memwell.Memwell(hook.store) as memory:
        memory.store("Never push to main.", trigger="git push*", scope="global")
        memory.store('"Lock file is held by another process" means that a worker is still running.', scope="global")


def _payloads(home: Path, prompt: str) -> dict[str, dict[str, Any]]:
    transcript = {"transcript_path": str(home / ".claude" / "projects" / "session.jsonl")}
    return {
        "SessionStart": {"source": "startup"},
        PROMPT_EVENT: {"prompt": prompt},
        "PreToolUse": {"tool_name": "Bash", "tool_input": {"command": "make test && git push origin main"}},
        "PostToolUse": {"tool_name": "mcp__memory-server__memory_search", "tool_input": {"query": prompt}},
        "PostToolUseFailure": {
            "tool_name": "Bash",
            "error": "Exit code 1\nError: lock file is held by another process",
        },
        "PreCompact": transcript,
        "Stop": transcript,
    }
