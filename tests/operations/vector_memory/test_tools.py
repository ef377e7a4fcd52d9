"""Storing, finding and deleting through the vector-memory tools."""

import pytest

from memwell import Memwell
from memwell.operations.core.context import Context

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"


@pytest.fixture
def keep(memory):
    return lambda content, **fields: memory.call("store_memory", content=content, **fields)["memory_id"]


@pytest.fixture
def hits(memory):
    return lambda query, **given: [hit["id"] for hit in memory.call("search_memories", query=query, **given)["results"]]


def test_a_memory_is_stored_found_and_deleted(memory, clock):
    stored = memory.call("store_memory", content=" First note\x00 about JWT\n", category="sec", tags=["JWT"])
    shared = {"category": "security", "tags": ["jwt"], "created_at": "2026-03-02T09:00:00+00:00"}
    assert stored == {"success": True, "memory_id": 1, "content_preview": "First note about JWT", **shared}
    record = {"id": 1, "content": "First note about JWT", "content_hash": "f1aa1d992d6348cf", **shared}
    record |= {"updated_at": shared["created_at"], "access_count": 0}
    assert memory.call("list_recent_memories", limit=0)["memories"] == [record]
    assert memory.call("get_by_memory_id", memory_id="1")["memory"] == record

    clock.advance(seconds=1.5)
    found = memory.call("search_memories", query="a note on JWT tokens", limit=0, tags=None)
    (hit,) = found["results"]
    assert (found["query"], found["total"], found["count"]) == ("a note on JWT tokens", 1, 1)
    assert hit.pop("distance") + hit["similarity"] == pytest.approx(1)
    assert hit.pop("similarity") > 0.5
    assert hit == record | {"access_count": 1}
    moved = {"access_count": 1, "updated_at": "2026-03-02T09:00:01.500000+00:00"}
    assert memory.call("get_by_memory_id", memory_id=1)["memory"] == record | moved

    assert memory.call("delete_by_memory_id", memory_id=1)["memory_id"] == 1
    assert memory.call("delete_by_memory_id", memory_id=1)["error"] == "Not found"
    assert memory.call("search_memories", query="JWT").keys() == {"success", "results", "total", "count", "message"}
    assert memory.call("store_memory", content="First note about JWT")["memory_id"] == 2


def test_refusals_carry_their_labels(memory):
    for tool, arguments, label in [
        ("store_memory", {"content": " \x01"}, "Security validation failed"),
        ("search_memories", {"query": " "}, "Security validation failed"),
        ("search_memories", {"query": "a", "tags": [" "]}, "Security validation failed"),
        ("search_memories", {"query": "a", "offset": -1}, "Search failed"),
        ("search_memories", {"query": "a", "offset": 10_001}, "Search failed"),
        ("get_by_memory_id", {"memory_id": 0}, "Invalid parameter"),
        ("get_by_memory_id", {"memory_id": 10**30}, "Not found"),
        ("delete_by_memory_id", {"memory_id": -1}, "Invalid parameter"),
        ("clear_old_memories", {"days_old": 0}, "Invalid parameter"),
        ("clear_old_memories", {"max_to_keep": 99}, "Security validation failed"),
    ]:
        answer = memory.call(tool, **arguments)
        assert answer == {"success": False, "error": label, "message": answer["message"]}


def test_only_the_very_same_text_is_a_duplicate_and_it_is_told_before_the_limit(address, monkeypatch):
    monkeypatch.setenv("MCP_MEMORY_LIMIT", "3")
    with Memwell(address) as memory:
        memory.store("The main set's memories do not count")
        ids = [memory.call("store_memory", content=text)["memory_id"] for text in ("a b", "a  b", "A b")]
        repeat, full = (memory.call("store_memory", content=text) for text in (" a b ", "c"))
        stats = memory.call("get_memory_stats")
    assert ids == [2, 3, 4]
    assert repeat == {"success": False, "message": "Memory already exists", "memory_id": 2}
    assert full.pop("message").startswith("Memory limit reached (3/3)")
    assert full == {"success": False, "memory_id": None}
    assert (stats["total_memories"], stats["usage_percentage"]) == (4, 100.0)
    assert stats["health_status"] == "Warning - Near limit"


def test_both_sets_see_the_same_memories(memory, keep, hits, remember, found, monkeypatch):
    remember("Invoices go out on Fridays", document_type="decision")
    monkeypatch.setattr(Context, "infer", None)
    keep("Invoices go out on Mondays. " + "And so on. " * 1000 + "The end.", category="bug")
    assert sorted(hits("invoices")) == [1, 2]
    assert len(found("invoices")) == 2
    assert memory.call("get_by_memory_id", memory_id=2)["memory"]["content"].endswith("The end.")
    stats = memory.call("get_memory_stats")
    assert stats["categories"] == {"bug-fix": 1, "other": 1}
    assert (stats["recent_week_count"], stats["embedding_dimensions"], stats["health_status"]) == (2, 384, "Healthy")
    assert [len(one["content_preview"]) for one in stats["top_accessed"]] == [103, 26]


