"""PostgreSQL going away and coming back, as seen through a relay that the test can cut."""

import select
import socket
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

from tests.http.serving import in_process, refusal
from tests.support import postgres
from tests.support.server import eventually


@contextmanager
def relayed(url):
    """The URL through the relay, and an event that cuts every connection while it is set."""
    parts, cut = urlsplit(url), threading.Event()

    def carry(near):
        with near, suppress(OSError), socket.create_connection((parts.hostname, parts.port or 5432)) as far:
            for end in (near, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                for end in select.select([near, far], [], [])[0]:
                    if cut.is_set() or not (data := end.recv(65_536)):
                        return
                    (far if end is near else near).sendall(data)

    def accept():
        with suppress(OSError):
            while True:
                threading.Thread(target=carry, args=(listener.accept()[0],), daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        user = "".join(parts.netloc.rpartition("@")[:2])
        yield parts._replace(netloc=f"{user}127.0.0.1:{listener.getsockname()[1]}").geturl(), cut
        with suppress(OSError):
            listener.shutdown(socket.SHUT_RDWR)


def test_an_outage_is_a_503_with_its_cause_and_service_resumes_by_itself(clock, courier):
    with postgres.empty_store() as direct, relayed(direct) as (url, cut), in_process(url, clock, courier) as client:
        path = f"/api/memories/{client.store('Deploys go out on Fridays')}"
        cut.set()
        refused = client.get(path)
        assert refusal(refused) == (503, "UNAVAILABLE")
        assert "postgresql" in refused.text.lower()
        health = client.get("/health")
        assert (health.status_code, health.json()["db_ok"]) == (503, False)
        wiki = client.get("/publish/shop")
        assert refusal(wiki) == (503, "UNAVAILABLE")
        assert "127.0.0.1" not in wiki.text
        assert client.get("/live").status_code == 200
        cut.clear()
        eventually(lambda: client.get(path).status_code == 200)
