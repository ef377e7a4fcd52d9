"""How Claude Code names a project's folder, and what its settings files say."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

_LARGEST_SETTINGS = 200_000_000


def project_name(path: Path) -> str:
    """The name that Claude Code gives to the project in this folder."""
    # JavaScript counts a character beyond U+FFFF as two.
    return re.sub(r"[^A-Za-z0-9]", lambda sign: "--" if sign[0] > "\uffff" else "-", str(path))


def read_settings(path: Path) -> dict[str, Any]:
    """A file that cannot be parsed counts as empty, as it does in Claude Code."""
    with suppress(OSError, ValueError, RecursionError):
        if path.is_file() and path.stat().st_size <= _LARGEST_SETTINGS:
            value = json.loads(path.read_bytes())
            if isinstance(value, dict):
                return value
    return {}


def settings_in(folder: Path) -> dict[str, Any]:
    """The settings of a `.claude` folder. The local ones win."""
    return read_settings(folder / "settings.json") | read_settings(folder / "settings.local.json")
