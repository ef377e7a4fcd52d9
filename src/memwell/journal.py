"""Small logs of JSON lines in `~/.mcp-memory`, which any number of processes append to."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from memwell.workspace.projects import CONFIG_FILE

# A journal larger than this is renamed to end in ".1", and a new one is started.
_MAX_BYTES = 2_000_000

# After this many failures in a row, reviews are paused for a day.
FAILURES_BEFORE_PAUSE = 3


def state_folder(home: Path) -> Path:
    return home / CONFIG_FILE.parent


def hook_problems_path(home: Path) -> Path:
    """Each line has `time`, `event` and `problem`."""
    return state_folder(home) / "logs" / "hook-problems.jsonl"


def reviews_path(home: Path) -> Path:
    """Each line has `time`, `session`, `client`, `reviewer`, `outcome`, `detail`, `stored` and `cost_usd`."""
    return state_folder(home) / "logs" / "reviews.jsonl"


def last_route_path(home: Path) -> Path:
    """It has the `time` of the last prompt, and the `route` that answered it: null if none did."""
    return state_folder(home) / "hooks" / "last-route.json"


def receipts_folder(home: Path, postgres_store: str) -> Path:
    """Where hooks leave their receipts for a store that has no file to put them beside."""
    return state_folder(home) / "hooks" / "receipts" / postgres_store


def search_log_path(home: Path) -> Path:
    return state_folder(home) / "search-log.jsonl"


def write_private(path: Path, text: str, *, append: bool = False) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    mode = os.O_APPEND if append else os.O_TRUNC
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | mode, 0o600)
    with os.fdopen(descriptor, "wb") as file:
        file.write(text.encode(errors="replace"))


def write_json_atomically(path: Path, value: object) -> None:
    """Write a JSON file in one step, so that no reader sees it half written."""
    draft = path.with_name(f".{os.getpid()}.draft")
    write_private(draft, json.dumps(value))
    draft.replace(path)


def append(path: Path, record: dict[str, object]) -> None:
    with suppress(OSError):
        if path.stat().st_size > _MAX_BYTES:
            path.replace(f"{path}.1")
    write_private(path, json.dumps(record, ensure_ascii=False) + "\n", append=True)


def note(path: Path, **fields: object) -> None:
    """Append a record with the `time`, in seconds since the epoch."""
    append(path, {"time": round(time.time(), 3), **fields})


def note_hook_problem(home: Path, event: str, problem: str) -> None:
    """For `memwell doctor`."""
    note(hook_problems_path(home), event=event, problem=problem[:500])


def read(path: Path) -> list[dict[str, Any]]:
    """Return the records, oldest first. Lines that are not JSON objects are skipped."""
    records = []
    with suppress(FileNotFoundError):
        for line in path.read_bytes().splitlines():
            with suppress(ValueError):
                records.append(json.loads(line))
    return [record for record in records if isinstance(record, dict)]
