"""Running the shared queries on PostgreSQL."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

import psycopg

from memwell.records import Envelope, Memory, Principal, View
from memwell.storage.engine import Row, RowRefused, VectorIndex
from memwell.storage.recording import Recording

Connection = psycopg.Connection[Row]

# PostgreSQL's text cannot hold NUL, so it is stored as this noncharacter and "0". The noncharacter itself is doubled.
_ESCAPE = "\uffff"
_LITERAL_OR_PARAMETER = re.compile(
    r"'[^']*'|IN \(SELECT value FROM each\(:(?P<member>\w+)\)\)|each\(:(?P<table>\w+)\)(?P<alias> AS \w+)?"
    r"|(?<![:\w]):(?P<plain>\w+)"
)


@lru_cache(maxsize=1024)
def _in_dialect(sql: str, number_lists: frozenset[str]) -> tuple[bytes, list[str]]:
    """The statement with numbered parameters, and the name of each.

    A name gets a number each time that it is used, since PostgreSQL infers one type for each number.
    """
    names: list[str] = []

    def translated(match: re.Match[str]) -> str:
        name = match["member"] or match["table"] or match["plain"]
        if name is None:
            return match[0]
        names.append(name)
        place = f"${len(names)}"
        if match["table"]:
            kind = "bigint" if name in number_lists else "text"
            return f"unnest({place}::{kind}[]){match['alias'] or ' AS listed'} (value)"
        return f"= ANY({place})" if match["member"] else place

    return _LITERAL_OR_PARAMETER.sub(translated, sql).encode(), names


def _statement(sql: str, parameters: Mapping[str, object]) -> tuple[bytes, list[str]]:
    lists = ((name, value) for name, value in parameters.items() if isinstance(value, list | tuple))
    # An empty list does not show the type of its items. The only list of numbers used as a table is called `keys`.
    return _in_dialect(sql, frozenset(name for name, value in lists if name == "keys" or _holds_numbers(value)))


def _holds_numbers(values: list[Any] | tuple[Any, ...]) -> bool:
    return bool(values) and isinstance(values[0], int)


def _to_postgres(value: object) -> object:
    if isinstance(value, str):
        return value.replace(_ESCAPE, 2 * _ESCAPE).replace("\0", f"{_ESCAPE}0")
    if isinstance(value, list | tuple):
        # A list is sent as an array literal, which has no type of its own and so takes that of the column.
        if _holds_numbers(value):
            return "{" + ",".join(map(str, value)) + "}"
        quoted = ('"' + item.replace("\\", "\\\\").replace('"', '\\"') + '"' for item in value)
        return _to_postgres("{" + ",".join(quoted) + "}")
    return value


def _from_postgres(row: Row) -> Row:
    for value in row:
        if type(value) is str and _ESCAPE in value:
            return tuple(_unescaped(value) if isinstance(value, str) else value for value in row)
    return row


def _unescaped(text: str) -> str:
    return re.sub(f"{_ESCAPE}(.)", lambda match: "\0" if match[1] == "0" else match[1], text)


class PostgresTransaction:
    def __init__(self, connection: Connection, view: View, now: int, vector_index: VectorIndex) -> None:
        self.connection = connection
        self.view = view
        self.now = now
        self.vector_index = vector_index
        self.signer: Callable[[Memory], Envelope] | None = None
        self.sends_events = False
        self.principal: Principal | None = None
        self.recording: Recording | None = None
        self._cursor = psycopg.RawCursor(connection)

    def rows(self, sql: str, /, **parameters: object) -> list[Row]:
        self.run(sql, **parameters)
        return list(map(_from_postgres, self._cursor.fetchall()))

    def value(self, sql: str, /, **parameters: object) -> Any:
        rows = self.rows(sql, **parameters)
        return rows[0][0] if rows else None

    def run(self, sql: str, /, **parameters: object) -> None:
        statement, names = _statement(sql, parameters)
        self._cursor.execute(statement, [_to_postgres(parameters[name]) for name in names])

    def run_many(self, sql: str, parameters: Iterable[Mapping[str, object]], /) -> None:
        if rows := list(parameters):
            statement, names = _statement(sql, rows[0])
            self._cursor.executemany(statement, ([_to_postgres(row[name]) for name in names] for row in rows))

    def stream(self, sql: str, /) -> Iterator[Row]:
        with self.connection.cursor(name="streamed") as cursor:
            cursor.itersize = 500
            yield from map(_from_postgres, cursor.execute(sql.encode()))

    def load(self, table: str, rows: Iterable[Row], /) -> None:
        self.run(f"SELECT * FROM {table} LIMIT 0")
        columns = [column.name for column in self._cursor.description or ()]
        try:
            with self._cursor.copy(f"COPY {table} FROM STDIN".encode()) as copy:
                for row in rows:
                    copy.write_row([_to_postgres(value) if isinstance(value, str) else value for value in row])
        except (psycopg.errors.ProgramLimitExceeded, psycopg.DataError, psycopg.IntegrityError) as error:
            # The context reads "COPY tags, line 7", in the server's language.
            if not (line := re.search(rf"{table}\D+(\d+)", error.diag.context or "")):
                raise
            cause = f"PostgreSQL: {error.diag.message_primary}"
            if isinstance(error, psycopg.errors.ProgramLimitExceeded):
                cause = "it is too long for PostgreSQL to index; keep each id, name, tag and source under 1,000 bytes"
            raise RowRefused(cause, int(line[1]) - 1, columns) from error
        sql = "SELECT attname FROM pg_attribute WHERE attrelid = to_regclass(:table) AND attidentity <> ''"
        for (column,) in self.rows(sql, table=table):
            sql = f"SELECT setval(pg_get_serial_sequence(:table, :column), max({column})) FROM {table}"
            self.run(sql, table=table, column=column)
        self.run(f"ANALYZE {table}")
