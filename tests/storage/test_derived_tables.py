"""Rows are the truth: keeping the indexes up to date gives the same tables as building them anew."""

import random
from contextlib import closing

import apsw
import numpy as np
import pytest

from memwell.records import EVERYTHING
from memwell.storage import index
from memwell.storage.sqlite import backups
from memwell.storage.sqlite.database import SqliteDatabase
from tests.support.server import ids

WORDS = [
    "cache",
    "caches",
    "retry",
    "deploy",
    "OPS-2291",
    "load_user_prefs",
    "C++",
    "缓存分片",
    "Łódź",
    "the",
    "queue.",
]

# Shelves get their numbers in order of use, so they are compared by what they stand for.
SHELF = "namespace, scope, access_level"
TABLES = {
    "shelves": f"SELECT {SHELF}, memories, passages, terms FROM shelves WHERE memories OR passages OR terms",
    "entries": f"SELECT memory, {SHELF}, spans, e.terms, space FROM entries e LEFT JOIN shelves USING (shelf)",
    "postings": f"SELECT term, {SHELF}, memory, frequency, length FROM postings LEFT JOIN shelves USING (shelf)",
    "term_counts": f"SELECT term, {SHELF}, c.memories FROM term_counts c LEFT JOIN shelves USING (shelf)",
    "tags": "SELECT * FROM tags",
    "waiting": "SELECT * FROM waiting",
    "signs": "SELECT memory, length(records) FROM signs",
}


def derived(path):
    with closing(apsw.Connection(str(path))) as raw:
        tables = {name: set(raw.execute(sql)) for name, sql in TABLES.items()}
        stored = raw.execute("SELECT memory, vectors FROM entries")
        return tables, {key: np.frombuffer(data, np.int8).astype(float) for key, data in stored}


def reset_indexes(path):
    with closing(SqliteDatabase(path, lambda: 0)) as database, database.write(EVERYTHING) as tx:
        database.drop_indexes(tx)
        index.queue_everything(tx)


def act_at_random(memory, rng, notes):
    def text(words):
        return " ".join(rng.choices(WORDS, k=words))

    content = text(rng.choice([2, 8, 90]))
    tags = rng.sample(["db", "DB", "ops"], rng.randrange(3))
    place = {"namespace": rng.choice(["shop", "blog"]), "access_level": rng.choice(["public", "restricted"])}
    note = rng.choice(notes) if notes else None
    match rng.choice(["store", "import", "ingest", "repeat", "supersede", "edit", "edit", "delete"]):
        case "import":
            memory.call("memory_import", data=[{"content": content, "tags": tags, **place}])
        case "ingest":
            memory.ingest(text(40), source=rng.choice(["a.md", "b.md"]), chunk_size=150, tags=tags, **place)
        case "repeat" if note:
            memory.store(note["content"], namespace=note["namespace"], tags=tags, access_level="restricted")
        case "supersede" if note:
            memory.store(content, supersedes=[note["id"]], **place)
        case "edit" if note:
            memory.update(note["id"], **rng.choice([{"content": content}, {"title": text(2)}, {"tags": tags}]))
        case "delete" if note:
            memory.delete(note["id"])
        case _:
            memory.store(content, tags=tags, **place)


@pytest.mark.parametrize("seed", range(3))
def test_indexes_kept_through_random_writes_equal_those_rebuilt_from_the_rows(memory, db_path, clock, seed):
    rng = random.Random(seed)
    for _ in range(60):
        clock.advance(seconds=1)
        act_at_random(memory, rng, memory.call("memory_export")["memories"])
    memory.embed_waiting()
    kept, kept_vectors = derived(db_path)

    reset_indexes(db_path)
    memory.embed_waiting()

    rebuilt, rebuilt_vectors = derived(db_path)
    assert kept["postings"]
    assert kept == rebuilt
    for key, old in kept_vectors.items():
        new = rebuilt_vectors[key]
        # A quantised model's output depends a little on the rest of its batch.
        assert old @ new / np.linalg.norm(old) / np.linalg.norm(new) > 0.95


def test_writes_made_while_the_indexes_are_being_rebuilt_are_kept(memory, remember, db_path):
    edited, erased, untouched = map(remember, ["We use MySQL", "The dog is a beagle", "Lunch is pizza"])
    memory.search("anything")
    reset_indexes(db_path)

    memory.update(edited, content="Invoices go out on Fridays")
    memory.delete(erased)
    memory.embed_waiting()

    assert ids(memory.search("when do we bill?"))[0] == edited
    assert ids(memory.search("what do we eat?"))[0] == untouched
    assert ids(memory.search("MySQL beagle", search_mode="keyword")) == []


def test_a_backup_taken_after_an_interrupted_reindex_can_be_restored(memory, remember, db_path):
    note = remember("Invoices go out on Fridays")
    reset_indexes(db_path)
    snapshot = backups.back_up(db_path, now=1, keep=0)
    memory.delete(note)

    backups.restore(db_path, snapshot, lambda: 2)

    memory.embed_waiting()
    assert ids(memory.search("invoices")) == [note]
