"""Upgrading the store of the first release. Kills and disk faults at every point are in `tests/faults`."""

import json
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import apsw
import pytest

from memwell import Memwell
from memwell.agents.doctor.store import check_database_and_models
from memwell.errors import StorageError
from memwell.operations.runtime import Runtime
from memwell.records import EVERYTHING
from memwell.settings import SettingsSource
from memwell.storage import FORMAT_VERSION, checks, index, migrations
from memwell.storage.opening import open_database
from memwell.storage.sqlite import backups, snapshots
from memwell.storage.sqlite.quick_read import quick_read
from tests.cli.conftest import cli as cli
from tests.promises.formats import stored
from tests.support import first_format, postgres
from tests.support.agent import Client, problems
from tests.support.first_format import OldServer, Refused, located
from tests.support.server import ids, posix_only

both_engines = pytest.mark.parametrize("address", ["sqlite", "postgres"], indirect=True)

DIES_BEFORE_THE_COMMIT = """
import os, sys
from memwell import Memwell
from memwell.storage import migrations
migrations.leave_notice = lambda *_: os._exit(9)
Memwell(sys.argv[1])
"""
ON_A_FULL_DISK = """
import resource, sys
from memwell import cli
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
sys.exit(cli.run(["migrate", "--db", sys.argv[1]]))
"""


@pytest.fixture
def old(address):
    first_format.put_at(address)
    return located(address)


def run(script, address):
    return subprocess.run([sys.executable, "-c", script, str(address)], capture_output=True, text=True, check=False)


def rows_in(file):
    with closing(apsw.Connection(str(file))) as connection:
        tables = (table for table in migrations.tables_of(1) if table != "state")
        return {table: set(connection.execute(f"SELECT * FROM {table}")) for table in tables}


def rows_of_format_1(folder):
    (folder / "first.db").write_bytes(stored(1))
    return rows_in(folder / "first.db")


def upgrade_warnings(result):
    return [warning for warning in result.get("warnings", ()) if "Upgraded" in warning]


@both_engines
def test_the_copy_is_the_way_back_until_it_is_dropped(old, cli, tmp_path):
    output = cli("migrate", "--db", old).out
    assert "from format 1 to 2" in output
    assert (".format-1-" if isinstance(old, Path) else "memwell_format1_") in output
    assert "Upgraded" not in cli("migrate", "--db", old, "--save-copy", "back.db").out

    assert checks.format_at(Path("back.db")) == 1
    assert rows_in("back.db") == rows_of_format_1(tmp_path)
    assert cli("migrate", "--db", old, "--save-copy", "back.db").failed_with("exists already")
    assert (
        "copy from before the upgrade" in next(check_database_and_models(SettingsSource(db_path=str(old)).current()))[2]
    )
    assert cli("migrate", "--db", old, "--drop-copy", "--json").json["copies"] == []
    assert cli("migrate", "--db", old, "--save-copy", "again.db").failed_with("No copy")


@both_engines
def test_of_many_that_start_at_once_one_upgrades_and_one_tells(old, cli):
    with ThreadPoolExecutor(6) as pool:
        databases = list(pool.map(lambda _: open_database(old, lambda: 0), range(6)))
    for database in databases:
        database.close()

    assert sorted(database.format_found for database in databases) == [1] + [FORMAT_VERSION] * 5
    with Memwell(old) as one, Memwell(old) as other:
        for memory in one, other:
            memory.embed_waiting()
        assert len([text for memory in (one, other, one, other) for text in upgrade_warnings(memory.list())]) == 1
    assert len(cli("migrate", "--db", old, "--json").json["copies"]) == 1


def test_an_upgrade_in_the_background_leaves_the_telling_to_the_next_process(old):
    with closing(Runtime(SettingsSource(db_path=str(old)), is_unattended=True)) as worker:
        assert upgrade_warnings(worker.call("memory_list", {})) == []

    with Memwell(old) as memory:
        memory.embed_waiting()
        assert len(upgrade_warnings(memory.list()) + upgrade_warnings(memory.list())) == 1


