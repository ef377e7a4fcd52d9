"""One file, used by several processes and threads."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

import apsw
import pytest

from memwell import Memwell
from memwell.errors import StorageError
from memwell.storage import changes
from memwell.storage.sqlite import backups, connection, database
from tests.support.models import model_folder
from tests.support.server import PATIENCE, Server, ids, posix_only, run_python

WRITER = """
import sys
from memwell import Memwell
path, name, count = sys.argv[1:]
print("ready", flush=True)
input()
with Memwell(path) as memory:
    for number in range(int(count)):
        print(memory.store(f"Writer {name} noted fact {number}")["memory"]["id"], flush=True)
"""


@contextmanager
def writers(path, how_many, facts):
    """Processes that all open the file at the same moment, and print the id of each fact once it is stored."""
    with ExitStack() as stack:
        started = []
        for name in range(how_many):
            command = [sys.executable, "-c", WRITER, str(path), str(name), str(facts)]
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")
            started.append(stack.enter_context(process))
            stack.callback(process.kill)
        for process in started:
            assert process.stdout.readline() == "ready\n"
        for process in started:
            print(file=process.stdin, flush=True)
        yield started


def all_ids(memory):
    return {record["id"] for record in memory.call("memory_export", limit=10_000)["memories"]}


def integrity_check(path):
    with closing(apsw.Connection(str(path))) as raw:
        return raw.pragma("integrity_check")


def test_processes_that_create_one_file_at_once_and_write_during_backups_lose_nothing(tmp_path):
    path = tmp_path / "new" / "folder" / "memory.db"
    with writers(path, 4, facts=25) as processes:
        stored = [process.stdout.readline().strip() for process in processes]
        snapshots = [backups.back_up(path, now, keep=0) for now in range(3)]
        stored += [line for process in processes for line in process.stdout.read().split()]
        assert [process.wait(PATIENCE) for process in processes] == [0] * 4

    with Memwell(path) as memory:
        assert len(stored) == 100
        assert all_ids(memory) == set(stored)
    assert {integrity_check(file) for file in (path, *snapshots)} == {"ok"}


def test_a_new_file_opened_many_times_at_once_is_set_up_once(tmp_path):
    def count(path):
        with Memwell(path) as memory:
            return memory.stats()["total_memories"]

    with ThreadPoolExecutor(6) as pool:
        for attempt in range(10):
            assert list(pool.map(count, [tmp_path / f"{attempt}.db"] * 6)) == [0] * 6


@posix_only
def test_what_was_called_stored_survives_a_kill(db_path):
    with writers(db_path, 1, facts=1_000_000) as (process,):
        stored = [process.stdout.readline().strip() for _ in range(30)]
        process.kill()
        stored += process.stdout.read().split()

    with Memwell(db_path) as memory:
        assert all_ids(memory) >= set(stored)
        assert memory.stats()["waiting_for_embedding"] == 0
    assert integrity_check(db_path) == "ok"


def test_a_crash_before_the_file_has_its_log_does_not_lock_it_for_good(db_path):
    with Memwell(db_path) as memory:
        note = memory.store("Invoices go out on Fridays")["memory"]["id"]
    crash = """
import apsw, os, sys
raw = apsw.Connection(sys.argv[1])
raw.execute("PRAGMA journal_mode = DELETE; PRAGMA cache_size = 1; BEGIN").fetchall()
raw.execute("UPDATE memories SET content = hex(zeroblob(500000))")
os._exit(0)
"""
    run_python(crash, db_path)
    assert db_path.with_name("memory.db-journal").exists()

    with Memwell(db_path) as memory:
        assert memory.get(note)["memory"]["content"] == "Invoices go out on Fridays"


def test_a_running_server_sees_the_stores_edits_and_deletes_of_another_process(db_path, memory, remember, monkeypatch):
    def best(query):
        return server.find(query, search_mode="vector")[0]

    model_folder()
    remember("Buttons have rounded corners")
    with Server(db_path) as server:
        assert len(server.find("buttons")) == 1

        note = remember("We chose PostgreSQL over MongoDB")
        assert best("which database?") == note

        memory.update(note, content="The office dog is a beagle")
        assert best("which pet?") == note
        assert server.find("PostgreSQL", search_mode="keyword") == []

        memory.delete(note)
        assert note not in server.find("office dog")

        theirs = server.store("Lunch is pizza on Thursdays")
        assert ids(memory.search("what do we eat?", search_mode="vector"))[0] == theirs

        monkeypatch.setattr(changes, "KEPT", 2)
        monkeypatch.setattr(changes, "_TRIM_EVERY", 1)
        trimmed_away = remember("The staging cluster runs in Frankfurt")
        memory.delete(theirs)
        for number in range(4):
            remember(f"Filler {number}")
        with closing(apsw.Connection(str(db_path))) as raw:
            assert raw.execute("SELECT count(*) FROM changes").get == 2
        assert best("in which German city are the test servers?") == trimmed_away
        assert theirs not in server.find("pizza")


def test_an_open_store_follows_restores_even_when_the_clock_stands_still(db_path, memory, remember):
    note = remember("We chose PostgreSQL over MongoDB")
    snapshot = backups.back_up(db_path, now=1, keep=0)
    for attempt in range(2):
        memory.delete(note)
        assert ids(memory.search("database", search_mode="vector")) == []

        kept = backups.restore(db_path, snapshot, lambda: 2)

        assert ids(memory.search("database", search_mode="vector")) == [note], attempt
        kept.unlink()


def test_opening_and_reading_never_wait_for_the_write_lock(db_path, memory, remember, monkeypatch):
    note = remember("Invoices go out on Fridays")
    waits = []
    for module in connection, database:
        monkeypatch.setattr(module, "wait_for_lock", lambda attempts: waits.append(attempts) or False)

    with closing(apsw.Connection(str(db_path))) as other:
        other.execute("BEGIN IMMEDIATE; UPDATE memories SET content = 'not committed'")
        reader = Memwell(db_path)
        for _ in range(2):
            assert ids(reader.search("when do we bill?")) == [note]
            assert "Fridays" in json.dumps([reader.get(note), reader.list()])
        assert waits == []
        with pytest.raises(StorageError, match="locked by another process"):
            reader.store("This has to wait")
    reader.close()

    assert memory.get(note)["memory"]["access_count"] == 4


@posix_only
def test_nothing_is_called_stored_once_the_file_is_deleted(db_path, memory, remember):
    remember("Invoices go out on Fridays")

    db_path.unlink()

    with pytest.raises(StorageError, match="deleted, moved or replaced"):
        remember("This would vanish with the process")
