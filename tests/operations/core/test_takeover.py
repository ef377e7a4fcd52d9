"""Taking over a database of mcp-memory-graph."""

import base64
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import apsw
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from memwell import Memwell, StorageError
from memwell.operations.core import takeover
from memwell.records import EVERYTHING
from memwell.storage import migrations
from memwell.storage.opening import open_database
from memwell.storage.sqlite import foreign
from tests.support import memory_graph as old
from tests.support.server import Server


def take(source, address):
    with foreign.reading(source) as theirs, closing(open_database(located(address), lambda: 1)) as ours:
        return takeover.take(theirs, ours, lambda *_: None)


def located(address):
    return address if "://" in address else Path(address)


def everything(address):
    with closing(open_database(located(address), lambda: 1)) as database, database.read(EVERYTHING) as tx:
        return {table: sorted(map(repr, tx.rows(f"SELECT * FROM {table}"))) for table in migrations.all_tables()}


@pytest.fixture
def source(tmp_path):
    return tmp_path / "theirs.db"


@pytest.mark.parametrize(("version", "leave_in_log"), [(4, False), (14, True), (19, False)])
def test_every_row_comes_over_once_and_the_original_stays(source, address, version, leave_in_log):
    written = old.build(source, old.sample(), version, leave_in_log=leave_in_log)
    files = [source, source.with_name("theirs.db-wal")][: 1 + leave_in_log]
    before = [file.read_bytes() for file in files]

    first, held = take(source, address), everything(address)
    second = take(source, address)

    assert (first.imported.total(), first.problems) == (written, [])
    assert (second.skipped.total(), everything(address)) == (written, held)
    assert [file.read_bytes() for file in files] == before
    assert "public: 1" in first.notes[0]


def test_what_came_over_answers_as_before(source, address, memory, read, found):
    old.build(source, old.sample())
    take(source, address)

    assert found("orders", search_mode="keyword") == ["new"]
    assert found("orders", search_mode="keyword", as_of="2026-02-10") == ["old"]
    assert found("drain", search_mode="keyword") == ["part"]
    assert (read("new")["tags"], read("new")["created_at"]) == (["db"], "2026-03-01T08:00:00.000Z")
    assert read("kiln")["metadata"] == {"links": ["Glaze"]}
    odd = read("odd")
    assert (odd["access_level"], odd["scope"], odd["tags"]) == ("restricted", "project", [])
    assert odd["metadata"] == {"mcp_memory_graph": {"access_level": "secret", "scope": "galaxy"}}
    assert "The pool holds 20." in json.dumps(memory.versions("edited"))
    memory.restore("edited")
    assert read("edited")["content"] == "The pool holds 50 connections at most."
    assert "Answer briefly." in json.dumps(memory.call("core_memory_get", scope="project", namespace="shop"))
    graph = json.dumps(memory.call("memory_graph", entity="Books"))
    assert [word for word in ("Ledger", "Payments", "owns") if word not in graph] == []
    again = memory.ingest("Drain it twice.", source="docs/runbook.md", namespace="shop")
    assert (again["parent_id"], again["status"]) == ("runbook", "updated")
    memory.embed_waiting()
    assert found("which database holds purchases?")[0] == "new"


def test_a_second_import_adds_what_is_new_and_undoes_nothing(source, address, memory):
    old.build(source, old.sample())
    take(source, address)
    memory.call("memory_delete", id="new")
    memory.call("memory_update", id="runbook", content="Restart at will.")
    with closing(open_database(located(address), lambda: 1)) as database, database.write(EVERYTHING) as tx:
        tx.run("DELETE FROM webhook_targets")
    with closing(apsw.Connection(str(source))) as running:
        running.execute("INSERT INTO memories (id, content) VALUES ('late', 'Stored since')")
        running.execute("BEGIN IMMEDIATE; INSERT INTO memories (id, content) VALUES ('open', 'Not committed')")
        report = take(source, address)
    assert (report.imported, report.failed) == ({"memories": 1}, {})


def test_tables_without_rowid_and_half_a_character_stop_nothing(source, address, read):
    old.build(source, old.sample())
    with closing(apsw.Connection(str(source))) as connection:
        connection.execute("""
            DROP TABLE memory_entities;
            CREATE TABLE memory_entities (memory_id TEXT, entity_id TEXT, confidence REAL,
                PRIMARY KEY (memory_id, entity_id)) WITHOUT ROWID;
            INSERT INTO memory_entities VALUES ('new', 'team', 0.5), ('new', 'ledger', 0.9);
            DROP TABLE search_log;
            CREATE TABLE search_log (id INTEGER PRIMARY KEY AUTOINCREMENT, query TEXT, created_at TEXT);
            INSERT INTO search_log VALUES (7, 'zebra', datetime());
            UPDATE memories SET content = 'Cut ' || CAST(x'f09f' AS TEXT), metadata = '{"n": 1e999}' WHERE id = 'new';
        """)
    report = take(source, address)
    assert (report.imported["mentions"], report.imported["searches"], report.failed) == (2, 1, {})
    assert (read("new")["content"], read("new")["metadata"]) == ("Cut \ufffd", {"n": "Infinity"})


