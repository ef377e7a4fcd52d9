from contextlib import closing

import pytest

from memwell.errors import NotFound, NotPermitted
from memwell.operations.core.caller import Caller
from memwell.operations.runtime import Runtime
from memwell.records import View
from memwell.settings import SettingsSource

TEXT = "The database pool size is 20"


@pytest.fixture
def guest(address, clock):
    """Calls a tool as someone who sees one namespace, up to the internal level."""
    with closing(Runtime(SettingsSource(db_path=address), clock=clock)) as runtime:
        yield lambda tool, **arguments: runtime.call(tool, arguments, Caller(View(("shop",), "internal")))


@pytest.fixture(
    params=[{"namespace": "blog"}, {}, {"namespace": "shop", "access_level": "confidential"}],
    ids=["another namespace", "no namespace", "above the ceiling"],
)
def out_of_sight(request):
    return request.param


def test_a_hidden_memory_changes_no_result(guest, memory, remember, out_of_sight):
    note = remember("The pool is drained at night", namespace="shop", importance_score=0.5)
    calls = [
        *(("memory_search", {"query": "pool size", "search_mode": mode}) for mode in ("hybrid", "vector", "keyword")),
        ("memory_search", {"query": "pool size", "access_level": "confidential"}),
        ("memory_related", {"id": note}),
        ("memory_stats", {}),
    ]
    before = [guest(tool, **arguments) for tool, arguments in calls]
    memory.ingest(TEXT * 40, **out_of_sight)
    remember(TEXT, **out_of_sight)
    assert [guest(tool, **arguments) for tool, arguments in calls] == before
    assert guest("memory_stats")["database_size_bytes"] is None
    assert guest("memory_list")["total"] == guest("memory_export")["total"] == 1


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("memory_search", {"query": "pool", "namespace": "blog"}),
        ("memory_store", {"content": TEXT, "namespace": "blog"}),
        ("core_memory_get", {"namespace": "blog"}),
        ("memory_delete", {"filter": {"namespace": "blog"}}),
    ],
)
def test_a_namespace_that_the_key_lacks_is_refused(guest, tool, arguments):
    with pytest.raises(NotPermitted, match=r"^Namespace not permitted$"):
        guest(tool, **arguments)


def test_a_hidden_id_looks_unknown(guest, remember, read, out_of_sight):
    hidden = remember(TEXT, **out_of_sight)
    for id in hidden, hidden[:8]:
        for tool in "memory_get", "memory_update", "memory_delete", "memory_forget", "memory_verify":
            with pytest.raises(NotFound, match=r"^Memory not found$"):
                guest(tool, id=id)
        with pytest.raises(NotFound):
            guest("memory_store", content="A note", namespace="shop", supersedes=[id])
        for tool in "memory_versions", "memory_related", "memory_restore":
            assert guest(tool, id=id) == guest(tool, id="no-such-id")
    assert guest("memory_delete", filter={"scope": "global"})["deleted"] == 0
    assert read(hidden)["valid_to"] is None


def test_a_write_never_meets_a_hidden_memory(guest, memory, remember, out_of_sight):
    remember(TEXT, **out_of_sight)
    memory.ingest("A runbook for restarts", source="wiki", **out_of_sight)
    stored = guest("memory_store", content=TEXT, namespace="shop")
    assert stored["operation"] == "ADD"
    assert "similar" not in stored
    assert guest("memory_ingest", content="Another runbook", source="wiki", namespace="shop")["status"] == "new"


def test_links_to_hidden_memories_are_left_out(guest, memory, remember, out_of_sight):
    note = remember("Pool size is 30", namespace="shop", supersedes=[remember(TEXT, **out_of_sight)])
    remember("Pool size is 40", supersedes=[note], **out_of_sight)
    whole, seen = memory.get(note), guest("memory_get", id=note)
    for side in "links", "backlinks":
        assert "supersedes" in {link["relation"] for link in whole[side]}
        assert seen[side] == []


def test_an_edit_does_not_flag_insights_that_the_editor_cannot_see(guest, memory, remember):
    source = remember(TEXT, namespace="shop")
    assert memory.call("memory_reflect", mode="store", insight="Keep it small", source_ids=[source])["links_created"]
    assert guest("memory_revalidate", action="preview", id=source)["count"] == 0
    guest("memory_update", id=source, content="The database pool size is 200")
    assert guest("memory_revalidate")["count"] == 0
    assert memory.call("memory_revalidate")["stale"] == []


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [("memory_ingest", {"content": "The third draft", "source": "wiki"}), ("memory_store", {"content": TEXT})],
)
def test_restricting_a_document_hides_its_earlier_chunks(guest, memory, clock, tool, arguments):
    first = memory.ingest("The first draft", source="wiki", namespace="shop")
    then = clock.iso()
    clock.advance(days=1)
    memory.ingest(TEXT, source="wiki", namespace="shop")
    assert guest("memory_search", query="draft", as_of=then)["total"] == 1

    memory.call(tool, namespace="shop", access_level="restricted", **arguments)
    assert guest("memory_search", query="draft", as_of=then)["total"] == guest("memory_list")["total"] == 0
    with pytest.raises(NotFound):
        guest("memory_get", id=first["chunk_ids"][0])
