"""Which folder an event is about. That decides its project and its config file."""

from pathlib import Path

from memwell.clients.core.client import Client
from memwell.clients.core.events import Event
from memwell.settings import SettingsSource


def settings_for(client: Client, event: Event) -> SettingsSource:
    return SettingsSource(cwd=Path(event.cwd) if event.cwd else None, flags={"MCP_LOG_LEVEL": "error"})
