"""Files that Memwell must not write to, and places where it cannot."""

import json
import shutil
import stat
from contextlib import closing

import apsw
import pytest

from memwell import Memwell
from memwell.errors import StorageError
from memwell.storage.sqlite import backups, schema
from tests.support.server import ids, posix_only, run_python

PREDECESSOR = """
    CREATE TABLE memories (id TEXT PRIMARY KEY, content TEXT);
    CREATE VIRTUAL TABLE memories_fts USING fts5(content);
    CREATE TABLE memory_versions (id TEXT);
    CREATE TABLE schema_meta (key TEXT, value TEXT);
    INSERT INTO schema_meta VALUES ('schema_version', '19');
    INSERT INTO memories VALUES ('1', 'An old memory');
    PRAGMA writable_schema = ON;
    INSERT INTO sqlite_schema VALUES
        ('table', 'memories_vec', 'memories_vec', 0, 'CREATE VIRTUAL TABLE memories_vec USING vec0(v float[384])');
"""


def execute(path, sql, *, leave_in_log=False):
    with closing(apsw.Connection(str(path))) as raw:
        raw.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, int(leave_in_log))
        raw.pragma("journal_mode", "WAL")
        return raw.execute(sql).fetchall()


def contents(path):
    log = path.with_name(f"{path.name}-wal")
    return path.read_bytes(), log.read_bytes() if log.exists() else b""


def fill(path):
    with Memwell(path) as memory:
        memory.store("Invoices go out on Fridays")


def overwrite(path, offset, size):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(b"\xa5" * size)


def text_file(path):
    path.write_text("my notes\n", encoding="utf-8")


def other_program(path):
    execute(path, "CREATE TABLE memories (text)", leave_in_log=True)


def marked_but_empty(path):
    execute(path, "PRAGMA user_version = 1")


def newer(path):
    fill(path)
    execute(path, f"PRAGMA user_version = {schema.FORMAT_VERSION + 1}", leave_in_log=True)


def broken_header(path):
    fill(path)
    overwrite(path, 0, 100)


def broken_schema(path):
    fill(path)
    overwrite(path, 100, 2000)


def cut_short(path):
    fill(path)
    path.write_bytes(path.read_bytes()[:10_000])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (text_file, "not an SQLite database"),
        (other_program, "belongs to another program"),
        (marked_but_empty, "belongs to another program"),
        (newer, "newer Memwell"),
        (broken_header, "header is damaged"),
        (broken_schema, "is damaged"),
        (cut_short, "is damaged"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_by_cause_and_left_as_it_is(db_path, make, cause):
    make(db_path)
    before = contents(db_path)

    with pytest.raises(StorageError, match=cause) as raised:
        Memwell(db_path)

    assert db_path.name in str(raised.value)
    assert contents(db_path) == before


@pytest.mark.parametrize("table", ["memories", "postings", "entries", "signs"])
def test_a_damaged_table_fails_the_search_instead_of_emptying_it(db_path, table):
    fill(db_path)
    ((page, size),) = execute(
        db_path, f"SELECT rootpage, page_size FROM sqlite_schema, pragma_page_size WHERE name = '{table}'"
    )
    overwrite(db_path, (page - 1) * size, size)

    with Memwell(db_path) as memory, pytest.raises(StorageError, match=r"is damaged.*memwell reindex"):
        memory.search("invoices")


def test_an_open_store_stops_when_a_newer_memwell_upgrades_the_file(db_path, remember):
    execute(db_path, f"PRAGMA user_version = {schema.FORMAT_VERSION + 1}")

    with pytest.raises(StorageError, match="newer Memwell"):
        remember("In a format that is gone")

    assert execute(db_path, "SELECT count(*) FROM memories") == [(0,)]


@pytest.mark.parametrize("leave_in_log", [False, True])
def test_the_file_of_mcp_memory_graph_is_left_alone_and_ours_goes_beside_it(db_path, leave_in_log):
    execute(db_path, PREDECESSOR, leave_in_log=leave_in_log)
    before = contents(db_path)

    with Memwell(db_path) as memory:
        stored = memory.store("Invoices go out on Fridays")

    assert "mcp-memory-graph" in stored["warnings"][0]
    assert contents(db_path) == before
    assert db_path.with_name("memory.memwell.db").exists()
    db_path.unlink()
    with Memwell(db_path) as memory:
        assert ids(memory.search("invoices")) == [stored["memory"]["id"], "1"]
    assert not db_path.exists()


def test_another_products_file_under_our_second_name_is_refused(db_path):
    execute(db_path, PREDECESSOR)
    second = shutil.copy(db_path, db_path.with_name("memory.memwell.db"))

    with pytest.raises(StorageError, match="belongs to another program"):
        Memwell(db_path)

    assert second.read_bytes() == db_path.read_bytes()


def test_a_restore_takes_no_damaged_backup_and_replaces_no_other_products_file(db_path, tmp_path):
    fill(db_path)
    snapshot = backups.back_up(db_path, now=1, keep=0)
    theirs = tmp_path / "theirs.db"
    execute(theirs, PREDECESSOR)
    before = contents(db_path), contents(theirs)

    with pytest.raises(StorageError, match="belongs to another program"):
        backups.restore(theirs, snapshot, lambda: 2)
    overwrite(snapshot, snapshot.stat().st_size - 4096, 4096)
    with pytest.raises(StorageError, match="is damaged"):
        backups.restore(db_path, snapshot, lambda: 2)

    assert (contents(db_path), contents(theirs)) == before


def test_an_empty_file_becomes_a_store(db_path):
    db_path.touch()

    with Memwell(db_path) as memory:
        assert memory.store("Invoices go out on Fridays")["stored"]


@posix_only
def test_only_the_owner_may_read_a_new_store(tmp_path):
    folder = tmp_path / "new"
    with Memwell(folder / "memory.db"):
        assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (folder, *folder.iterdir())} == {0}


