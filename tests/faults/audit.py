"""What every round checks: the file is sound, the indexes agree with the rows, and what was acknowledged is there."""

from collections import Counter
from pathlib import Path

from memwell.records import EVERYTHING
from memwell.storage import checks
from memwell.storage.sqlite import location
from memwell.storage.sqlite.connection import SqliteTransaction, inspecting

# What a store says, without the ids and times that differ from run to run.
_FACTS = {
    "memory": "SELECT content, title, tags, version, valid_to IS NULL, parent_id IS NULL FROM memories",
    "version": "SELECT content, version FROM versions",
    "original": "SELECT * FROM originals",
    "link": "SELECT relation FROM links WHERE relation IN ('supersedes', 'derived_from')",
    "alias": "SELECT 1 FROM aliases",
    "relationship": "SELECT 1 FROM relationships",
    "core memory": "SELECT content FROM core_memory",
    "vault file": "SELECT path, hash FROM vault_files",
    "key": "SELECT principal FROM api_keys",
    "model": "SELECT model FROM state WHERE model IS NOT NULL",
    "format": "SELECT * FROM pragma_user_version",
    "column": "SELECT name FROM pragma_table_info('versions')",
}


def audit(configured):
    """The facts in a store's file, which must be sound. One that was never set up has none."""
    path = location.locate(configured).path
    if not location.is_ours(path):
        return Counter()
    with inspecting(path) as connection:
        tx = SqliteTransaction(connection, EVERYTHING, 0)
        lines = [line for (found,) in tx.rows("PRAGMA integrity_check(1000000)") for line in found.splitlines()]
        # An interrupted reindex leaves the pages of the old indexes unused, until the next one.
        damage = [line for line in lines if line != "ok" and "***" not in line and "never used" not in line]
        assert not damage, damage
        assert not (orphans := tx.rows("PRAGMA foreign_key_check")), orphans
        assert not (wrong := checks.disagreements(tx, path)), wrong
        return Counter((kind, *row) for kind, sql in _FACTS.items() for row in tx.rows(sql))


def expect_same(found, wanted):
    assert found == wanted, f"lost: {list(wanted - found)[:5]}; unexpected: {list(found - wanted)[:5]}"


def expect_texts(address, acknowledged):
    """On either engine, the store is sound and each of these ids has its text."""
    if isinstance(address, Path):
        audit(address)
    with checks.inspect(address) as store:
        assert not (wrong := checks.disagreements(store.tx, address)), wrong
        held = dict(store.tx.rows("SELECT id, content FROM memories"))
    assert acknowledged, "nothing was acknowledged"
    assert not (lost := [id for id, text in acknowledged.items() if held.get(id) != text]), f"lost: {lost}"
