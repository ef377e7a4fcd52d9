"""Taking in a database of vector-memory-mcp."""

import json
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from memwell import Memwell
from memwell.importers import vector_memory
from memwell.importers.rows import Report
from memwell.storage.copying import copy
from memwell.storage.opening import open_database
from memwell.storage.sqlite import foreign
from tests.support.vector_sample import differences, unpack


@pytest.fixture
def original(tmp_path):
    return unpack(tmp_path / "project")


def opened(address):
    place = address if str(address).startswith("postgres") else Path(address)
    return closing(open_database(place, lambda: int(1000 * time.time())))


def take(original, address, progress=lambda *_: None):
    report = Report("vector-memory-mcp")
    with foreign.reading(original) as source, opened(address) as target:
        vector_memory.take(source, target, report, progress)
    return report


def alter(original, sql, *parameters):
    with closing(sqlite3.connect(original)) as connection, connection:
        return connection.execute(sql, parameters).fetchall()


def test_everything_comes_over_once_even_after_an_interruption(original, address, memory):
    alter(original, "UPDATE sqlite_sequence SET seq = 40 WHERE name = 'memory_metadata'")
    saved = json.dumps({"1": ["old"], "16": ["scratch"]})
    alter(original, "INSERT INTO tag_snapshots VALUES (1, 'abc', '', 2, ?, '2026-01-01T00:00:00+00:00')", saved)

    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        take(original, address, interrupt)
    assert take(original, address).imported == {"tags": 45, "snapshots": 1}
    again = take(original, address)
    assert (again.imported, again.skipped, again.failed) == ({}, {"memories": 30, "tags": 45, "snapshots": 1}, {})
    assert differences(memory.call) == {}
    frequencies = dict(alter(original, "SELECT tag, frequency FROM canonical_tags"))
    assert memory.call("get_tag_frequencies")["frequencies"] == frequencies
    stored = memory.call("store_memory", content="New", tags=["migrations"])
    assert (stored["memory_id"], stored["tags"]) == (41, ["migration"])
    assert memory.call("snapshot_restore", snapshot_id="abc")["restored_count"] == 2
    assert memory.call("get_by_memory_id", memory_id=1)["memory"]["tags"] == ["old"]
    memory.call("delete_by_memory_id", memory_id=2)
    assert take(original, address).imported == {}
    assert "idempotency" not in memory.call("get_canonical_tags")["tags"]


def test_a_copy_keeps_ids_tags_and_snapshots(original, address, tmp_path):
    with Memwell(original) as memory:
        memory.call("delete_by_memory_id", memory_id=memory.call("store_memory", content="Gone")["memory_id"])
        snapshot, tags = memory.call("snapshot_create")["snapshot_id"], memory.call("get_tag_frequencies")
    with opened(original) as source, opened(address) as target:
        copy(source, target, lambda *_: None)
    with Memwell(address) as memory:
        assert differences(memory.call) == {}
        assert memory.call("get_tag_frequencies") == tags
        assert memory.call("snapshot_restore", snapshot_id=snapshot)["restored_count"] == 30
        assert memory.call("store_memory", content="New")["memory_id"] == 33


def test_bad_rows_are_listed_and_the_rest_of_an_older_file_joins_a_store_in_use(original, db_path, memory, remember):
    remember("Here first")
    for sql in (
        "DROP TABLE tag_snapshots",
        "ALTER TABLE canonical_tags DROP COLUMN frequency",
        "UPDATE memory_metadata SET tags = 'a,b' WHERE id = 3",
        "UPDATE memory_metadata SET created_at = 'soon' WHERE id = 4",
    ):
        alter(original, sql)
    report = take(original, db_path)
    assert (report.imported, report.failed) == ({"memories": 28, "tags": 45}, {"memories": 2})
    assert [problem.place for problem in report.problems] == ["memory_metadata row 3", "memory_metadata row 4"]
    assert report.notes == ["Memories with a new integer id, since theirs was taken: 1."]
    assert "2" not in differences(memory.call)
    assert memory.call("get_by_memory_id", memory_id=1)["memory"]["content"] == "Here first"
