"""Google's Gemini CLI."""

from pathlib import Path

from memwell.clients.core.client import Client
from memwell.clients.core.installation import (
    Guidance,
    Places,
    ServerFile,
)


class Gemini(Client):
    name, title, program = "gemini", "Gemini CLI", "gemini"

    connection_keys = (*Client.connection_keys, "httpUrl")
    url_key = "httpUrl"
    variable_syntax = "${%s}"

    def own_folder(self, places: Places) -> Path:
        return places.folder("GEMINI_CLI_HOME", ".") / ".gemini"

    def server_file(self, places: Places, in_project: bool) -> ServerFile:
        return ServerFile((places.root / ".gemini" if in_project else self.own_folder(places)) / "settings.json")

    def guidance(self, places: Places, in_project: bool) -> Guidance:
        return Guidance((places.root if in_project else self.own_folder(places)) / "GEMINI.md")


CLIENT = Gemini()