@both_engines
def test_a_kill_leaves_the_old_store_and_no_pile_of_copies(old, cli, tmp_path):
    for _ in range(2):
        assert run(DIES_BEFORE_THE_COMMIT, old).returncode == 9
        assert checks.format_at(old) == 1

    assert len(cli("migrate", "--db", old, "--json", "--save-copy", "back.db").json["copies"]) == 1
    assert rows_in("back.db") == rows_of_format_1(tmp_path)


def test_the_copy_of_another_state_is_never_replaced(old, db_path):
    open_database(old, lambda: 0).close()
    db_path.write_bytes(stored(1))
    with closing(OldServer(old)) as server, server.write() as tx:
        tx.run("DELETE FROM core_memory")

    open_database(old, lambda: 0).close()

    assert [bool(rows_in(copy)["core_memory"]) for copy in snapshots.from_before_upgrades(old)] == [True, False]


@posix_only
def test_a_full_disk_leaves_the_old_store_and_says_what_to_do(old):
    done = run(ON_A_FULL_DISK, old)

    assert done.returncode == 1
    assert "could not be upgraded" in done.stderr
    assert "room on the disk" in done.stderr
    assert old.read_bytes() == stored(1)
    assert [*old.parent.glob("*format*"), *old.parent.glob("*partial*")] == []


@pytest.fixture
def schema_files(tmp_path, monkeypatch):
    monkeypatch.setattr(migrations, "_FOLDER", shutil.copytree(migrations._FOLDER, tmp_path / "schema"))
    return migrations._FOLDER


@both_engines
def test_a_migration_that_fails_changes_nothing(old, schema_files):
    (schema_files / "0002_zz.sql").write_text("DELETE FROM core_memory; DELETE FROM nowhere;")
    with pytest.raises(StorageError, match=r"could not be upgraded.*memwell migrate.*nowhere"):
        open_database(old, lambda: 0)

    with closing(OldServer(old)) as server, server.write() as tx:
        assert tx.value("SELECT count(*) FROM core_memory")


@both_engines
@pytest.mark.parametrize("change", ["added", "altered", "asked"])
def test_the_derived_tables_follow_their_file(old, schema_files, change):
    script = (schema_files / "indexes_1.sql").read_text() + "CREATE TABLE extra (memory $key);\n"
    if change == "altered":
        script = script.replace("has_entry BOOLEAN NOT NULL", "has_entry BOOLEAN NOT NULL, since BIGINT")
    if change == "asked":
        (schema_files / "0002_zz.sql").write_text("-- Rebuilds the indexes.\n")
    (schema_files / "indexes.sql").write_text(script)
    with closing(OldServer(old)) as server, server.write() as tx:
        waiting, total = index.count_waiting(tx), tx.value("SELECT count(*) FROM memories")

    with closing(open_database(old, lambda: 0)) as database, database.read(EVERYTHING) as tx:
        assert tx.rows("SELECT * FROM extra") == []
        assert index.count_waiting(tx) == (total if migrations.derived_additions({}, 1) is None else waiting)
        assert change == "added" or tx.value("SELECT count(*) FROM waiting WHERE NOT has_entry") == total
        assert checks.disagreements(tx, old) == {}


@both_engines
def test_an_old_server_keeps_its_last_write_and_is_refused_the_next(old, cli):
    starting = threading.Thread(target=lambda: open_database(old, lambda: 0).close())
    with closing(OldServer(old)) as server:
        with server.write() as tx:
            tx.run("UPDATE core_memory SET content = 'The last word'")
            starting.start()
            starting.join(0.3)
            assert starting.is_alive()
        starting.join()
        with pytest.raises(Refused), server.write():
            pass

    cli("migrate", "--db", old, "--save-copy", "back.db")
    assert {row[-1] for row in rows_in("back.db")["core_memory"]} == {"The last word"}
    with Memwell(old) as memory:
        assert memory.call("core_memory_get")["content"] == "The last word"


