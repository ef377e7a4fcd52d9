"""The part of `archive_speed` that runs in a process of its own, so that its memory can be measured."""

import json
import re
from pathlib import Path
from time import process_time

from memwell.archive.choices import Choices
from memwell.archive.report import Report
from memwell.archive.sessions import index_sessions
from memwell.clients.core.installation import Places
from memwell.storage.archive import archive_path
from memwell.storage.archive.database import Archive


def measure(home: Path) -> dict[str, float]:
    parsing = _parse(home)
    first, report = _index(home)
    again, _ = _index(home)
    # A busy machine changes its pace, so parsing is timed on both sides.
    parsing = (parsing + _parse(home)) / 2
    return {
        "sessions": report.sessions.total(),
        "parsing the JSON, s": parsing,
        "indexing, s": first,
        "indexing / parsing": first / parsing,
        "a run with nothing new, % of the first": 100 * again / first,
        "archive without vectors, MB": archive_path(home).stat().st_size / 1e6,
    } | _peak_memory()


def _parse(home: Path) -> float:
    start = process_time()
    for path in home.glob(".claude/projects/*/*.jsonl"):
        with path.open("rb", buffering=262_144) as lines:
            for line in lines:
                json.loads(line)
    return process_time() - start


def _index(home: Path) -> tuple[float, Report]:
    start, report = process_time(), Report()
    with Archive(home) as archive:
        index_sessions(archive, Places(home, home, {}), Choices(), report, lambda done, total: None)
    return process_time() - start, report


def _peak_memory() -> dict[str, float]:
    """Only Linux tells it apart from that of the parent process."""
    status = Path("/proc/self/status")
    peak = re.search(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else None
    return {"peak memory, MB": int(peak[1]) * 1024 / 1e6} if peak else {}
