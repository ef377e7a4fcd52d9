from contextlib import closing

import apsw
import pytest

from memwell import Memwell
from memwell.errors import InvalidInput, NotFound


def test_an_id_may_be_shortened_to_eight_characters(remember, read):
    note = remember("Pool size is 20")
    assert read(note[:8])["id"] == read(note[:13].upper())["id"] == read(note.upper())["id"] == note
    with pytest.raises(NotFound, match=r"^Memory not found$"):
        read(note[:7])


def test_a_shortened_id_must_be_unique(load, read):
    load([{"id": id, "content": "A note"} for id in ("01HZX3K9-AA", "01HZX3K9-BB", "01HZX3KA-CC")])
    assert read("01HZX3KA")["id"] == "01HZX3KA-CC"
    with pytest.raises(InvalidInput, match="Several memories"):
        read("01HZX3K9")


def test_deleting_a_numbered_id_twice_spares_a_higher_number(memory, load, listed):
    load([{"id": id, "content": "A note"} for id in ("ticket-1", "ticket-12")])
    assert [memory.delete("ticket-1")["deleted"] for _ in range(2)] == [1, 0]
    assert listed() == ["ticket-12"]


@pytest.mark.parametrize(
    ("sort_by", "ascending"),
    [
        ("created_at", "abc"),
        ("updated_at", "cab"),
        ("title", "bca"),
        ("importance_score", "acb"),
        ("confidence_score", "bac"),
        ("access_count", "cba"),
    ],
)
def test_a_list_sorts_both_ways(load, listed, sort_by, ascending):
    fields = ("id", "created_at", "updated_at", "title", "importance_score", "confidence_score", "access_count")
    rows = [
        ("a", "2025-01-01", "2026-01-02", "Zebra", 0.1, 0.5, 9),
        ("b", "2025-01-02", "2026-01-03", None, 0.9, 0.1, 5),
        ("c", "2025-01-03", "2026-01-01", "apple", 0.5, 0.9, 1),
    ]
    load([dict(zip(fields, row, strict=True), content="A note") for row in rows])
    assert listed(sort_by=sort_by, sort_order="asc") == listed(sort_by=sort_by)[::-1] == list(ascending)


def test_a_list_comes_in_pages_newest_first(memory, load):
    load([{"id": str(number), "content": "A note"} for number in range(25)])
    first, second = memory.list(), memory.list(offset=20, limit=5)
    assert [item["id"] for item in first.pop("items") + second.pop("items")] == [str(n) for n in range(24, -1, -1)]
    assert first == {"total": 25, "limit": 20, "offset": 0, "has_more": True}
    assert second == {"total": 25, "limit": 5, "offset": 20, "has_more": False}


@pytest.mark.parametrize("wanted", [{"scope": "team"}, {"namespace": "shop"}, {"department": "ops"}])
def test_list_stats_and_export_share_their_filters(memory, remember, listed, wanted):
    remember("Lunch is at noon")
    note = remember("Pool size is 20", document_type="policy", **wanted)
    assert listed(**wanted) == listed(document_type="policy") == [note]
    assert memory.stats(**wanted)["total_memories"] == memory.call("memory_export", **wanted)["total"] == 1


def test_stats_count_what_is_live(memory, remember):
    old = remember("Old", department="legal")
    remember("Né", scope="team", department="ops", document_type="policy", supersedes=[old])
    remember("Gone", expires_at="2020-01-01")
    memory.ingest("A runbook for restarts")
    stats = memory.stats()
    assert stats.pop("database_size_bytes") > 0
    assert stats == {
        "total_memories": 3,
        "total_chunks": 1,
        "total_documents": 2,
        "by_scope": {"global": 2, "team": 1},
        "by_department": {"ops": 1},
        "by_document_type": {"policy": 1},
        "total_content_bytes": 3 + 2 * 22,
        "expired_count": 1,
        "embedding_model": "Xenova/all-MiniLM-L6-v2",
        "waiting_for_embedding": 0,
    }


@pytest.mark.parametrize("tool", ["memory_get", "memory_search", "memory_related"])
def test_a_read_counts_as_an_access_but_not_as_an_edit(memory, clock, read, tool):
    before = memory.store("Pool size is 20")["memory"]
    clock.advance(hours=1)
    memory.call(tool, **{"query": "pool"} if tool == "memory_search" else {"id": before["id"]})
    assert read(before["id"]) == before | {"access_count": 1, "last_accessed_at": clock.iso(), "importance_score": 0.43}


def test_browsing_is_no_access(memory, remember, read):
    note = remember("Pool size is 20")
    memory.related(remember("Pool size is 200"))
    memory.list()
    memory.versions(note)
    memory.call("memory_export")
    assert read(note)["access_count"] == 0


def test_reads_raise_importance_up_to_one_unless_it_was_set(memory, remember, load, read):
    load([{"id": "imported", "content": "A note", "importance_score": 0.99}])
    stored, edited = remember("One", importance_score=0.2), remember("Two")
    memory.update(edited, importance_score=0.4)
    memory.search("note")
    assert [read(id)["importance_score"] for id in ("imported", stored, edited)] == [1, 0.2, 0.4]


def test_a_read_answers_under_a_write_lock_and_is_counted_later(memory, remember, read, db_path):
    note = remember("Pool size is 20")
    with closing(apsw.Connection(str(db_path))) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert [read(note)["access_count"] for _ in range(2)] == [0, 0]
    memory.close()
    with Memwell(db_path) as reopened:
        assert reopened.get(note)["memory"]["access_count"] == 2
