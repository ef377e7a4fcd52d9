"""One request to the team's server. It follows no redirect, so the token reaches only the address that was approved."""

import http.client
import ipaddress
import json
import re
import socket
import threading
from contextlib import closing, suppress
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

from memwell.errors import (
    InvalidInput,
    MemwellError,
    NotFound,
    NotPermitted,
    ReadOnly,
    StorageError,
    VersionConflict,
)
from memwell.settings.team import Team

IDENTITY_PATH = "/api/team/identity"
_MOST_BYTES = 200_000_000
_CONNECT_SECONDS = 10
# Every release says this of a path that it does not know, with the code of a memory that is not found.
_NO_ROUTE = "There is no such path. /openapi.json lists them."


class Unreachable(StorageError):
    """The server is down or slow, or what answered is no Memwell."""


class Unanswered(Unreachable):
    """The request was sent, so the server may have carried it out."""


def post(team: Team, path: str, body: object, *, seconds: float) -> dict[str, Any]:
    """The server's answer, within `seconds` in all. Its refusals are raised as the errors of a local call."""
    parts = urlsplit(team.url)
    if parts.scheme != "https" and not (team.allows_http or is_loopback(parts.hostname or "")):
        raise InvalidInput(f"Nothing is sent to {team.url} without TLS. Use https, or give `init` --allow-http.")
    headers = {"Content-Type": "application/json"}
    if team.token:
        # The library would refuse it too, but with the token in its message.
        if not re.fullmatch(r"[ -~]+", team.token):
            raise InvalidInput(f"The token holds a line break or a character that is not ASCII. {_token_advice(team)}")
        headers["Authorization"] = f"Bearer {team.token}"
    status, data = _Exchange(team, parts.path + path, json.dumps(body).encode(), headers, seconds).finish()
    if team.token and status != http.client.OK:
        # A proxy's error may quote the request.
        data = data.replace(json.dumps(team.token)[1:-1].encode(), b"[token]")
    try:
        answer = json.loads(data)
    except (ValueError, RecursionError):
        answer = None
    if not isinstance(answer, dict) or (status != http.client.OK and "code" not in answer):
        raise _foreign_answer(team, status)
    if status != http.client.OK:
        raise _error(team, answer)
    return answer


class _Exchange:
    """It runs in a thread, since a socket's timeout covers neither finding the host nor an answer that trickles in."""

    def __init__(self, team: Team, path: str, body: bytes, headers: dict[str, str], seconds: float) -> None:
        self._url, self._seconds = team.url, seconds
        self._lock = threading.Lock()
        self._is_given_up = False
        # Set once the request begins to go out.
        self._socket: socket.socket | None = None
        self._answer: tuple[int, bytes] | None = None
        self._cause = f"it took more than {seconds:.3g} seconds"
        self._thread = threading.Thread(target=self._talk, args=(path, body, headers), daemon=True)

    def finish(self) -> tuple[int, bytes]:
        self._thread.start()
        self._thread.join(self._seconds)
        with self._lock:
            self._is_given_up = True
        if self._answer:
            return self._answer
        if self._socket is None:
            raise Unreachable(f"The team's server {self._url} cannot be reached ({self._cause}).")
        failure = Unanswered(f"The team's server {self._url} did not answer ({self._cause}).")
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        raise failure

    def _talk(self, path: str, body: bytes, headers: dict[str, str]) -> None:
        try:
            with closing(_connection(urlsplit(self._url), min(self._seconds, _CONNECT_SECONDS))) as connection:
                connection.connect()
                with self._lock:
                    if self._is_given_up:
                        return
                    self._socket = connection.sock
                connection.sock.settimeout(self._seconds + 1)
                # A server may refuse a request before it has read all of it, and its answer then says why.
                with suppress(ConnectionError):
                    connection.request("POST", path, body, headers)
                with connection.getresponse() as response:
                    data = response.read(_MOST_BYTES)
                    if response.length:
                        self._cause = "its answer was cut short"
                    else:
                        self._answer = response.status, data
        except OSError as error:
            self._cause = str(error.strerror or error)
        except (http.client.HTTPException, ValueError) as error:
            # Their messages quote what was sent or received.
            self._cause = type(error).__name__


def _connection(server: SplitResult, seconds: float) -> http.client.HTTPConnection:
    """TLS trusts the system's certificates, or those of SSL_CERT_FILE. Plain HTTP never goes through a proxy."""
    if server.scheme != "https":
        return http.client.HTTPConnection(server.netloc, timeout=seconds)
    from base64 import b64encode
    from urllib.request import getproxies, proxy_bypass

    address = getproxies().get("https")
    if not address or is_loopback(server.hostname or "") or proxy_bypass(server.netloc):
        return http.client.HTTPSConnection(server.netloc, timeout=seconds)
    proxy = urlsplit(address if "://" in address else f"http://{address}")
    headers = {}
    if proxy.username:
        login = f"{unquote(proxy.username)}:{unquote(proxy.password or '')}"
        headers["Proxy-Authorization"] = f"Basic {b64encode(login.encode()).decode()}"
    connection = http.client.HTTPSConnection(proxy.hostname or "", proxy.port or 80, timeout=seconds)
    connection.set_tunnel(server.netloc, headers=headers)
    return connection


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _token_advice(team: Team) -> str:
    return f"Set {team.variable} to a valid one." if team.variable else "Run `memwell init --remote` again."


def _foreign_answer(team: Team, status: int) -> Unreachable:
    if http.client.MULTIPLE_CHOICES <= status < http.client.BAD_REQUEST:
        return Unreachable(
            f"{team.url} answered with a redirect, which is not followed. "
            "If the server has moved, run `memwell init --remote` with its new address."
        )
    # A proxy that gave up on the server may have passed the request on.
    is_refusal = http.client.BAD_REQUEST <= status < http.client.INTERNAL_SERVER_ERROR
    kind = Unreachable if is_refusal else Unanswered
    return kind(f"{team.url} answered with the status {status}, and not as Memwell does.")


def _error(team: Team, refusal: dict[str, Any]) -> MemwellError:
    message = str(refusal.get("error"))[:2000]
    match refusal["code"]:
        case "UNAUTHORIZED":
            cause = "refused the token" if team.token else "needs a token"
            return NotPermitted(f"The team's server {team.url} {cause}. {_token_advice(team)}")
        case "INVALID_INPUT" | "PAYLOAD_TOO_LARGE":
            return InvalidInput(message, refusal.get("issues", {}).get("fieldErrors"))
        case "READ_ONLY":
            return ReadOnly(message)
        case "NAMESPACE_NOT_PERMITTED":
            return NotPermitted(message)
        case "NO_ACCESS":
            return NotPermitted(f"The team's server {team.url} gives you no access. {message}")
        case "NOT_FOUND" if message == _NO_ROUTE:
            return Unreachable(
                f"The team's server {team.url} does not know this request. "
                "It runs an older Memwell and must be upgraded, or the address is wrong."
            )
        case "NOT_FOUND":
            return NotFound(message)
        case "VERSION_CONFLICT":
            return VersionConflict(message, refusal.get("changes"))
    may_have_run = refusal["code"] in ("INTERNAL", "UNAVAILABLE") and "nothing was" not in message.lower()
    return (Unanswered if may_have_run else Unreachable)(f"The team's server {team.url} could not answer: {message}")
