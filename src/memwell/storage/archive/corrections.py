"""The corrections among the user's turns. Each goes when its item is forgotten."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from memwell.storage.engine import Transaction, to_json
from memwell.text.corrections import Correction


class Said(NamedTuple):
    """One time that a correction was typed."""

    key: int
    correction: Correction
    time: int
    # A hash that a copy of the turn in another session has too.
    mark: str
    item: str
    agent: str
    session: str
    project_path: str


def session_items_after(tx: Transaction, key: int, limit: int) -> list[int]:
    rows = tx.rows(
        "SELECT key FROM items WHERE key > :key AND kind = 'session' ORDER BY key LIMIT :n", key=key, n=limit
    )
    return [key for (key,) in rows]


def add(tx: Transaction, found: Iterable[tuple[int, Correction, int, str]]) -> None:
    """Each is given with its item's key before it, and its time and mark after it."""
    tx.run_many(
        "INSERT OR IGNORE INTO corrections (item, text, terms, time, mark) "
        "SELECT key, :text, :terms, :time, :mark FROM items WHERE key = :item",
        (
            {
                "item": item,
                "text": text,
                "terms": to_json([sorted(wanted), sorted(unwanted)]),
                "time": time,
                "mark": mark,
            }
            for item, (text, wanted, unwanted), time, mark in found
        ),
    )


def oldest_first(tx: Transaction, projects: Sequence[int] | None) -> list[Said]:
    rows = tx.rows(
        """
        SELECT c.key, c.text, c.terms, c.time, c.mark, i.id, s.agent, s.name, p.path
        FROM corrections c CROSS JOIN items i ON i.key = c.item
            CROSS JOIN sources s ON s.key = i.source CROSS JOIN projects p ON p.key = i.project
        WHERE :projects IS NULL OR i.project IN (SELECT value FROM each(:projects))
        ORDER BY c.time, c.key
        """,
        projects=None if projects is None else list(projects),
    )
    return [Said(key, Correction(text, *map(frozenset, json.loads(terms))), *rest) for key, text, terms, *rest in rows]


def vectors(tx: Transaction, model: str) -> dict[str, bytes]:
    """By their text."""
    return dict(tx.rows("SELECT text, vector FROM corrections WHERE model = :model", model=model))


def save_vectors(tx: Transaction, model: str, made: Sequence[tuple[int, bytes]]) -> None:
    tx.run_many(
        "UPDATE corrections SET model = :model, vector = :vector WHERE key = :key",
        ({"key": key, "model": model, "vector": vector} for key, vector in made),
    )
