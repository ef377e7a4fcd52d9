"""One request to the team's server. It follows no redirect, so the token reaches only the address that was approved."""

import http.client
import ipaddress
import json
from contextlib import closing
from typing import Any
from urllib.parse import urlsplit

from memwell.errors import InvalidInput, MemwellError, NotFound, NotPermitted, StorageError, VersionConflict
from memwell.settings.team import Team

_MOST_BYTES = 200_000_000


class Unreachable(StorageError):
    """The server is down or slow, or what answered is no Memwell."""


class Unanswered(Unreachable):
    """The request was sent, so the server may have carried it out."""


def post(team: Team, path: str, body: object, *, seconds: float) -> dict[str, Any]:
    """The server's answer. Its refusals are raised as the errors that a local call would raise."""
    parts = urlsplit(team.url)
    if parts.scheme == "http" and not (team.allows_http or is_loopback(parts.hostname or "")):
        raise InvalidInput(f"Nothing is sent to {team.url} without TLS. Use https, or give `init` --allow-http.")
    kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
    headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {team.token}"} if team.token else {})
    try:
        with closing(kind(parts.netloc, timeout=seconds)) as connection:
            connection.request("POST", parts.path + path, json.dumps(body).encode(), headers)
            response = connection.getresponse()
            status, data = response.status, response.read(_MOST_BYTES)
    except (OSError, http.client.HTTPException) as error:
        raise Unreachable(f"The team's server {team.url} did not answer ({error}).") from error
    try:
        answer = json.loads(data)
    except ValueError:
        answer = None
    if not isinstance(answer, dict) or (status != http.client.OK and "code" not in answer):
        raise Unreachable(f"{team.url} answered with the status {status}, and not as Memwell does.")
    if status != http.client.OK:
        raise _error(team, answer)
    return answer


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _error(team: Team, refusal: dict[str, Any]) -> MemwellError:
    message = str(refusal.get("error"))
    match refusal["code"]:
        case "UNAUTHORIZED":
            cause = "refused the token" if team.token else "needs a token"
            advice = f"Set {team.variable} to a valid one." if team.variable else "Run `memwell init --remote` again."
            return NotPermitted(f"The team's server {team.url} {cause}. {advice}")
        case "INVALID_INPUT" | "PAYLOAD_TOO_LARGE":
            return InvalidInput(message, refusal.get("issues", {}).get("fieldErrors"))
        case "NAMESPACE_NOT_PERMITTED" | "READ_ONLY":
            return NotPermitted(message)
        case "NOT_FOUND":
            return NotFound(message)
        case "VERSION_CONFLICT":
            return VersionConflict(message, refusal.get("changes"))
    return Unreachable(f"The team's server {team.url} could not answer: {message}")
