"""Pairs of memories that may contradict or repeat each other."""

import os
from collections.abc import Sequence
from typing import Literal, NamedTuple

from memwell.records import ConflictType, Filter, Memory
from memwell.storage import actions
from memwell.storage.engine import Transaction
from memwell.storage.filters import LIVE, where

Resolver = Literal["supersede", "coexists", "edit", "merge"]


class Conflict(NamedTuple):
    id: str
    type: ConflictType
    description: str
    # The keys of the two memories, ordered by when each was last asserted.
    earlier: int
    later: int
    later_id: str


def save(tx: Transaction, older: Memory, newer: Memory, type: ConflictType, description: str) -> None:
    """Open a conflict, in place of any that the two had before."""
    actions.note_conflict(tx, older.key, newer.key)
    ends = {"older": older.key, "newer": newer.key}
    tx.run("DELETE FROM conflicts WHERE older IN (:older, :newer) AND newer IN (:older, :newer)", **ends)
    sql = "INSERT INTO conflicts VALUES (:older, :newer, :id, :type, :description, :now, NULL, NULL)"
    tx.run(sql, id=os.urandom(16).hex(), type=type, description=description, now=tx.now, **ends)


def resolve(tx: Transaction, one: Memory, other: Memory, by: Resolver) -> None:
    """An explicit verdict replaces an earlier one. An edit or a merge only closes a conflict that is still open."""
    actions.note_conflict(tx, one.key, other.key)
    applies = "TRUE" if by in ("supersede", "coexists") else "resolved_at IS NULL"
    sql = f"""
        UPDATE conflicts SET resolved_at = coalesce(resolved_at, :now), resolved_by = :by
        WHERE older IN (:one, :other) AND newer IN (:one, :other) AND {applies}
    """
    tx.run(sql, one=one.key, other=other.key, by=by, now=tx.now)


def settle_as_both_true(tx: Transaction, one: Memory, other: Memory) -> None:
    """It is recorded even where no conflict was flagged, so that the two are never merged."""
    _save_if_new(tx, other.key, one.key, "duplicate", "Both are true.")
    resolve(tx, one, other, "coexists")


def copy(tx: Transaction, absorbed: Memory, keeper: Memory) -> None:
    """A merge settles nothing: what contradicted `absorbed` now contradicts `keeper`."""
    for found in unresolved(tx, keys=[absorbed.key]):
        older, newer = (keeper.key if key == absorbed.key else key for key in (found.earlier, found.later))
        _save_if_new(tx, older, newer, found.type, found.description)


def _save_if_new(tx: Transaction, older: int, newer: int, type: ConflictType, description: str) -> None:
    actions.note_conflict(tx, older, newer)
    sql = """
        INSERT INTO conflicts SELECT :older, :newer, :id, :type, :description, :now, NULL, NULL
        WHERE NOT EXISTS (SELECT 1 FROM conflicts WHERE older IN (:older, :newer) AND newer IN (:older, :newer))
    """
    tx.run(sql, older=older, newer=newer, id=os.urandom(16).hex(), type=type, description=description, now=tx.now)


def are_both_true(tx: Transaction, one: Memory, other: Memory) -> bool:
    sql = (
        "SELECT 1 FROM conflicts WHERE older IN (:one, :other) AND newer IN (:one, :other) AND resolved_by = 'coexists'"
    )
    return bool(tx.rows(sql, one=one.key, other=other.key))


def keeps_apart(tx: Transaction, one: Memory, other: Memory) -> bool:
    """Whether the two contradict each other, or someone has said that both are true."""
    sql = """
        SELECT 1 FROM conflicts WHERE older IN (:one, :other) AND newer IN (:one, :other)
        AND (resolved_by = 'coexists' OR type = 'contradicted' AND resolved_at IS NULL)
    """
    return bool(tx.rows(sql, one=one.key, other=other.key))


def unresolved(tx: Transaction, wanted: Filter = LIVE, keys: Sequence[int] | None = None) -> list[Conflict]:
    """The open conflicts whose two sides are live and of which one passes `wanted`, newest first.

    With `keys`, only those that involve one of these memories. With `as_of`, those that were open then.
    """
    present = Filter(as_of=wanted.as_of, unexpired_at=wanted.unexpired_at)
    older, parameters = where(tx.view, wanted, "o")
    newer, _ = where(tx.view, wanted, "n")
    both = f"{where(tx.view, present, 'o')[0]} AND {where(tx.view, present, 'n')[0]}"
    is_open = "c.resolved_at IS NULL" if wanted.as_of is None else "coalesce(c.resolved_at > :as_of, TRUE)"
    listed = "IN (SELECT value FROM each(:keys))"
    involves_keys = "TRUE" if keys is None else f"(c.older {listed} OR c.newer {listed})"
    sql = f"""
        SELECT c.id, c.type, c.description, o.asserted_at > n.asserted_at, o.key, o.id, n.key, n.id
        FROM conflicts c CROSS JOIN memories o CROSS JOIN memories n
        WHERE {involves_keys} AND {is_open}
          AND o.key = c.older AND n.key = c.newer AND {both} AND ({older} OR {newer})
        ORDER BY c.created_at DESC, c.newer DESC, c.older DESC
    """
    found = []
    for id, type, description, is_reversed, old, old_id, new, new_id in tx.rows(sql, keys=keys, **parameters):
        if is_reversed:
            found.append(Conflict(id, type, description, earlier=new, later=old, later_id=old_id))
        else:
            found.append(Conflict(id, type, description, earlier=old, later=new, later_id=new_id))
    return found


def most_contested(tx: Transaction, wanted: Filter, limit: int) -> list[tuple[int, int]]:
    """The keys of the memories that have been in two or more conflicts, and in how many."""
    condition, parameters = where(tx.view, wanted)
    other, _ = where(tx.view, Filter(with_retired=True), "o")
    sql = f"""
        SELECT m.key, count(*) FROM (
            SELECT older AS own, newer AS other, resolved_by FROM conflicts
            UNION ALL SELECT newer, older, resolved_by FROM conflicts
        ) AS c CROSS JOIN memories m CROSS JOIN memories o
        WHERE coalesce(c.resolved_by, '') <> 'coexists' AND m.key = c.own AND o.key = c.other
          AND {condition} AND {other}
        GROUP BY m.key HAVING count(*) >= 2 ORDER BY count(*) DESC, m.key DESC LIMIT :limit
    """
    return tx.rows(sql, limit=limit, **parameters)
