"""Errors of past sessions, each with what was done before it was gone."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from memwell.storage.engine import Transaction

_NEWEST = 50


class Setting(NamedTuple):
    """What else the failed command printed."""

    # Those of all its errors.
    signatures: list[str]
    # The tests that failed, if the fix is an edit.
    tests: list[str]
    # The names of the files that it pointed to, and that were then edited.
    mended: list[str]


class Pair(NamedTuple):
    signature: str
    # The key of the item in which the command succeeded.
    item: int
    error: str
    setting: Setting
    commands: list[str]
    files: list[str]
    said: str
    # Whether it may help in another project.
    is_portable: bool


def add(tx: Transaction, pair: Pair, quoted: Iterable[int]) -> None:
    """`quoted` are the keys of the items that it is made from."""
    key = tx.value(
        f"INSERT INTO fixes ({', '.join(Pair._fields)}) VALUES (:{', :'.join(Pair._fields)}) "
        "ON CONFLICT DO NOTHING RETURNING key",
        **pair._asdict(),
    )
    if key is not None:
        tx.run_many("INSERT INTO fix_quotes VALUES (:item, :fix)", ({"item": item, "fix": key} for item in set(quoted)))


def with_signature(
    tx: Transaction, signature: str, projects: tuple[int, ...], without_session: str
) -> list[tuple[Pair, int, bool]]:
    """Each with its session's key and whether it is from one of `projects`. Those come first, and then the newest."""
    rows = tx.rows(
        """
        SELECT f.item, f.error, f.setting, f.commands, f.files, f.said, f.is_portable, i.source,
            i.project IN (SELECT value FROM each(:projects)) AS is_here
        FROM fixes f CROSS JOIN items i ON i.key = f.item CROSS JOIN sources s ON s.key = i.source
        WHERE f.signature = :signature AND s.name != :without_session AND (is_here OR f.is_portable)
        ORDER BY is_here DESC, i.time DESC, f.key DESC LIMIT :limit
        """,
        signature=signature,
        projects=list(projects),
        without_session=without_session,
        limit=_NEWEST,
    )
    found = []
    for item, error, *lists, said, is_portable, source, is_here in rows:
        setting, commands, files = map(json.loads, lists)
        pair = Pair(signature, item, error, Setting(*setting), commands, files, said, bool(is_portable))
        found.append((pair, source, bool(is_here)))
    return found
