"""Which folder an event is about. That decides its project and its config file.

The folder in which the session began counts, as it does for the session's server, so that both use one database.
Recall then follows the event into whichever worktree it is about.
"""

from pathlib import Path

from memwell.clients.core.client import Client
from memwell.clients.core.events import Event
from memwell.settings import SettingsSource

# These give their hooks CLAUDE_PROJECT_DIR. Any other client has it only from a program that started it.
_NAME_THEIR_FOLDER = ("claude", "copilot", "cursor", "gemini")


def settings_for(client: Client, event: Event) -> SettingsSource:
    flags = {"MCP_LOG_LEVEL": "error"}
    if client.name not in _NAME_THEIR_FOLDER:
        flags["CLAUDE_PROJECT_DIR"] = ""
    return SettingsSource(cwd=Path(event.cwd) if event.cwd else None, flags=flags)
