import inspect
import json
from datetime import date, datetime, timedelta, timezone

import pytest

from memwell.errors import InvalidInput, NotFound
from memwell.operations.all_tools import TOOLS
from tests.support.calls import NOTES, required


@pytest.mark.parametrize(
    ("field", "sent", "meant"),
    [
        ("tags", '["db","ops"]', ["db", "ops"]),
        ("tags", "db", ["db"]),
        ("tags", "2026", ["2026"]),
        ("tags", (" db", "db", ""), ["db"]),
        ("metadata", '{"a":1}', {"a": 1}),
        ("title", '{"a":1}', '{"a":1}'),
        ("title", "[1]", "[1]"),
        ("importance_score", "0.25", 0.25),
        ("scope", " Team", "team"),
        ("expires_at", date(2027, 1, 1), "2027-01-01T23:59:59.999Z"),
        ("expires_at", datetime(2027, 1, 1, 2, tzinfo=timezone(timedelta(hours=2))), "2027-01-01T00:00:00.000Z"),
    ],
)
def test_an_argument_is_converted_by_its_declared_type(memory, field, sent, meant):
    assert memory.store("A note", **{field: sent})["memory"][field] == meant


def test_numbers_booleans_and_nested_objects_may_come_as_text(memory, load, found):
    load([{"content": f"Pool {number}"} for number in range(9)])
    assert [len(found("pool", limit=limit)) for limit in ("7", 7.0)] == [7, 7]
    assert len(found("pool", auto_decay="true", temporal_decay='{"type":"LINEAR","max_age_days":"9"}')) == 9
    assert memory.delete(filter='{"scope":"Global","expired_only":"false"}') == {"deleted": 9}


def test_every_optional_argument_may_be_null(memory, load):
    load(NOTES)
    for tool, operation in TOOLS.items():
        nulls = dict.fromkeys(operation.schema["properties"])
        assert "warnings" not in memory.call(tool, **nulls | required(tool)), tool


def test_an_empty_name_counts_as_not_given(memory, found, listed):
    filters = {"namespace": "", "department": ""}
    blanks = filters | dict.fromkeys(["title", "source", "author", "document_type"], "")
    record = memory.store("Pool size is 20", language="", supersedes="", **blanks)["memory"]
    assert ({record[name] for name in blanks}, record["language"]) == ({None}, "en")
    assert found("pool", document_type="", **filters) == listed(document_type="", **filters) == [record["id"]]
    assert memory.stats(**filters)["total_memories"] == memory.call("memory_export", **filters)["total"] == 1


def nested(depth):
    return json.loads('{"a":' * depth + "1" + "}" * depth)


