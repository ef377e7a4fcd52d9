import sys
from contextlib import closing

import numpy as np
import pytest

from benchmarks import scale, shortlist, synthetic
from benchmarks.systems import MEMWELL_FILE, MemwellSystem
from benchmarks.workload import Workload
from memwell.inference import models
from memwell.inference.files import DEFAULT_EMBEDDER
from memwell.records import EVERYTHING, Memory
from memwell.storage import candidates, writes
from memwell.storage.sqlite.database import SqliteDatabase
from memwell.text.entries import Entry


@pytest.fixture
def embedder():
    return models.embedder(DEFAULT_EMBEDDER, "").get(wait_for_download=True)


def tables(path, write):
    """What `write` leaves in a new store, but for the change log and the graph, which a plain search does not read."""
    with closing(SqliteDatabase(path, lambda: 1)) as database, database.write(EVERYTHING) as tx:
        write(tx)
        names = tx.rows("SELECT name FROM sqlite_schema WHERE type = 'table'")
        kept = {name for (name,) in names} - {"changes", "sqlite_sequence", "mentions", "links", "unlinked"}
        return {name: tx.rows(f"SELECT * FROM {name}") for name in kept}


def test_the_fast_fill_writes_what_the_product_would(tmp_path, embedder):
    notes = list(synthetic.notes(embedder, 30, seed=0, now=10**12))
    long = notes[-1].memory._replace(content="The queue drains slowly. " * 30)
    entry = Entry.of(long)
    assert entry.passage_count > 1
    data = b"".join(note.vectors.data for note in notes[: entry.passage_count])
    notes[-1] = synthetic.Note(long, entry, notes[0].vectors._replace(data=data))

    def in_bulk(tx):
        loader = synthetic.Loader(tx, notes[0])
        loader.add(tx, notes[1:12])
        loader.add(tx, notes[12:])
        loader.finish(tx)

    def one_by_one(tx):
        for note in notes:
            writes.insert(tx, note.memory, writes.Prepared(*note))

    assert tables(tmp_path / "bulk.db", in_bulk) == tables(tmp_path / "single.db", one_by_one)


def test_made_up_vectors_are_distinct_and_cluster_by_subject(embedder):
    texts = {"cooking": "Simmer the lentil soup", "code": "Restart the database replica"}
    memories = [(subject, Memory("id", f"{text} {n}.")) for subject, text in texts.items() for n in range(20)]
    vectors = synthetic.Mixer(embedder, 0).vectors([(*pair, Entry.of(pair[1])) for pair in memories])
    cosines = vectors @ vectors.T
    assert vectors[0] @ embedder.embed_query(memories[0][1].content) > 0.97
    assert cosines[:20, :20].min() > cosines[:20, 20:].max()
    assert np.triu(cosines[10:20, 10:20], 1).max() < 0.9


def test_a_filled_store_finds_its_notes_and_takes_more(tmp_path, monkeypatch):
    monkeypatch.setattr(synthetic, "BATCH", 16)
    synthetic.fill(tmp_path, 40, seed=0)
    *_, last, new = Workload(0).notes(41)
    with closing(MemwellSystem(tmp_path, {})) as system:
        assert system.search(last.text).ids[0] == last.id
        assert new.id not in system.search(new.text).ids
        system.store(new)


@pytest.mark.skipif(sys.platform == "win32", reason="the client waits on pipes with select")
def test_scale_compares_sizes_and_owns_up_to_its_vectors(report, tmp_path):
    stores = tmp_path / "stores"
    result = report(scale, 20, 10, "--turns", 2, "--warm-up", 1, "--starts", 1, "--stores", stores)
    small, large = result["figures"]["at 10"], result["figures"]["at 20"]
    assert {"search p95, ms", "start to first answer, ms", "peak resident memory, MB"} <= set(small)
    assert result["ratios"] == {"at 20 / at 10": pytest.approx({key: large[key] / small[key] for key in small})}
    assert "synthetic" in result["note"]
    assert len(list(stores.glob(f"*/{MEMWELL_FILE}"))) == 2


def test_a_shortlist_of_everything_keeps_everything(report, beir):
    result = report(shortlist, beir, "--size", 20, "--queries", 3)
    assert [(each["largest_store"], each["queries"], each["kept"]) for each in result["sets"]] == [
        (3, 2, 1),
        (20, 3, 1),
    ]


def test_a_crowded_index_that_rescores_its_candidates_keeps_the_nearest(report, monkeypatch):
    monkeypatch.setattr("memwell.storage.sqlite.vector_index._CROWDED", 1)
    assert report(shortlist, "--size", 600, "--queries", 20)["sets"][0]["kept"] >= 0.98


def test_what_the_shortlist_drops_is_counted(report, monkeypatch):
    nearest = candidates.nearest
    monkeypatch.setattr(candidates, "nearest", lambda *arguments: nearest(*arguments)[:6])
    assert report(shortlist, "--size", 10, "--queries", 3)["sets"][0]["kept"] == pytest.approx(0.6)
