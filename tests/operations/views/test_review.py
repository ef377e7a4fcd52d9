"""Cases of every kind are listed and settled, and close when they no longer apply."""

from contextlib import closing

import pytest

from memwell.errors import InvalidInput, NotFound, NotPermitted, VersionConflict
from memwell.operations.core.caller import OWNER, Caller
from memwell.operations.runtime import Runtime
from memwell.operations.upkeep import inbox
from memwell.records import EVERYTHING, View
from memwell.settings import SettingsSource
from memwell.storage import cases, memories, writes


@pytest.fixture
def runtime(memory, address, clock):
    with closing(Runtime(SettingsSource(db_path=address), clock=clock)) as opened:
        yield opened


@pytest.fixture
def open_cases(runtime):
    return lambda caller=OWNER, **options: runtime.run(inbox.list_cases, options, caller)["items"]


@pytest.fixture
def settle(runtime):
    def settle(case, keep, caller=OWNER):
        return runtime.run(inbox.settle_case, {"id": case["id"], "keep": keep, "seen": case["seen"]}, caller)

    return settle


@pytest.fixture
def record(runtime):
    """Open a case as a vault's sync does, with `other` as the side that is not live."""

    def record(kind, id, **other):
        with runtime.store().database.write(EVERYTHING) as tx:
            memory = memories.require(tx, id)
            if other:
                memory = writes.keep_as_version(tx, memory, memory._replace(**other), "vault")
            cases.open_case(tx, kind, memory, "Both changed.", other_version=memory.version - 1 if other else None)

    return record


@pytest.mark.parametrize(("keep", "text"), [("live", "Lunch is at noon"), ("other", "Lunch is at one")])
def test_a_clash_is_settled_and_later_edits_stay(memory, remember, read, record, open_cases, settle, keep, text):
    id = remember("Lunch is at noon")
    record("vault_clash", id, content="Lunch is at one")
    memory.update(id, tags=["food"])
    (case,) = open_cases()
    assert [side["content"] for side in case["memories"]] == ["Lunch is at noon", "Lunch is at one"]
    assert memory.call("memory_health")["cases"]["vault_clash"] == 1
    assert memory.call("memory_insights")["insights"][0]["type"] == "vault_clash"
    settle(case, keep)
    assert (read(id)["content"], read(id)["tags"], open_cases()) == (text, ["food"], [])
    assert memory.call("memory_health")["status"] == "ok"


def test_a_clash_closes_when_the_other_side_is_taken_by_an_edit(memory, remember, record, open_cases):
    id = remember("Lunch is at noon", title="Lunch")
    record("vault_clash", id, title="Meals")
    assert open_cases()[0]["fields"] == {"title": {"from": "Lunch", "to": "Meals"}}
    memory.update(id, title="Meals")
    assert open_cases() == []


@pytest.mark.parametrize(("keep", "left"), [("live", 1), ("none", 0)])
def test_a_forgotten_correction_is_kept_or_forgotten(remember, listed, record, open_cases, settle, keep, left):
    record("forgotten_and_edited", remember("Lunch is at noon"))
    (case,) = open_cases()
    with pytest.raises(InvalidInput, match="live, none"):
        settle(case, "both")
    settle(case, keep)
    assert (len(listed()), open_cases()) == (left, [])


def test_a_stale_memory_is_confirmed(memory, remember, open_cases, settle):
    source = remember("Quotes hold for 20 minutes.")
    memory.call("memory_reflect", mode="store", insight="Checkout must be quick.", source_ids=[source])
    memory.update(source, content="Quotes hold for 45 minutes.")
    (case,) = open_cases(kind="stale")
    settle(case, "live")
    assert memory.call("memory_revalidate")["stale"] == []


def test_the_same_text_under_two_titles_is_a_case_until_both_are_kept(load, open_cases, settle):
    load([{"content": "Invoices go out on the first Friday", "title": title} for title in ("Invoices", "Invoicing")])
    (case,) = open_cases()
    assert (case["kind"], case["description"]) == (
        "near_duplicate",
        "The texts are the same. These fields differ: title.",
    )
    settle(case, "both")
    assert open_cases() == []


def test_a_verdict_goes_by_what_was_shown(memory, remember, listed, clock, open_cases, settle):
    old, new = remember("The pool size is 20."), remember("The pool size is 50.")
    (case,) = open_cases()
    clock.advance(days=1)
    assert remember("The pool size is 20.") == old
    assert (settle(case, "new")["retired"], listed()) == (old, [new])

    memory.restore(old)
    (case,) = open_cases()
    memory.update(new, tags=["measured"])
    with pytest.raises(VersionConflict, match="measured"):
        settle(case, "new")
    assert len(listed()) == 2


@pytest.mark.parametrize("view", [View(("blog",)), View(("shop",), "internal")])
def test_a_case_is_hidden_with_its_memory(remember, record, open_cases, settle, view):
    record("forgotten_and_edited", remember("The merger is in May", namespace="shop", access_level="confidential"))
    (case,) = open_cases(Caller(View(("shop",))))
    assert open_cases(Caller(view)) == []
    with pytest.raises(NotFound):
        settle(case, "none", Caller(view))


def test_the_side_of_a_real_clash_that_is_taken_reaches_the_file(memory, read, listed, tmp_path, open_cases, settle):
    note = tmp_path / "notes" / "Lunch.md"
    note.parent.mkdir()
    note.write_text("Lunch is at noon\n")
    memory.call("vault_sync", vault_path=str(note.parent))
    (id,) = listed()
    note.write_text("Lunch is at half past one\n")
    memory.update(id, content="Lunch is at two")
    memory.call("vault_sync", vault_path=str(note.parent))
    (case,) = open_cases()
    other = case["memories"][1]["content"]
    assert {read(id)["content"].strip(), other.strip()} == {"Lunch is at half past one", "Lunch is at two"}
    settle(case, "other")
    memory.call("vault_sync", vault_path=str(note.parent))
    assert (read(id)["content"], open_cases()) == (other, [])
    assert other.strip() in note.read_text()


def test_only_the_owner_takes_a_side_that_shows_a_memory_to_more_people(remember, read, record, open_cases, settle):
    id = remember("The merger is in May", namespace="shop")
    record("vault_clash", id, access_level="public")
    (case,) = open_cases()
    with pytest.raises(NotPermitted):
        settle(case, "other", Caller(View(("shop",))))
    settle(case, "other")
    assert read(id)["access_level"] == "public"