@pytest.mark.parametrize(
    ("tool", "field", "value", "hint"),
    [
        ("memory_store", "content", None, "required"),
        ("memory_store", "content", " \n", "blank"),
        ("memory_store", "content", 42, "string"),
        pytest.param("memory_store", "content", "x" * 1_000_001, "1000000", id="long content"),
        pytest.param("memory_store", "title", "x" * 10_001, "10000", id="long title"),
        ("memory_store", "scope", "galaxy", "'project'"),
        ("memory_store", "tags", [1], "string"),
        ("memory_store", "tags", list(map(str, range(1001))), "1000"),
        ("memory_store", "metadata", "[1]", "dictionary"),
        ("memory_store", "metadata", {"a": float("nan")}, "plain JSON"),
        ("memory_store", "metadata", {"a": "x" * 1_000_000}, "1000000"),
        ("memory_store", "metadata", nested(40), "32"),
        ("memory_store", "importance_score", 1.1, "1"),
        ("memory_store", "importance_score", "nan", "finite"),
        ("memory_store", "importance_score", True, "number"),
        ("memory_store", "expires_at", "03/04/2026", "2026-03-04"),
        ("memory_ingest", "chunk_size", 99, "100"),
        ("memory_ingest", "chunk_overlap", 501, "500"),
        ("memory_search", "query", "", "blank"),
        ("memory_search", "limit", "many", "integer"),
        ("memory_search", "limit", 7.5, "integer"),
        ("memory_search", "limit", True, "integer"),
        ("memory_search", "limit", 101, "100"),
        ("memory_search", "offset", -1, "0"),
        ("memory_search", "max_tokens", 99, "100"),
        ("memory_search", "temporal_decay", {"half_life_days": 3}, "required"),
        ("memory_search", "temporal_decay", {"type": "linear", "max_age_days": 0}, "greater than 0"),
        ("memory_update", "expected_version", 0, "1"),
        ("memory_list", "limit", 0, "1"),
        ("memory_list", "offset", 10**30, "2147483648"),
        ("memory_list", "sort_by", "content", "'title'"),
        ("memory_related", "limit", 51, "50"),
        ("memory_versions", "limit", 51, "50"),
        ("memory_graph", "depth", 4, "3"),
        ("memory_query", "max_hops", 5, "4"),
        ("memory_extract_entities", "entities", [], "1"),
        ("memory_extract_entities", "entities", [{"name": " ", "type": "person"}], "1"),
        ("memory_extract_entities", "entities", [{"name": "Dana", "type": "wizard"}], "'person'"),
        ("memory_lesson", "fields", {"what": " "}, "Why it matters"),
        ("memory_extract_learnings", "categories", ["gossip"], "'decision'"),
        ("memory_session_note", "session_id", " ", "blank"),
        ("memory_expertise", "weight", 101, "100"),
        ("core_memory_replace", "old_text", "", "1"),
        ("memory_query_structured", "filter", {"created_after": "last week"}, "ISO"),
        ("memory_export", "limit", 10_001, "10000"),
        ("memory_import", "data", [{"content": "A note"}] * 10_001, "10000"),
    ],
)
def test_a_bad_argument_is_refused_with_its_name_and_limit(memory, tool, field, value, hint):
    with pytest.raises(InvalidInput, match=f"`{field}.*{hint}"):
        memory.call(tool, **required(tool) | {field: value})
    assert memory.list()["total"] == 0


def test_a_wrong_name_for_the_content_stores_nothing(memory):
    with pytest.raises(InvalidInput, match=r"`content` is required.*`note`"):
        memory.call("memory_store", note="Pool size is 20")
    assert memory.list()["total"] == 0


def test_an_unknown_parameter_is_named_and_ignored_unless_the_tool_destroys(memory):
    assert memory.store("A note", colour="red")["warnings"] == ["Unknown parameter `colour` was ignored."]
    with pytest.raises(InvalidInput, match="overwrit"):
        memory.call("memory_import", data=[], overwrit=True)


def test_an_unknown_tool_suggests_the_nearest(memory):
    with pytest.raises(InvalidInput, match="Did you mean memory_search"):
        memory.call("memory_serch")


def test_methods_have_the_signatures_of_their_tools(memory):
    assert list(inspect.signature(memory.get).parameters) == ["id", "include_chunks", "page"]
    with pytest.raises(TypeError):
        memory.store("A note", "A title")
    with pytest.raises(TypeError):
        memory.store("A note", content="Another")


def test_results_and_errors_are_sanitised_while_the_stored_text_stays_raw(memory, remember, found, on_disk):
    raw, clean = "\x1b[31mred\x1b[0m\0\u202e 👩\u200d💻", "red 👩\u200d💻"
    note = remember(raw, title=raw, tags=[raw], metadata={raw: [raw]})
    record = memory.update(note, importance_score=1)["memory"]
    (version,) = memory.versions(note)["history"]
    assert record["content"] == record["title"] == record["tags"][0] == version["content"] == clean
    assert record["metadata"] == json.loads(version["metadata"]) == {clean: [clean]}
    assert memory.search("red", tags=[raw])["results"][0]["snippet"] == clean
    assert raw.encode() in on_disk()
    with pytest.raises(NotFound, match=clean):
        memory.store("A note", supersedes=[raw])
