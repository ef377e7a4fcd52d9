"""Throwaway stores on the PostgreSQL server that MEMWELL_TEST_POSTGRES names, each in a schema of its own."""

import os
import uuid
from contextlib import contextmanager
from urllib.parse import quote

import psycopg
import pytest

SERVER = os.environ.get("MEMWELL_TEST_POSTGRES")


def require_server():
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
