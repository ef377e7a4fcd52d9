import json

import pytest

from memwell import Memwell


def test_an_export_imports_into_an_equal_store(memory, remember, clock, tmp_path):
    old = remember("Pool size is 20")
    clock.advance(days=1)
    note = remember(
        "Pool size is 200 in Łódź",
        supersedes=[old],
        title="Pool",
        scope="user",
        namespace="ana",
        tags=["db"],
        metadata={"a": [1]},
        author="Ana",
        agent_id="bot",
        access_level="restricted",
        expires_at="2027-01-01",
        volatility="stable",
        verification_tier="asserted",
        verification_detail="said so",
    )
    memory.get(note)
    clock.advance(days=1)
    ingested = memory.ingest("Snapshots are copied to cold storage every night")
    document, (chunk,) = ingested["parent_id"], ingested["chunk_ids"]
    exported = json.loads(json.dumps(memory.call("memory_export")))
    assert [item["id"] for item in exported["memories"]] == [document, note]

    with Memwell(tmp_path / "other.db", clock=clock) as other:
        counts = other.call("memory_import", data=exported["memories"])
        assert counts == {"imported": 2, "skipped": 0, "errors": 0, "remapped": 0}
        assert other.call("memory_export") == exported
        other.embed_waiting()
        assert other.search("where are backups kept")["results"][0]["id"] == chunk


def test_an_export_comes_in_pages(memory, load, clock):
    load([{"id": id, "content": "A note"} for id in "abc"])
    page = memory.call("memory_export", limit=1, offset=1)
    assert [item["id"] for item in page.pop("memories")] == ["b"]
    assert page == {"version": "1.0.0", "exported_at": clock.iso(), "count": 1, "total": 3, "has_more": True}
    assert memory.call("memory_export", offset=2)["has_more"] is False


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, {"scope": "global", "language": "en", "access_level": "internal", "provenance": "import"}),
        ({}, {"importance_score": 0.4, "confidence_score": 0.5, "created_at": "2026-03-02T09:00:00.000Z"}),
        ({"title": None, "tags": None, "colour": "red"}, {"title": None, "tags": []}),
        ({"created_at": "2025-02-03 09:40:12"}, {"valid_from": "2025-02-03T09:40:12.000Z"}),
        ({"created_at": "yesterday"}, {"created_at": "2026-03-02T09:00:00.000Z"}),
        ({"importance_score": 0, "confidence_score": 0}, {"importance_score": 0, "confidence_score": 0}),
        ({"access_level": "private"}, {"access_level": "restricted"}),
        ({"provenance": "telepathy"}, {"provenance": "import"}),
        ({"id": 42, "tags": '["db"]', "metadata": '{"a":1}'}, {"id": "42", "tags": ["db"], "metadata": {"a": 1}}),
    ],
)
def test_an_imported_item_is_read_generously(memory, load, given, expected):
    assert load([{"content": "A note"} | given])["imported"] == 1
    (record,) = memory.list()["items"]
    assert {name: record[name] for name in expected} == expected


def test_an_import_lists_each_item_that_it_left_out_and_why(load, listed):
    bad = [
        ("text", "not a JSON object"),
        (None, "not a JSON object"),
        ({"title": "Empty"}, "`content` is required"),
        ({"content": "x" * 1_000_001}, "1000000"),
        ({"content": "A note", "scope": "galaxy"}, "`scope`"),
        ({"content": "A note", "id": " "}, "`id`"),
        ({"content": "A note", "importance_score": 7}, "`importance_score`"),
    ]
    result = load([*(item for item, _ in bad), {"id": "a", "content": "One"}, {"id": "a", "content": "Two"}])
    assert (result["imported"], result["skipped"], result["errors"]) == (1, 1, len(bad))
    *errors, skipped = result["problems"]
    for index, (problem, (_, reason)) in enumerate(zip(errors, bad, strict=True)):
        assert (problem["index"], problem["outcome"]) == (index, "error")
        assert reason in problem["reason"]
    assert (skipped["index"], skipped["outcome"]) == (len(bad) + 1, "skipped")
    assert listed() == ["a"]


def test_an_unreadable_time_is_reported(load):
    (problem,) = load([{"content": "A note", "expires_at": "soon"}])["problems"]
    assert problem["outcome"] == "imported"
    assert "expires_at" in problem["reason"]


def test_importing_twice_adds_nothing_even_without_ids(load):
    items = [{"content": "One"}, {"id": "a", "content": "One"}]
    assert [load(items)["imported"] for _ in range(2)] == [2, 0]


def test_overwrite_is_an_edit_of_the_fields_given(memory, remember, load, read, found):
    note = remember("Lunch is at noon", title="Kept", tags=["old"], namespace="shop")
    item = {"id": note, "content": "Invoices go out on Fridays", "tags": ["new"], "namespace": "blog"}
    assert load([item | {"confidence_score": 0.9}], overwrite=True)["imported"] == 1
    record = read(note)
    assert (record["title"], record["tags"], record["namespace"]) == ("Kept", ["new"], "shop")
    assert record["confidence_score"] == 0.9
    assert memory.versions(note)["history"][0]["content"] == "Lunch is at noon"
    assert found("invoices", search_mode="keyword") == [note]
