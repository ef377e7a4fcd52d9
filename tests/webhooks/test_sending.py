"""Signatures, and the real sender against a receiver on loopback."""

import base64
import hmac
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from memwell.storage.webhooks import Delivery
from memwell.webhooks import dispatch
from memwell.webhooks.network import Courier, Destination

DELIVERY = Delivery(1, "delivery-1", "target-1", "memory.created", '{"event":"memory.created"}', 0, 0)
BODY = DELIVERY.payload.encode()
STANDARD_SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()


@pytest.mark.parametrize(("secret", "key"), [(STANDARD_SECRET, STANDARD_SECRET), ("any wörds", "any wörds".encode())])
def test_both_signatures_verify(secret, key):
    headers = dispatch.signed_headers(DELIVERY, secret, int(time.time() * 1000))
    assert headers["X-Memory-Signature"] == "sha256=" + hmac.new(secret.encode(), BODY, "sha256").hexdigest()
    assert Webhook(key).verify(BODY, headers) == {"event": "memory.created"}
    with pytest.raises(WebhookVerificationError):
        Webhook(key).verify(BODY + b" ", headers)


def test_without_a_secret_nothing_is_signed():
    assert not [name for name in dispatch.signed_headers(DELIVERY, None, 0) if "signature" in name.lower()]


class Receiver(BaseHTTPRequestHandler):
    """Writes the server's `answer`, and then holds the connection open."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.heard.append((self.path, self.headers["Host"], self.headers["X-Memory-Event"], body))
        self.wfile.write(self.server.answer)
        self.server.ended.wait()


@pytest.fixture
def receiver():
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.heard, server.ended = [], threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.ended.set()
        server.shutdown()


def post(port):
    destination = Destination(f"http://hooks.invalid:{port}/in?a=b", "hooks.invalid", ["127.0.0.1"])
    return Courier().post(destination, {"X-Memory-Event": "memory.created"}, BODY)


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        (b"HTTP/1.1 204 No Content\r\n\r\n", 204),
        (b"HTTP/1.1 307 Elsewhere\r\nLocation: /other\r\nContent-Length: 0\r\n\r\n", 307),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 1000000\r\n\r\nand never more", 200),
    ],
)
def test_one_request_goes_to_the_checked_address_under_its_name(receiver, answer, status):
    receiver.answer, port = answer, receiver.server_port
    assert post(port) == status
    assert receiver.heard == [("/in?a=b", f"hooks.invalid:{port}", "memory.created", BODY)]


def test_silence_nonsense_and_a_closed_port_are_failures(receiver, monkeypatch):
    receiver.answer = b"not HTTP\r\n\r\n"
    with pytest.raises(ConnectionError):
        post(receiver.server_port)
    monkeypatch.setattr("memwell.webhooks.network.SECONDS", 0.2)
    receiver.answer = b""
    with pytest.raises(TimeoutError):
        post(receiver.server_port)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises((ConnectionError, TimeoutError)):
            post(closed.getsockname()[1])
