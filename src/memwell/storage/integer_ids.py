"""The integer ids under which the vector-memory tools know memories, and the queries that go by them."""

from collections.abc import Sequence
from typing import NamedTuple

from memwell.records import Filter, Memory
from memwell.storage import memories
from memwell.storage.engine import Transaction
from memwell.storage.filters import where
from memwell.text.sameness import fingerprint

LARGEST = 2**53

_IS_VECTOR = "EXISTS (SELECT 1 FROM numbers n WHERE n.memory = m.key AND n.is_vector)"
_USES = "m.access_count + coalesce((SELECT r.by_number - r.by_chance FROM reads r WHERE r.memory = m.key), 0)"


class Numbering(NamedTuple):
    number: int = 0
    # Stored through the vector-memory tools, or taken from that product's file.
    is_vector: bool = False
    # The times from that file, in microseconds. Ours are only milliseconds.
    created_micros: int | None = None
    updated_micros: int | None = None


NEXT = Numbering()


class CountedMemories(NamedTuple):
    """The memories that a limit counts and a cleanup may erase."""

    wanted: Filter
    only_vector: bool

    @property
    def condition(self) -> str:
        return _IS_VECTOR if self.only_vector else "TRUE"


def assign(tx: Transaction, key: int, numbering: Numbering) -> None:
    """Give a memory the number that is asked for if that is above all before it, or else the next."""
    sql = """
        INSERT INTO numbers VALUES (
            (SELECT CASE WHEN max(number) >= :number THEN max(number) + 1 ELSE :number END FROM numbers),
            :key, :is_vector, :created_micros, :updated_micros
        )
    """
    tx.run(sql, key=key, **numbering._replace(number=max(1, numbering.number))._asdict())


def reserve_up_to(tx: Transaction, number: int) -> None:
    """Make sure that every number assigned from now on is above this one."""
    if number > highest(tx):
        tx.run("INSERT INTO numbers (number, is_vector) VALUES (:number, FALSE)", number=number)


def numberings(tx: Transaction, batch: Sequence[Memory]) -> dict[int, Numbering]:
    """The numbering of each memory, by its key. A memory that has been erased meanwhile is left out."""
    sql = f"SELECT n.memory, {', '.join(Numbering._fields)} FROM each(:keys) AS k CROSS JOIN numbers n"
    rows = tx.rows(f"{sql} WHERE n.memory = k.value", keys=[memory.key for memory in batch])
    return {key: Numbering._make(rest) for key, *rest in rows}


def find(tx: Transaction, number: int, wanted: Filter) -> Memory | None:
    condition = "m.key = (SELECT memory FROM numbers WHERE number = :number)"
    # The cap keeps a huge number within the 64 bits that the database takes.
    return memories.select_first(tx, wanted, condition, number=min(number, 2 * LARGEST))


def with_text(tx: Transaction, content: str, wanted: Filter) -> Memory | None:
    """The oldest memory with exactly this text, white space included."""
    # The inner query makes sure that the fingerprint's index is the one used.
    source = "(SELECT key FROM memories WHERE fingerprint = :print) AS f CROSS JOIN memories m"
    found = memories.select(tx, wanted, "m.key = f.key", source=source, print=fingerprint(content))
    return min((memory for memory in found if memory.content == content), key=lambda memory: memory.key, default=None)


def count(tx: Transaction, holding: CountedMemories) -> int:
    condition, parameters = where(tx.view, holding.wanted)
    return int(tx.value(f"SELECT count(*) FROM memories m WHERE {condition} AND {holding.condition}", **parameters))


def has_at_least(tx: Transaction, holding: CountedMemories, limit: int) -> bool:
    # No store holds more memories than it has given numbers, which is far quicker to find out.
    return highest(tx) >= limit and count(tx, holding) >= limit


def highest(tx: Transaction) -> int:
    return int(tx.value("SELECT max(number) FROM numbers") or 0)


def least_used(tx: Transaction, holding: CountedMemories, before: int, limit: int) -> list[Memory]:
    """The least used of the memories created before that moment. Among equally used ones, the oldest comes first."""
    condition = f"m.created_at < :before AND {holding.condition}"
    ending = f"ORDER BY {_USES}, m.created_at, m.key LIMIT :limit"
    return memories.select(tx, holding.wanted, condition, ending=ending, before=before, limit=limit)
