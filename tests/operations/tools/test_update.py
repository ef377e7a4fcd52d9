import json

import pytest

from memwell.errors import InvalidInput, NotFound, VersionConflict


def test_an_edit_keeps_the_id_and_saves_the_earlier_state(memory, remember, clock):
    note = remember("Pool size is 20", title="Pool", metadata={"by": "Zoë"}, author="Ana")
    clock.advance(hours=1)
    result = memory.update(note, content="Pool size is 200", changed_by="Ben")
    record = result["memory"]
    assert result["updated"] is True
    assert (record["id"], record["version"], record["author"], record["updated_at"]) == (note, 2, "Ana", clock.iso())
    (version,) = memory.versions(note)["history"]
    assert version == version | {
        "id": f"{note}_v1",
        "memory_id": note,
        "version": 1,
        "content": "Pool size is 20",
        "title": "Pool",
        "metadata": '{"by":"Zoë"}',
        "changed_by": "Ben",
        "changed_at": clock.iso(),
        "changed_fields": ["content"],
    }


@pytest.mark.parametrize(
    ("field", "given", "shown"),
    [
        ("title", "New", "New"),
        ("title", "", None),
        ("tags", ["c"], ["c"]),
        ("tags", [], []),
        ("metadata", {"b": 2}, {"b": 2}),
        ("metadata", {}, None),
        ("expires_at", "2028-01-01", "2028-01-01T23:59:59.999Z"),
        ("expires_at", None, None),
        ("importance_score", 0, 0),
        ("volatility", "stable", "stable"),
        ("verification_tier", "asserted", "asserted"),
        ("verification_detail", "", None),
    ],
)
def test_an_edit_replaces_one_field_and_leaves_the_rest(memory, read, field, given, shown):
    before = memory.store(
        "Pool size is 20", title="Old", tags=["a"], metadata={"a": 1}, expires_at="2027-01-01", verification_detail="ls"
    )["memory"]
    assert "warnings" not in memory.update(before["id"], **{field: given})
    assert read(before["id"]) == before | {field: shown, "version": 2}


def test_an_edit_that_changes_nothing_leaves_no_trace(memory, clock):
    before = memory.store("Pool size is 20", tags=["db"])["memory"]
    clock.advance(hours=1)
    assert memory.update(before["id"], content="Pool size is 20", tags=["db"], changed_by="Ben")["memory"] == before
    assert memory.versions(before["id"]) == {"current_version": 1, "history": []}


def test_a_null_expiry_among_other_changes_clears_it_and_says_what_it_was(memory, remember):
    note = remember("Pool size is 20", title="Pool", expires_at="2027-01-01")
    result = memory.update(note, content="Pool size is 200", title=None, tags=None, expires_at=None)
    assert (result["memory"]["title"], result["memory"]["expires_at"]) == ("Pool", None)
    assert "2027-01-01T23:59:59.999Z" in result["warnings"][0]
    assert "warnings" not in memory.update(note, content="Pool size is 2000", expires_at=None)


def test_search_follows_an_edit(memory, remember, found):
    note = remember("Lunch is at noon", tags=["food"])
    remember("The office has a garden")
    edited = memory.update(note, content="Invoices are currently sent on Fridays")
    memory.update(note, tags=["money"])
    assert edited["memory"]["volatility"] == "volatile"
    assert found("lunch food", search_mode="keyword") == found("invoices", tags=["food"]) == []
    assert found("money", search_mode="keyword") == [note]
    assert found("billing day", search_mode="vector")[0] == note
    assert remember("Invoices are currently sent on Fridays") == note


def test_versions_come_newest_first(memory, remember):
    note = remember("Size 1")
    for size in range(2, 14):
        memory.update(note, content=f"Size {size}")
    assert len(memory.versions(note)["history"]) == 10
    assert [version["content"] for version in memory.versions(note, limit=2)["history"]] == ["Size 12", "Size 11"]
    assert memory.versions("no-such-id") == {"current_version": 0, "history": []}


def test_the_reserved_metadata_key_is_shown_nowhere(memory, remember):
    note = remember("Pool size is 20", metadata={"_vault": {"file": "pool.md"}})
    results = [memory.update(note, title="Pool"), memory.versions(note), memory.list(), memory.call("memory_export")]
    assert "_vault" not in json.dumps(results)


