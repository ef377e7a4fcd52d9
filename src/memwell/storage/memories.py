"""Reading memories."""

import json
import sys
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, get_args

from memwell.errors import InvalidInput, NotFound
from memwell.records import Envelope, Filter, LearningCategory, Memory
from memwell.storage import versions
from memwell.storage.engine import Row, Transaction
from memwell.storage.filters import ANY_STATE, where
from memwell.text.sameness import canonical, fingerprint, folded, is_same_text

SHORTEST_ID = 8

SortKey = Literal["created_at", "updated_at", "title", "importance_score", "confidence_score", "access_count"]
SortOrder = Literal["asc", "desc"]

_COLUMNS = ", ".join(f"m.{name}" for name in Memory._fields)


class Tally(NamedTuple):
    scope: str
    department: str | None
    document_type: str | None
    is_chunk: bool
    is_expired: bool
    memories: int
    content_bytes: int


def _memory(row: Row) -> Memory:
    *plain, is_verified, is_stale, is_muted, is_pinned, trigger, hold, files, code, tags, metadata, recall_when = row
    return Memory._make(
        (
            *plain,
            bool(is_verified),
            bool(is_stale),
            bool(is_muted),
            bool(is_pinned),
            trigger,
            bool(hold),
            tuple(json.loads(files)) if files else (),
            json.loads(code) if code else None,
            tuple(json.loads(tags)),
            json.loads(metadata) if metadata else None,
            tuple(json.loads(recall_when)) if recall_when else (),
        )
    )


def select(
    tx: Transaction,
    wanted: Filter,
    condition: str = "TRUE",
    *,
    source: str = "memories m",
    ending: str = "",
    **parameters: object,
) -> list[Memory]:
    """The visible memories that pass `wanted` and an SQL `condition`. For use within storage."""
    filters, filter_parameters = where(tx.view, wanted)
    sql = f"SELECT {_COLUMNS} FROM {source} WHERE {condition} AND {filters} {ending}"
    found = [_memory(row) for row in tx.rows(sql, **filter_parameters, **parameters)]
    return found if wanted.as_of is None else [_as_it_was(tx, memory, wanted.as_of) for memory in found]


def select_first(
    tx: Transaction,
    wanted: Filter,
    condition: str,
    *,
    source: str = "memories m",
    ending: str = "",
    **parameters: object,
) -> Memory | None:
    found = select(tx, wanted, condition, source=source, ending=ending, **parameters)
    return found[0] if found else None


def _as_it_was(tx: Transaction, memory: Memory, moment: int) -> Memory:
    then = memory if memory.version == 1 else versions.at_time(tx, memory, moment)
    return memory._replace(title=then.title, content=then.content)


def with_id(tx: Transaction, id: str) -> Memory | None:
    return select_first(tx, ANY_STATE, "m.id = :id", id=id)


def is_taken(tx: Transaction, id: str) -> bool:
    """Whether any memory has this id. It ignores the view, so its answer must never reach a caller."""
    return bool(tx.rows("SELECT 1 FROM memories WHERE id = :id", id=id))


def find(tx: Transaction, id: str) -> Memory | None:
    """The memory, live or retired, whose id is `id` or the only one that begins so."""
    exact = with_id(tx, id)
    if exact or len(id) < SHORTEST_ID:
        return exact
    matches = _beginning_with(tx, id) or _beginning_with(tx, id.lower())
    if len(matches) > 1:
        raise InvalidInput(f"Several memories have an id that begins with {id}. Give more of it.")
    # Imported ids are often numbered, and `ticket-1` is another id than `ticket-12`, not short for it.
    return next((memory for memory in matches if not memory.id[len(id) :].isdigit()), None)


def _beginning_with(tx: Transaction, start: str) -> list[Memory]:
    end = start + chr(sys.maxunicode)
    return select(tx, ANY_STATE, "m.id >= :start AND m.id < :end", ending="LIMIT 2", start=start, end=end)


def require(tx: Transaction, id: str) -> Memory:
    memory = find(tx, id)
    if memory is None:
        raise NotFound
    return memory


def by_id(tx: Transaction, ids: Sequence[str]) -> dict[str, Memory]:
    found = select(tx, ANY_STATE, "m.id = i.value", source="each(:ids) AS i CROSS JOIN memories m", ids=ids)
    return {memory.id: memory for memory in found}


def find_or_refuse(tx: Transaction, id: str) -> Memory | None:
    """For the tools that skip an unknown id. A tenant gets an error instead, since the memory may only be hidden."""
    return find(tx, id) if tx.view.namespaces is None else require(tx, id)


def by_key(tx: Transaction, keys: Sequence[int], wanted: Filter = ANY_STATE) -> dict[int, Memory]:
    """In the order of `keys`, which PostgreSQL's join does not keep."""
    rows = select(tx, wanted, "m.key = k.value", source="each(:keys) AS k CROSS JOIN memories m", keys=keys)
    found = {memory.key: memory for memory in rows}
    return {key: found[key] for key in keys if key in found}


def first_fitting(tx: Transaction, keys: Sequence[int], size: int) -> list[int]:
    """The leading keys whose contents together hold about `size` bytes, and at least one."""
    sql = "SELECT m.key, octet_length(m.content) FROM each(:keys) AS k CROSS JOIN memories m WHERE m.key = k.value"
    places = {key: place for place, key in enumerate(keys)}
    fitting = []
    for key, length in sorted(tx.rows(sql, keys=keys), key=lambda row: places[row[0]]):
        if size > 0:
            fitting.append(key)
        size -= length
    return fitting


