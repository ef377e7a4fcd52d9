import re
import subprocess
import sys
from contextlib import contextmanager

from memwell.operations.tools.consolidate import nightly

HOLDER = """
import sys, apsw
connection = apsw.Connection(sys.argv[1])
connection.execute(sys.argv[2]).fetchall()
print(flush=True)
sys.stdin.read()
"""


@contextmanager
def held_open(db_path, sql):
    """Another process, which keeps the write-ahead log in being."""
    command = [sys.executable, "-c", HOLDER, db_path, sql]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield


def test_erasing_leaves_no_trace_in_a_busy_store(memory, remember, load, db_path, on_disk):
    def filler(start):
        load([{"content": f"Shelf {n} holds crate q{n}x and z{n}y"} for n in range(start, start + 150)])

    filler(0)
    with held_open(db_path, "SELECT count(*) FROM memories"):
        id = remember(
            "The ZqalphaService word is zqbravo, see [[zqcharlie]]",
            title="zqdelta",
            tags=["zqecho"],
            metadata={"note": "zqfoxtrot"},
            document_type="lesson",
            importance_score=1,
        )
        memory.call("memory_extract_entities", memory_id=id, entities=[{"name": "Zqgolf", "type": "person"}])
        filler(150)
        assert memory._runtime.run(nightly, {})["lessons_promoted"] == 1
        memory.update(id, content="Now it is zqhotel. " * 300, title="zqindia")
        memory.call("memory_condense", memories=[{"id": id, "summary": "In short, zqjuliet"}])
        for query in "zqbravo", "what of zqfoxtrot on mars", "zqhotel", "penguin migration":
            memory.search(query, namespace="elsewhere")
        assert b"zqbravo" in on_disk()

        result = memory.forget(id, hard=True)
        assert (result["export"]["content"], len(result["versions"])) == ("In short, zqjuliet", 2)
        assert (result["recoverable"], result.get("warnings")) == (False, None)
        left = on_disk()
    assert re.findall(rb"zq(?:alpha|bravo|charli|delta|echo|foxtrot|golf|hotel|india|juliet)", left) == []
    assert b"penguin migration" in left
    assert memory.call("core_memory_get")["content"] == ""
    assert memory.stats()["total_memories"] == 300


def test_a_reader_that_holds_the_old_pages_is_reported(memory, remember, db_path, on_disk, monkeypatch):
    monkeypatch.setattr("memwell.storage.sqlite.database._READERS_MILLISECONDS", 10)
    id = remember("The word is zqbravo")
    with held_open(db_path, "BEGIN; SELECT count(*) FROM memories"):
        assert "memwell consolidate" in memory.forget(id, hard=True)["warnings"][0]
    memory._runtime.run(nightly, {})
    assert b"zqbravo" not in on_disk()


def test_a_logged_query_that_quotes_the_text_goes_though_its_words_are_common(memory, remember, on_disk):
    id = remember("Alice leaves the company")
    remember("The company rakes leaves for Alice")
    memory.search("why alice leaves the company tomorrow", namespace="elsewhere")
    memory.forget(id, hard=True)
    assert b"alice leaves the company" not in on_disk()


def test_erasing_names_the_merged_duplicate_that_keeps_the_text(memory, load):
    keeper, absorbed = "first-copy", "second-copy"
    load([{"id": id, "content": "The word is zqbravo"} for id in (keeper, absorbed)])
    assert memory.call("memory_consolidate")["duplicates_merged"] == 1
    assert absorbed in memory.forget(keeper, hard=True)["warnings"][0]


def test_erasing_rewrites_the_file_since_split_pages_keep_copies_of_their_cells(memory, remember, db_path):
    id = remember("A note", metadata={"secret": "x" * 60_000})
    before = memory.stats()["database_size_bytes"]
    memory.delete(id)
    assert db_path.stat().st_size < before - 50_000
