"""Putting a filled store on PostgreSQL, in a schema that is dropped afterwards."""

import argparse
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote

from memwell.operations.admin import maintenance
from memwell.operations.runtime import Runtime
from memwell.settings import SettingsSource


def add_option(parser: argparse.ArgumentParser, *, required: bool = False) -> None:
    parser.add_argument("--postgres", metavar="URL", required=required, help="a PostgreSQL server with pgvector")


@contextmanager
def copied(file: Path, server: str) -> Iterator[str]:
    """The URL of a copy of the store in `file`."""
    import psycopg

    schema = f"benchmark_{uuid.uuid4().hex}"
    url = f"{server}{'&' if '?' in server else '?'}options={quote(f'-csearch_path={schema},public')}"
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"CREATE EXTENSION IF NOT EXISTS vector SCHEMA public; CREATE SCHEMA {schema}".encode())
        try:
            with closing(Runtime(SettingsSource(db_path=file))) as runtime:
                runtime.run(maintenance.copy, {"to": url})
            # Autovacuum would get to it within minutes.
            for (table,) in admin.execute("SELECT tablename FROM pg_tables WHERE schemaname = %s", [schema]).fetchall():
                admin.execute(f"VACUUM {schema}.{table}".encode())
            yield url
        finally:
            admin.execute(f"DROP SCHEMA {schema} CASCADE".encode())
