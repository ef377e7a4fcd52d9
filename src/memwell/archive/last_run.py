"""How the last run of the indexer ended. Nobody sees one in the background fail, so `doctor` reads this."""

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memwell import journal


class LastRun(NamedTuple):
    # In seconds since the epoch.
    time: float
    problem: str | None


def _path(home: Path) -> Path:
    return journal.state_folder(home) / "logs" / "archive-run.json"


def record(home: Path, problem: str | None) -> None:
    journal.write_json_atomically(_path(home), LastRun(time.time(), problem and problem[:500])._asdict())


def read(home: Path) -> LastRun | None:
    with suppress(OSError, ValueError, TypeError, KeyError):
        saved = json.loads(_path(home).read_bytes())
        return LastRun(float(saved["time"]), saved["problem"])
    return None
