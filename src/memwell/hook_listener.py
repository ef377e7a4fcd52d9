"""A server's side of the socket through which hooks ask it. `recall/sockets.py` describes the exchange."""

import json
import os
import socket
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from memwell.errors import InvalidInput, MemwellError
from memwell.log import log
from memwell.operations.core.caller import Caller
from memwell.operations.runtime import Runtime
from memwell.recall import sockets
from memwell.recall.request import SETTINGS_SENT, Request
from memwell.settings.stores import name_of_store
from memwell.workspace import Workspace
from memwell.workspace.projects import Project

# How often it checks that its socket is still there, and that the config still names the same store.
_CHECK_SECONDS = 10
# A hook has given up by then.
_HOOK_SECONDS = 3
# A hook's input has at most 16 MB, and JSON may spell each byte with six.
_MOST_BYTES = 100_000_000


class HookListener:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._lock = threading.Lock()
        self._is_closed = False
        self._socket: socket.socket | None = None
        self._path: Path | None = None

    def start(self) -> None:
        if sockets.IS_SUPPORTED:
            threading.Thread(target=self._accept, name="memwell-hooks", daemon=True).start()

    def follow_store(self) -> None:
        """Move the socket now if the settings name another store. Any connection makes the listener check that."""
        if path := self._path:
            with suppress(OSError), socket.socket(socket.AF_UNIX) as waking:
                waking.connect(str(path))

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._remove_socket()

    def _accept(self) -> None:
        try:
            while listening := self._listening():
                with suppress(TimeoutError, ConnectionError):
                    connection, _ = listening.accept()
                    threading.Thread(target=self._serve, args=(connection,), daemon=True).start()
        except (OSError, MemwellError) as error:
            if not self._is_closed:
                log("warn", "hooks_not_served", reason=str(error))
                self.close()

    def _listening(self) -> socket.socket | None:
        """The socket, made anew if need be. None once this is closed."""
        settings = self._runtime.settings.current()
        folder = sockets.folder_for(settings.home)
        path = folder / f"{name_of_store(settings.database_url or settings.db_path)}-{os.getpid()}"
        with self._lock:
            if self._is_closed:
                return None
            if path != self._path or not path.exists():
                self._remove_socket()
                folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                folder.mkdir(mode=0o700, exist_ok=True)
                sockets.check_private(folder)
                # A hook removes a socket that refuses it, so this one gets its name only once it listens.
                draft = folder / f"new-{os.getpid()}"
                draft.unlink(missing_ok=True)
                self._socket = socket.create_server(str(draft), family=socket.AF_UNIX)
                self._socket.settimeout(_CHECK_SECONDS)
                draft.chmod(0o600)
                self._path = draft.replace(path)
            return self._socket

    def _remove_socket(self) -> None:
        if self._path:
            with suppress(OSError):
                self._path.unlink()
        if self._socket:
            self._socket.close()
        self._socket = self._path = None

    def _serve(self, connection: socket.socket) -> None:
        with connection, suppress(OSError), connection.makefile("rb") as stream:
            connection.settimeout(_HOOK_SECONDS)
            connection.sendall(sockets.GREETING)
            # A hook greets every server, and asks only one.
            if line := stream.readline(_MOST_BYTES):
                connection.sendall(json.dumps(self._reply(line)).encode() + b"\n")

    def _reply(self, line: bytes) -> object:
        try:
            return self._answer(json.loads(line))
        except Exception as error:  # noqa: BLE001 - the hook reports it to `doctor`, and goes on by keyword
            return {"error": str(error) if isinstance(error, MemwellError) else f"{type(error).__name__}: {error}"}

    def _answer(self, question: dict[str, Any]) -> object:
        settings = self._runtime.settings.current()
        if question["store"] != name_of_store(settings.database):
            raise InvalidInput("It has moved on to another store.")
        project = None
        if fields := question["project"]:
            project = Project(**fields | {"root": Path(fields["root"]), "watch": tuple(fields["watch"])})
        # The hook may be in another project than this server, with another config file.
        theirs = {name: question["settings"][name] for name in SETTINGS_SENT}
        caller = Caller(workspace=Workspace(project), settings=settings._replace(**theirs))
        # The server imports this once its handshake is done.
        from memwell.operations.recall.hooks import recall

        return self._runtime.run(recall, {"request": Request(**question["request"])}, caller)
