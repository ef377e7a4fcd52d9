"""OpenAI's Codex."""

from pathlib import Path

from memwell.clients.core.client import Client
from memwell.clients.core.installation import (
    Entry,
    Guidance,
    Places,
    Remote,
    ServerFile,
)


class Codex(Client):
    name, title, program = "codex", "Codex", "codex"

    connection_keys = ("command", "args", "env", "cwd", "url", "http_headers", "bearer_token_env_var")
    variable_syntax = None

    def own_folder(self, places: Places) -> Path:
        return places.folder("CODEX_HOME", ".codex")

    def server_file(self, places: Places, in_project: bool) -> ServerFile:
        folder = places.root / ".codex" if in_project else self.own_folder(places)
        return ServerFile(folder / "config.toml", "mcp_servers")

    def remote_entry(self, remote: Remote) -> Entry:
        if remote.token:
            return {"url": remote.url, "http_headers": {"Authorization": f"Bearer {remote.token}"}}
        return {"url": remote.url} | ({"bearer_token_env_var": remote.variable} if remote.variable else {})

    def guidance(self, places: Places, in_project: bool) -> Guidance:
        return Guidance((places.root if in_project else self.own_folder(places)) / "AGENTS.md")


CLIENT = Codex()