def test_an_edit_of_an_outdated_version_is_refused(memory, remember, read):
    note = remember("Pool size is 20")
    memory.update(note, content="Pool size is 30", expected_version=1)
    with pytest.raises(VersionConflict, match="version 2, not 1"):
        memory.update(note, content="Pool size is 40", expected_version=1)
    assert read(note)["content"] == "Pool size is 30"


def test_an_edit_can_supersede_but_a_retired_memory_stays_retired(memory, remember, listed):
    old, new = remember("Pool size is 20"), remember("Pool size is 200")
    assert memory.update(new, supersedes=[old])["superseded"] == [old]
    assert memory.update(old, content="Pool size was 20")["memory"]["valid_to"] is not None
    with pytest.raises(InvalidInput, match="retired"):
        memory.update(old, supersedes=[new])
    assert listed() == [new]


def test_an_edit_with_an_unknown_id_changes_nothing(memory, remember, read):
    note = remember("Pool size is 20")
    for id, supersedes in ("no-such-id", None), (note, ["no-such-id"]):
        with pytest.raises(NotFound, match="Memory not found"):
            memory.update(id, content="Pool size is 200", supersedes=supersedes)
    assert read(note)["version"] == 1


def test_a_delete_erases_text_history_and_links(memory, remember, found, on_disk):
    old = remember("Pool size is 20")
    note = remember("The codename is zanzibar", tags=["quokka"], supersedes=[old])
    memory.update(note, content="The codename is timbuktu")
    memory.get(note)
    assert memory.delete(note)["deleted"] == 1
    assert found("codename") == memory.get(old)["backlinks"] == []
    with pytest.raises(NotFound):
        memory.get(note)
    memory.close()
    assert [word for word in (b"zanzibar", b"timbuktu", b"quokka") if word in on_disk()] == []


@pytest.mark.parametrize(
    "arguments",
    [
        {"id": "no-such-id"},
        {"id": "no-such-id", "filter": {"scope": "global"}},
        {"filter": {}},
        {"filter": {"expired_only": False, "namespace": None}},
        {"filter": {"namespace": "elsewhere"}},
    ],
)
def test_a_delete_that_removes_nothing_says_so(memory, remember, listed, arguments):
    note = remember("Pool size is 20")
    result = memory.delete(**arguments)
    assert result["deleted"] == 0
    assert "Nothing was deleted" in result["warnings"][-1]
    assert listed() == [note]


@pytest.mark.parametrize(
    ("filter", "deleted"),
    [
        ({"scope": "team"}, "ab"),
        ({"namespace": "shop"}, "ac"),
        ({"scope": "team", "namespace": "shop"}, "a"),
        ({"department": "ops"}, "b"),
        ({"document_type": "policy"}, "c"),
        ({"before_date": "2026-02-01"}, "a"),
        ({"expired_only": True}, "b"),
    ],
)
def test_a_filter_deletes_what_meets_all_its_parts(memory, load, listed, filter, deleted):
    items = [
        {"id": "a", "scope": "team", "namespace": "shop", "created_at": "2026-01-31T23:59:59.999Z"},
        {"id": "b", "scope": "team", "department": "ops", "created_at": "2026-02-01", "expires_at": "2026-02-02"},
        {"id": "c", "namespace": "shop", "document_type": "policy", "expires_at": "2027-01-01"},
    ]
    load([item | {"content": "A note"} for item in items])
    assert memory.delete(filter=filter) == {"deleted": len(deleted)}
    assert set(listed()) == set("abc") - set(deleted)


def test_a_filter_erases_retired_memories_too(memory, remember):
    remember("Pool size is 200", supersedes=[remember("Pool size is 20")])
    assert memory.delete(filter={"scope": "global"}) == {"deleted": 2}


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({}, "`id` or `filter`"),
        ({"id": "", "filter": {"scope": "global"}}, "`id`"),
        ({"filter": {"before_date": "last week"}}, "filter.before_date"),
        ({"filter": {"scope": "global", "namspace": "shop"}}, "filter.namspace"),
        ({"filter": {"scope": "global"}, "namespace": "shop"}, "namespace"),
        ({"filter": {"scope": "global", "namespace": ""}}, "filter.namespace"),
        ({"filter": "everything"}, "filter"),
    ],
)
def test_a_doubtful_delete_is_refused(memory, remember, listed, arguments, named):
    note = remember("Pool size is 20")
    with pytest.raises(InvalidInput, match=named):
        memory.delete(**arguments)
    assert listed() == [note]
