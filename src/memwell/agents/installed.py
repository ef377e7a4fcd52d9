"""Whether `memwell init` has put its hooks in place, so that the plugin's copies must stand back."""

from contextlib import suppress

from memwell.agents.events import PROGRAM
from memwell.settings import SettingsSource


def has_own_hooks(source: SettingsSource) -> bool:
    project = source.start / ".claude"
    for file in (source.claude_folder / "settings.json", project / "settings.json", project / "settings.local.json"):
        with suppress(OSError):
            if PROGRAM.encode() in (text := file.read_bytes()) and b'"hooks"' in text:
                return True
    return False
