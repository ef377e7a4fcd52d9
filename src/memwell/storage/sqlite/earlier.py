"""Files in an earlier format: writing one, and reading one as if it had the present tables."""

from contextlib import closing
from pathlib import Path

import apsw

from memwell.records import EVERYTHING
from memwell.storage import index, layout
from memwell.storage.engine import Transaction
from memwell.storage.sqlite import schema
from memwell.storage.sqlite.connection import SqliteTransaction, connect, reporting_errors
from memwell.storage.sqlite.files import create_private_file, remove, rename_durably


def write(path: Path, format: int, source: Transaction, prefix: str = "") -> None:
    """Make a file of that format from the tables of `source` whose names have the prefix. Its indexes are to come."""
    partial = path.with_name(f".{path.name}.partial")
    create_private_file(partial)
    try:
        remove(partial)
        create_private_file(partial)
        with reporting_errors(path), closing(connect(partial)) as connection:
            # The rows come in any order, so a chunk may come before its document.
            connection.pragma("foreign_keys", "OFF")
            with connection:
                schema.create(connection, format)
                tx = SqliteTransaction(connection, EVERYTHING, 0)
                for table in layout.tables_of(format):
                    tx.run(f"DELETE FROM {table}")
                    tx.load(table, source.stream(f"SELECT * FROM {prefix}{table}"))
                index.queue_everything(tx)
        rename_durably(partial, path)
    finally:
        remove(partial)


def show_as_present(connection: apsw.Connection) -> None:
    """For this connection alone, a table that the file lacks is empty, and a column that it lacks has its default."""
    connection.pragma("temp_store", "MEMORY")
    with closing(apsw.Connection(":memory:")) as present:
        schema.create(present, layout.FORMAT_VERSION)
        for table in layout.all_tables():
            held, wanted = _defaults(connection, table), _defaults(present, table)
            if wanted.keys() - held.keys():
                columns = (f'"{name}"' if name in held else f'{value} AS "{name}"' for name, value in wanted.items())
                rows = f"FROM main.{table}" if held else "WHERE FALSE"
                connection.execute(f"CREATE TEMP VIEW {table} AS SELECT {', '.join(columns)} {rows}")


def _defaults(connection: apsw.Connection, table: str) -> dict[str, str]:
    return dict(connection.execute("SELECT name, coalesce(dflt_value, 'NULL') FROM pragma_table_info(?)", (table,)))
