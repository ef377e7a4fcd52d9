from contextlib import closing
from pathlib import Path

import apsw
import pytest

POSTGRES = "We chose PostgreSQL over MongoDB because orders need transactions."
QUESTION = "which database did we pick?"


def damage(path, table):
    """Overwrite the table's first page, as a failing disk might."""
    with closing(apsw.Connection(str(path))) as connection:
        page = connection.execute("SELECT rootpage FROM sqlite_schema WHERE name = ?", (table,)).get
        size = connection.pragma("page_size")
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)


def integrity(path):
    with closing(apsw.Connection(str(path))) as connection:
        return connection.pragma("integrity_check")


@pytest.fixture
def back_up(cli):
    return lambda *arguments: Path(cli("backup", "--json", *arguments).json["path"])


@pytest.mark.parametrize("table", ["signs", "entries", "postings", "term_counts", "shelves", "waiting"])
def test_reindex_cures_a_damaged_index(cli, add, found, db_path, table):
    id = add(POSTGRES)
    damage(db_path, table)
    assert cli("search", "MongoDB").failed_with("memwell reindex")
    assert cli("reindex") == (0, "Reindexed 1 memory.\n", "")
    assert found(QUESTION, "--mode", "vector") == found("MongoDB", "--mode", "keyword") == [id]
    assert integrity(db_path) == "ok"


def test_reindex_without_the_model_leaves_keyword_search_working(cli, add, found, no_model):
    id = add(POSTGRES)
    assert cli("reindex").failed_with("keyword search works")
    assert found("MongoDB") == [id]


def test_reindex_with_the_wrong_model_keeps_the_vectors(cli, add, tmp_path, monkeypatch):
    add(POSTGRES)
    monkeypatch.setenv("MCP_MEMORY_MODEL", str(tmp_path))
    assert cli("reindex").failed_with("was embedded with")
    assert cli("stats", "--json").json["waiting_for_embedding"] == 0


def test_only_backups_with_a_default_name_are_pruned(add, back_up, db_path, monkeypatch):
    monkeypatch.setenv("MCP_MEMORY_MAX_BACKUPS", "2")
    add(POSTGRES)
    named = back_up("--out", f"{db_path}.backup-0-mine")
    made = [back_up() for _ in range(4)]
    assert set(db_path.parent.glob("*.backup-*")) == {named, *made[2:]}


def test_there_is_no_backup_of_nothing(cli):
    assert cli("backup").failed_with("nothing to back up")


def test_a_running_instance_carries_on_with_the_restored_state(cli, back_up, memory, remember):
    old = remember(POSTGRES)
    snapshot = back_up()
    new = remember("Our database is MySQL now.")
    assert memory.search(QUESTION)["total"] == 2
    kept = cli("restore", snapshot, "--json").json["kept"]
    assert [hit["id"] for hit in memory.search(QUESTION)["results"]] == [old]
    assert cli("show", remember("Invoices go out on Fridays.")).code == 0
    assert cli("show", new, "--db", kept).code == 0


@pytest.mark.parametrize("intact_bytes", [0, 100])
def test_restore_replaces_a_destroyed_file_and_keeps_it(cli, add, back_up, found, db_path, intact_bytes):
    id = add(POSTGRES)
    snapshot = back_up()
    wreck = db_path.read_bytes()[:intact_bytes] + b"\xff" * 20_000
    db_path.write_bytes(wreck)
    assert cli("list").failed_with("memwell restore")
    assert Path(cli("restore", snapshot, "--json").json["kept"]).read_bytes() == wreck
    assert found(QUESTION) == [id]


def test_restore_refuses_a_damaged_backup(cli, add, back_up, found):
    id = add(POSTGRES)
    snapshot = back_up()
    damage(snapshot, "memories")
    assert cli("restore", snapshot).failed_with("damaged")
    assert found(QUESTION) == [id]


def test_restore_leaves_another_programs_database_alone(cli, add, back_up, home):
    add(POSTGRES)
    foreign = home / "shop.db"
    with closing(apsw.Connection(str(foreign))) as connection:
        connection.execute("CREATE TABLE orders (id)")
    before = foreign.read_bytes()
    assert cli("restore", back_up(), "--db", foreign).failed_with("another program")
    assert foreign.read_bytes() == before


def test_migrate_can_be_repeated(cli):
    assert cli("migrate").out.startswith("Created")
    assert "up to date" in cli("migrate").out
