"""A team's server that is down, slow, old or no Memwell at all."""

import json
import socket
import threading
import time
from contextlib import contextmanager, suppress

import pytest

from memwell.errors import MemwellError
from memwell.settings.team import Team
from memwell.team import transport
from tests.support.team import join, member, team_server


@contextmanager
def listening(*pieces, pause=0.0):
    """The address of something that sends these pieces to its first client, and what it received."""
    received = []

    def serve():
        with suppress(OSError), listener.accept()[0] as client:
            received.append(client.recv(65536))
            for piece in pieces:
                client.sendall(piece)
                time.sleep(pause)
            client.shutdown(socket.SHUT_WR)
            while client.recv(65536):
                pass

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}", received


def answer(status, body=b"", header=""):
    return f"HTTP/1.1 {status} X\r\n{header}Content-Length: {len(body)}\r\n\r\n".encode() + body


def failed_write(home, url, token="hidden-token"):
    with member(join(home, url, token)) as runtime, pytest.raises(MemwellError) as failure:
        runtime.call("memory_store", {"content": "Builds run at night."})
    assert "hidden" not in str(failure.value)
    assert not list(home.rglob("*.db"))
    return str(failure.value)


@pytest.mark.parametrize(
    ("sent", "cause", "outcome"),
    [
        (b"", "did not answer", "may have been stored"),
        (answer(200, b'{"result": {}}')[:-3], "cut short", "may have been stored"),
        (answer(504, b"<html>"), "status 504", "may have been stored"),
        (answer(307, header="Location: /elsewhere\r\n"), "redirect", "Nothing was stored"),
        (answer(401, b'{"code": "UNAUTHORIZED"}'), "refused the token", "Nothing was stored"),
        (answer(429, json.dumps({"code": "X", "error": "Not hidden-token"}).encode()), "[token]", "Nothing was stored"),
    ],
)
def test_a_failed_write_says_why_and_whether_it_may_have_been_stored(home, sent, cause, outcome):
    with listening(sent) as (url, _):
        message = failed_write(home, url)
    assert cause in message
    assert outcome in message


def test_a_server_that_is_down_or_has_no_such_route(home, db_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        message = failed_write(home, f"http://127.0.0.1:{closed.getsockname()[1]}")
    assert "cannot be reached" in message
    assert "Nothing was stored" in message
    with team_server(db_path) as server:
        assert "older Memwell" in failed_write(home, f"{server.url}/old")


@pytest.mark.parametrize("token", ["hidden\ntoken", "hidden\u2019token"])
def test_an_odd_token_is_neither_sent_nor_shown(home, token):
    with listening() as (url, received):
        assert "not ASCII" in failed_write(home, url, token)
    assert not received


def test_the_deadline_covers_an_answer_that_trickles_in():
    pieces = [bytes([byte]) for byte in answer(200, b"{}" + b" " * 200)]
    with listening(*pieces, pause=0.05) as (url, _), pytest.raises(transport.Unanswered, match=r"more than 0\.5 sec"):
        transport.post(Team(url), "/api/team/call", {}, seconds=0.5)


def test_a_proxy_is_asked_for_a_tunnel_and_never_sees_the_token(monkeypatch):
    with listening(answer(403)) as (proxy, received):
        monkeypatch.setenv("https_proxy", proxy)
        monkeypatch.setenv("no_proxy", "")
        with pytest.raises(transport.Unreachable, match="403"):
            transport.post(Team("https://memory.invalid", token="hidden"), "/api/team/call", {}, seconds=30)
    assert received[0].startswith(b"CONNECT memory.invalid:443 ")
    assert b"hidden" not in received[0]