def page(
    tx: Transaction,
    wanted: Filter,
    limit: int,
    offset: int = 0,
    sort_by: SortKey = "created_at",
    order: SortOrder = "desc",
) -> list[Memory]:
    column = "lower(coalesce(m.title, substr(m.content, 1, 80)))" if sort_by == "title" else f"m.{sort_by}"
    ending = f"ORDER BY {column} {order}, m.key {order}"
    condition, _ = where(tx.view, wanted)
    # Only keys are sorted, so that no text is read for rows that do not make the page.
    chosen = f"SELECT m.key FROM memories m WHERE {condition} {ending} LIMIT :limit OFFSET :offset"
    source = f"({chosen}) AS chosen CROSS JOIN memories m"
    return select(tx, wanted, "m.key = chosen.key", source=source, ending=ending, limit=limit, offset=offset)


def most_valued(tx: Transaction, wanted: Filter, limit: int) -> list[Memory]:
    """By importance, and then by the latest access or creation."""
    ending = "ORDER BY m.importance_score DESC, coalesce(m.last_accessed_at, m.created_at) DESC, m.key DESC"
    return select(tx, wanted, ending=f"{ending} LIMIT :limit", limit=limit)


def learnings(tx: Transaction, wanted: Filter, limit: int) -> Iterator[Memory]:
    """Reflections and what was learned, by importance and then the newest, read `limit` at a time."""
    condition = """(m.provenance IN ('reflection', 'learning_extraction')
        OR m.document_type IN (SELECT value FROM each(:categories)))"""
    ending = "ORDER BY m.importance_score DESC, m.created_at DESC, m.key DESC LIMIT :limit OFFSET :offset"
    offset = 0
    while found := select(
        tx, wanted, condition, ending=ending, categories=get_args(LearningCategory), limit=limit, offset=offset
    ):
        yield from found
        offset += limit


def titled(tx: Transaction, title: str, wanted: Filter) -> list[Memory]:
    """The top-level memories with this title in any letter case, oldest first."""
    # The inner query makes sure that the title's index is the one used.
    source = "(SELECT key FROM memories m WHERE m.title_fingerprint = :print) AS t CROSS JOIN memories m"
    found = select(
        tx, wanted, "m.key = t.key", source=source, ending="ORDER BY m.key", print=fingerprint(folded(title))
    )
    return [memory for memory in found if folded(memory.title or "") == folded(title)]


def with_source(tx: Transaction, source: str, wanted: Filter) -> Memory | None:
    return select_first(tx, wanted, "m.source = :origin", ending="ORDER BY +m.key LIMIT 1", origin=source)


def count(tx: Transaction, wanted: Filter) -> int:
    condition, parameters = where(tx.view, wanted)
    return int(tx.value(f"SELECT count(*) FROM memories m WHERE {condition}", **parameters))


def keys(tx: Transaction, wanted: Filter) -> list[int]:
    condition, parameters = where(tx.view, wanted)
    sql = f"SELECT string_agg(CAST(m.key AS TEXT), ',') FROM memories m WHERE {condition}"
    # The keys come as one string, because fetching a million rows one by one is slow.
    found: list[int] = json.loads(f"[{tx.value(sql, **parameters) or ''}]")
    return found


def chunks(tx: Transaction, parent: Memory) -> list[Memory]:
    """The chunks of the parent's present text, in order."""
    condition = "m.parent_id = :parent AND m.superseded_at IS NULL"
    return select(tx, ANY_STATE, condition, ending="ORDER BY m.chunk_index", parent=parent.id)


def repeat_of(tx: Transaction, new: Memory) -> Memory | None:
    """The live memory of the same partition that says exactly what `new` says.

    A memory has one title and one trigger, so the same text with another of either is a memory of its own.
    """
    candidates = select(tx, Filter(top_level=True), "m.fingerprint = :print", print=fingerprint(new.content))
    repeats = [
        old
        for old in candidates
        if old.partition == new.partition
        and is_same_text(old.content, new.content)
        and (not new.title or canonical(new.title) == canonical(old.title or ""))
        and (not new.trigger or old.trigger in (None, new.trigger))
    ]
    return min(repeats, key=lambda old: (old.trigger != new.trigger, old.key), default=None)


def original(tx: Transaction, memory: Memory) -> str | None:
    """The text from before the memory was condensed, or None if it is not condensed."""
    content: str | None = tx.value("SELECT content FROM originals WHERE memory = :key", key=memory.key)
    return content


def envelope(tx: Transaction, memory: Memory) -> Envelope | None:
    sql = f"SELECT {', '.join(Envelope._fields)} FROM signatures WHERE memory = :key"
    rows = tx.rows(sql, key=memory.key)
    return Envelope._make(rows[0]) if rows else None


def tally(tx: Transaction, wanted: Filter) -> list[Tally]:
    condition, parameters = where(tx.view, wanted)
    sql = f"""
        SELECT m.scope, m.department, m.document_type, m.parent_id IS NOT NULL,
               coalesce(m.expires_at <= :now, FALSE), count(*), sum(octet_length(m.content))
        FROM memories m WHERE {condition} GROUP BY 1, 2, 3, 4, 5
    """
    return [Tally._make(row) for row in tx.rows(sql, now=tx.now, **parameters)]
