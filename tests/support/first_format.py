"""The store that the first release wrote, on either engine, and a server of that release."""

from contextlib import closing, contextmanager
from pathlib import Path

import apsw
import psycopg

from memwell.records import EVERYTHING
from memwell.storage import migrations
from memwell.storage.postgres import schema, vector_index
from memwell.storage.postgres.transaction import PostgresTransaction
from memwell.storage.sqlite.connection import SqliteTransaction, connect
from tests.promises.formats import stored


def located(address):
    return address if "://" in str(address) else Path(address)


def put_at(address):
    """Fill an empty store. On PostgreSQL its memories wait to be indexed."""
    if isinstance(located(address), Path):
        Path(address).write_bytes(stored(1))
        return
    file = Path("first-format.db")
    file.write_bytes(stored(1))
    with closing(apsw.Connection(str(file))) as source, psycopg.connect(address) as connection:
        schema._run(connection, "CREATE TABLE memwell (format INTEGER NOT NULL); INSERT INTO memwell VALUES (1)")
        for script in [*migrations.migrations(schema._SPELLINGS, 0, 1), migrations.derived(schema._SPELLINGS, 1)]:
            schema._run(connection, script)
        schema._run(connection, f"{vector_index.TABLE} DELETE FROM state")
        tx = PostgresTransaction(connection, EVERYTHING, 0, None)
        for table in migrations.tables_of(1):
            tx.load(table, source.execute(f"SELECT * FROM {table}"))
        tx.run("INSERT INTO waiting SELECT key, FALSE FROM memories")
    file.unlink()


class Refused(Exception):
    pass


class OldServer:
    """It stays connected, and begins each write with the very statements of the first release."""

    def __init__(self, address):
        self._is_file = isinstance(located(address), Path)
        self._connection = connect(Path(address)) if self._is_file else psycopg.connect(address, autocommit=True)

    @contextmanager
    def write(self):
        if self._is_file:
            tx = SqliteTransaction(self._connection, EVERYTHING, 0)
            tx.run("BEGIN IMMEDIATE")
            format = tx.value("PRAGMA user_version")
        else:
            tx = PostgresTransaction(self._connection, EVERYTHING, 0, None)
            tx.run("BEGIN")
            tx.run("SELECT pg_advisory_xact_lock(hashtextextended('memwell ' || current_schema(), 0))")
            format = tx.value("SELECT format FROM memwell")
        if format > 1:
            tx.run("ROLLBACK")
            raise Refused
        yield tx
        tx.run("COMMIT")

    def close(self):
        self._connection.close()
