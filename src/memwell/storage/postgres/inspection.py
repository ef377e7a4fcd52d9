"""Asking a server what it holds. Opening it as a store would create our tables."""

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from memwell.errors import InvalidInput, StorageError
from memwell.storage import layout


def format_at(url: str) -> int:
    """0 if there is no store."""
    try:
        conninfo = make_conninfo("", **{"connect_timeout": "5"} | conninfo_to_dict(url))
    except psycopg.Error:
        # The driver's message would quote the URL, password and all.
        raise InvalidInput("The PostgreSQL URL cannot be read. Write postgresql://user:password@host/name.") from None
    try:
        with psycopg.connect(conninfo) as connection:
            sql = "SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'memwell'"
            if not connection.execute(sql).fetchall():
                return 0
            ((found,),) = connection.execute("SELECT format FROM memwell").fetchall()
    except psycopg.Error as error:
        cause = " ".join(str(error).split())
        raise StorageError(f"PostgreSQL is not available. Check the server and the URL. ({cause})") from error
    return layout.check_format(found, "on PostgreSQL")
