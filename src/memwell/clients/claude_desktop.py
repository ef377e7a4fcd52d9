"""Claude Desktop. It has no hooks and no rule files, so it gets only the server."""

from pathlib import Path

from memwell.clients.core.client import Client
from memwell.clients.core.installation import Places, ServerFile


class ClaudeDesktop(Client):
    name, title = "claude-desktop", "Claude Desktop"

    url_key = None
    passes_on_variables = False

    def own_folder(self, places: Places) -> Path:
        usual = places.app_folder / "Claude"
        if places.system != "win32":
            return usual
        # The packaged build for Windows has a private copy of the roaming folder.
        packaged = places.folder("LOCALAPPDATA", "AppData/Local").glob("Packages/Claude_*/LocalCache/Roaming/Claude")
        return min(packaged, default=usual)

    def server_file(self, places: Places, in_project: bool) -> ServerFile | None:
        return None if in_project else ServerFile(self.own_folder(places) / "claude_desktop_config.json")


CLIENT = ClaudeDesktop()
