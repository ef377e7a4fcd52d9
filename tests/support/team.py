"""A team's server in a thread of the test's own process, and homes that have joined it."""

import json
import socket
import subprocess
import threading
from contextlib import closing, contextmanager

import uvicorn

from memwell.http.server import create_app
from memwell.operations.admin import api_keys
from memwell.operations.runtime import Runtime
from memwell.settings import SettingsSource
from memwell.settings.team import EVERYWHERE, teams_path
from tests.support.server import eventually


class TeamServer:
    def __init__(self, url, runtime):
        self.url, self.runtime = url, runtime

    def key(self, principal, *namespaces, ceiling="internal", **options):
        """A new key's token."""
        arguments = {"principal": principal, "namespaces": namespaces or ("team",), "ceiling": ceiling, **options}
        return self.runtime.run(api_keys.create, arguments)["token"]


@contextmanager
def team_server(address, **variables):
    source = SettingsSource(db_path=address, flags={"MCP_RATELIMIT_DISABLED": "1", **variables})
    with closing(Runtime(source, forwards=False)) as runtime, socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        server = uvicorn.Server(uvicorn.Config(create_app(runtime, source.http()), log_config=None, ws="none"))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.start()
        try:
            eventually(lambda: server.started)
            yield TeamServer(url, runtime)
        finally:
            server.should_exit = True
            thread.join()


def join(home, url, token=None):
    """Approve the server for every project of this home."""
    path = teams_path(home)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({EVERYWHERE: {"url": url, "token": token}}), encoding="utf-8")
    return home


def member(home, folder=None, **variables):
    """The runtime of a process that was started in `folder`. Use it in a `with` block."""
    environ = {"HOME": str(home), "USERPROFILE": str(home), **variables}
    return closing(Runtime(SettingsSource(environ=environ, cwd=folder or home)))


def git(folder, *arguments):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)
