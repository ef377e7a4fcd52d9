"""The agent in Visual Studio Code."""

from pathlib import Path

from memwell.clients.core.client import Client
from memwell.clients.core.installation import (
    Guidance,
    Places,
    ServerFile,
)


class VSCode(Client):
    name, title, program = "vscode", "VS Code", "code"

    has_entry_type = True

    def own_folder(self, places: Places) -> Path:
        return places.app_folder / "Code/User"

    def server_file(self, places: Places, in_project: bool) -> ServerFile:
        return ServerFile((places.root / ".vscode" if in_project else self.own_folder(places)) / "mcp.json", "servers")

    def guidance(self, places: Places, in_project: bool) -> Guidance:
        if in_project:
            return Guidance(places.root / ".github/copilot-instructions.md")
        return Guidance(places.home / ".copilot/instructions/memwell.instructions.md", 'applyTo: "**"')


CLIENT = VSCode()