@both_engines
def test_an_open_store_stops_when_an_older_release_puts_its_format_back(address, memory):
    if "://" in address:
        postgres.sql(address, "UPDATE memwell SET format = 1")
    else:
        with closing(apsw.Connection(address)) as connection:
            connection.pragma("user_version", 1)

    with pytest.raises(StorageError, match=r"put back to format 1.*Restart"):
        memory.store("Invoices go out on Fridays")


@both_engines
def test_looking_and_trying_upgrade_nothing(old, cli, tmp_path):
    file = tmp_path / "more.json"
    file.write_text(json.dumps([{"id": "edited", "content": "Known"}, {"id": "fresh", "content": "Lunch is at noon"}]))

    tried = cli("import", file, "--dry-run", "--json", "--db", old)
    finding = next(check_database_and_models(SettingsSource(db_path=str(old)).current()))
    cli("add", "Something to copy", "--db", "source.db")

    assert (tried.json["imported"], tried.json["skipped"], tried.err) == ({"memories": 1}, {"memories": 1}, "")
    assert "memwell migrate" in finding[3]
    assert cli("copy", "--db", "source.db", "--to", old).failed_with("older Memwell")
    assert checks.format_at(old) == 1
    assert not list(tmp_path.glob("*format*"))


def test_a_backup_stays_in_its_format_and_is_upgraded_when_restored(old, cli):
    cli("backup", "--out", "before.db")
    assert checks.format_at(old) == checks.format_at(Path("before.db")) == 1
    before = Path("before.db").read_bytes()

    with Memwell(old) as running:
        running.delete("edited")
        backups.restore(old, Path("before.db"), lambda: 0)
        assert "edited" in ids(running.search("pool", search_mode="keyword"))

    assert Path("before.db").read_bytes() == before
    assert len(snapshots.from_before_upgrades(old)) == 1


def test_hooks_recall_from_a_store_that_is_not_upgraded_yet(old, home, monkeypatch):
    monkeypatch.setenv("MCP_MEMORY_DB_PATH", str(old))

    def recalled():
        client = Client(home, installed=True)
        return client.start(), client.prompt("How many connections does the pool hold?"), client.fail("pool is full")

    before = recalled()

    assert "<memwell-recall>" in before[0]
    assert (problems(home), checks.format_at(old)) == ([], 1)
    with quick_read(old, EVERYTHING, 0) as tx:
        assert tx.rows("SELECT notice, (SELECT count(*) FROM taken_over) FROM state") == [(None, 0)]
    open_database(old, lambda: 0).close()
    assert recalled() == before


def test_terms_of_the_first_format_are_folded_anew_and_keep_their_vectors(db_path):
    first_format.put_at(db_path)
    with closing(apsw.Connection(str(db_path))) as connection:
        key, shelf, terms, vectors = connection.execute(
            "SELECT memory, shelf, terms, vectors FROM entries JOIN memories ON key = memory"
            " WHERE valid_to IS NULL AND expires_at IS NULL AND scope <> 'user' AND vectors IS NOT NULL"
        ).fetchall()[0]
        connection.execute("UPDATE memories SET title = 'Łódź' WHERE key = ?", (key,))
        connection.execute("UPDATE entries SET terms = ? WHERE memory = ?", (f"{terms} łodz ", key))
        connection.execute("INSERT INTO postings VALUES ('łodz', ?, ?, 1, 1)", (shelf, key))
    with Memwell(db_path) as memory:
        assert [hit["title"] for hit in memory.search("Łódź", search_mode="keyword")["results"]] == ["Łódź"]
    with closing(apsw.Connection(str(db_path))) as connection:
        assert connection.execute("SELECT vectors FROM entries WHERE memory = ?", (key,)).get == vectors
        assert connection.execute("SELECT count(*) FROM postings WHERE term = 'łodz'").get == 0
