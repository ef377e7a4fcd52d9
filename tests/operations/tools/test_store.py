import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from memwell import Memwell
from memwell.errors import NotFound


def test_a_new_memory_has_every_field(memory, clock):
    result = memory.store("Invoices go out on Fridays")
    record = result["memory"]
    assert (result["stored"], result["operation"]) == (True, "ADD")
    assert result.keys() == {"stored", "no_project", "memory", "operation", "operation_reason"}
    assert uuid.UUID(record.pop("id")).version == 4
    assert len(record) == 30
    assert {name: value for name, value in record.items() if value is not None} == {
        "scope": "global",
        "content": "Invoices go out on Fridays",
        "tags": [],
        "access_level": "internal",
        "language": "en",
        "version": 1,
        "created_at": clock.iso(),
        "updated_at": clock.iso(),
        "valid_from": clock.iso(),
        "access_count": 0,
        "importance_score": 0.4,
        "confidence_score": 0.7,
        "provenance": "manual",
        "volatility": "normal",
    }


def test_what_was_given_is_read_back_after_a_restart(memory, db_path):
    given = {
        "content": "  Łódź 名前 🙂\r\n\tkept as it is ",
        "title": "Names",
        "tags": ["b", "a"],
        "scope": "team",
        "namespace": "shop",
        "document_type": "note",
        "source": "chat",
        "author": "Ana",
        "department": "ops",
        "agent_id": "bot",
        "metadata": {"nested": {"list": [1, 2.5, None, True]}},
        "access_level": "confidential",
        "language": "pl",
        "expires_at": "2027-01-01T00:00:00.000Z",
        "importance_score": 0.0,
        "volatility": "stable",
        "verification_tier": "tool_verified",
        "verification_detail": "pytest",
    }
    stored = memory.store(**given)["memory"]
    memory.close()
    with Memwell(db_path) as reopened:
        assert reopened.get(stored["id"])["memory"] == stored
    assert {name: stored[name] for name in given} == given


@pytest.mark.parametrize(
    ("content", "fields", "importance", "volatility"),
    [
        ("We must pin numpy because it broke", {}, 0.75, "normal"),
        ("The build is currently red", {}, 0.4, "volatile"),
        ("The build is currently red", {"document_type": "policy"}, 0.4, "stable"),
        ("The build is currently red", {"volatility": "normal", "importance_score": 1}, 1, "normal"),
    ],
)
def test_importance_and_volatility_are_derived_unless_given(memory, content, fields, importance, volatility):
    record = memory.store(content, **fields)["memory"]
    assert (record["importance_score"], record["volatility"]) == (importance, volatility)


def test_the_agent_id_falls_back_to_the_environment(monkeypatch, db_path):
    monkeypatch.setenv("MCP_AGENT_ID", "night-shift")
    with Memwell(db_path) as memory:
        assert memory.store("One")["memory"]["agent_id"] == "night-shift"
        assert memory.store("Two", agent_id="own")["memory"]["agent_id"] == "own"


@pytest.mark.parametrize(
    ("content", "fields", "is_repeat"),
    [
        ("Café pool size is 20", {}, True),
        (" Cafe\u0301  pool\nsize is 20 ", {}, True),
        ("Café pool size is 20", {"title": "Pool"}, True),
        ("Café pool size is 200", {}, False),
        ("café pool size is 20", {}, False),
        ("Café pool size is 20", {"title": "Another"}, False),
        ("Café pool size is 20", {"namespace": "shop"}, False),
        ("Café pool size is 20", {"scope": "user"}, False),
    ],
)
def test_only_an_exact_repeat_in_the_same_partition_merges(memory, remember, content, fields, is_repeat):
    first = remember("Café pool size is 20", title="Pool")
    result = memory.store(content, **fields)
    assert (result["memory"]["id"] == first) is is_repeat
    assert (result["stored"], result["operation"]) == ((False, "NOOP") if is_repeat else (True, "ADD"))
    assert memory.list()["total"] == (1 if is_repeat else 2)


def test_a_repeat_adds_its_tags_and_counts_as_an_access(remember, read, found):
    id = remember("Pool size is 20", tags=["db"])
    remember("Pool size is 20", tags=["ops", "db"])
    record = read(id)
    assert (record["tags"], record["access_count"]) == (["db", "ops"], 1)
    assert found("pool", tags=["ops"]) == [id]


@pytest.mark.parametrize(
    ("first", "second", "kept"),
    [("internal", "restricted", "restricted"), ("confidential", "public", "confidential"), ("public", None, "public")],
)
def test_a_repeat_can_only_tighten_the_access_level(remember, found, first, second, kept):
    id = remember("Pool size is 20", access_level=first)
    remember("Pool size is 20", access_level=second)
    assert found("pool", access_level=kept) == [id]


