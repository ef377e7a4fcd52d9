"""The earlier states of memories.

A row holds only what one edit replaced. An earlier state is read by starting from the present one and undoing the
edits, the newest first.
"""

import json
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import Any

from memwell.records import EVERYTHING, Filter, Memory, Version, changed_fields
from memwell.storage.engine import Transaction, to_json
from memwell.storage.filters import where

_READ_AT_ONCE = 20
_TUPLE_FIELDS = {"tags", "files", "recall_when"}


def save(tx: Transaction, old: Memory, new: Memory, changed_by: str | None) -> None:
    """Keep `old` under its version number, as the state that `new` replaces."""
    fields = {name: getattr(old, name) for name in changed_fields(old, new) if name != "content"}
    editor = tx.principal.name if tx.principal else changed_by
    is_prefix = new.content.startswith(old.content)
    tx.run(
        """
        INSERT INTO versions (memory, version, changed_at, changed_by, given_editor, fields, prefix_length, content)
        VALUES (:key, :version, :now, :changed_by, :given_editor, :fields, :prefix_length, :content)
        """,
        key=old.key,
        version=old.version,
        now=tx.now,
        changed_by=editor,
        given_editor=None if changed_by == editor else changed_by,
        fields=encoded(fields),
        prefix_length=len(old.content) if is_prefix else None,
        content="" if is_prefix else old.content,
    )


def encoded(fields: dict[str, Any]) -> str:
    """The value of a version's `fields` column."""
    return to_json(fields)


def count(tx: Transaction, memory: Memory) -> int:
    """How many earlier states the caller may see."""
    sql = "SELECT count(*) FROM versions WHERE memory = :key AND version > :hidden"
    return int(tx.value(sql, key=memory.key, hidden=_last_hidden(tx, memory)))


def visible(tx: Transaction, memory: Memory, offset: int = 0) -> Iterator[Version]:
    """Like `newest_first`, but only the versions that the caller may see."""
    hidden = _last_hidden(tx, memory)
    return takewhile(lambda version: version.state.version > hidden, newest_first(tx, memory, offset))


def visible_numbered(tx: Transaction, memory: Memory, number: int) -> Memory | None:
    """Like `numbered`, but None for a version that the caller may not see."""
    return numbered(tx, memory, number) if number > _last_hidden(tx, memory) else None


def _last_hidden(tx: Transaction, memory: Memory) -> int:
    """The last version that the caller's view would have hidden, or 0. The caller sees only later versions.

    Whoever takes a line out of a note and then lowers its level does not mean to share that line.
    """
    if tx.view == EVERYTHING:
        return 0
    state = memory
    sql = "SELECT version, fields FROM versions WHERE memory = :key ORDER BY version DESC"
    for version, fields in tx.rows(sql, key=memory.key):
        state = _with_fields(state, fields)
        is_elsewhere = tx.view.namespaces is not None and state.namespace not in tx.view.namespaces
        if is_elsewhere or state.access_level not in tx.view.levels:
            return int(version)
    return 0


def newest_first(tx: Transaction, memory: Memory, offset: int = 0) -> Iterator[Version]:
    """The earlier states of a memory, read as they are asked for."""
    newer = memory
    if offset:
        sql = "SELECT version FROM versions WHERE memory = :key ORDER BY version DESC LIMIT 1 OFFSET :offset"
        last_skipped = tx.value(sql, key=memory.key, offset=offset - 1)
        if last_skipped is None:
            return
        newer = _state_at(tx, memory, last_skipped)
    sql = """
        SELECT version, changed_by, given_editor, changed_at, is_partial, fields, prefix_length, content FROM versions
        WHERE memory = :key AND version < :below ORDER BY version DESC LIMIT :limit
    """
    while rows := tx.rows(sql, key=memory.key, below=newer.version, limit=_READ_AT_ONCE):
        for number, changed_by, given_editor, changed_at, is_partial, fields, prefix_length, content in rows:
            text = content if prefix_length is None else newer.content[:prefix_length]
            state = _with_fields(newer, fields)._replace(version=number, content=text)
            yield Version(state, changed_by, changed_at, changed_fields(state, newer), bool(is_partial), given_editor)
            newer = state


