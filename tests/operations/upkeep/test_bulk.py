"""Many memories change together or not at all."""

import pytest

from memwell.errors import NotFound, NotPermitted, VersionConflict
from memwell.operations.admin import api_keys
from memwell.operations.core.caller import OWNER, Caller
from memwell.operations.upkeep.bulk import change_many
from memwell.operations.upkeep.undoing import undo_action
from memwell.records import View


@pytest.fixture
def change(memory):
    return lambda change, caller=OWNER, **options: memory._runtime.run(
        change_many, {"change": change, **options}, caller
    )


@pytest.fixture
def notes(remember):
    return [remember(text, namespace="shop") for text in ("Backups run nightly", "Invoices go out monthly")]


def test_a_project_moves_with_its_history_chunks_and_core_memory_and_back(memory, notes, change):
    memory.forget(notes[1])
    memory.ingest("Drain the queue first. " * 60, title="Runbook", namespace="shop")
    memory.call("core_memory_append", text="Answer briefly", scope="project", namespace="shop")
    before = memory.list(namespace="shop")["total"]

    def state(namespace):
        core = memory.call("core_memory_get", scope="project", namespace=namespace)["content"]
        return (
            memory.list(namespace=namespace)["total"],
            core,
            memory.search("backups", namespace=namespace)["total"] > 0,
        )

    assert change("move", from_namespace="shop", to="store", dry_run=True)["count"] == 3
    assert state("store") == (0, "", False)
    change("move", from_namespace="shop", to="store")
    assert (state("shop"), state("store")) == ((0, "", False), (before, "Answer briefly", True))
    memory._runtime.run(undo_action, {})
    assert (state("store"), state("shop")) == ((0, "", False), (before, "Answer briefly", True))


def test_nothing_changes_if_one_id_is_unknown_or_the_count_has_moved(memory, notes, change):
    with pytest.raises(NotFound):
        change("forget", ids=[*notes, "no-such-note"])
    with pytest.raises(VersionConflict):
        change("forget", ids=notes, expected_count=1)
    with pytest.raises(NotPermitted):
        change("move", Caller(View(("shop",)), "ana"), ids=notes, to="blog")
    assert memory.list(namespace="shop")["total"] == 2


def test_only_what_differs_counts(memory, notes, change):
    memory.update(notes[0], tags=["Ops"])
    assert change("tag", ids=notes, tags=["ops"])["count"] == 1
    assert change("untag", ids=notes, tags=["OPS"])["count"] == 2
    assert change("unpin", ids=notes) | {"description": ""} == {
        "count": 0,
        "labels": [],
        "new_readers": [],
        "description": "",
        "action": None,
    }


def test_a_move_says_who_can_read_the_notes_then(memory, remember, notes, change):
    api_keys.create_key(memory._runtime.store().database, "ana", ["blog"], "internal")
    public = remember("We ship on Fridays", namespace="shop", access_level="public")
    assert change("move", ids=[*notes, public], to="blog", dry_run=True)["new_readers"] == [
        "The key of ana will be able to read 3 of them.",
        "Anyone who can reach the public wiki of blog will be able to read 1 of them.",
    ]
    assert "every project" in change("move", ids=notes, to="")["new_readers"][0]
    assert memory.get(notes[0])["memory"]["scope"] == "global"


def test_a_search_of_an_earlier_day_finds_the_text_of_that_day(memory, remember, clock):
    id = remember("Jobs go through RabbitMQ")
    then = clock.iso()
    clock.advance(days=3)
    memory.update(id, content="Jobs go through SQS")
    for mode in ("keyword", "hybrid"):
        found = memory.search("RabbitMQ", as_of=then, search_mode=mode)
        assert ("RabbitMQ" in found["results"][0]["snippet"], found.get("no_good_match")) == (True, None)
