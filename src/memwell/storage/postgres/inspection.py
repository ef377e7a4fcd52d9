"""Asking a server what it holds. Opening it as a store would create our tables."""

from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from memwell.errors import InvalidInput, StorageError
from memwell.records import EVERYTHING
from memwell.storage import migrations
from memwell.storage.engine import Transaction
from memwell.storage.postgres.transaction import PostgresTransaction
from memwell.storage.postgres.vector_index import HnswIndex


def format_at(url: str) -> int:
    """0 if there is no store."""
    with reading(url) as (format, _):
        return format


@contextmanager
def reading(url: str) -> Iterator[tuple[int, Transaction]]:
    """The format, and one snapshot of the tables as they are."""
    try:
        conninfo = make_conninfo("", **{"connect_timeout": "5", "client_encoding": "utf8"} | conninfo_to_dict(url))
    except psycopg.Error:
        # The driver's message would quote the URL, password and all.
        raise InvalidInput("The PostgreSQL URL cannot be read. Write postgresql://user:password@host/name.") from None
    try:
        with psycopg.connect(conninfo) as connection:
            connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            tx = PostgresTransaction(connection, EVERYTHING, 0, HnswIndex())
            sql = "SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'memwell'"
            found = tx.value("SELECT format FROM memwell") if tx.rows(sql) else 0
            yield migrations.check_format(found, "on PostgreSQL"), tx
    except psycopg.Error as error:
        cause = " ".join(str(error).split())
        raise StorageError(f"PostgreSQL is not available. Check the server and the URL. ({cause})") from error