def test_nothing_is_made_in_a_folder_that_cannot_be_written(source, db_path, monkeypatch):
    written = old.build(source, old.sample())
    monkeypatch.setattr("os.access", lambda *_: False)
    assert take(source, str(db_path)).imported.total() == written
    assert list(source.parent.glob("theirs.db-*")) == []


def sign(row):
    """With the times as SQLite spells them, and an empty namespace, neither of which we keep."""
    row |= old.SIGNED | {"namespace": "", "agent_id": "", "created_at": old.MARCH, "signed_at": old.MARCH}
    names = ("agent_id", "content_hash", "created_at", "namespace", "scope", "signed_at", "valid_from")
    message = json.dumps({name: row[name] for name in names}, separators=(",", ":")).encode()
    return row | {
        "signature": base64.b64encode(Ed25519PrivateKey.from_private_bytes(bytes(range(32))).sign(message)).decode()
    }


@pytest.mark.parametrize("change", ["namespace = 'blog'", "created_at = 5", "scope = 'team'", "agent_id = 'x'"])
def test_signatures_verify_until_the_row_is_altered(db_path, change):
    rows = [old.memory("signed", old.REFUNDS, **old.SIGNED), sign(old.memory("respelt", old.REFUNDS))]
    old.build(db_path, {"memories": rows})

    def statuses():
        with Memwell(db_path) as memory:
            return [one["status"] for one in memory.call("memory_verify", trusted_pubkeys=[old.PUBLIC_KEY])["results"]]

    assert statuses() == ["verified"] * 2
    with closing(apsw.Connection(str(db_path.with_name("memory.memwell.db")))) as connection:
        connection.execute(f"UPDATE memories SET {change}")
    assert statuses() == ["tampered"] * 2


@pytest.mark.parametrize("version", [4, 19])
def test_a_vault_that_was_synced_is_not_read_in_twice(db_path, tmp_path, version):
    vault = tmp_path / "shop"
    vault.mkdir()
    (vault / "Kiln.md").write_text(old.NOTE)
    old.build(db_path, old.sample(vault), version)
    with Memwell(db_path) as memory:
        assert memory.call("vault_sync", vault_path=str(vault))["files_added"] == 0
        (vault / "Kiln.md").write_text("The kiln is cold.")
        memory.call("vault_sync", vault_path=str(vault))
        assert memory.get("kiln")["memory"]["content"] == "The kiln is cold."


def test_bad_rows_are_listed_and_the_rest_come_in(source, address, listed):
    rows = {
        "memories": [
            old.memory(None, "No id"),
            old.memory("empty", None),
            old.memory("orphan", "A chunk whose document is gone", parent_id="gone"),
            old.memory(
                "typed", b"Bytes \0\xff", version="many", importance_score=7, created_at="soon", tags="[1, null]"
            ),
            old.memory("retired", "Retired at some time", valid_to="yesterday", metadata='{"a": "\\ud800", "b": NaN}'),
        ],
        "memory_versions": [{"memory_id": "gone", "version": 1}, {"memory_id": "typed", "version": 1}],
        "api_keys": [{"id": "k", "token_hash": "x", "namespaces": "["}],
    }
    old.build(source, rows, 25)
    report = take(source, address)

    assert report.failed == {"memories": 2, "versions": 2, "API keys": 1}
    assert report.problems[0] == ("memories row 1", "it has no id")
    assert sorted(listed()) == ["orphan", "typed"]
    assert "version is 25" in report.notes[0]


def test_servers_that_start_together_fill_it_once_even_after_an_interruption(db_path):
    old.build(db_path, old.sample())

    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        takeover.on_first_start(db_path, lambda: 1, interrupt)
    assert not db_path.with_name("memory.memwell.db").exists()

    def start(_):
        with Server(db_path) as server:
            return server.call("memory_list")

    with ThreadPoolExecutor() as pool:
        results = list(pool.map(start, range(3)))
    assert [result["total"] for result in results] == [8] * 3
    assert sum("took over memories 8" in " ".join(result.get("warnings", ())) for result in results) == 1


def test_a_cut_file_is_named_and_no_empty_store_takes_its_place(db_path):
    old.build(db_path, {"memories": [old.memory(str(number), "word " * 200) for number in range(300)]})
    db_path.write_bytes(db_path.read_bytes()[:200_000])
    with pytest.raises(StorageError, match="damaged, and is not Memwell's"):
        Memwell(db_path)
    assert not db_path.with_name("memory.memwell.db").exists()
