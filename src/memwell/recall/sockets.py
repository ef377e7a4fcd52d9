"""How a hook finds a running server on its store, and asks it.

Each server listens on a socket of its own, in a folder that only the user can enter. It greets with its version, takes
one line of JSON and answers with one. A hook asks the first server that greets it, so a stopped one is passed over.
"""

import _socket  # The module `socket` takes several milliseconds to import, which every hook would pay.
import json
import os
import select
import stat
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

from memwell import __version__, journal
from memwell.errors import MemwellError

# Raise the last number when a request or an answer changes its shape.
GREETING = f"memwell {__version__} 4\n".encode()
IS_SUPPORTED = hasattr(_socket, "AF_UNIX")

_GREETING_SECONDS = 0.5
_ANSWER_SECONDS = 1.5
_MOST_SERVERS = 32
# A socket's whole path may have 103 bytes on macOS, and its name takes up to 18.
_LONGEST_FOLDER = 84


class NoAnswer(MemwellError):
    """There is a server, but it did not answer."""


def folder_for(home: Path) -> Path:
    folder = journal.state_folder(home) / "sockets"
    if len(os.fsencode(folder)) <= _LONGEST_FOLDER:
        return folder
    # Not TMPDIR, since a client may start its server and its hooks with different variables.
    return Path(f"/tmp/memwell-{os.getuid()}")


def check_private(folder: Path) -> None:
    status = folder.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise NoAnswer(f"{folder} is not a folder that only you can enter, so no socket in it is used. Remove it.")


def sockets_of(folder: Path, store: str) -> list[Path]:
    return [folder / name for name in os.listdir(folder) if name.startswith(f"{store}-")]  # noqa: PTH208 - quicker


def ask(home: Path, store: str, question: dict[str, object]) -> dict[str, Any] | None:
    """None if no server is running on the store."""
    with ExitStack() as stack:
        if (server := first_to_greet(stack, home, store)) is None:
            return None
        deadline, received = time.monotonic() + _ANSWER_SECONDS, bytearray()
        try:
            server.settimeout(_ANSWER_SECONDS)
            server.sendall(json.dumps(question).encode() + b"\n")
            while not received.endswith(b"\n"):
                server.settimeout(max(0.001, deadline - time.monotonic()))
                if not (piece := server.recv(65_536)):
                    raise ConnectionResetError
                received += piece
            reply: dict[str, Any] = json.loads(received)
        except TimeoutError:
            raise NoAnswer(f"A server did not answer within {_ANSWER_SECONDS} seconds.") from None
        except (OSError, ValueError):
            raise NoAnswer("A server broke off its answer.") from None
    if "error" in reply:
        raise NoAnswer(f"A server could not answer: {reply['error']}")
    return reply


def first_to_greet(stack: ExitStack, home: Path, store: str) -> _socket.socket | None:
    """A connection to a server of our version, which `stack` closes."""
    folder = folder_for(home) if IS_SUPPORTED else None
    if folder is None or not os.path.lexists(folder):
        return None
    check_private(folder)
    waiting, problem = [], None
    for path in sockets_of(folder, store)[:_MOST_SERVERS]:
        connection = stack.enter_context(closing(_socket.socket(_socket.AF_UNIX)))
        connection.setblocking(False)
        try:
            connection.connect(str(path))
            waiting.append(connection)
        except ConnectionRefusedError:
            # Its server was killed. If that is wrong, the server makes the socket again.
            with suppress(OSError):
                path.unlink()
        except BlockingIOError:
            problem = "A server is running, but takes no calls."
        except OSError:
            continue
    deadline = time.monotonic() + _GREETING_SECONDS
    while waiting:
        ready: list[_socket.socket] = select.select(waiting, [], [], max(0, deadline - time.monotonic()))[0]
        if not ready:
            raise NoAnswer("A server is running, but takes no calls.")
        for connection in ready:
            waiting.remove(connection)
            with suppress(OSError):
                greeting = connection.recv(200)
                if greeting == GREETING:
                    return connection
                if greeting:
                    problem = "The running server is of another version of Memwell. Restart the agent."
    if problem:
        raise NoAnswer(problem)
    return None
