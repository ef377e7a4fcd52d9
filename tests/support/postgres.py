"""Throwaway stores on the PostgreSQL server that MEMWELL_TEST_POSTGRES names, each in a schema of its own."""

import os
import socket
import threading
import uuid
from contextlib import contextmanager, suppress
from urllib.parse import quote, urlsplit

import psycopg
import pytest

SERVER = os.environ.get("MEMWELL_TEST_POSTGRES")
# Set by `--quick`.
is_left_out = False


def require_server():
    if is_left_out:
        pytest.skip("needs PostgreSQL: run `make test-all`")
    if not SERVER:
        reason = "needs PostgreSQL with pgvector: set MEMWELL_TEST_POSTGRES to its URL, as .ci/postgres does"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@contextmanager
def empty_store():
    """The URL of a schema that is dropped afterwards."""
    require_server()
    schema = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(SERVER, autocommit=True) as admin:
        with admin.transaction():
            admin.execute("SELECT pg_advisory_xact_lock(1)")
            admin.execute(f"CREATE EXTENSION IF NOT EXISTS vector SCHEMA public; CREATE SCHEMA {schema}")
        try:
            yield f"{SERVER}{'&' if '?' in SERVER else '?'}options={quote(f'-csearch_path={schema},public')}"
        finally:
            admin.execute(f"DROP SCHEMA {schema} CASCADE")


def sql(url, statement, *parameters):
    """Run one statement from outside, and return its rows."""
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement, parameters or None)
        return cursor.fetchall() if cursor.description else []


class Relay:
    """A loopback port that leads to the server, until it is cut. Its `url` always has a `password`."""

    def __init__(self, url):
        parts = urlsplit(url)
        self._server = parts.hostname, parts.port or 5432
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._open = []
        self._is_cut = False
        self.password = parts.password or "correct-horse"
        port = self._listener.getsockname()[1]
        self.url = parts._replace(netloc=f"{parts.username}:{self.password}@127.0.0.1:{port}").geturl()
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while client := self._listener.accept()[0]:
                if self._is_cut:
                    client.close()
                    continue
                server = socket.create_connection(self._server)
                self._open += [client, server]
                for ends in (client, server), (server, client):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._pump, args=ends, daemon=True).start()

    def _pump(self, source, target):
        with suppress(OSError):
            while data := source.recv(65_536):
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    def cut(self):
        self._is_cut = True
        while self._open:
            with self._open.pop() as end, suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def restore(self):
        self._is_cut = False

    def close(self):
        self.cut()
        with self._listener, suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
