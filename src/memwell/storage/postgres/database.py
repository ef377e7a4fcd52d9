"""One PostgreSQL database, shared by any number of servers."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.numeric import Int8Dumper
from psycopg_pool import ConnectionPool, PoolTimeout

from memwell.errors import InvalidInput, StorageError
from memwell.records import View
from memwell.storage import migrations
from memwell.storage.engine import Transaction
from memwell.storage.postgres import schema
from memwell.storage.postgres.transaction import Connection, PostgresTransaction
from memwell.storage.postgres.vector_index import HnswIndex

_UNREADABLE_URL = (
    "The PostgreSQL URL cannot be read. Write postgresql://user:password@host/name, "
    "with any @, / or % in the password percent-encoded."
)
_MOST_CONNECTIONS = 16
_WAIT_SECONDS = 2
# With these, a server that stops answering is noticed within half a minute. The URL can override them.
_CONNECTION_DEFAULTS = {
    "application_name": "memwell",
    "client_encoding": "utf8",
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "25000",
}
# The queries name their tables in the order in which to join them, and read a few rows by index.
# A writer must see what was committed while it waited for the lock, whatever the server's default isolation.
# A replica that hangs while it holds the write lock must not stop the others for good.
_SESSION_SETTINGS = """
    SET jit = off; SET join_collapse_limit = 1; SET random_page_cost = 1.1; SET enable_seqscan = off;
    SET lock_timeout = '60s'; SET idle_in_transaction_session_timeout = '10min';
    SET default_transaction_isolation = 'read committed'
"""
_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SELECT format, TRUE FROM memwell"
_WRITE = f"BEGIN; SELECT pg_advisory_xact_lock({schema.LOCK_KEY}); SELECT format, TRUE FROM memwell"
_WRITE_IF_FREE = f"""
    BEGIN; SET LOCAL synchronous_commit = off; SELECT format, pg_try_advisory_xact_lock({schema.LOCK_KEY}) FROM memwell