def numbered(tx: Transaction, memory: Memory, number: int) -> Memory | None:
    """The memory as it was at that version, which may be the present one."""
    if number == memory.version:
        return memory
    if number > memory.version:
        return None
    exists = tx.value("SELECT 1 FROM versions WHERE memory = :key AND version = :number", key=memory.key, number=number)
    return _state_at(tx, memory, number) if exists else None


def is_partial(tx: Transaction, memory: Memory, number: int) -> bool:
    """Whether only the text, the title and the metadata of that version are known."""
    sql = "SELECT is_partial FROM versions WHERE memory = :key AND version = :number"
    return bool(tx.value(sql, key=memory.key, number=number))


def at_time(tx: Transaction, memory: Memory, moment: int) -> Memory:
    sql = "SELECT min(version) FROM versions WHERE memory = :key AND changed_at > :moment AND version > :hidden"
    number = tx.value(sql, key=memory.key, moment=moment, hidden=_last_hidden(tx, memory))
    return memory if number is None else _state_at(tx, memory, number)


def rewritten_since(tx: Transaction, wanted: Filter, limit: int) -> list[int]:
    """The keys of the memories whose text or title has been replaced since `wanted.as_of`."""
    condition, parameters = where(tx.view, wanted)
    sql = f"""
        SELECT v.memory FROM versions v CROSS JOIN memories m
        WHERE v.changed_at > :as_of AND (v.prefix_length IS NULL OR v.fields LIKE :has_title)
            AND m.key = v.memory AND {condition}
        GROUP BY v.memory ORDER BY min(v.changed_at), v.memory LIMIT :limit
    """
    return [key for (key,) in tx.rows(sql, has_title='%"title":%', limit=limit, **parameters)]


def editors_since(tx: Transaction, memory: Memory, number: int) -> list[str]:
    """Who has edited the memory since it was at that version, as far as they gave a name."""
    sql = """
        SELECT changed_by FROM versions WHERE memory = :key AND version >= :number AND changed_by IS NOT NULL
        GROUP BY changed_by ORDER BY min(version) LIMIT 10
    """
    return [name for (name,) in tx.rows(sql, key=memory.key, number=number)]


def later_editors(tx: Transaction, memory: Memory) -> list[str]:
    """Who, other than its author, has changed something about the memory since its text and title were written."""
    recent = islice(visible(tx, memory), _READ_AT_ONCE)
    since = takewhile(lambda version: not {"content", "title"} & set(version.changed), recent)
    return sorted({one.changed_by for one in since if one.changed_by and one.changed_by != memory.author})


def stored_texts(tx: Transaction, memory: Memory) -> list[str]:
    """All text that the versions hold beyond the present state."""
    rows = tx.rows("SELECT fields, content FROM versions WHERE memory = :key", key=memory.key)
    return [text for row in rows for text in row]


def _state_at(tx: Transaction, memory: Memory, number: int) -> Memory:
    """A version holds its whole text or only its length, so just the nearest later whole text has to be read."""
    sql = """
        SELECT version, fields, prefix_length FROM versions
        WHERE memory = :key AND version >= :number ORDER BY version DESC
    """
    state, nearest_whole, length = memory, None, None
    for version, fields, length in tx.rows(sql, key=memory.key, number=number):
        state = _with_fields(state, fields)
        if length is None:
            nearest_whole = version
    text = memory.content
    if nearest_whole is not None:
        sql = "SELECT content FROM versions WHERE memory = :key AND version = :number"
        text = tx.value(sql, key=memory.key, number=nearest_whole)
    return state._replace(version=number, content=text[:length])


def _with_fields(memory: Memory, fields: str) -> Memory:
    values = json.loads(fields)
    for name in values.keys() & _TUPLE_FIELDS:
        values[name] = tuple(values[name])
    return memory._replace(**values)
