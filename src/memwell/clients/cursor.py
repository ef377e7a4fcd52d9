"""Cursor."""

from pathlib import Path

from memwell.clients.core.client import Client
from memwell.clients.core.installation import (
    Guidance,
    Places,
    ServerFile,
)


class Cursor(Client):
    name, title, program = "cursor", "Cursor", "cursor"

    # Some versions pass on only 40 tools, from all servers together.
    default_tools = "core"

    def own_folder(self, places: Places) -> Path:
        return places.home / ".cursor"

    def server_file(self, places: Places, in_project: bool) -> ServerFile:
        return ServerFile((places.root if in_project else places.home) / ".cursor/mcp.json")

    def guidance(self, places: Places, in_project: bool) -> Guidance | None:
        return Guidance(places.root / ".cursor/rules/memwell.mdc", "alwaysApply: true") if in_project else None


CLIENT = Cursor()