@pytest.mark.parametrize(
    ("name", "cause"),
    [("file/memory.db", "cannot be created"), ("folder", "is a folder"), ("x" * 300, "cannot be")],
    ids=["under a file", "a folder", "too long"],
)
def test_a_path_that_cannot_hold_a_database_is_refused(tmp_path, name, cause):
    (tmp_path / "file").touch()
    (tmp_path / "folder").mkdir()

    with pytest.raises(StorageError, match=cause):
        Memwell(tmp_path / name)


@posix_only
def test_folders_and_files_without_permission_name_the_cause():
    script = """
import json, os, pathlib, tempfile
from memwell import Memwell
from memwell.errors import StorageError

def write(path):
    try:
        with Memwell(path) as memory:
            memory.store(f"Written to {path}")
    except StorageError as error:
        return str(error)

# Every module is loaded while the installation can still be read.
write("first.db")
store = pathlib.Path("first.db").read_bytes()
# Some are needed only once a new note has neighbours.
write("./first.db")
if os.getuid() == 0:
    # Permissions do not bind root.
    os.seteuid(65534)
with tempfile.TemporaryDirectory() as name:
    os.chdir(name)
    os.environ["HOME"] = name
    for folder in map(pathlib.Path, ("read-only", "closed", "open")):
        folder.mkdir()
        (folder / "old.db").write_bytes(store)
    os.chmod("read-only", 0o500)
    os.chmod("closed", 0)
    os.chmod("open/old.db", 0o400)
    paths = "read-only/new.db", "read-only/old.db", "open/old.db", "closed/old.db"
    print(json.dumps(list(map(write, paths))))
"""
    done = run_python(script)

    assert done.returncode == 0, done.stderr
    *read_only, closed = json.loads(done.stdout)
    assert ["read-only" in message.replace("read-only/", "") for message in read_only] == [True] * 3, read_only
    assert "Permission denied" in closed


def test_a_full_disk_fails_the_store_whole_and_reading_goes_on(db_path, monkeypatch):
    fill(db_path)
    monkeypatch.setattr(apsw, "connection_hooks", [lambda raw: raw.pragma("max_page_count", 1)])

    with Memwell(db_path) as memory:
        with pytest.raises(StorageError, match="disk is full"):
            memory.store(" ".join(f"word{number}" for number in range(3000)))

        assert memory.stats()["total_memories"] == 1
        assert len(memory.search("invoices")["results"]) == 1
        assert memory.search("word7", search_mode="keyword")["results"] == []


@posix_only
def test_storing_works_again_once_the_disk_has_room(db_path):
    script = """
import resource, sys
from memwell import Memwell
from memwell.errors import StorageError
with Memwell(sys.argv[1]) as memory:
    memory.store("Stored before")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, limits[1]))
    try:
        memory.store("Refused")
    except StorageError as error:
        print(error)
    resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    memory.store("Stored after")
"""
    done = run_python(script, db_path)

    assert done.returncode == 0, done.stderr
    assert "disk is neither full" in done.stdout
    assert execute(db_path, "SELECT content FROM memories ORDER BY key") == [("Stored before",), ("Stored after",)]
