"""Windsurf. It gets the server and the guidance, and no hooks."""

from pathlib import Path

from memwell.clients.core.client import Client
from memwell.clients.core.installation import Guidance, Places, ServerFile


class Windsurf(Client):
    name, title, program = "windsurf", "Windsurf", "windsurf"

    connection_keys = (*Client.connection_keys, "serverUrl")
    url_key = "serverUrl"

    def own_folder(self, places: Places) -> Path:
        return places.home / ".codeium/windsurf"

    def server_file(self, places: Places, in_project: bool) -> ServerFile | None:
        return None if in_project else ServerFile(self.own_folder(places) / "mcp_config.json")

    def guidance(self, places: Places, in_project: bool) -> Guidance | None:
        return None if in_project else Guidance(self.own_folder(places) / "memories/global_rules.md")


CLIENT = Windsurf()