def test_filters_mean_what_they_say(memory, keep, hits, remember):
    keep("Tokens last an hour", category="security", tags=["jwt"])
    keep("Add columns first", category="bug-fix", tags=["migration"])
    remember("Lunch is at noon", document_type="decision")
    assert hits("x", tags=["JWT"]) == hits("x", category=" Security") == [1]
    assert hits("x", tags=["migrations"]) == hits("x", category="bugfix") == [2]
    assert sorted(hits("x", tags=["jwt", "migration", "none"])) == [1, 2]
    assert hits("x", category="OTHER") == [3]
    assert hits("x", tags=["random:stuff"]) == []
    assert memory.call("search_memories", query="zebra", tags=[], category="", limit=1)["total"] == 3
    assert memory.call("search_memories", query="zebra")["no_good_match"]


def test_pages_reach_every_memory_once(load, hits):
    load([{"content": f"Shelf {n} holds part {n * 7}"} for n in range(230)])
    paged = [id for offset in range(0, 300, 50) for id in hits("parts on a shelf", limit=99, offset=offset)]
    assert sorted(paged) == list(range(1, 231))


def test_cleanup_takes_the_least_used_of_the_old_and_never_more_than_was_asked(memory, keep, hits, remember, clock):
    remember("Stored by the main set")
    used = keep("A much used note", tags=["used"])
    hits("note", tags=["used"])
    old = [keep(f"Old note {n}") for n in range(3)]
    clock.advance(days=400)
    for n in range(99):
        keep(f"Young note {n}")

    def clear(**given):
        answer = memory.call("clear_old_memories", **given)
        return answer["deleted_count"], answer.get("remaining_count")

    def exist(*ids):
        return [memory.call("get_by_memory_id", memory_id=id)["success"] for id in ids]

    assert clear() == clear(max_to_keep=10**30) == (0, None)
    assert clear(days_old=401, max_to_keep=100) == clear(days_old=10**30, max_to_keep=100) == (0, None)
    assert clear(max_to_keep=101) == (2, 101)
    assert exist(1, used, *old) == [True, True, False, False, True]
    for n in range(2):
        keep(f"Younger note {n}")
    assert clear(max_to_keep=100) == (2, 101)
    assert exist(1, used) == [True, False]


def test_in_the_main_database_the_limit_is_each_projects_own(db_path, home, monkeypatch):
    monkeypatch.setenv("MCP_MEMORY_LIMIT", "1")
    for project in "shop", "blog":
        (home / project / ".git").mkdir(parents=True)
        (home / project / ".git" / "HEAD").write_text("ref: refs/heads/main\n")
        monkeypatch.chdir(home / project)
        with Memwell(db_path) as memory:
            assert [memory.call("store_memory", content=text)["success"] for text in "ab"] == [True, False]
            assert memory.list()["items"][0]["namespace"] == project


def test_secrets_are_redacted_and_erasing_leaves_no_trace(memory, keep, on_disk):
    id = keep(f"The quokkanote uses {TOKEN}", tags=["wombattag", TOKEN])
    memory.call("snapshot_create", description=TOKEN)
    assert b"wombattag" in on_disk()
    assert TOKEN.lower().encode() not in on_disk()
    memory.call("delete_by_memory_id", memory_id=id)
    assert [word for word in (b"quokkanote", b"wombattag") if word in on_disk()] == []


def test_reads_protect_a_memory_from_cleanup_and_chance_hits_do_not(memory, keep, clock):
    read = keep("The staging database is restored every Monday")
    found = keep("Invoices are rounded half to even", tags=["billing"])
    stray = keep("The linter runs before every commit", tags=["lint"])
    for _ in range(2):
        assert memory.call("get_by_memory_id", memory_id=read)["memory"]["access_count"] == 0
    memory.call("search_memories", query="how are invoices rounded", tags=["billing"])
    for count in range(1, 5):
        answer = memory.call("search_memories", query="recipe for banana bread", tags=["lint"])
        assert (answer["no_good_match"], answer["results"][0]["access_count"]) == (True, count)
    clock.advance(days=40)
    for n in range(98):
        keep(f"Young note {n}")
    assert memory.call("clear_old_memories", max_to_keep=100)["deleted_count"] == 1
    exist = [memory.call("get_by_memory_id", memory_id=id)["success"] for id in (read, found, stray)]
    assert exist == [True, True, False]