def test_a_repeat_renews_the_expiry(memory, remember, clock, found):
    id = remember("Pool size is 20", expires_at="2026-03-03")
    assert memory.store("Pool size is 20")["memory"]["expires_at"] == "2026-03-03T23:59:59.999Z"
    assert memory.store("Pool size is 20", expires_at="2026-03-05")["memory"]["expires_at"].startswith("2026-03-05")
    clock.advance(days=9)
    assert memory.store("Pool size is 20")["memory"]["expires_at"] is None
    assert found("pool") == [id]


def test_threads_that_store_the_same_text_make_one_memory(memory):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(memory.store, ["Pool size is 20"] * 8))
    assert sum(result["stored"] for result in results) == memory.list()["total"] == 1


def test_similar_shows_neighbours_of_this_namespace_or_none_and_retires_nothing(memory, remember):
    here = remember("The database pool size is 20", title="Pool", scope="team", namespace="shop")
    everywhere = remember("Database pools hold 20 connections by default")
    remember("The database pool size is 30", namespace="blog")
    remember("Lunch is served at noon", namespace="shop")
    similar = memory.store("The database pool size is 200", scope="project", namespace="shop")["similar"]
    assert {item["id"] for item in similar} == {here, everywhere}
    assert {"id": here, "title": "Pool", "snippet": "The database pool size is 20", "may_conflict": True} in similar
    assert memory.list()["total"] == 5


def test_similar_holds_at_most_three(memory, remember):
    for size in range(5):
        remember(f"The database pool size is {size}")
    assert len(memory.store("The database pool size is 200")["similar"]) == 3


def test_a_correction_replaces_the_old_fact_which_stays_in_history(memory, remember, clock, found):
    old = remember("We deploy on Fridays")
    then = clock.iso()
    clock.advance(days=1)
    result = memory.store("We never deploy on Fridays", supersedes=[old[:8], old])
    new = result["memory"]
    assert (result["operation"], result["stored"], result["superseded"]) == ("DELETE", True, [old])
    assert "similar" not in result
    assert found("when do we deploy") == [new["id"]]
    assert found("when do we deploy", as_of=then) == [old]
    assert found("when do we deploy", use_graph=True) == [new["id"]]
    assert [node["id"] for node in memory.call("memory_query", query="when do we deploy")["nodes"]] == [new["id"]]

    retired = memory.get(old)
    assert retired["memory"]["valid_to"] == retired["memory"]["superseded_at"] == new["valid_from"]
    (link,) = (link for link in retired["backlinks"] if link["relation"] == "supersedes")
    assert link in memory.get(new["id"])["links"]
    assert (link["source_memory_id"], link["relation"], link["target_memory_id"]) == (new["id"], "supersedes", old)
    assert (link["confidence"], link["source_kind"], link["namespace"]) == ("EXTRACTED", "typed", "")


def test_one_unknown_id_in_supersedes_fails_the_whole_store(memory, remember, listed):
    old = remember("We deploy on Fridays")
    with pytest.raises(NotFound, match="no-such-id"):
        memory.store("We never deploy on Fridays", supersedes=[old, "no-such-id"])
    assert listed() == [old]


def test_storing_again_with_supersedes_retires_a_neighbour(memory, remember, listed):
    old, new = remember("Pool size is 20"), remember("Pool size is 200")
    result = memory.store("Pool size is 200", supersedes=[old, new])
    assert (result["operation"], result["superseded"]) == ("NOOP", [old])
    assert listed() == [new]
    assert memory.store("Pool size is 200", supersedes=[old])["superseded_nothing"] is True


def test_a_retired_fact_can_come_back_as_a_new_memory(remember, listed):
    first = remember("Pool size is 20")
    second = remember("Pool size is 200", supersedes=[first])
    third = remember("Pool size is 20", supersedes=[second])
    assert listed() == [third] != [first]


def test_without_a_model_a_store_is_kept_and_says_so(monkeypatch, tmp_path, db_path):
    monkeypatch.setenv("MCP_MEMORY_MODEL", str(tmp_path))
    with Memwell(db_path) as memory:
        stored = memory.store("Invoices go out on Fridays")
        searched = memory.search("invoices")
        related = memory.related(stored["memory"]["id"])
    for result in stored, searched, related:
        assert "keyword only" in " ".join(result["warnings"])
    assert [hit["id"] for hit in searched["results"]] == [stored["memory"]["id"]]

    monkeypatch.delenv("MCP_MEMORY_MODEL")
    with Memwell(db_path) as memory:
        assert memory.embed_waiting() == 1
        assert memory.search("billing day", search_mode="vector")["total"] == 1