"""

# The pool would print every failed attempt; the call that needed the connection reports the cause.
logging.getLogger("psycopg.pool").setLevel(logging.ERROR)


class _SumLoader(Loader):
    """A sum of whole numbers comes as `numeric`."""

    def load(self, data: Buffer) -> int | float:
        text = bytes(data)
        return float(text) if b"." in text else int(text)


def _configure(connection: Connection) -> None:
    connection.adapters.register_loader("numeric", _SumLoader)
    connection.adapters.register_dumper(int, Int8Dumper)
    connection.execute(_SESSION_SETTINGS)


class PostgresDatabase:
    def __init__(self, url: str, clock: Callable[[], int]) -> None:
        try:
            given = conninfo_to_dict(url)
        except psycopg.Error:
            # The driver's message would quote the URL, password and all.
            raise InvalidInput(_UNREADABLE_URL) from None
        port = f":{given['port']}" if "port" in given else ""
        self.name = f"postgresql://{given.get('host', '')}{port}/{given.get('dbname', '')}"
        # A bare @ or / in the password makes the rest of it pass for the host or the name, which messages show.
        if "@" in self.name:
            raise InvalidInput(_UNREADABLE_URL)
        self._conninfo = psycopg.conninfo.make_conninfo("", **_CONNECTION_DEFAULTS | given)
        self._clock = clock
        self._vectors = HnswIndex()
        # Threads queue here, so that those who wait to write hold no connection.
        self._writing = threading.Lock()
        with self._reporting_errors(), psycopg.connect(self._conninfo, autocommit=True) as connection:
            self.format_found = schema.migrate(connection, self.name)
        self._pool: ConnectionPool[Connection] = ConnectionPool(
            self._conninfo,
            kwargs={"autocommit": True, "prepare_threshold": 2},
            configure=_configure,
            min_size=1,
            max_size=_MOST_CONNECTIONS,
            timeout=_WAIT_SECONDS,
            # Instead of backing off for minutes, it gives up, and the next call tries afresh.
            reconnect_timeout=1,
            open=True,
        )

    @contextmanager
    def _reporting_errors(self) -> Iterator[None]:
        try:
            yield
        except psycopg.errors.ProgramLimitExceeded as error:
            raise InvalidInput(
                "An id, name, tag or source is too long for PostgreSQL to index. Keep each under 1,000 bytes."
            ) from error
        except psycopg.Error as error:
            cause = error.diag.message_primary or " ".join(str(error).split())
            is_unavailable = isinstance(error, psycopg.OperationalError)
            what = "is not available. Try again once it is back." if is_unavailable else "refused a statement."
            raise StorageError(f"The database {self.name} {what} (PostgreSQL: {cause})") from error

    def _borrow(self) -> Connection:
        try:
            return self._pool.getconn()
        except PoolTimeout:
            # The pool does not say why. If the server is fine after all, its connections are just busy.
            psycopg.connect(self._conninfo).close()
            return self._pool.getconn(timeout=30)

    def _begin(self, script: str) -> tuple[Connection, int, bool]:
        """Begin a transaction. Returns its connection, the store's format, and whether it got the lock."""
        # After a restart of the server every pooled connection is dead, and each shows that only when used.
        for attempts_left in range(_MOST_CONNECTIONS, -1, -1):
            connection = self._borrow()
            try:
                cursor = connection.execute(script.encode(), prepare=False)
                ((format, is_free),) = cursor.set_result(-1).fetchall()
            except psycopg.Error:
                is_dead = connection.broken
                self._give_back(connection)
                if not (is_dead and attempts_left):
                    raise
            else:
                break
        return connection, format, is_free

    def _give_back(self, connection: Connection) -> None:
        if connection.info.transaction_status != psycopg.pq.TransactionStatus.IDLE:
            with suppress(psycopg.Error):
                connection.execute("ROLLBACK", prepare=False)
        self._pool.putconn(connection)

    @contextmanager
    def _transaction(self, script: str, view: View) -> Iterator[tuple[Transaction, bool]]:
        with self._reporting_errors():
            connection, format, is_free = self._begin(script)
            try:
                migrations.require_current_format(format, self.name)
                yield PostgresTransaction(connection, view, self._clock(), self._vectors), is_free
                connection.execute("COMMIT", prepare=False)
            finally:
                self._give_back(connection)

    @contextmanager
    def read(self, view: View) -> Iterator[Transaction]:
        with self._transaction(_READ, view) as (tx, _):
            yield tx

    @contextmanager
    def write(self, view: View) -> Iterator[Transaction]:
        with self._writing, self._transaction(_WRITE, view) as (tx, _):
            yield tx

    @contextmanager
    def write_if_free(self, view: View) -> Iterator[Transaction | None]:
        with self._transaction(_WRITE_IF_FREE, view) as (tx, is_free):
            yield tx if is_free else None

    def drop_indexes(self, tx: Transaction) -> None:
        assert isinstance(tx, PostgresTransaction)
        schema.recreate_indexes(tx.connection)

    def compact(self) -> None:
        """Autovacuum does this."""

    def scrub(self, *, at_any_cost: bool) -> bool:
        """What PostgreSQL keeps of deleted rows, in its pages, its log and its replicas, is beyond a client's reach."""
        return True

    def size(self) -> int:
        with self.read(View()) as tx:
            sql = """
                SELECT sum(pg_total_relation_size(quote_ident(schemaname) || '.' || quote_ident(tablename)))
                FROM pg_tables WHERE schemaname = current_schema() AND tablename IN (SELECT value FROM each(:tables))
            """
            return int(tx.value(sql, tables=[*migrations.all_tables(), "passages"]))

    def release_memory(self) -> None:
        """The server holds the caches."""

    def close(self) -> None:
        self._pool.close()
