"""The copy that an upgrade keeps: a table beside each of ours, with the format in its name."""

import re

from memwell.storage import migrations
from memwell.storage.engine import Transaction


def prefix(format: int) -> str:
    return f"memwell_format{format}_"


def description(format: int) -> str:
    return f"the tables {prefix(format)}*"


def keep(tx: Transaction, format: int) -> None:
    """The derived tables are left out, since they can be built again."""
    drop(tx, format)
    for table in migrations.tables_of(format):
        tx.run(f"CREATE TABLE {prefix(format)}{table} AS TABLE {table}")
    tx.run(f"CREATE INDEX ON {prefix(format)}memories (id)")


def formats(tx: Transaction) -> list[int]:
    """Those of which there is a copy, the oldest first."""
    tables = tx.rows("SELECT CAST(tablename AS text) FROM pg_tables WHERE schemaname = current_schema()")
    matches = (re.fullmatch(r"memwell_format(\d+)_memories", table) for (table,) in tables)
    return sorted(int(match[1]) for match in matches if match)


def drop(tx: Transaction, format: int) -> None:
    # Named in full, or a table that is missing here would be looked for further along the search path.
    schema = tx.value("SELECT quote_ident(current_schema())")
    for table in migrations.tables_of(format):
        tx.run(f"DROP TABLE IF EXISTS {schema}.{prefix(format)}{table}")


def holds_any(tx: Transaction, format: int, ids: list[str]) -> bool:
    sql = f"SELECT 1 FROM {prefix(format)}memories WHERE id IN (SELECT value FROM each(:ids)) LIMIT 1"
    return bool(tx.rows(sql, ids=ids))
